//! An entry's `strict` and `paper` scores, in all and by group of tasks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::findings::{Findings, Misses};
use crate::report::results::{Row, UNKNOWN};
use crate::storage::folder::manifest::{ContextOrigin, ContextPlan};
use crate::storage::folder::record::{Blame, Status};
use crate::values::score::{Protocol, Score};
use crate::values::stats::{self, Cluster};

/// An entry's scores under one protocol.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scores {
    #[serde(flatten)]
    pub means: Means,
    pub interval: Option<[f64; 2]>,
    /// Present when there are several repeats.
    pub spread: Option<Spread>,
}

/// Means over the records that have a score. With none, each is None.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Means {
    pub scored: Option<usize>,
    pub overall_score: Option<f64>,
    pub overall_score_weighted: Option<f64>,
    pub detection_rate: Option<f64>,
    pub precision: Option<f64>,
    pub fabrication_rate: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spread {
    pub scores: Vec<f64>,
    pub standard_deviation: f64,
}

/// The records of one context, difficulty or language.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    pub name: String,
    pub tasks: usize,
    pub strict: Means,
    pub paper: Means,
    pub findings: Findings<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ContextSummary {
    #[serde(flatten)]
    pub group: Group,
    /// In tokens, when the run gave its strategy one.
    pub budget: Option<u32>,
    pub mean_tokens: Option<f64>,
    pub comments_located: Option<usize>,
    pub comments_shown: Option<usize>,
    pub shown_rate: Option<f64>,
    pub failed_by_strategy: Option<usize>,
    pub misses: Option<Misses>,
    pub by_difficulty: Vec<Group>,
}

impl Scores {
    pub(super) fn new(rows: &[&Row], protocol: Protocol, interval: Option<[f64; 2]>) -> Self {
        let mut repeats: BTreeMap<u32, Cluster> = BTreeMap::new();
        for row in rows {
            let repeat = repeats.entry(row.repeat).or_default();
            *repeat = *repeat + row.totals.parts(protocol.into());
        }
        let scores: Vec<f64> = repeats.into_values().filter_map(Cluster::mean).collect();
        Self {
            means: Means::new(rows, protocol),
            interval,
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
            scored: Some(scores.len()),
            overall_score,
            overall_score_weighted: stats::ratio(sum(|s| s.overall * s.weight), sum(|s| s.weight)).or(overall_score),
            detection_rate: mean(|score| score.recall),
            precision: mean(|score| score.precision),
            fabrication_rate: mean(|score| score.hallucination),
        }
    }
}

impl Group {
    fn new(name: &str, rows: &[&Row]) -> Self {
        Self {
            name: name.to_owned(),
            tasks: rows.chunk_by(|a, b| a.task == b.task).count(),
            strict: Means::new(rows, Protocol::Strict),
            paper: Means::new(rows, Protocol::Paper),
            findings: Findings::pooled(rows),
        }
    }

    pub(super) fn all(rows: &[&Row], key: fn(&Row) -> &Option<String>) -> Vec<Self> {
        let mut groups: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
        for row in rows {
            groups.entry(key(row).as_deref().unwrap_or(UNKNOWN)).or_default().push(row);
        }
        groups.iter().map(|(name, rows)| Self::new(name, rows)).collect()
    }

    pub fn score(&self, protocol: Protocol) -> Option<f64> {
        if protocol == Protocol::Strict { self.strict.overall_score } else { self.paper.overall_score }
    }
}

impl ContextSummary {
    pub(super) fn new(plan: &ContextPlan, rows: &[&Row]) -> Self {
        let rows: Vec<&Row> = rows.iter().copied().filter(|row| row.context == plan.name).collect();
        // A task's repeats share one context.
        let tasks = rows.chunk_by(|a, b| a.task == b.task);
        let shown: Vec<_> = tasks.filter_map(|repeats| repeats.iter().find_map(|row| row.shown)).collect();
        let comments_located = shown.iter().map(|shown| shown.located).fold(0, usize::saturating_add);
        let comments_shown = shown.iter().map(|shown| shown.shown).fold(0, usize::saturating_add);
        Self {
            group: Group::new(&plan.name, &rows),
            budget: if let ContextOrigin::Strategy { budget, .. } = &plan.origin { *budget } else { None },
            mean_tokens: stats::mean(shown.iter().map(|shown| shown.tokens as f64)),
            comments_located: Some(comments_located),
            comments_shown: Some(comments_shown),
            shown_rate: stats::ratio(comments_shown as f64, comments_located as f64),
            failed_by_strategy: Some(failed_by_strategy(&rows)),
            misses: Misses::of(&rows),
            by_difficulty: Group::all(&rows, |row| &row.difficulty),
        }
    }
}

pub(super) fn failed_by_strategy(rows: &[&Row]) -> usize {
    rows.iter().filter(|row| matches!(row.status, Status::Failed { blame: Blame::Strategy, .. })).count()
}
