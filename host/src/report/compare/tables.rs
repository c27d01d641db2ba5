//! Comparisons as tables.

use anyhow::Result;
use serde_json::json;

use super::Comparisons;
use super::comparison::{Comparison, Move};
use super::paired::{Outcome, Paired};
use crate::report::conditions::listed;
use crate::report::csv;
use crate::report::document::{Column, Document, Kind, NONE, Printable, decimal};
use crate::report::notes::{Note, estimates};
use crate::report::summary::FINDINGS;
use crate::values::words::count;

const CSV_COLUMNS: &str = "baseline candidate protocol context complete tasks baseline_score candidate_score difference \
                           low high p_value p_adjusted outcome tasks_better tasks_worse unpaired differs measure";
/// With fewer tasks that moved, even the most one-sided result has a p-value over 0.05.
const FEWEST_FOR_SIGNIFICANCE: usize = 6;

impl Printable for Comparisons {
    fn document(&self) -> Document {
        let mut document = Document::default();
        for comparison in &self.comparisons {
            let Paired { tasks, tasks_better, tasks_worse, outcome, difference, .. } = comparison.overall;
            let relation = match outcome {
                _ if tasks == Some(0) => "has no finished record in common with",
                _ if difference.is_none() => "can't be compared with",
                Outcome::Better => "is better than",
                Outcome::Worse => "is worse than",
                Outcome::NotSignificant => "can't be told apart from",
            };
            let moves = tasks.zip(tasks_better.zip(tasks_worse)).map(|(tasks, (better, worse))| {
                format!(
                    " · {}: {better} better, {worse} worse, {} the same",
                    count(tasks, "task"),
                    tasks - better - worse
                )
            });
            document.heading(
                format!("{} {relation} {}", comparison.candidate.name, self.baseline.name),
                format!("{}{}", self.measure.title(), moves.unwrap_or_default()),
            );
            let contexts = comparison.by_context.iter().map(|it| (it.context.as_str(), &it.paired));
            let findings = FINDINGS.into_iter().filter_map(|it| Some((it.title(), comparison.findings.get(it)?)));
            let [severities, categories] = [&comparison.recall_by_severity, &comparison.recall_by_category]
                .map(|groups| groups.iter().map(|it| (it.name.as_str(), &it.paired)).collect());
            let tables: [(&str, Vec<(&str, &Paired)>); 4] = [
                ("", [("Overall", &comparison.overall)].into_iter().chain(contexts).collect()),
                ("Findings", findings.collect()),
                ("Recall by severity", severities),
                ("Recall by category", categories),
            ];
            for (title, rows) in tables {
                document.table(title, 1, difference_columns(&rows, self.comparisons.len() > 1));
            }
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
                    "measure": self.measure, "protocol": self.protocol, "unpaired": comparison.unpaired, "differs": listed(&comparison.differs),
                    "low": paired.interval.map(|[low, _]| low), "high": paired.interval.map(|[_, high]| high)});
                csv::merged([keys, json!(paired)])
            })
        });
        csv::write(CSV_COLUMNS, rows)
    }
}

impl Comparisons {
    pub(super) fn closing_notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        for side in self.sides() {
            let say = |holds: bool, text: &str| holds.then(|| format!("{} {text}.", side.name));
            let warnings = [
                side.check_whole().err().map(|reason| format!("{reason}.")),
                say(side.retries != Some(0), "had further goes, by `--retry-failed` or after a lost reply"),
                say(side.copied_wording, "repeats ground-truth wording"),
            ];
            notes.extend(warnings.into_iter().flatten().map(Note::warning));
            let command = say(side.command, "is a program, so it shares the host's kernel and can't be replayed");
            notes.extend(command.map(Note::remark));
        }
        notes.extend(self.sides().find_map(|side| estimates(&side.judge)).map(Note::remark));
        notes.extend(self.gates.iter().map(|gate| Note { warning: !gate.passed, text: gate.sentence() }));
        notes
    }
}

fn difference_columns(rows: &[(&str, &Paired)], is_one_of_many: bool) -> Vec<Column> {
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

pub(super) fn caveats(comparison: &Comparison) -> impl Iterator<Item = Note> {
    let differs = listed(&comparison.differs);
    let moved = comparison.overall.tasks_better.unwrap_or(0) + comparison.overall.tasks_worse.unwrap_or(0);
    let unpaired = comparison.unpaired.map_or("some records".to_owned(), |records| count(records, "record"));
    let notes = [
        (!differs.is_empty()).then(|| Note::warning(format!("The candidate differs in: {differs}."))),
        (comparison.unpaired != Some(0)).then(|| Note::warning(format!("Left out: {unpaired} of only one side."))),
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
