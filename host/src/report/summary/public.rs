//! The allow-list of an entry's figures for `--hide-ground-truth`. See [`crate::report::hiding`].

use super::{ContextSummary, Copied, Findings, Group, Means, PerReview, Scores, Summary};
use crate::report::hiding::{FEWEST_TASKS, coarse_cost, only_zero, rounded};

/// More false alarms per task than this show as this many.
const MOST_FALSE_ALARMS: f64 = 100.0;

impl Summary {
    pub fn public(&self) -> Self {
        // Which records of an entry are unfinished can be a plugin's doing, and would show in the groups' sizes.
        let is_finished = self.unfinished == Some(0);
        let groups = |groups: &[Group]| if is_finished { public_groups(groups) } else { Vec::new() };
        // A small context's mean follows from the others and the whole, so they go with it.
        let has_small_context = self.by_context.iter().any(|context| context.group.tasks < FEWEST_TASKS);
        let shows_contexts = is_finished && (self.by_context.len() == 1 || !has_small_context);
        let context = |context: &ContextSummary| ContextSummary {
            group: public_group(&context.group),
            budget: context.budget,
            by_difficulty: groups(&context.by_difficulty),
            ..ContextSummary::default()
        };
        let scores = |scores: &Scores| Scores {
            means: Means { scored: scores.means.scored.filter(|_| is_finished), ..overall(&scores.means) },
            interval: scores.interval.map(|ends| ends.map(rounded)),
            ..Scores::default()
        };
        let mut strict = scores(&self.strict);
        strict.means.detection_rate = self.strict.means.detection_rate.map(rounded);
        strict.means.fabrication_rate = self.strict.means.fabrication_rate.map(rounded);
        let alarms = self.findings.false_alarms_per_clean_task;
        Self {
            // Settled before any plugin ran.
            name: self.name.clone(),
            label: self.label.clone(),
            reviewer: self.reviewer.clone(),
            access: self.access,
            command: self.command,
            paper_only: self.paper_only,
            records: self.records,
            tasks: self.tasks,
            repeats: self.repeats,
            shard: self.shard,
            limits_set: self.limits_set.clone(),
            // One bit each, without which a reader could not trust the scores.
            complete: self.complete,
            unfinished: only_zero(self.unfinished),
            retries: only_zero(self.retries),
            copied: self.copied.as_ref().map(|copied| Copied { flagged: copied.flagged, ..Copied::default() }),
            // Scores.
            rank: self.rank,
            strict,
            paper: scores(&self.paper),
            findings: Findings {
                false_alarms_per_clean_task: alarms.map(|it| (it.min(MOST_FALSE_ALARMS) * 10.0).round() / 10.0),
                ..Findings::new(|measure| self.findings.get(measure).copied().map(rounded))
            },
            by_context: self.by_context.iter().filter(|_| shows_contexts).map(context).collect(),
            by_difficulty: groups(&self.by_difficulty),
            by_language: groups(&self.by_language),
            // Costs.
            cost_usd: self.cost_usd.map(coarse_cost),
            per_review: (self.per_review.as_ref())
                .map(|each| PerReview { cost_usd: each.cost_usd.map(coarse_cost), ..PerReview::default() }),
            ..Self::default()
        }
    }
}

fn overall(means: &Means) -> Means {
    Means { overall_score: means.overall_score.map(rounded), ..Means::default() }
}

/// One score: `strict`, unless the entry has none.
fn public_group(group: &Group) -> Group {
    let paper = if group.strict.overall_score.is_none() { overall(&group.paper) } else { Means::default() };
    Group { name: group.name.clone(), tasks: group.tasks, strict: overall(&group.strict), paper, ..Group::default() }
}

/// The mean of the hidden groups follows from the others and the whole, so together they must not be small either.
fn public_groups(groups: &[Group]) -> Vec<Group> {
    let mut groups: Vec<Group> = groups.iter().map(public_group).collect();
    let mut hidden = 0;
    while let Some((place, smallest)) = groups.iter().enumerate().min_by_key(|(_, group)| group.tasks)
        && (smallest.tasks < FEWEST_TASKS || (1..FEWEST_TASKS).contains(&hidden))
    {
        hidden += groups.remove(place).tasks;
    }
    groups
}
