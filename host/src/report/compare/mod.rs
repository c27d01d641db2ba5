//! Paired comparisons of candidates with a baseline, and the gates that a CI job can set on them.
//!
//! A `comparison` of two `side`s is made of `paired` differences. `gates` judges it and `tables` prints it.

mod comparison;
mod gates;
mod paired;
mod side;
mod tables;

use anyhow::Result;
use serde::Serialize;

use self::comparison::Comparison;
use self::gates::GateResult;
pub use self::gates::Gates;
use self::paired::adjust;
pub use self::side::Side;
use self::side::SideSummary;
use super::hiding::GroundTruth;
use super::notes::Note;
use crate::storage::folder;
use crate::values::score::{Measure, Protocol};

#[derive(Debug, Serialize)]
pub struct Comparisons {
    format: u32,
    protocol: &'static str,
    measure: Measure,
    baseline: SideSummary,
    comparisons: Vec<Comparison>,
    pub gates: Vec<GateResult>,
    /// Those under the tables, for a program that reads the JSON.
    notes: Vec<Note>,
}

impl Comparisons {
    pub fn new(
        baseline: &Side,
        candidates: &[Side],
        measure: Measure,
        gates: &Gates,
        ground_truth: GroundTruth,
    ) -> Result<Self> {
        let comparisons = candidates.iter().map(|candidate| Comparison::new(baseline, candidate, measure));
        let mut comparisons = comparisons.collect::<Result<Vec<_>>>()?;
        adjust(comparisons.iter_mut().map(|comparison| &mut comparison.overall));
        adjust(comparisons.iter_mut().flat_map(|it| &mut it.by_context).map(|context| &mut context.paired));
        adjust(comparisons.iter_mut().flat_map(|it| it.findings.iter_mut()));
        let groups =
            comparisons.iter_mut().flat_map(|it| it.recall_by_severity.iter_mut().chain(&mut it.recall_by_category));
        adjust(groups.map(|group| &mut group.paired));
        let mut baseline = baseline.summary(measure);
        let mut gates: Vec<GateResult> = comparisons.iter().flat_map(|it| gates.check(&baseline, it)).collect();
        if ground_truth == GroundTruth::Hidden {
            comparisons = comparisons.iter().map(|comparison| comparison.public(&baseline)).collect();
            gates = gates.iter().map(GateResult::public).collect();
            baseline = baseline.public();
        }
        let protocol = if measure.protocol() == Protocol::Strict { "strict" } else { "paper" };
        let mut all =
            Self { format: folder::FORMAT, protocol, measure, baseline, comparisons, gates, notes: Vec::new() };
        all.notes = all.comparisons.iter().flat_map(tables::caveats).chain(all.closing_notes()).collect();
        Ok(all)
    }

    /// Whether no record is unfinished and every gate passed.
    pub fn passed(&self) -> bool {
        self.sides().all(SideSummary::is_finished) && self.gates.iter().all(|gate| gate.passed)
    }

    fn sides(&self) -> impl Iterator<Item = &SideSummary> {
        [&self.baseline].into_iter().chain(self.comparisons.iter().map(|comparison| &comparison.candidate))
    }
}
