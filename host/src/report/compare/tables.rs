//! Comparisons as tables.

use anyhow::Result;
use serde_json::json;

use super::{Comparison, Comparisons, Move, Outcome, Paired, SideSummary, gates};
use crate::report::conditions::listed;
use crate::report::document::{Column, Document, Kind, NONE, decimal};
use crate::report::notes::{Note, estimates};
use crate::report::{Printable, csv};
use crate::values::words::count;

const CSV_COLUMNS: &str = "baseline candidate protocol context complete tasks baseline_score candidate_score difference \
                           low high p_value p_adjusted outcome tasks_better tasks_worse unpaired differs";
/// With fewer tasks that moved, even the most one-sided result has a p-value over 0.05.
const FEWEST_FOR_SIGNIFICANCE: usize = 6;

impl Printable for Comparisons {
    fn document(&self) -> Document {
        let mut document = Document::default();
        for comparison in &self.comparisons {
            let Paired { tasks, tasks_better, tasks_worse, outcome, .. } = comparison.overall;
            let relation = match outcome {
                _ if tasks == 0 => "has no finished record in common with",
                Outcome::Better => "is better than",
                Outcome::Worse => "is worse than",
                Outcome::NotSignificant => "can't be told apart from",
            };
            document.heading(
                format!("{} {relation} {}", comparison.candidate.name, self.baseline.name),
                format!(
                    "{} · {}: {tasks_better} better, {tasks_worse} worse, {} the same",
                    self.protocol,
                    count(tasks, "task"),
                    tasks - tasks_better - tasks_worse
                ),
            );
            document.table("", 1, difference_columns(comparison, self.comparisons.len() > 1));
            document.table("Tasks that moved most", 1, move_columns(&comparison.moved_most));
            document.notes(caveats(comparison));
        }
        document.notes(self.closing_notes());
        document
    }

    fn csv(&self) -> Result<String> {
        let rows = self.comparisons.iter().flat_map(|comparison| {
            let contexts = comparison.by_context.iter().map(|it| (Some(&it.context), &it.paired));
            [(None, &comparison.overall)].into_iter().chain(contexts).map(|(context, paired)| {
                let keys = json!({"baseline": self.baseline.name, "candidate": comparison.candidate.name,
                    "context": context, "complete": self.baseline.complete && comparison.candidate.complete,
                    "protocol": self.protocol, "unpaired": comparison.unpaired, "differs": listed(&comparison.differs),
                    "low": paired.interval.map(|[low, _]| low), "high": paired.interval.map(|[_, high]| high)});
                csv::merged([keys, json!(paired)])
            })
        });
        csv::write(CSV_COLUMNS, rows)
    }
}

impl Comparisons {
    fn closing_notes(&self) -> Vec<Note> {
        let sides: Vec<&SideSummary> =
            [&self.baseline].into_iter().chain(self.comparisons.iter().map(|it| &it.candidate)).collect();
        let mut notes = Vec::new();
        for side in &sides {
            let name = &side.name;
            notes.extend(gates::whole(side).err().map(|reason| Note::warning(format!("{reason}."))));
            notes.extend((side.retries > 0).then(|| Note::warning(format!("{name} used `--retry-failed`."))));
            notes.extend(side.copied_wording.then(|| Note::warning(format!("{name} repeats ground-truth wording."))));
        }
        notes.extend(sides.iter().find_map(|side| estimates(&side.judge)).map(Note::remark));
        notes.extend(self.gates.iter().map(|gate| Note { warning: !gate.passed, text: gate.sentence() }));
        notes
    }
}

fn difference_columns(comparison: &Comparison, is_one_of_many: bool) -> Vec<Column> {
    let contexts = comparison.by_context.iter().map(|it| (it.context.as_str(), &it.paired));
    let rows: Vec<(&str, &Paired)> = [("Overall", &comparison.overall)].into_iter().chain(contexts).collect();
    let column = |head, kind, cell: fn(&Paired) -> String| Column::new(head, kind, rows.iter().map(|row| cell(row.1)));
    let mut columns = vec![
        Column::new("", Kind::Text, rows.iter().map(|row| row.0)),
        column("Baseline", Kind::Number, |paired| decimal(paired.baseline_score)),
        column("Candidate", Kind::Number, |paired| decimal(paired.candidate_score)),
        column("Difference", Kind::Headline, |paired| paired.difference.map_or(NONE.to_owned(), signed)),
        column("95% interval", Kind::Number, |paired| {
            paired.interval.map_or(NONE.to_owned(), |[low, high]| format!("{} to {}", signed(low), signed(high)))
        }),
        column("p", Kind::Number, |paired| format!("{:.4}", paired.p_value)),
    ];
    if is_one_of_many || rows.len() > 1 {
        columns.push(column("p (Holm)", Kind::Number, |paired| format!("{:.4}", paired.p_adjusted)));
    }
    columns
}

fn move_columns(moves: &[Move]) -> Vec<Column> {
    let column = |head, kind, cell: fn(&Move) -> String| Column::new(head, kind, moves.iter().map(cell));
    vec![
        column("Task", Kind::Text, |moved| moved.task.clone()),
        column("Baseline", Kind::Number, |moved| decimal(Some(moved.baseline_score))),
        column("Candidate", Kind::Number, |moved| decimal(Some(moved.candidate_score))),
        column("Difference", Kind::Number, |moved| signed(moved.difference)),
    ]
}

fn caveats(comparison: &Comparison) -> impl Iterator<Item = Note> {
    let differs = listed(&comparison.differs);
    let moved = comparison.overall.tasks_better + comparison.overall.tasks_worse;
    let notes = [
        (!differs.is_empty()).then(|| Note::warning(format!("The candidate differs in: {differs}."))),
        (comparison.unpaired > 0)
            .then(|| Note::warning(format!("Left out: {} of only one side.", count(comparison.unpaired, "record")))),
        (1..FEWEST_FOR_SIGNIFICANCE).contains(&moved).then(|| {
            Note::remark(format!(
                "The test needs at least {FEWEST_FOR_SIGNIFICANCE} tasks that moved to find anything."
            ))
        }),
    ];
    notes.into_iter().flatten()
}

fn signed(value: f64) -> String {
    format!("{value:+.3}")
}
