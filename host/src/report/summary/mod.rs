//! One entry's figures, as `summary.json` and `--json` give them.
//!
//! `scores`, `findings` and `problems` each make a part, and `public` says what a report on a private
//! dataset keeps. A figure that a plugin can steer is an `Option`, so that it can be withheld.

mod findings;
mod problems;
mod public;
mod scores;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::findings::{Benchmark, FINDINGS, FindingCounts, Findings, Misses, Slice};
pub use self::problems::{Problem, ProblemKind};
pub use self::scores::{ContextSummary, Group, Means, Scores};
use super::conditions::{self, Access};
use super::hiding;
use super::results::{Results, Row};
use crate::storage::folder::manifest::Shard;
use crate::storage::folder::record::{StageUsage, Status};
use crate::values::score::{Measure, Protocol, Totals};
use crate::values::stats::{self, Cluster, Resampled};
use crate::values::usage::Usage;

/// Honest reviewers share a run of this many words with a comment now and then: of 420 real reviews
/// three did, with 14 at most. So it takes one record in `COPIED_RECORDS`, or a much longer run.
pub const COPIED_WORDS_FLAG: usize = 12;
const COPIED_RECORDS: usize = 10;
const COPIED_WORDS_ONCE: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub name: String,
    pub complete: bool,
    pub records: usize,
    pub failed: Option<usize>,
    pub unfinished: Option<usize>,
    pub strict: Scores,
    pub paper: Scores,
    pub findings: Findings<f64>,
    pub findings_intervals: Findings<[f64; 2]>,
    pub findings_counts: Option<FindingCounts>,
    pub benchmarks: Vec<Benchmark>,
    /// Within its leaderboard. None when incomplete, a shard, or without the figure that is ranked by.
    pub rank: Option<usize>,
    /// How many entries of its leaderboard are significantly better.
    pub beaten_by: Option<usize>,
    /// The name as its leaderboard shows it: without the judge, which the heading names.
    pub label: String,
    pub reviewer: String,
    pub access: Access,
    /// Whether the reviewer is a program and not a component.
    pub command: bool,
    /// Whether these are the reference harness's own scores, which lack `strict`.
    pub paper_only: bool,
    pub tasks: usize,
    pub repeats: u32,
    pub shard: Option<Shard>,
    pub limits_set: BTreeMap<String, u64>,
    /// The part of `failed` that is no fault of the reviewer.
    pub failed_by_strategy: Option<usize>,
    /// Every further go that a record had.
    pub retries: Option<u64>,
    /// Those of them that came after a call which was billed and gave nothing, as the reviewer may have intended.
    pub goes: Option<u64>,
    pub issues_per_review: Option<f64>,
    pub words_per_issue: Option<f64>,
    /// Issues that name a file which is not in the change.
    pub unplaced: Option<usize>,
    /// None when `paper_only`, since there were no comments to compare with.
    pub copied: Option<Copied>,
    /// Totals over the written records, whatever became of them.
    #[serde(serialize_with = "hiding::keeping_keys")]
    pub usage: Option<StageUsage>,
    /// Of all three stages. None when a model's price is unknown, or the reference harness made the entry.
    pub cost_usd: Option<f64>,
    /// What a review took, with its context and without its judge. None when made elsewhere.
    pub per_review: Option<PerReview>,
    /// The most common causes of failed and unfinished records.
    pub problems: Vec<Problem>,
    pub misses: Option<Misses>,
    pub by_context: Vec<ContextSummary>,
    pub by_difficulty: Vec<Group>,
    pub by_language: Vec<Group>,
    pub by_severity: Vec<Slice>,
    /// By a benchmark's own words for severity.
    pub by_grade: Vec<Slice>,
    pub by_category: Vec<Slice>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Copied {
    pub flagged: bool,
    /// How many records reach [`COPIED_WORDS_FLAG`].
    pub records: Option<usize>,
    pub longest_words: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PerReview {
    pub tokens: Option<f64>,
    /// None when a model's price is unknown.
    pub cost_usd: Option<f64>,
    pub latency_ms: Option<f64>,
}

impl Summary {
    pub fn new(results: &Results) -> Self {
        let manifest = &results.entry.manifest;
        let rows: Vec<&Row> = results.rows.iter().collect();
        let reviews = || rows.iter().filter(|row| row.status == Status::Scored || row.issues > 0);
        let issues = reviews().map(|row| row.issues as f64).collect::<Cluster>();
        let access = Access::of(manifest);
        let usage = total_usage(&rows);
        let costs = usage.all().map(known_cost);
        let interval = intervals(&results.task_totals());
        Self {
            name: results.name.clone(),
            complete: results.unfinished() == 0 && !results.paper_only,
            records: results.entry.planned_records(),
            failed: Some(rows.iter().filter(|row| matches!(row.status, Status::Failed { .. })).count()),
            unfinished: Some(results.unfinished()),
            strict: Scores::new(&rows, Protocol::Strict, interval(Measure::Strict)),
            paper: Scores::new(&rows, Protocol::Paper, interval(Measure::Paper)),
            findings: Findings::pooled(&rows),
            findings_intervals: Findings::new(&interval),
            findings_counts: (!results.paper_only).then(|| FindingCounts::of(&rows)),
            benchmarks: Benchmark::all(&rows),
            rank: None,
            beaten_by: None,
            label: results.name.clone(),
            reviewer: manifest.reviewer.label(),
            access,
            command: conditions::is_command(manifest),
            paper_only: results.paper_only,
            tasks: manifest.planned().map(|(_, task)| task).collect::<BTreeSet<_>>().len(),
            repeats: manifest.repeats,
            shard: manifest.shard.filter(|_| results.is_shard()),
            limits_set: manifest.limits_set.clone(),
            failed_by_strategy: Some(scores::failed_by_strategy(&rows)),
            retries: Some(rows.iter().map(|row| u64::from(row.retries)).sum()),
            goes: Some(rows.iter().map(|row| u64::from(row.goes)).sum()),
            issues_per_review: issues.mean(),
            words_per_issue: stats::ratio(reviews().map(|row| row.words as f64).sum(), issues.sum),
            unplaced: Some(rows.iter().map(|row| row.unplaced).fold(0, usize::saturating_add)),
            copied: (!results.paper_only).then(|| Copied::new(&rows)),
            cost_usd: costs.into_iter().sum::<Option<f64>>().filter(|_| access != Access::Reference),
            usage: Some(usage),
            per_review: PerReview::new(&rows).filter(|_| access.ran_here()),
            problems: problems::problems(results),
            misses: Misses::of(&rows),
            by_context: manifest.contexts.iter().map(|context| ContextSummary::new(context, &rows)).collect(),
            by_difficulty: Group::all(&rows, |row| &row.difficulty),
            by_language: Group::all(&rows, |row| &row.language),
            by_severity: Slice::by_severity(&rows),
            by_grade: Slice::all(&rows, |comment| &comment.grade),
            by_category: Slice::all(&rows, |comment| &comment.category),
        }
    }

    pub fn scores(&self, protocol: Protocol) -> &Scores {
        if protocol == Protocol::Strict { &self.strict } else { &self.paper }
    }

    pub fn value(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Strict => self.strict.means.overall_score,
            Measure::Paper => self.paper.means.overall_score,
            _ => self.findings.get(measure).copied(),
        }
    }

    pub fn interval(&self, measure: Measure) -> Option<[f64; 2]> {
        match measure {
            Measure::Strict => self.strict.interval,
            Measure::Paper => self.paper.interval,
            _ => self.findings_intervals.get(measure).copied(),
        }
    }

    pub fn failed_by_reviewer(&self) -> Option<usize> {
        Some(self.failed?.saturating_sub(self.failed_by_strategy?))
    }

    pub fn was_retried(&self) -> bool {
        self.retries != Some(0)
    }

    /// The wording that it shares with the ground truth, if that is enough to flag.
    pub fn flagged_copying(&self) -> Option<&Copied> {
        self.copied.as_ref().filter(|copied| copied.flagged)
    }

    /// A count summed over the three stages, or 0 where it is withheld.
    pub fn used(&self, count: fn(&Usage) -> u64) -> u64 {
        self.usage.iter().flat_map(StageUsage::all).map(count).fold(0, u64::saturating_add)
    }
}

/// Gives each measure's interval. The protocols nearly always cover the same tasks, and then share their resamples.
fn intervals(tasks: &[Totals]) -> impl Fn(Measure) -> Option<[f64; 2]> + use<> {
    let [strict, paper] = [Measure::Strict, Measure::Paper]
        .map(|measure| Vec::from_iter(tasks.iter().copied().filter(|task| task.value(measure).is_some())));
    let of_paper = (paper != strict).then(|| Resampled::of(&paper));
    let (of_strict, all) = (Resampled::of(&strict), stats::total(tasks.iter().copied()));
    move |measure| {
        let resampled = of_paper.as_ref().filter(|_| measure == Measure::Paper).unwrap_or(&of_strict);
        // One task can't narrow down a score's range at all.
        let whole_range = (measure != Measure::FalseAlarmsPerCleanTask).then_some([0.0, 1.0]);
        all.value(measure).and_then(|_| resampled.interval(|totals| totals.value(measure)).or(whole_range))
    }
}

impl Copied {
    pub fn new(rows: &[&Row]) -> Self {
        let records = rows.iter().filter(|row| row.copied_words >= COPIED_WORDS_FLAG).count();
        let longest_words = rows.iter().map(|row| row.copied_words).max().unwrap_or(0);
        let flagged = (records > 0 && records * COPIED_RECORDS >= rows.len()) || longest_words >= COPIED_WORDS_ONCE;
        Self { flagged, records: Some(records), longest_words: Some(longest_words) }
    }
}

impl PerReview {
    fn new(rows: &[&Row]) -> Option<Self> {
        let finished: Vec<&Row> = rows.iter().copied().filter(|row| row.strict.is_some()).collect();
        let StageUsage { context, reviewer: mut usage, .. } = total_usage(&finished);
        usage += &context;
        let each = |total: f64| stats::ratio(total, finished.len() as f64);
        (!finished.is_empty()).then(|| Self {
            tokens: each(usage.input_tokens as f64 + usage.output_tokens as f64),
            cost_usd: known_cost(&usage).and_then(each),
            latency_ms: each(usage.latency_ms),
        })
    }
}

/// None when a model's price is unknown.
pub fn known_cost(usage: &Usage) -> Option<f64> {
    (usage.unpriced_calls == 0).then_some(usage.cost_usd)
}

fn total_usage(rows: &[&Row]) -> StageUsage {
    let mut total = StageUsage::default();
    for row in rows {
        total.context += &row.usage.context;
        total.reviewer += &row.usage.reviewer;
        total.judge += &row.usage.judge;
    }
    total
}
