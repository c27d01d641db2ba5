//! The benchmark's two protocols, as pure functions.
//!
//! `matching` pairs issues with comments and finds repeats; this file turns that into a [`Score`].
//! docs/scoring.md has the rules in words.

mod matching;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::values::review::{Comment, Issue, Label, Verdict};

/// What an issue without a verdict gets. Only another harness's files can have such an issue.
const DEFAULT_ACTIONABILITY: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Strict,
    Paper,
}

/// One record's result under one protocol.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub overall: f64,
    pub recall: f64,
    pub precision: f64,
    pub alignment: f64,
    pub actionability: f64,
    pub efficiency: f64,
    pub hallucination: f64,
    pub redundancy: f64,
    pub excess_plausible: f64,
    /// ln(comments + 1), the record's weight in a weighted mean.
    pub weight: f64,
    /// The verdicts are another harness's stand-ins for a judge that failed, so `overall` is halved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fallback: bool,
    pub pairs: Vec<Pair>,
    /// Each issue's label once pairs are made, in the order of the issues.
    pub labels: Vec<Label>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    /// The issue's `index`.
    pub issue: usize,
    pub comment: String,
    pub similarity: f64,
    pub actionability: u8,
}

/// A judged review, with all that scoring needs.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub issues: &'a [Issue],
    pub verdicts: &'a [Verdict],
    pub comments: &'a [Comment],
    /// The embeddings of the issues' bodies and then the comments', if [`needs_vectors`].
    pub vectors: &'a [Arc<[f32]>],
}

/// Whether a review has any two texts to compare.
pub fn needs_vectors(issues: &[Issue], comments: &[Comment]) -> bool {
    !issues.is_empty() && issues.len() + comments.len() > 1
}

impl Judged<'_> {
    /// Of several verdicts on one issue, the last one holds.
    fn verdict(&self, issue: &Issue) -> Option<&Verdict> {
        self.verdicts.iter().rfind(|verdict| verdict.issue == issue.index)
    }

    fn actionability(&self, issue: &Issue) -> u8 {
        self.verdict(issue).map_or(DEFAULT_ACTIONABILITY, |verdict| verdict.actionability.clamp(1, 5))
    }

    fn label(&self, issue: &Issue, pairs: &[Pair]) -> Label {
        if pairs.iter().any(|pair| pair.issue == issue.index) {
            Label::Confirmed
        } else if self.verdict(issue).is_some_and(|verdict| verdict.label == Label::Fabricated) {
            Label::Fabricated
        } else {
            Label::Plausible
        }
    }
}

impl Score {
    pub fn of(review: Judged, protocol: Protocol) -> Self {
        let issues = review.issues.len();
        if issues == 0 {
            return Self::nothing(review.comments.len());
        }
        let pairs = matching::pairs(review, protocol);
        let labels: Vec<Label> = review.issues.iter().map(|issue| review.label(issue, &pairs)).collect();
        let labelled = |wanted| share(labels.iter().filter(|&&label| label == wanted).count(), issues);
        let actionability = mean(review.issues.iter().map(|issue| review.actionability(issue).into()));
        let mut score = Self {
            recall: share(pairs.len(), review.comments.len()),
            precision: share(pairs.len(), issues),
            alignment: mean(worded_similarities(&pairs, review.comments)),
            actionability: (actionability - 1.0) / 4.0,
            efficiency: share(pairs.len(), issues),
            hallucination: labelled(Label::Fabricated),
            redundancy: share(issues - matching::clusters(review), issues),
            excess_plausible: if issues < 3 { 0.0 } else { (labelled(Label::Plausible) - 0.7).max(0.0) },
            pairs,
            labels,
            ..Self::nothing(review.comments.len())
        };
        score.overall = score.weighted_sum().clamp(0.0, 1.0);
        score
    }

    /// The score of a review that failed.
    pub fn failed(comments: usize) -> Self {
        Self { redundancy: 1.0, excess_plausible: 1.0, ..Self::nothing(comments) }
    }

    /// The `paper` score when the verdicts were stand-ins. The sum never exceeds 0.95, so halving
    /// after the clamp equals halving before it.
    pub fn with_fallback(self) -> Self {
        Self { overall: self.overall * 0.5, fallback: true, ..self }
    }

    fn nothing(comments: usize) -> Self {
        Self { weight: (comments as f64 + 1.0).ln(), ..Self::default() }
    }

    fn weighted_sum(&self) -> f64 {
        let actionability = if self.pairs.is_empty() { self.actionability * 0.2 } else { self.actionability };
        0.40 * self.recall
            + 0.25 * self.precision
            + 0.15 * self.alignment
            + 0.10 * actionability
            + 0.05 * self.efficiency
            - 0.25 * self.hallucination
            - 0.15 * self.redundancy
            - 0.10 * self.excess_plausible
    }
}

/// The pairs' similarities, without those of a blank comment, which has no meaning to align with.
pub fn worded_similarities(pairs: &[Pair], comments: &[Comment]) -> impl Iterator<Item = f64> {
    let worded =
        |id: &str| comments.iter().rfind(|comment| comment.id == id).is_some_and(|c| !c.body.trim().is_empty());
    pairs.iter().filter(move |pair| worded(&pair.comment)).map(|pair| pair.similarity)
}

/// `part / whole`, or 0 of nothing.
pub fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// 0 of nothing, as the benchmark has it.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    crate::values::stats::mean(values).unwrap_or(0.0)
}
