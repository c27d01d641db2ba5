//! An entry's records as numbers. Texts are dropped as each record is read, so memory doesn't grow
//! with them.

mod row;
mod truth;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::row::{Row, SEVERITIES, Trait, UNKNOWN};
pub use self::truth::Truths;
use crate::storage::folder::entry::{Entry, read_record};
use crate::storage::folder::record::Record;
use crate::storage::folder::store::Store;
use crate::values::digest::Digest;
use crate::values::review::{Issue, Verdict};
use crate::values::score::{Protocol, Totals};
use crate::values::stats;
use crate::values::task::Task;
use crate::values::words::{hinted, one_line};

/// The grades that benchmarks use, in the order that tables give them.
const GRADES: [&str; 4] = ["critical", "high", "medium", "low"];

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

impl Results {
    pub fn read(entry: Entry) -> Result<Self> {
        let store = entry.store();
        Self::read_with(entry, &store, &mut Truths::default())
    }

    /// `truths` keeps what it reads from `store` for the next entry.
    pub fn read_with(entry: Entry, store: &Store, truths: &mut Truths) -> Result<Self> {
        let planned: BTreeSet<_> = entry.manifest.planned().map(|(context, task)| (&*context.name, task)).collect();
        let paths = entry.record_files()?;
        let (mut rows, mut unread) = (Vec::with_capacity(paths.len()), None);
        for path in paths.into_iter().filter(|path| path.extension().is_some_and(|end| end == "json")) {
            let Some(record) = read_record(&path)? else { continue };
            // A stray copy of a file must not count twice.
            let in_place = path == entry.record_path(&record.task, &record.context, record.repeat);
            if in_place && planned.contains(&(&*record.context, &*record.task.id)) {
                let truth = record.strict.as_ref().map_or(Ok(None), |_| truths.of(store, &record));
                let truth = truth.map_err(|error| unread = Some(needs_store(error))).unwrap_or_default();
                rows.push(Row::new(path, record, truth));
            }
        }
        if let Some(error) = unread {
            let lacking = "its misses, its figures by kind of comment and a benchmark's own leave out some records";
            tracing::warn!("{}: {lacking}: {}", entry.manifest.name, one_line(&error));
        }
        rows.sort_unstable_by(|a, b| (&a.task, &a.context, a.repeat).cmp(&(&b.task, &b.context, b.repeat)));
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

    /// In order of task.
    pub fn task_totals(&self) -> Vec<Totals> {
        let tasks = self.rows.chunk_by(|a, b| a.task == b.task);
        tasks.map(|rows| stats::total(rows.iter().map(|row| row.totals))).collect()
    }
}

/// The groups that the rows' expected comments fall into. There are none when the dataset gives no comment one.
pub fn groups_by<'a>(rows: impl Iterator<Item = &'a Row>, by: Trait) -> Vec<&'a str> {
    let names: BTreeSet<Option<&str>> =
        rows.flat_map(Row::expected).map(|(comment, _)| by(comment).as_deref()).collect();
    let mut groups: Vec<&str> = names.iter().copied().flatten().collect();
    groups.sort_by_key(|name| GRADES.iter().position(|grade| grade.eq_ignore_ascii_case(name)).unwrap_or(GRADES.len()));
    if names.contains(&None) && !groups.is_empty() && !groups.contains(&UNKNOWN) {
        groups.push(UNKNOWN);
    }
    groups
}

/// Of several, the last counts.
pub fn verdict_on<'a>(record: &'a Record, issue: &Issue) -> Option<&'a Verdict> {
    record.verdicts.iter().rfind(|verdict| verdict.issue == issue.index)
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
