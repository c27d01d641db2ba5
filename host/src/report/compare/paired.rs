//! The records that two sides share, and the difference between the sides in any ratio of sums.

use std::collections::BTreeMap;
use std::ops::Add;

use serde::Serialize;

use crate::report::hiding::rounded;
use crate::report::results::Row;
use crate::values::score::Measure;
use crate::values::stats::{self, Cluster, Resampled};

/// One side's scored repeats, by task and context.
pub type Records<'a> = BTreeMap<(&'a str, &'a str), Vec<&'a Row>>;

/// Two sides with the same records.
pub struct Shared<'a> {
    pub before: Records<'a>,
    pub after: Records<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct Sides {
    pub before: Cluster,
    pub after: Cluster,
}

/// The candidate minus the baseline, over the records that both have.
#[derive(Debug, Default, Serialize)]
pub struct Paired {
    pub tasks: Option<usize>,
    pub baseline_score: Option<f64>,
    pub candidate_score: Option<f64>,
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub p_value: f64,
    pub p_adjusted: f64,
    pub outcome: Outcome,
    pub tasks_better: Option<usize>,
    pub tasks_worse: Option<usize>,
    #[serde(skip)]
    improves: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Better,
    Worse,
    #[default]
    NotSignificant,
}

impl<'a> Shared<'a> {
    pub fn new(mut before: Records<'a>, mut after: Records<'a>) -> Self {
        before.retain(|key, _| after.contains_key(key));
        after.retain(|key, _| before.contains_key(key));
        Self { before, after }
    }

    pub fn in_context(&self, context: &str) -> Self {
        let before = self.before.iter().filter(|(key, _)| key.1 == context).map(|(key, rows)| (*key, rows.clone()));
        Self::new(before.collect(), self.after.clone())
    }

    /// What each task adds to a ratio, with repeats averaged first. A task that adds nothing is left out.
    pub fn tasks(&self, parts: impl Fn(&Row) -> Cluster) -> BTreeMap<&'a str, Sides> {
        let mean = |rows: &[&Row]| stats::total(rows.iter().map(|row| parts(row))).divided(rows.len() as f64);
        let mut tasks: BTreeMap<&str, Sides> = BTreeMap::new();
        for (((task, _), before), after) in self.before.iter().zip(self.after.values()) {
            let sides = tasks.entry(*task).or_default();
            *sides = *sides + Sides { before: mean(before), after: mean(after) };
        }
        tasks.retain(|_, sides| (sides.before + sides.after).count > 0.0);
        tasks
    }

    pub fn measure(&self, measure: Measure) -> Paired {
        self.compare(measure, |row| row.totals.parts(measure))
    }

    /// `parts` gives a record's share of `measure`, which may be over only some of its comments.
    pub fn compare(&self, measure: Measure, parts: impl Fn(&Row) -> Cluster) -> Paired {
        let tasks: Vec<Sides> = self.tasks(parts).into_values().collect();
        let all = stats::total(tasks.iter().copied());
        let counts_alarms = measure == Measure::FalseAlarmsPerCleanTask;
        let (sign, pooled) = (if counts_alarms { -1.0 } else { 1.0 }, (all.before + all.after).mean().unwrap_or(0.0));
        let gains: Vec<f64> = tasks.iter().map(|task| sign * stats::gain(task.before, task.after, pooled)).collect();
        let p_value = stats::p_value(&gains);
        let whole_range = all.difference().filter(|_| !counts_alarms).map(|_| [-1.0, 1.0]);
        Paired {
            tasks: Some(tasks.len()),
            baseline_score: all.before.mean(),
            candidate_score: all.after.mean(),
            difference: all.difference(),
            interval: Resampled::of(&tasks).interval(Sides::difference).or(whole_range),
            p_value,
            p_adjusted: p_value,
            outcome: Outcome::NotSignificant,
            tasks_better: Some(gains.iter().filter(|&&gain| gain > 0.0).count()),
            tasks_worse: Some(gains.iter().filter(|&&gain| gain < 0.0).count()),
            improves: gains.iter().sum::<f64>() > 0.0,
        }
    }
}

impl Sides {
    pub fn difference(&self) -> Option<f64> {
        Some(stats::beyond_rounding(self.after.mean()? - self.before.mean()?))
    }
}

impl Add for Sides {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { before: self.before + other.before, after: self.after + other.after }
    }
}

impl Paired {
    /// The allow-list for `--hide-ground-truth`.
    pub fn public(&self) -> Self {
        let [baseline_score, candidate_score] = [self.baseline_score, self.candidate_score].map(|it| it.map(rounded));
        let rounded_up = |p: f64| (p * 1000.0).ceil() / 1000.0;
        Self {
            baseline_score,
            candidate_score,
            difference: candidate_score.zip(baseline_score).map(|(after, before)| rounded(after - before)),
            interval: self.interval.map(|ends| ends.map(rounded)),
            p_value: rounded_up(self.p_value),
            p_adjusted: rounded_up(self.p_adjusted),
            outcome: self.outcome,
            ..Self::default()
        }
    }
}

/// Corrects a family of tests for its size, and settles their outcomes.
pub fn adjust<'a>(family: impl Iterator<Item = &'a mut Paired>) {
    let family: Vec<&mut Paired> = family.collect();
    let adjusted = stats::holm(&family.iter().map(|paired| paired.p_value).collect::<Vec<_>>());
    for (paired, p_adjusted) in family.into_iter().zip(adjusted) {
        paired.p_adjusted = p_adjusted;
        if p_adjusted < stats::ALPHA {
            paired.outcome = if paired.improves { Outcome::Better } else { Outcome::Worse };
        }
    }
}
