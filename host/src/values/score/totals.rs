//! The measures that are pooled over records. Each is a ratio of two sums, so one interval and one test serve all.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::{Protocol, Score};
use crate::values::stats::Cluster;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    #[default]
    Strict,
    Paper,
    Precision,
    Recall,
    F1,
    FalseAlarmsPerCleanTask,
}

/// What some records add to every measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    strict: Cluster,
    paper: Cluster,
    /// The `strict` pairs.
    pub hits: f64,
    /// Without those that raise an optional comment.
    pub issues: f64,
    /// The expected ones.
    pub comments: f64,
    /// The issues of each review of a clean task.
    clean: Cluster,
}

impl From<Protocol> for Measure {
    fn from(protocol: Protocol) -> Self {
        if protocol == Protocol::Strict { Self::Strict } else { Self::Paper }
    }
}

impl Measure {
    /// Whose pairs it is made from.
    pub fn protocol(self) -> Protocol {
        if self == Self::Paper { Protocol::Paper } else { Protocol::Strict }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Strict => "Strict",
            Self::Paper => "Paper",
            Self::Precision => "Precision",
            Self::Recall => "Recall",
            Self::F1 => "F1",
            Self::FalseAlarmsPerCleanTask => "False alarms per clean task",
        }
    }
}

impl Totals {
    /// Of one record. `reviewed_clean` says that its task is clean and that it did not fail: a crash is not silence.
    pub fn of(strict: Option<&Score>, paper: Option<&Score>, comments: usize, reviewed_clean: bool) -> Self {
        let paper = paper.map(|score| score.overall).into_iter().collect();
        let Some(strict) = strict else { return Self { paper, ..Self::default() } };
        let issues = strict.labels.len().saturating_sub(strict.optional.len()) as f64;
        Self {
            strict: Cluster::of(strict.overall),
            paper,
            hits: strict.pairs.len() as f64,
            issues,
            comments: strict.expected.unwrap_or(comments) as f64,
            clean: reviewed_clean.then_some(issues).into_iter().collect(),
        }
    }

    pub fn parts(&self, measure: Measure) -> Cluster {
        match measure {
            Measure::Strict => self.strict,
            Measure::Paper => self.paper,
            Measure::Precision => Cluster { sum: self.hits, count: self.issues },
            Measure::Recall => Cluster { sum: self.hits, count: self.comments },
            Measure::F1 => Cluster { sum: 2.0 * self.hits, count: self.issues + self.comments },
            Measure::FalseAlarmsPerCleanTask => self.clean,
        }
    }

    pub fn value(&self, measure: Measure) -> Option<f64> {
        self.parts(measure).mean()
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            strict: self.strict + other.strict,
            paper: self.paper + other.paper,
            hits: self.hits + other.hits,
            issues: self.issues + other.issues,
            comments: self.comments + other.comments,
            clean: self.clean + other.clean,
        }
    }
}
