//! Orders the entries of one leaderboard, and ranks them.

use super::Contender;
use crate::report::summary::Summary;
use crate::values::score::Measure;
use crate::values::stats::{self, Cluster};

/// With more entries than this, resampling every close pair would take minutes.
const MOST_TESTED_EXACTLY: usize = 100;

/// The entries' places in `contenders`, best first and the unranked last. Each ranked one has the
/// number of entries that are significantly better.
pub fn order(contenders: &[&Contender], by: Measure) -> Vec<(usize, Option<usize>)> {
    let entry = |at: usize| &contenders[at].summary;
    let mut places: Vec<usize> = (0..contenders.len()).collect();
    places.sort_by(|&a, &b| standing(entry(b), by).partial_cmp(&standing(entry(a), by)).unwrap_or(a.cmp(&b)));
    let ranked = places.iter().filter(|&&at| is_ranked(entry(at), by));
    let tasks: Vec<Tasks> = ranked.map(|&at| Tasks::of(contenders[at], by)).collect();
    let test = if tasks.len() > MOST_TESTED_EXACTLY { stats::is_significant_roughly } else { stats::is_significant };
    let beaten_by = |place: usize| {
        let own = tasks.get(place)?;
        Some(tasks[..place].iter().filter(|above| test(&own.gains_of(above))).count())
    };
    places.iter().enumerate().map(|(place, &at)| (at, beaten_by(place))).collect()
}

fn is_ranked(entry: &Summary, by: Measure) -> bool {
    entry.complete && entry.shard.is_none() && entry.value(by).is_some()
}

fn standing(entry: &Summary, by: Measure) -> impl PartialOrd {
    // Of two entries that found the same, the quieter on clean tasks comes first.
    let quietness = entry.findings.false_alarms_per_clean_task.map(|alarms| -alarms);
    (is_ranked(entry, by), entry.value(by), entry.value(Measure::Strict), quietness, entry.value(Measure::Paper))
}

/// What each task adds to one measure, with repeats averaged. Ranked entries have the same tasks in the same order.
struct Tasks {
    each: Vec<Cluster>,
    total: Cluster,
}

impl Tasks {
    fn of(contender: &Contender, measure: Measure) -> Self {
        let repeats = f64::from(contender.summary.repeats);
        let each: Vec<Cluster> = contender.tasks.iter().map(|task| task.parts(measure).divided(repeats)).collect();
        Self { total: stats::total(each.iter().copied()), each }
    }

    fn gains_of(&self, other: &Self) -> Vec<f64> {
        let pooled = (self.total + other.total).mean().unwrap_or_default();
        self.each.iter().zip(&other.each).map(|(&own, &other)| stats::gain(own, other, pooled)).collect()
    }
}
