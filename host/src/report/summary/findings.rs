//! Precision, recall and F1: in all, by kind of comment, and as other benchmarks count them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::report::results::{Row, SEVERITIES, Trait, groups_by};
use crate::storage::folder::record::Status;
use crate::values::score::benchmarks::{Counts, Formula};
use crate::values::score::{Measure, Miss};
use crate::values::stats::{self, Cluster};

/// Something for each of the measures that are pooled from the `strict` pairs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings<T> {
    pub precision: Option<T>,
    pub recall: Option<T>,
    pub f1: Option<T>,
    pub false_alarms_per_clean_task: Option<T>,
}

/// What the findings' ratios are made of, over all records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingCounts {
    pub hits: usize,
    pub false_alarms: usize,
    pub misses: usize,
    /// Issues that raise an optional comment, which are neither hits nor false alarms.
    pub optional: usize,
    /// The false alarms that repeat a known-wrong comment.
    pub known_wrong: usize,
    /// Reviews of clean tasks that did not fail.
    pub clean_reviews: usize,
    /// Those of them with no false alarm.
    pub silent_reviews: usize,
}

/// The comments of one severity, grade or category. Only a severity has a precision, as issues claim nothing else.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slice {
    pub name: String,
    pub comments: usize,
    pub recall: Option<f64>,
    pub recall_interval: Option<[f64; 2]>,
    pub issues: Option<usize>,
    pub precision: Option<f64>,
    pub precision_interval: Option<[f64; 2]>,
    pub f1: Option<f64>,
}

/// The missed comments, by [`Miss`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Misses {
    pub not_shown: usize,
    pub shown_not_raised: usize,
    pub raised_not_matched: usize,
    pub unknown: usize,
    /// Those of records that failed, where there was no review to miss them.
    pub in_failed_records: usize,
}

/// The figures of a benchmark's own formula, over the tasks that were imported from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Benchmark {
    pub name: String,
    #[serde(flatten)]
    pub pooled: Figures,
    pub mean_per_record: Figures,
    pub hits: usize,
    pub false_alarms: usize,
    pub misses: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figures {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

pub const FINDINGS: [Measure; 4] = [Measure::Precision, Measure::Recall, Measure::F1, Measure::FalseAlarmsPerCleanTask];

impl<T> Findings<T> {
    pub fn new(figure: impl FnMut(Measure) -> Option<T>) -> Self {
        let [precision, recall, f1, false_alarms_per_clean_task] = FINDINGS.map(figure);
        Self { precision, recall, f1, false_alarms_per_clean_task }
    }

    pub fn get(&self, measure: Measure) -> Option<&T> {
        match measure {
            Measure::Precision => self.precision.as_ref(),
            Measure::Recall => self.recall.as_ref(),
            Measure::F1 => self.f1.as_ref(),
            Measure::FalseAlarmsPerCleanTask => self.false_alarms_per_clean_task.as_ref(),
            Measure::Strict | Measure::Paper => None,
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        [&mut self.precision, &mut self.recall, &mut self.f1, &mut self.false_alarms_per_clean_task]
            .into_iter()
            .flatten()
    }
}

impl<T> Default for Findings<T> {
    fn default() -> Self {
        Self::new(|_| None)
    }
}

impl Findings<f64> {
    pub(super) fn pooled(rows: &[&Row]) -> Self {
        let totals = stats::total(rows.iter().map(|row| row.totals));
        Self::new(|measure| totals.value(measure))
    }
}

impl FindingCounts {
    pub(super) fn of(rows: &[&Row]) -> Self {
        let totals = stats::total(rows.iter().map(|row| row.totals));
        let alarms = || rows.iter().filter_map(|row| row.totals.value(Measure::FalseAlarmsPerCleanTask));
        Self {
            hits: totals.hits as usize,
            false_alarms: (totals.issues - totals.hits) as usize,
            misses: (totals.comments - totals.hits) as usize,
            optional: rows.iter().map(|row| row.optional).sum(),
            known_wrong: rows.iter().map(|row| row.known_wrong).sum(),
            clean_reviews: alarms().count(),
            silent_reviews: alarms().filter(|&alarms| alarms == 0.0).count(),
        }
    }
}

impl Slice {
    pub(super) fn all(rows: &[&Row], by: Trait) -> Vec<Self> {
        let slice = |name: &str| {
            let (all, recall_interval) = share(rows, |row| row.recall_of(by, name));
            Self {
                name: name.into(),
                comments: all.count as usize,
                recall: all.mean(),
                recall_interval,
                ..Self::default()
            }
        };
        groups_by(rows.iter().copied(), by).into_iter().map(slice).collect()
    }

    /// Recall goes by a comment's severity, and precision by the one that an issue claims.
    pub(super) fn by_severity(rows: &[&Row]) -> Vec<Self> {
        let mut slices: BTreeMap<String, Self> =
            Self::all(rows, |comment| &comment.severity).into_iter().map(|it| (it.name.clone(), it)).collect();
        for (at, name) in SEVERITIES.into_iter().enumerate() {
            let (all, interval) = share(rows, |row| row.claims[at]);
            let Some(precision) = all.mean() else { continue };
            let slice = slices.entry(name.into()).or_insert_with(|| Self { name: name.into(), ..Self::default() });
            (slice.issues, slice.precision, slice.precision_interval) =
                (Some(all.count as usize), all.mean(), interval);
            slice.f1 =
                slice.recall.map(|recall| stats::ratio(2.0 * precision * recall, precision + recall).unwrap_or(0.0));
        }
        slices.into_values().collect()
    }
}

fn share(rows: &[&Row], parts: impl Fn(&Row) -> Cluster) -> (Cluster, Option<[f64; 2]>) {
    let tasks = rows.chunk_by(|a, b| a.task == b.task).map(|task| stats::total(task.iter().map(|row| parts(row))));
    let tasks: Vec<Cluster> = tasks.filter(|task| task.count > 0.0).collect();
    (stats::total(tasks.iter().copied()), stats::share_interval(&tasks))
}

impl Misses {
    /// None when no record's comments are known.
    pub(super) fn of(rows: &[&Row]) -> Option<Self> {
        let all =
            || rows.iter().flat_map(|row| row.expected().map(move |(_, miss)| (row.status == Status::Scored, miss)));
        let count = |kind| all().filter(|&found| found == (true, Some(kind))).count();
        all().next().map(|_| Self {
            not_shown: count(Miss::NotShown),
            shown_not_raised: count(Miss::ShownNotRaised),
            raised_not_matched: count(Miss::RaisedNotMatched),
            unknown: count(Miss::Unknown),
            in_failed_records: all().filter(|(reviewed, _)| !reviewed).count(),
        })
    }
}

impl Benchmark {
    pub(super) fn all(rows: &[&Row]) -> Vec<Self> {
        let mut records: Vec<(&Formula, Counts)> = rows.iter().flat_map(|row| row.benchmarks.iter().copied()).collect();
        records.sort_by_key(|(formula, _)| formula.name);
        records.chunk_by(|a, b| a.0.name == b.0.name).map(Self::new).collect()
    }

    fn new(records: &[(&Formula, Counts)]) -> Self {
        let formula = records[0].0;
        let precision = stats::total(records.iter().map(|(_, counts)| counts.precision));
        let recall = stats::total(records.iter().map(|(_, counts)| counts.recall));
        let figures = |[precision, recall, f1]: [f64; 3]| Figures { precision, recall, f1 };
        let mean = |at: usize| stats::mean(records.iter().map(|(_, counts)| formula.figures(*counts)[at]));
        Self {
            name: formula.name.to_owned(),
            pooled: figures(formula.figures(Counts { precision, recall })),
            mean_per_record: figures([0, 1, 2].map(|at| mean(at).unwrap_or_default())),
            hits: recall.sum as usize,
            false_alarms: (precision.count - precision.sum) as usize,
            misses: (recall.count - recall.sum) as usize,
        }
    }
}
