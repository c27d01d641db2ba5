//! An entry's records as numbers. Texts are dropped as each record is read, so memory doesn't grow
//! with them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::document::excerpt;
use crate::storage::dataset;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::record::{Record, StageUsage, Status};
use crate::values::digest::Digest;
use crate::values::score::{Protocol, Score};
use crate::values::stats::{self, Cluster};
use crate::values::task::Shown;
use crate::values::task::Task;
use crate::values::words::hinted;

const LONGEST_CAUSE: usize = 400;

pub struct Results {
    /// The entry's name, with more of its path when another has the same.
    pub name: String,
    /// Where the user has it.
    pub folder: PathBuf,
    pub entry: Entry,
    /// Whether these are the reference harness's own scores, read without their dataset.
    pub paper_only: bool,
    /// By task, context and repeat, so that sums don't depend on file names.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// The record's file, for those who need its texts.
    pub path: PathBuf,
    pub task: String,
    pub context: String,
    pub repeat: u32,
    pub difficulty: Option<String>,
    pub language: Option<String>,
    pub status: Status,
    pub strict: Option<Score>,
    pub paper: Option<Score>,
    pub issues: usize,
    pub words: usize,
    pub shown: Option<Shown>,
    pub copied_words: usize,
    pub retries: u32,
    pub usage: StageUsage,
}

/// An entry's mean score over repeats, by task and context.
pub type RecordScores<'a> = BTreeMap<(&'a str, &'a str), f64>;

impl Results {
    pub fn read(entry: Entry) -> Result<Self> {
        let planned: BTreeSet<_> = entry.manifest.planned().map(|(context, task)| (&*context.name, task)).collect();
        let mut rows = Vec::new();
        for path in entry.record_files()?.into_iter().filter(|path| path.extension().is_some_and(|end| end == "json")) {
            let record: Record = files::read_json(&path)?;
            // A stray copy of a file must not count twice.
            let in_place = path == entry.record_path(&record.task, &record.context, record.repeat);
            if in_place && planned.contains(&(&*record.context, &*record.task.id)) {
                rows.push(Row::new(path, record));
            }
        }
        rows.sort_by(|a, b| (&a.task, &a.context, a.repeat).cmp(&(&b.task, &b.context, b.repeat)));
        Ok(Self { name: entry.manifest.name.clone(), folder: entry.path.clone(), entry, paper_only: false, rows })
    }

    /// Planned records that have no score, written or not.
    pub fn unfinished(&self) -> usize {
        let protocol = if self.paper_only { Protocol::Paper } else { Protocol::Strict };
        let finished = self.rows.iter().filter(|row| row.score(protocol).is_some()).count();
        self.entry.planned_records().saturating_sub(finished)
    }

    /// Whether this is one part of several, and so says nothing yet of the whole.
    pub fn is_shard(&self) -> bool {
        self.entry.manifest.shard.is_some_and(|shard| shard.count > 1)
    }

    /// None when the record names no task, as the reference harness's own results don't.
    pub fn task(&self, record: &Record) -> Result<Option<Task>> {
        record.stored.task.as_ref().map(|digest| self.entry.store().task(digest)).transpose().map_err(needs_store)
    }

    pub fn text(&self, digest: &Digest) -> Result<String> {
        self.entry.store().text(digest).map_err(needs_store)
    }

    pub fn record_scores(&self, protocol: Protocol) -> RecordScores<'_> {
        let repeats = self.rows.chunk_by(|a, b| a.task == b.task && a.context == b.context);
        repeats
            .filter_map(|rows| {
                let scores: Cluster = rows.iter().filter_map(|row| row.score(protocol)).map(|s| s.overall).collect();
                Some(((rows[0].task.as_str(), rows[0].context.as_str()), scores.mean()?))
            })
            .collect()
    }
}

impl Row {
    fn new(path: PathBuf, record: Record) -> Self {
        let terms = |score: Score| Score { pairs: Vec::new(), labels: Vec::new(), ..score };
        let mut status = record.status;
        if let Status::Failed { cause, .. } | Status::Unfinished { cause } = &mut status {
            *cause = excerpt(cause, LONGEST_CAUSE);
        }
        Self {
            path,
            task: record.task.id,
            context: record.context,
            repeat: record.repeat,
            difficulty: record.task.difficulty.map(|word| dataset::difficulty_group(&word).to_owned()),
            language: record.task.language,
            status,
            strict: record.strict.map(terms),
            paper: record.paper.map(terms),
            issues: record.issues.len(),
            words: record.issues.iter().map(|issue| issue.body.split_whitespace().count()).sum(),
            shown: record.shown,
            copied_words: record.copied_words,
            retries: record.retries,
            usage: record.usage,
        }
    }

    pub fn score(&self, protocol: Protocol) -> Option<&Score> {
        match protocol {
            Protocol::Strict => self.strict.as_ref(),
            Protocol::Paper => self.paper.as_ref(),
        }
    }
}

fn needs_store(error: anyhow::Error) -> anyhow::Error {
    hinted(error, "an entry's texts are in the `store` folder beside it, so copy a run whole")
}

/// `rules` for `rules__judge_similarity`.
pub fn without_judge(name: &str) -> &str {
    name.rsplit_once("__judge_").map(|(reviewer, _)| reviewer).filter(|reviewer| !reviewer.is_empty()).unwrap_or(name)
}

/// Renames entries that share a name after the last parts of their paths, as few as will do.
pub fn name_apart(results: &mut [Results]) {
    let deepest = results.iter().map(|results| results.folder.components().count()).max().unwrap_or(0);
    for parts in 1..=deepest {
        let others: Vec<_> = results.iter().map(|results| (results.name.clone(), results.folder.clone())).collect();
        for results in results.iter_mut() {
            if others.iter().any(|(name, folder)| *name == results.name && *folder != results.folder) {
                results.name = tail(&results.folder, parts);
            }
        }
    }
}

fn tail(path: &Path, parts: usize) -> String {
    let all: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    all[all.len().saturating_sub(parts)..].join("/")
}

/// Each task's `second` minus `first`, over the records that both have.
pub fn differences<'a>(first: &RecordScores<'a>, second: &RecordScores<'a>) -> BTreeMap<&'a str, Cluster> {
    let mut tasks: BTreeMap<&str, Cluster> = BTreeMap::new();
    for (key @ (task, _), before) in first {
        if let Some(after) = second.get(key) {
            tasks.entry(task).or_default().add(after - before);
        }
    }
    tasks.values_mut().for_each(|task| task.sum = stats::beyond_rounding(task.sum));
    tasks
}
