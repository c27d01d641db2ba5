//! Checks that pass or fail a candidate. A gate passes only on evidence, so it fails when the
//! evidence is partial or was gathered in another way.

use serde::Serialize;

use super::comparison::Comparison;
use super::paired::Outcome;
use super::side::SideSummary;
use crate::report::conditions::Condition;
use crate::values::words::count;

#[derive(Debug)]
pub struct Gates {
    pub fail_if_worse: bool,
    pub min_score: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct GateResult {
    gate: &'static str,
    candidate: String,
    pub passed: bool,
    reason: String,
}

impl Gates {
    pub(super) fn check(&self, baseline: &SideSummary, comparison: &Comparison) -> Vec<GateResult> {
        let candidate = &comparison.candidate;
        let checks = [
            self.fail_if_worse.then(|| ("fail-if-worse", not_worse(baseline, comparison))),
            self.min_score.map(|least| ("min-score", reaches(candidate, least))),
        ];
        let results = checks.into_iter().flatten().map(|(gate, outcome)| GateResult {
            gate,
            candidate: candidate.name.clone(),
            passed: outcome.is_ok(),
            reason: outcome.unwrap_or_else(|reason| reason),
        });
        results.collect()
    }
}

impl GateResult {
    /// The allow-list for `--hide-ground-truth`. A reason can quote exact figures.
    pub(super) fn public(&self) -> Self {
        let reason = format!("{} {} it", self.candidate, if self.passed { "meets" } else { "does not meet" });
        Self { gate: self.gate, candidate: self.candidate.clone(), passed: self.passed, reason }
    }

    pub fn sentence(&self) -> String {
        format!("`--{}` {}: {}.", self.gate, if self.passed { "passed" } else { "failed" }, self.reason)
    }
}

/// Why a gate passed, or why it failed.
type Checked = Result<String, String>;

fn not_worse(baseline: &SideSummary, comparison: &Comparison) -> Checked {
    use Condition::{Dataset, Embedder, Judge};
    let (name, other) = (&comparison.candidate.name, &baseline.name);
    comparison.candidate.check_whole()?;
    baseline.check_whole()?;
    if let Some(difference) = comparison.differs.iter().find(|it| matches!(it.condition, Dataset | Embedder | Judge)) {
        return Err(format!("{name} differs from {other} in its {}", difference.text));
    }
    if let Some(unpaired @ 1..) = comparison.unpaired {
        return Err(format!("{name} and {other} differ by {} that only one of them has", count(unpaired, "record")));
    }
    match comparison.overall.outcome {
        _ if comparison.overall.difference.is_none() => Err(format!("{name} or {other} has no such figure to compare")),
        Outcome::Worse => Err(format!("{name} is significantly worse than {other}")),
        Outcome::Better | Outcome::NotSignificant => Ok(format!("{name} is not significantly worse than {other}")),
    }
}

fn reaches(candidate: &SideSummary, least: f64) -> Checked {
    candidate.check_whole()?;
    let name = &candidate.name;
    match candidate.overall_score {
        // The mean of equal scores can fall a rounding error short of them.
        Some(score) if score >= least - 1e-12 => Ok(format!("{name} scores {score:.4}, which reaches {least}")),
        Some(score) => Err(format!("{name} scores {score:.4}, which is below {least}")),
        None => Err(format!("{name} has no score")),
    }
}
