//! The benchmark's two protocols, as pure functions.
//!
//! `matching` pairs issues with comments and finds repeats; this file turns that into a [`Score`].
//! From scores, `totals` makes the measures that reports pool over records, and `misses` says why a
//! comment has no pair. `benchmarks` has other benchmarks' own formulas.
//! docs/reference/scoring.md has the rules in words.

pub mod benchmarks;
mod matching;
mod misses;
#[cfg(test)]
mod tests;
mod totals;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::misses::Miss;
pub use self::totals::{Measure, Totals};
use crate::values::review::{Comment, Issue, Label, Standing, Verdict};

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
    /// Issues that raise an optional comment. They count in no term.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional: Vec<Pair>,
    /// Issues that repeat a comment which is known to be wrong.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong: Vec<Pair>,
    /// How many of the task's comments are expected, when not all are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<usize>,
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
}

impl Score {
    pub fn of(review: Judged, protocol: Protocol) -> Self {
        let all = matching::pairs(review, protocol);
        let [pairs, optional, wrong] = [Standing::Expected, Standing::Optional, Standing::Wrong].map(|standing| {
            let has_standing = |pair: &&Pair| matching::find_comment(review, &pair.comment, standing).is_some();
            all.iter().filter(has_standing).cloned().collect::<Vec<_>>()
        });
        let mut score = Self { pairs, optional, wrong, ..Self::nothing(review.comments) };
        score.labels = review.issues.iter().map(|issue| score.label(issue, review.verdict(issue))).collect();

        let is_counted = |&at: &usize| score.is_hit(&review.issues[at]).is_some();
        let counted: Vec<usize> = (0..review.issues.len()).filter(is_counted).collect();
        let (issues, pairs) = (counted.len(), score.pairs.len());
        if issues == 0 {
            return score;
        }
        let labelled = |wanted| share(counted.iter().filter(|&&at| score.labels[at] == wanted).count(), issues);
        let actionability = mean(counted.iter().map(|&at| review.actionability(&review.issues[at]).into()));
        let mut score = Self {
            recall: share(pairs, expected(review.comments).count()),
            precision: share(pairs, issues),
            alignment: mean(worded_similarities(&score.pairs, review.comments)),
            actionability: (actionability - 1.0) / 4.0,
            efficiency: share(pairs, issues),
            hallucination: labelled(Label::Fabricated),
            redundancy: share(issues - matching::clusters(review, &counted), issues),
            excess_plausible: if issues < 3 { 0.0 } else { (labelled(Label::Plausible) - 0.7).max(0.0) },
            ..score
        };
        score.overall = score.weighted_sum().clamp(0.0, 1.0);
        score
    }

    /// The score of a review that failed.
    pub fn failed(comments: &[Comment]) -> Self {
        Self { redundancy: 1.0, excess_plausible: 1.0, ..Self::nothing(comments) }
    }

    /// The `strict` score on a task with nothing wrong, where a well-worded false alarm must not beat silence.
    pub fn on_clean_task(self) -> Self {
        Self { overall: 0.0, ..self }
    }

    /// The `paper` score when the verdicts were stand-ins. The sum never exceeds 0.95, so halving
    /// after the clamp equals halving before it.
    pub fn with_fallback(self) -> Self {
        Self { overall: self.overall * 0.5, fallback: true, ..self }
    }

    /// What became of an issue, in the words of exports and `show`, and the pair that made it so.
    pub fn outcome(&self, issue: &Issue) -> (&'static str, Option<&Pair>) {
        let kinds = [("hit", &self.pairs), ("optional", &self.optional), ("known_wrong", &self.wrong)];
        let found = kinds.into_iter().map(|(word, pairs)| (word, pair_of(pairs, issue))).find(|it| it.1.is_some());
        found.unwrap_or(("unmatched", None))
    }

    /// None for an issue that raises an optional comment, and so is neither a hit nor a false alarm.
    pub fn is_hit(&self, issue: &Issue) -> Option<bool> {
        pair_of(&self.optional, issue).is_none().then(|| pair_of(&self.pairs, issue).is_some())
    }

    pub fn caught(&self, comment: &Comment) -> bool {
        self.pairs.iter().any(|pair| pair.comment == comment.id)
    }

    fn nothing(comments: &[Comment]) -> Self {
        let expected = expected(comments).count();
        let weight = (expected as f64 + 1.0).ln();
        Self { weight, expected: (expected < comments.len()).then_some(expected), ..Self::default() }
    }

    fn label(&self, issue: &Issue, verdict: Option<&Verdict>) -> Label {
        if pair_of(&self.pairs, issue).is_some() {
            Label::Confirmed
        } else if pair_of(&self.wrong, issue).is_some() || verdict.is_some_and(|it| it.label == Label::Fabricated) {
            Label::Fabricated
        } else {
            Label::Plausible
        }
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

/// The comments that a review should raise.
pub fn expected(comments: &[Comment]) -> impl Iterator<Item = &Comment> {
    comments.iter().filter(|comment| comment.standing == Standing::Expected)
}

fn pair_of<'a>(pairs: &'a [Pair], issue: &Issue) -> Option<&'a Pair> {
    pairs.iter().find(|pair| pair.issue == issue.index)
}

/// How far apart the lines of an issue and a comment are, if both have lines in one file. Ranges that overlap give 0.
fn lines_apart(issue: &Issue, comment: &Comment) -> Option<u32> {
    let range = |line: Option<u32>, end: Option<u32>| line.map(|line| (line, end.unwrap_or(line).max(line)));
    let (ours, theirs) = range(issue.line, issue.end_line).zip(range(comment.line, comment.end_line))?;
    in_one_file(issue, comment).then(|| ours.0.max(theirs.0).saturating_sub(ours.1.min(theirs.1)))
}

fn in_one_file(issue: &Issue, comment: &Comment) -> bool {
    issue.file.is_some() && issue.file == comment.file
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
