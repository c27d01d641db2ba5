//! One candidate against the baseline.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::paired::{Paired, Shared};
use super::side::{Side, SideSummary};
use crate::report::conditions::{self, Condition, Difference};
use crate::report::hiding::{FEWEST_TASKS, only_zero};
use crate::report::results::{Trait, groups_by};
use crate::report::summary::Findings;
use crate::values::score::{Measure, Protocol};
use crate::values::words::hinted;

const MOVES_SHOWN: usize = 10;

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub candidate: SideSummary,
    /// How its conditions differ from the baseline's.
    pub differs: Vec<Difference>,
    /// Records that only one side has, and that are left out.
    pub unpaired: Option<usize>,
    #[serde(flatten)]
    pub overall: Paired,
    pub findings: Findings<Paired>,
    pub by_context: Vec<ContextPaired>,
    pub recall_by_severity: Vec<GroupPaired>,
    pub recall_by_category: Vec<GroupPaired>,
    pub moved_most: Vec<Move>,
}

#[derive(Debug, Serialize)]
pub struct ContextPaired {
    pub context: String,
    #[serde(flatten)]
    pub paired: Paired,
}

#[derive(Debug, Serialize)]
pub struct GroupPaired {
    pub name: String,
    #[serde(flatten)]
    pub paired: Paired,
}

#[derive(Debug, Serialize)]
pub struct Move {
    pub task: String,
    pub baseline_score: f64,
    pub candidate_score: f64,
    pub difference: f64,
}

impl Comparison {
    pub fn new(baseline: &Side, candidate: &Side, measure: Measure) -> Result<Self> {
        // The contexts may be the very thing compared, and then records pair up by task alone.
        let by_task_alone = baseline.has_one_context() && candidate.has_one_context();
        let [before, after] = [baseline, candidate].map(|side| side.records(measure.protocol(), by_task_alone));
        let mut differs = conditions::differences(&candidate.results.entry.manifest, &baseline.results.entry.manifest);
        if baseline.context.is_some() && candidate.context.is_some() {
            differs.retain(|difference| difference.condition != Condition::Contexts);
        }
        let all = before.len() + after.len();
        let shared = Shared::new(before, after);
        let (candidate, baseline) = (candidate.summary(measure), baseline.summary(measure));
        // An outage is no mistake of the user's, and must fail a gate as one unfinished record does.
        if shared.before.is_empty() && candidate.is_finished() && baseline.is_finished() {
            let error = anyhow!("{} and {} have no task and context in common", baseline.name, candidate.name);
            let advice = match differs.iter().any(|difference| difference.condition == Condition::Dataset) {
                true => "they were run on different datasets",
                false => "to compare across contexts, name one on each side, as ENTRY:CONTEXT",
            };
            return Err(hinted(error, advice));
        }
        let is_strict = measure.protocol() == Protocol::Strict;
        let finding = |measure| is_strict.then(|| shared.measure(measure)).filter(|paired| paired.tasks > Some(0));
        let recall_by = |by: Trait| if is_strict { recall_by(&shared, by) } else { Vec::new() };
        Ok(Self {
            candidate,
            differs,
            unpaired: Some(all - 2 * shared.before.len()),
            overall: shared.measure(measure),
            findings: Findings::new(finding),
            by_context: by_context(&shared, measure),
            recall_by_severity: recall_by(|comment| &comment.severity),
            recall_by_category: recall_by(|comment| &comment.category),
            moved_most: moved_most(&shared, measure),
        })
    }

    /// The allow-list for `--hide-ground-truth`.
    pub fn public(&self, baseline: &SideSummary) -> Self {
        // A small context's mean follows from the others and the whole, so they go with it.
        let shows_contexts = baseline.is_finished()
            && self.candidate.is_finished()
            && self.by_context.iter().all(|context| context.paired.tasks >= Some(FEWEST_TASKS));
        let context = |it: &ContextPaired| ContextPaired { context: it.context.clone(), paired: it.paired.public() };
        Self {
            candidate: self.candidate.public(),
            differs: self.differs.clone(),
            unpaired: only_zero(self.unpaired),
            overall: self.overall.public(),
            by_context: self.by_context.iter().filter(|_| shows_contexts).map(context).collect(),
            ..Self::default()
        }
    }
}

fn by_context(shared: &Shared, measure: Measure) -> Vec<ContextPaired> {
    let contexts: BTreeSet<&str> = shared.before.keys().map(|(_, context)| *context).collect();
    let paired = |&context: &&str| ContextPaired {
        context: context.to_owned(),
        paired: shared.in_context(context).measure(measure),
    };
    contexts.iter().filter(|_| contexts.len() > 1).map(paired).collect()
}

fn recall_by(shared: &Shared, by: Trait) -> Vec<GroupPaired> {
    let paired = |name: &str| GroupPaired {
        name: name.to_owned(),
        paired: shared.compare(Measure::Recall, |row| row.recall_of(by, name)),
    };
    groups_by(shared.before.values().flatten().copied(), by).into_iter().map(paired).collect()
}

fn moved_most(shared: &Shared, measure: Measure) -> Vec<Move> {
    let tasks = shared.tasks(|row| row.totals.parts(measure)).into_iter();
    let moves = tasks.filter_map(|(task, sides)| {
        Some(Move {
            task: task.to_owned(),
            baseline_score: sides.before.mean()?,
            candidate_score: sides.after.mean()?,
            difference: sides.difference().filter(|&difference| difference != 0.0)?,
        })
    });
    let mut moves: Vec<Move> = moves.collect();
    moves.sort_by(|a, b| b.difference.abs().total_cmp(&a.difference.abs()));
    moves.truncate(MOVES_SHOWN);
    moves
}
