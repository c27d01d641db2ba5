//! One record as numbers.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::truth::Truth;
use crate::report::document::excerpt;
use crate::storage::folder::record::{Record, StageUsage, Status};
use crate::storage::{dataset, files};
use crate::values::review::{Comment, Standing};
use crate::values::score::benchmarks::{self, Counts, Formula};
use crate::values::score::{Miss, Protocol, Score, Totals};
use crate::values::stats::Cluster;
use crate::values::task::Shown;

const LONGEST_CAUSE: usize = 400;
pub const SEVERITIES: [&str; 3] = ["P0", "P1", "P2"];
/// The group of the tasks or comments that the dataset puts in none.
pub const UNKNOWN: &str = "unknown";

pub struct Row {
    pub path: PathBuf,
    pub task: String,
    pub context: String,
    pub repeat: u32,
    pub difficulty: Option<String>,
    pub language: Option<String>,
    pub clean: bool,
    pub status: Status,
    /// Without their pairs and labels.
    pub strict: Option<Score>,
    pub paper: Option<Score>,
    pub totals: Totals,
    pub issues: usize,
    pub words: usize,
    /// Issues that raise an optional comment.
    pub optional: usize,
    /// Issues that repeat a known-wrong comment.
    pub known_wrong: usize,
    pub unplaced: usize,
    /// The hits among the issues that claim each of [`SEVERITIES`].
    pub claims: [Cluster; 3],
    pub benchmarks: Vec<(&'static Formula, Counts)>,
    pub shown: Option<Shown>,
    pub copied_words: usize,
    /// With `goes`.
    pub retries: u32,
    pub goes: u32,
    pub usage: StageUsage,
    /// Empty when the record is unfinished or its task is not stored.
    comments: Arc<[Comment]>,
    misses: Vec<Option<Miss>>,
}

/// A way to group comments.
pub type Trait = fn(&Comment) -> &Option<String>;

impl Row {
    pub(super) fn new(path: PathBuf, record: Record, truth: Option<Truth>) -> Self {
        let Record { issues, verdicts, strict, paper, mut status, task, .. } = record;
        let formulas = task.benchmark.iter().filter(|_| truth.is_some()).flat_map(|name| benchmarks::formulas(name));
        let formulas: Vec<&'static Formula> = formulas.collect();
        let Truth { comments, shown } = truth.unwrap_or_default();
        let miss = |(at, comment): (usize, &Comment)| {
            Miss::of(comment, shown.get(at).copied().flatten(), &issues, &verdicts, strict.as_ref()?)
        };
        let claims = SEVERITIES.map(|severity| {
            let claiming = issues.iter().filter(|issue| issue.severity.as_deref() == Some(severity));
            claiming.filter_map(|issue| strict.as_ref()?.is_hit(issue)).map(f64::from).collect()
        });
        if let Status::Failed { cause, .. } | Status::Unfinished { cause } = &mut status {
            *cause = excerpt(cause, LONGEST_CAUSE);
        }
        Self {
            path,
            task: task.id,
            context: record.context,
            repeat: record.repeat,
            difficulty: task.difficulty.map(|word| dataset::difficulty_group(&word).to_owned()),
            language: task.language,
            clean: task.clean,
            totals: Totals::of(
                strict.as_ref(),
                paper.as_ref(),
                record.comments,
                task.clean && status == Status::Scored,
            ),
            status,
            issues: issues.len(),
            words: issues.iter().map(|issue| issue.body.split_whitespace().count()).sum(),
            optional: strict.as_ref().map_or(0, |score| score.optional.len()),
            known_wrong: strict.as_ref().map_or(0, |score| score.wrong.len()),
            unplaced: record.unplaced,
            claims,
            benchmarks: formulas.into_iter().map(|it| (it, it.count(&issues, &verdicts, &comments))).collect(),
            misses: comments.iter().enumerate().map(miss).collect(),
            comments,
            strict: strict.map(terms),
            paper: paper.map(terms),
            shown: record.shown,
            copied_words: record.copied_words,
            retries: record.retries,
            goes: record.goes,
            usage: record.usage,
        }
    }

    /// Reads it again, with its texts.
    pub fn record(&self) -> Result<Record> {
        files::read_json(&self.path)
    }

    pub fn score(&self, protocol: Protocol) -> Option<&Score> {
        match protocol {
            Protocol::Strict => self.strict.as_ref(),
            Protocol::Paper => self.paper.as_ref(),
        }
    }

    /// The comments that the review should have raised, each with why it was missed if it was.
    pub fn expected(&self) -> impl Iterator<Item = (&Comment, Option<Miss>)> {
        let all = self.comments.iter().zip(self.misses.iter().copied());
        all.filter(|(comment, _)| comment.standing == Standing::Expected)
    }

    /// The hits among the comments of one group.
    pub fn recall_of(&self, by: Trait, group: &str) -> Cluster {
        let members = self.expected().filter(|(comment, _)| by(comment).as_deref().unwrap_or(UNKNOWN) == group);
        members.map(|(_, miss)| f64::from(miss.is_none())).collect()
    }
}

fn terms(score: Score) -> Score {
    Score { pairs: Vec::new(), labels: Vec::new(), optional: Vec::new(), wrong: Vec::new(), ..score }
}
