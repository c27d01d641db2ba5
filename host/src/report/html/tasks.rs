//! What the page holds of each task: a row for the list, and the details that open from it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::diff::{ShownDiff, cut};
use crate::report::results::{Results, Row};
use crate::storage::files;
use crate::storage::folder::record::{Record, Status};
use crate::values::digest::Digest;
use crate::values::review::{Comment, Issue, Verdict};
use crate::values::score::{Protocol, Score};
use crate::values::stats;
use crate::values::task::{Shown, Task};

const LONGEST_TEXT: usize = 100_000;
const LONGEST_REMARK: usize = 10_000;

#[derive(Serialize)]
pub struct TaskRow<'a> {
    id: &'a str,
    title: String,
    difficulty: Option<&'a str>,
    language: Option<&'a str>,
    comments: usize,
    clean: bool,
    /// By entry, and then by context.
    scores: BTreeMap<&'a str, BTreeMap<&'a str, Outcome>>,
}

/// Over a record's repeats.
#[derive(Serialize)]
struct Outcome {
    failed: bool,
    strict: Option<f64>,
    paper: Option<f64>,
}

#[derive(Default, Serialize)]
pub struct TaskDetail<'a> {
    description: String,
    diff: Option<ShownDiff>,
    comments: Vec<Comment>,
    /// The contexts' texts, each once.
    texts: Vec<String>,
    records: Vec<Review<'a>>,
}

#[derive(Serialize)]
struct Review<'a> {
    entry: &'a str,
    context: String,
    repeat: u32,
    #[serde(flatten)]
    status: Status,
    issues: Vec<Issue>,
    verdicts: Vec<Verdict>,
    strict: Option<Score>,
    paper: Option<Score>,
    shown: Option<Shown>,
    text: Option<usize>,
}

/// One entry's rows for one task. Never empty.
type Attempt<'a> = (&'a Results, &'a [Row]);

/// Reads one task at a time.
pub fn read(results: &[Results]) -> impl Iterator<Item = Result<(TaskRow<'_>, TaskDetail<'_>)>> {
    let mut tasks: BTreeMap<(&Digest, &str), Vec<Attempt>> = BTreeMap::new();
    for entry in results {
        for rows in entry.rows.chunk_by(|a, b| a.task == b.task) {
            tasks.entry((&entry.entry.manifest.dataset.digest, &rows[0].task)).or_default().push((entry, rows));
        }
    }
    tasks.into_values().map(|attempts| read_task(&attempts))
}

fn read_task<'a>(attempts: &[Attempt<'a>]) -> Result<(TaskRow<'a>, TaskDetail<'a>)> {
    let mut row = TaskRow::new(attempts);
    let mut detail = TaskDetail::default();
    let mut task = None;
    let mut texts = BTreeMap::new();
    for (results, rows) in attempts {
        for record in rows.iter().map(Row::record) {
            let record = record?;
            if task.is_none() {
                task = unless_damaged(results, results.task(&record))?.flatten();
            }
            if let Some(digest) = record.stored.text.as_ref().filter(|digest| !texts.contains_key(*digest)) {
                texts.insert(digest.clone(), detail.texts.len());
                let text = unless_damaged(results, results.text(digest))?;
                detail
                    .texts
                    .push(cut(text.as_deref().unwrap_or("[This text is damaged in the run folder.]"), LONGEST_TEXT));
            }
            row.comments = record.strict.as_ref().and_then(|score| score.expected).unwrap_or(record.comments);
            let text = record.stored.text.as_ref().map(|digest| texts[digest]);
            detail.records.push(Review::new(&results.name, record, text));
        }
    }
    if let Some(task) = task {
        row.title = cut(&task.pull_request.title, 300);
        detail.add(task);
    }
    Ok((row, detail))
}

/// A damaged file costs only what it holds. An entry that was copied without its store is refused.
fn unless_damaged<T>(results: &Results, read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if results.entry.store().exists() && error.chain().any(|cause| cause.is::<files::Flaw>()) => {
            tracing::warn!("{}; the page leaves it out", error.root_cause());
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl<'a> TaskRow<'a> {
    fn new(attempts: &[Attempt<'a>]) -> Self {
        let by_context = |rows: &'a [Row]| {
            rows.chunk_by(|a, b| a.context == b.context).map(|it| (it[0].context.as_str(), Outcome::new(it))).collect()
        };
        let first = &attempts[0].1[0];
        Self {
            id: &first.task,
            title: String::new(),
            difficulty: first.difficulty.as_deref(),
            language: first.language.as_deref(),
            comments: 0,
            clean: first.clean,
            scores: attempts.iter().map(|(results, rows)| (results.name.as_str(), by_context(rows))).collect(),
        }
    }
}

impl Outcome {
    fn new(repeats: &[Row]) -> Self {
        let mean = |protocol| stats::mean(repeats.iter().filter_map(|row| Some(row.score(protocol)?.overall)));
        Self {
            failed: repeats.iter().all(|row| matches!(row.status, Status::Failed { .. })),
            strict: mean(Protocol::Strict),
            paper: mean(Protocol::Paper),
        }
    }
}

impl TaskDetail<'_> {
    fn add(&mut self, task: Task) {
        let issues = self.records.iter().flat_map(|record| &record.issues).map(|issue| (&issue.file, issue.line));
        let places = task.comments.iter().map(|comment| (&comment.file, comment.line)).chain(issues);
        let remarks: BTreeSet<(&str, u32)> = places.filter_map(|(file, line)| file.as_deref().zip(line)).collect();
        self.diff = Some(ShownDiff::new(&task.pull_request.diff, &remarks));
        self.description = cut(&task.pull_request.description, LONGEST_REMARK);
        self.comments = task.comments;
        for comment in &mut self.comments {
            comment.body = cut(&comment.body, LONGEST_REMARK);
            comment.hunk = comment.hunk.as_deref().map(|hunk| cut(hunk, LONGEST_REMARK));
        }
    }
}

impl<'a> Review<'a> {
    fn new(entry: &'a str, record: Record, text: Option<usize>) -> Self {
        let Record { context, repeat, status, mut issues, mut verdicts, strict, paper, shown, .. } = record;
        for issue in &mut issues {
            issue.body = cut(&issue.body, LONGEST_REMARK);
        }
        for verdict in &mut verdicts {
            verdict.reasoning = verdict.reasoning.as_deref().map(|reasoning| cut(reasoning, LONGEST_REMARK));
            verdict.extra.clear();
        }
        Self { entry, context, repeat, status, issues, verdicts, strict, paper, shown, text }
    }
}
