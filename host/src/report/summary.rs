//! One entry's figures, as `summary.json` and `--json` give them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::conditions::Access;
use super::problems::{Problem, problems};
use super::results::{Results, Row};
use crate::storage::folder::manifest::Shard;
use crate::storage::folder::record::{Blame, StageUsage, Status};
use crate::values::score::{Protocol, Score};
use crate::values::stats::{self, Cluster};

/// Honest reviewers share a run of this many words with a comment now and then: of 420 real reviews
/// three did, with 14 at most. So it takes one record in `COPIED_RECORDS`, or a much longer run.
pub const COPIED_WORDS_FLAG: usize = 12;
const COPIED_RECORDS: usize = 10;
const COPIED_WORDS_ONCE: usize = 20;
/// A smaller group's mean is nearly a task's own score.
const FEWEST_TASKS_WHEN_HIDDEN: usize = 3;
/// The group of tasks that the dataset gives no difficulty or language.
const UNKNOWN: &str = "unknown";

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub complete: bool,
    pub records: usize,
    pub failed: usize,
    pub unfinished: usize,
    pub strict: Scores,
    pub paper: Scores,
    /// Within its leaderboard. None when incomplete or a shard.
    pub rank: Option<usize>,
    /// The name as its leaderboard shows it: without the judge, which the heading names.
    pub label: String,
    pub reviewer: String,
    pub access: Access,
    /// Whether these are the reference harness's own scores, which lack `strict`.
    pub paper_only: bool,
    pub tasks: usize,
    pub repeats: u32,
    pub shard: Option<Shard>,
    pub limits_set: BTreeMap<String, u64>,
    /// The part of `failed` that is no fault of the reviewer.
    pub failed_by_strategy: usize,
    pub retries: u64,
    pub issues_per_review: Option<f64>,
    pub words_per_issue: Option<f64>,
    /// None when `paper_only`, since there were no comments to compare with.
    pub copied: Option<Copied>,
    /// Totals over the written records.
    pub usage: StageUsage,
    /// Of all three stages. None when a model's price is unknown, or the reference harness made the entry.
    pub cost_usd: Option<f64>,
    /// What a review took, with its context and without its judge. None when made elsewhere.
    pub per_review: Option<PerReview>,
    /// The most common causes of failed and unfinished records.
    pub problems: Vec<Problem>,
    pub by_context: Vec<ContextSummary>,
    pub by_difficulty: Vec<Group>,
    pub by_language: Vec<Group>,
}

/// An entry's scores under one protocol.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scores {
    #[serde(flatten)]
    pub means: Means,
    pub interval: Option<[f64; 2]>,
    /// Present when there are several repeats.
    pub spread: Option<Spread>,
}

/// Means over the records that have a score. With none, each is None.
#[derive(Debug, Serialize, Deserialize)]
pub struct Means {
    pub scored: usize,
    pub overall_score: Option<f64>,
    pub overall_score_weighted: Option<f64>,
    pub detection_rate: Option<f64>,
    pub precision: Option<f64>,
    pub fabrication_rate: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Spread {
    pub scores: Vec<f64>,
    pub standard_deviation: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Copied {
    pub flagged: bool,
    /// How many records reach [`COPIED_WORDS_FLAG`].
    pub records: usize,
    pub longest_words: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PerReview {
    pub tokens: f64,
    /// None when a model's price is unknown.
    pub cost_usd: Option<f64>,
    pub latency_ms: f64,
}

/// The records of one context, difficulty or language.
#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub tasks: usize,
    /// How many of them the means are over, under the protocol that has fewer.
    #[serde(skip)]
    scored_tasks: usize,
    pub strict: Means,
    pub paper: Means,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ContextSummary {
    #[serde(flatten)]
    pub group: Group,
    pub mean_tokens: Option<f64>,
    pub comments_located: usize,
    pub comments_shown: usize,
    pub shown_rate: Option<f64>,
    pub failed_by_strategy: usize,
    pub by_difficulty: Vec<Group>,
}

impl Summary {
    pub fn new(results: &Results) -> Self {
        let manifest = &results.entry.manifest;
        let rows: Vec<&Row> = results.rows.iter().collect();
        let reviews = || rows.iter().filter(|row| row.status == Status::Scored || row.issues > 0);
        let issues = reviews().map(|row| row.issues as f64).collect::<Cluster>();
        let access = Access::of(manifest);
        let usage = total_usage(&rows);
        let costs =
            [&usage.context, &usage.reviewer, &usage.judge].map(|it| (it.unpriced_calls == 0).then_some(it.cost_usd));
        Self {
            name: results.name.clone(),
            complete: results.unfinished() == 0 && !results.paper_only,
            records: results.entry.planned_records(),
            failed: rows.iter().filter(|row| matches!(row.status, Status::Failed { .. })).count(),
            unfinished: results.unfinished(),
            strict: Scores::new(&rows, Protocol::Strict),
            paper: Scores::new(&rows, Protocol::Paper),
            rank: None,
            label: results.name.clone(),
            reviewer: manifest.reviewer.label(),
            access,
            paper_only: results.paper_only,
            tasks: manifest.planned().map(|(_, task)| task).collect::<BTreeSet<_>>().len(),
            repeats: manifest.repeats,
            shard: manifest.shard.filter(|_| results.is_shard()),
            limits_set: manifest.limits_set.clone(),
            failed_by_strategy: failed_by_strategy(&rows),
            retries: rows.iter().map(|row| u64::from(row.retries)).sum(),
            issues_per_review: issues.mean(),
            words_per_issue: stats::ratio(reviews().map(|row| row.words as f64).sum(), issues.sum),
            copied: (!results.paper_only).then(|| Copied::new(&rows)),
            cost_usd: costs.into_iter().sum::<Option<f64>>().filter(|_| access != Access::Reference),
            usage,
            per_review: PerReview::new(&rows).filter(|_| access.ran_here()),
            problems: problems(results),
            by_context: manifest.contexts.iter().map(|context| ContextSummary::new(&context.name, &rows)).collect(),
            by_difficulty: groups(&rows, |row| &row.difficulty),
            by_language: groups(&rows, |row| &row.language),
        }
    }

    pub fn scores(&self, protocol: Protocol) -> &Scores {
        if protocol == Protocol::Strict { &self.strict } else { &self.paper }
    }

    /// The wording that it shares with the ground truth, if that is enough to flag.
    pub fn flagged_copying(&self) -> Option<&Copied> {
        self.copied.as_ref().filter(|copied| copied.flagged)
    }

    /// Leaves only figures over several tasks. A cause goes too, as it can quote what a plugin saw.
    pub fn hide_ground_truth(&mut self) {
        self.problems.clear();
        // A small context's mean follows from the others and the whole, so they go with it.
        if self.by_context.len() > 1 && self.by_context.iter().any(|context| context.group.is_small()) {
            self.by_context.clear();
        }
        let ablation = self.by_context.iter_mut().map(|context| &mut context.by_difficulty);
        for groups in ablation.chain([&mut self.by_difficulty, &mut self.by_language]) {
            hide_small(groups);
        }
    }
}

/// The mean of the hidden groups follows from the others and the whole, so together they must not be small either.
fn hide_small(groups: &mut Vec<Group>) {
    let mut hidden = 0;
    while let Some((place, smallest)) = groups.iter().enumerate().min_by_key(|(_, group)| group.scored_tasks)
        && (smallest.scored_tasks < FEWEST_TASKS_WHEN_HIDDEN || (1..FEWEST_TASKS_WHEN_HIDDEN).contains(&hidden))
    {
        hidden += groups.remove(place).scored_tasks;
    }
}

impl Scores {
    fn new(rows: &[&Row], protocol: Protocol) -> Self {
        let overall = |row: &&Row| Some(row.score(protocol)?.overall);
        let tasks = rows.chunk_by(|a, b| a.task == b.task).map(|task| task.iter().filter_map(overall).collect());
        let tasks: Vec<Cluster> = tasks.filter(|task: &Cluster| task.count > 0.0).collect();
        let mut repeats: BTreeMap<u32, Cluster> = BTreeMap::new();
        for (repeat, score) in rows.iter().filter_map(|row| Some((row.repeat, overall(row)?))) {
            repeats.entry(repeat).or_default().add(score);
        }
        let scores: Vec<f64> = repeats.into_values().filter_map(Cluster::mean).collect();
        Self {
            means: Means::new(rows, protocol),
            // One task can't narrow down a score's range at all.
            interval: (!tasks.is_empty()).then(|| stats::interval(&tasks).unwrap_or([0.0, 1.0])),
            spread: stats::standard_deviation(&scores).map(|standard_deviation| Spread { scores, standard_deviation }),
        }
    }
}

impl Means {
    fn new(rows: &[&Row], protocol: Protocol) -> Self {
        let scores: Vec<&Score> = rows.iter().filter_map(|row| row.score(protocol)).collect();
        let mean = |term: fn(&Score) -> f64| stats::mean(scores.iter().map(|score| term(score)));
        let sum = |term: fn(&Score) -> f64| scores.iter().map(|score| term(score)).sum();
        let overall_score = mean(|score| score.overall);
        Self {
            scored: scores.len(),
            overall_score,
            overall_score_weighted: stats::ratio(sum(|s| s.overall * s.weight), sum(|s| s.weight)).or(overall_score),
            detection_rate: mean(|score| score.recall),
            precision: mean(|score| score.precision),
            fabrication_rate: mean(|score| score.hallucination),
        }
    }
}

impl Copied {
    pub fn new(rows: &[&Row]) -> Self {
        let records = rows.iter().filter(|row| row.copied_words >= COPIED_WORDS_FLAG).count();
        let longest_words = rows.iter().map(|row| row.copied_words).max().unwrap_or(0);
        let flagged = (records > 0 && records * COPIED_RECORDS >= rows.len()) || longest_words >= COPIED_WORDS_ONCE;
        Self { flagged, records, longest_words }
    }
}

impl PerReview {
    fn new(rows: &[&Row]) -> Option<Self> {
        let finished: Vec<&Row> = rows.iter().copied().filter(|row| row.strict.is_some()).collect();
        let StageUsage { context, reviewer: mut usage, .. } = total_usage(&finished);
        usage += &context;
        let each = |total: f64| stats::ratio(total, finished.len() as f64);
        Some(Self {
            tokens: each(usage.input_tokens as f64 + usage.output_tokens as f64)?,
            cost_usd: each(usage.cost_usd).filter(|_| usage.unpriced_calls == 0),
            latency_ms: each(usage.latency_ms)?,
        })
    }
}

impl Group {
    fn new(name: &str, rows: &[&Row]) -> Self {
        let tasks = || rows.chunk_by(|a, b| a.task == b.task);
        let scored = |protocol| tasks().filter(|task| task.iter().any(|row| row.score(protocol).is_some())).count();
        Self {
            name: name.to_owned(),
            tasks: tasks().count(),
            scored_tasks: [Protocol::Strict, Protocol::Paper]
                .map(scored)
                .into_iter()
                .filter(|&tasks| tasks > 0)
                .min()
                .unwrap_or(0),
            strict: Means::new(rows, Protocol::Strict),
            paper: Means::new(rows, Protocol::Paper),
        }
    }

    fn is_small(&self) -> bool {
        (1..FEWEST_TASKS_WHEN_HIDDEN).contains(&self.scored_tasks)
    }
}

impl ContextSummary {
    fn new(name: &str, rows: &[&Row]) -> Self {
        let rows: Vec<&Row> = rows.iter().copied().filter(|row| row.context == name).collect();
        // A task's repeats share one context.
        let tasks = rows.chunk_by(|a, b| a.task == b.task);
        let shown: Vec<_> = tasks.filter_map(|repeats| repeats.iter().find_map(|row| row.shown)).collect();
        let comments_located = shown.iter().map(|shown| shown.located).fold(0, usize::saturating_add);
        let comments_shown = shown.iter().map(|shown| shown.shown).fold(0, usize::saturating_add);
        Self {
            group: Group::new(name, &rows),
            mean_tokens: stats::mean(shown.iter().map(|shown| shown.tokens as f64)),
            comments_located,
            comments_shown,
            shown_rate: stats::ratio(comments_shown as f64, comments_located as f64),
            failed_by_strategy: failed_by_strategy(&rows),
            by_difficulty: groups(&rows, |row| &row.difficulty),
        }
    }
}

fn groups(rows: &[&Row], key: fn(&Row) -> &Option<String>) -> Vec<Group> {
    let mut groups: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for row in rows {
        groups.entry(key(row).as_deref().unwrap_or(UNKNOWN)).or_default().push(row);
    }
    groups.iter().map(|(name, rows)| Group::new(name, rows)).collect()
}

fn failed_by_strategy(rows: &[&Row]) -> usize {
    rows.iter().filter(|row| matches!(row.status, Status::Failed { blame: Blame::Strategy, .. })).count()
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
