//! Paired comparisons of candidates with a baseline, and the gates that a CI job can set on them.

mod gates;
mod tables;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use serde::Serialize;

use self::gates::GateResult;
pub use self::gates::Gates;
use super::GroundTruth;
use super::conditions::{self, Condition, Difference};
use super::results::{self, RecordScores, Results};
use crate::storage::folder;
use crate::values::score::Protocol;
use crate::values::stats::{self, Cluster};
use crate::values::words::hinted;

const MOVES_SHOWN: usize = 10;

/// An entry, or one of its contexts.
pub struct Side {
    pub results: Results,
    pub context: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Comparisons {
    format: u32,
    protocol: &'static str,
    baseline: SideSummary,
    comparisons: Vec<Comparison>,
    pub gates: Vec<GateResult>,
}

#[derive(Debug, Serialize)]
struct SideSummary {
    name: String,
    /// Whether every record has a score, and it is not just a shard.
    complete: bool,
    unfinished: usize,
    overall_score: Option<f64>,
    retries: u64,
    copied_wording: bool,
    judge: String,
}

#[derive(Debug, Serialize)]
struct Comparison {
    candidate: SideSummary,
    /// How its conditions differ from the baseline's.
    differs: Vec<Difference>,
    /// Records that only one side has, and that are left out.
    unpaired: usize,
    #[serde(flatten)]
    overall: Paired,
    by_context: Vec<ContextPaired>,
    moved_most: Vec<Move>,
}

/// The candidate minus the baseline, over the records that both have.
#[derive(Debug, Serialize)]
struct Paired {
    tasks: usize,
    baseline_score: Option<f64>,
    candidate_score: Option<f64>,
    difference: Option<f64>,
    interval: Option<[f64; 2]>,
    p_value: f64,
    p_adjusted: f64,
    outcome: Outcome,
    tasks_better: usize,
    tasks_worse: usize,
}

#[derive(Debug, Serialize)]
struct ContextPaired {
    context: String,
    #[serde(flatten)]
    paired: Paired,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Better,
    Worse,
    NotSignificant,
}

#[derive(Debug, Serialize)]
struct Move {
    task: String,
    baseline_score: f64,
    candidate_score: f64,
    difference: f64,
}

impl Comparisons {
    pub fn new(
        baseline: &Side,
        candidates: &[Side],
        protocol: Protocol,
        gates: &Gates,
        shown: GroundTruth,
    ) -> Result<Self> {
        let comparisons = candidates.iter().map(|candidate| Comparison::new(baseline, candidate, protocol));
        let mut comparisons = comparisons.collect::<Result<Vec<_>>>()?;
        adjust(comparisons.iter_mut().map(|comparison| &mut comparison.overall));
        adjust(comparisons.iter_mut().flat_map(|it| &mut it.by_context).map(|context| &mut context.paired));
        if shown == GroundTruth::Hidden {
            comparisons.iter_mut().for_each(|comparison| comparison.moved_most.clear());
        }
        let baseline = baseline.summary(protocol);
        let gates = comparisons.iter().flat_map(|comparison| gates.check(&baseline, comparison)).collect();
        let protocol = if protocol == Protocol::Strict { "strict" } else { "paper" };
        Ok(Self { format: folder::FORMAT, protocol, baseline, comparisons, gates })
    }

    /// Whether no record is unfinished and every gate passed.
    pub fn passed(&self) -> bool {
        let mut sides = self.comparisons.iter().map(|it| &it.candidate).chain([&self.baseline]);
        sides.all(|side| side.unfinished == 0) && self.gates.iter().all(|gate| gate.passed)
    }
}

impl Side {
    pub fn new(results: Results, context: Option<String>) -> Result<Self> {
        let names: Vec<&str> = results.entry.manifest.contexts.iter().map(|context| context.name.as_str()).collect();
        if let Some(context) = context.as_deref().filter(|context| !names.contains(context)) {
            bail!("{} has no context {context}; it has {}", results.name, names.join(", "));
        }
        Ok(Self { results, context })
    }

    fn name(&self) -> String {
        let context = self.context.as_ref().map(|context| format!(":{context}"));
        format!("{}{}", self.results.name, context.unwrap_or_default())
    }

    fn holds(&self, context: &str) -> bool {
        self.context.as_deref().is_none_or(|chosen| chosen == context)
    }

    fn has_one_context(&self) -> bool {
        self.context.is_some() || self.results.entry.manifest.contexts.len() == 1
    }

    fn scores(&self, protocol: Protocol) -> RecordScores<'_> {
        self.results.record_scores(protocol).into_iter().filter(|((_, context), _)| self.holds(context)).collect()
    }

    fn summary(&self, protocol: Protocol) -> SideSummary {
        let manifest = &self.results.entry.manifest;
        let planned = manifest.planned().filter(|(context, _)| self.holds(&context.name)).count();
        let rows = || self.results.rows.iter().filter(|row| self.holds(&row.context));
        let scores: Vec<f64> = rows().filter_map(|row| Some(row.score(protocol)?.overall)).collect();
        let unfinished = (planned * manifest.repeats as usize).saturating_sub(scores.len());
        SideSummary {
            name: self.name(),
            complete: unfinished == 0 && !self.results.is_shard(),
            unfinished,
            overall_score: stats::mean(scores),
            retries: rows().map(|row| u64::from(row.retries)).sum(),
            copied_wording: super::summary::Copied::new(&rows().collect::<Vec<_>>()).flagged,
            judge: manifest.judge.label(),
        }
    }
}

impl Comparison {
    fn new(baseline: &Side, candidate: &Side, protocol: Protocol) -> Result<Self> {
        let (mut before, mut after) = (baseline.scores(protocol), candidate.scores(protocol));
        let mut differs = conditions::differences(&candidate.results.entry.manifest, &baseline.results.entry.manifest);
        if baseline.has_one_context() && candidate.has_one_context() {
            // The contexts may be the very thing compared, so records pair up by task alone.
            [before, after] = [before, after].map(|it| it.into_iter().map(|((task, _), s)| ((task, ""), s)).collect());
        }
        if baseline.context.is_some() && candidate.context.is_some() {
            differs.retain(|difference| difference.condition != Condition::Contexts);
        }
        let all = before.len() + after.len();
        before.retain(|key, _| after.contains_key(key));
        after.retain(|key, _| before.contains_key(key));
        let (candidate, baseline) = (candidate.summary(protocol), baseline.summary(protocol));
        // An outage is no mistake of the user's, and must fail a gate as one unfinished record does.
        if before.is_empty() && candidate.unfinished + baseline.unfinished == 0 {
            let error = anyhow!("{} and {} have no task and context in common", baseline.name, candidate.name);
            let advice = match differs.iter().any(|difference| difference.condition == Condition::Dataset) {
                true => "they were run on different datasets",
                false => "to compare across contexts, name one on each side, as ENTRY:CONTEXT",
            };
            return Err(hinted(error, advice));
        }
        Ok(Self {
            candidate,
            differs,
            unpaired: all - 2 * before.len(),
            overall: Paired::new(&before, &after),
            by_context: by_context(&before, &after),
            moved_most: moved_most(&before, &after),
        })
    }
}

impl Paired {
    /// The two have the same records.
    fn new(before: &RecordScores, after: &RecordScores) -> Self {
        let tasks: Vec<Cluster> = results::differences(before, after).into_values().collect();
        let [baseline_score, candidate_score] = [before, after].map(|scores| stats::mean(scores.values().copied()));
        let p_value = stats::p_value(&tasks);
        Self {
            tasks: tasks.len(),
            baseline_score,
            candidate_score,
            difference: candidate_score
                .zip(baseline_score)
                .map(|(after, before)| stats::beyond_rounding(after - before)),
            interval: (!tasks.is_empty()).then(|| stats::interval(&tasks).unwrap_or([-1.0, 1.0])),
            p_value,
            p_adjusted: p_value,
            outcome: Outcome::NotSignificant,
            tasks_better: tasks.iter().filter(|task| task.sum > 0.0).count(),
            tasks_worse: tasks.iter().filter(|task| task.sum < 0.0).count(),
        }
    }
}

/// Corrects a family of tests for its size, and settles their outcomes.
fn adjust<'a>(family: impl Iterator<Item = &'a mut Paired>) {
    let family: Vec<&mut Paired> = family.collect();
    let adjusted = stats::holm(&family.iter().map(|paired| paired.p_value).collect::<Vec<_>>());
    for (paired, p_adjusted) in family.into_iter().zip(adjusted) {
        paired.p_adjusted = p_adjusted;
        if p_adjusted < stats::ALPHA {
            paired.outcome = if paired.difference > Some(0.0) { Outcome::Better } else { Outcome::Worse };
        }
    }
}

fn by_context(before: &RecordScores, after: &RecordScores) -> Vec<ContextPaired> {
    let mut contexts: BTreeMap<&str, (RecordScores, RecordScores)> = BTreeMap::new();
    for (key @ (_, context), score) in before {
        let sides = contexts.entry(context).or_default();
        sides.0.insert(*key, *score);
        sides.1.insert(*key, after[key]);
    }
    if contexts.len() < 2 {
        return Vec::new();
    }
    let paired = |(context, (before, after)): (&str, _)| ContextPaired {
        context: context.to_owned(),
        paired: Paired::new(&before, &after),
    };
    contexts.into_iter().map(paired).collect()
}

fn moved_most(before: &RecordScores, after: &RecordScores) -> Vec<Move> {
    let mut tasks: BTreeMap<&str, (Cluster, Cluster)> = BTreeMap::new();
    for (key @ (task, _), score) in before {
        let sides = tasks.entry(task).or_default();
        sides.0.add(*score);
        sides.1.add(after[key]);
    }
    let mut moves: Vec<Move> = tasks
        .into_iter()
        .filter_map(|(task, (before, after))| {
            let (baseline_score, candidate_score) = (before.mean()?, after.mean()?);
            let difference = stats::beyond_rounding(candidate_score - baseline_score);
            (difference != 0.0).then(|| Move { task: task.to_owned(), baseline_score, candidate_score, difference })
        })
        .collect();
    moves.sort_by(|a, b| b.difference.abs().total_cmp(&a.difference.abs()));
    moves.truncate(MOVES_SHOWN);
    moves
}
