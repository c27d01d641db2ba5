//! Tables of what was found and what was missed.

use std::collections::BTreeSet;

use super::Board;
use crate::report::document::{Column, Document, Kind, decimal, share_with_counts, whole};
use crate::report::summary::{Benchmark, ContextSummary, FindingCounts, Misses, Slice, Summary};
use crate::values::score::Measure;

impl Board<'_> {
    pub(super) fn findings(&self, document: &mut Document) {
        let figure = |head: &str, measure: Measure| {
            self.optional(head, |entry| with_interval(entry.value(measure), entry.interval(measure)))
        };
        let counted = |head: &str, number: fn(&FindingCounts) -> usize| {
            let number = |entry: &Summary| entry.findings_counts.as_ref().map(number);
            let is_had = self.members.iter().any(|entry| number(entry) > Some(0));
            is_had.then(|| self.number(head, |entry| whole(number(entry))))
        };
        let columns =
            [Measure::Precision, Measure::Recall, Measure::F1].map(|measure| figure(measure.title(), measure));
        let matched = [counted("Optional", |it| it.optional), counted("Known wrong", |it| it.known_wrong)];
        self.table(document, "Findings (pooled over records)", columns.into_iter().chain(matched));

        let silent = self.optional("Silent", |entry| {
            let counts = entry.findings_counts.as_ref().filter(|counts| counts.clean_reviews > 0)?;
            Some(share_with_counts(counts.silent_reviews, counts.clean_reviews))
        });
        let alarms = figure("False alarms per clean task", Measure::FalseAlarmsPerCleanTask);
        self.table(document, "Clean tasks (silence is the best answer)", [alarms, silent]);
    }

    pub(super) fn benchmarks(&self, document: &mut Document) {
        let names: BTreeSet<&String> = self.members.iter().flat_map(|it| &it.benchmarks).map(|it| &it.name).collect();
        for name in names {
            let column = |head: &str, cell: fn(&Benchmark) -> String| {
                self.optional(head, |entry| entry.benchmarks.iter().find(|it| it.name == *name).map(cell))
            };
            let columns = [
                column("Precision", |it| decimal(Some(it.pooled.precision))),
                column("Recall", |it| decimal(Some(it.pooled.recall))),
                column("F1", |it| decimal(Some(it.pooled.f1))),
                column("Mean F1 per record", |it| decimal(Some(it.mean_per_record.f1))),
                column("Hits", |it| it.hits.to_string()),
                column("False alarms", |it| it.false_alarms.to_string()),
                column("Misses", |it| it.misses.to_string()),
            ];
            self.table(document, &format!("{name} (its own formula, on this judge's verdicts)"), columns);
        }
    }

    pub(super) fn slices(&self, document: &mut Document) {
        let recall = |it: &Slice| Some((it.name.clone(), with_interval(it.recall, it.recall_interval)?));
        let precision = |it: &Slice| Some((it.name.clone(), with_interval(it.precision, it.precision_interval)?));
        self.matrix(document, "Recall by severity", |entry| {
            let slices = if entry.by_grade.is_empty() { &entry.by_severity } else { &entry.by_grade };
            slices.iter().filter_map(recall).collect()
        });
        self.matrix(document, "Precision by the severity that the reviewer claimed", |entry| {
            entry.by_severity.iter().filter_map(precision).collect()
        });
        self.matrix(document, "Recall by category", |entry| entry.by_category.iter().filter_map(recall).collect());
    }

    pub(super) fn misses(&self, document: &mut Document) {
        let contexts = self.members.iter().flat_map(|&entry| entry.by_context.iter().map(move |it| (entry, it)));
        let rows: Vec<(&Summary, &ContextSummary, &Misses)> =
            contexts.filter_map(|(entry, context)| Some((entry, context, context.misses.as_ref()?))).collect();
        let column = |head: &str, number: fn(&Misses) -> usize| {
            Column::new(head, Kind::Number, rows.iter().map(|row| number(row.2).to_string()))
        };
        let mut columns = vec![
            Column::new("Entry", Kind::Text, rows.iter().map(|row| &row.0.label)),
            Column::new("Context", Kind::Text, rows.iter().map(|row| &row.1.group.name)),
            column("Not shown", |it| it.not_shown),
            column("Shown but not raised", |it| it.shown_not_raised),
            column("Raised but not matched", |it| it.raised_not_matched),
        ];
        if rows.iter().any(|row| row.2.unknown > 0) {
            columns.push(column("Can't tell", |it| it.unknown));
        }
        if rows.iter().any(|row| row.2.in_failed_records > 0) {
            columns.push(column("Failed", |it| it.in_failed_records));
        }
        document.table("Missed comments (`reviewbox show RUN TASK` has each)", 2, columns);
    }
}

fn with_interval(value: Option<f64>, interval: Option<[f64; 2]>) -> Option<String> {
    let interval = interval.map(|[low, high]| format!(" ({low:.2}–{high:.2})")).unwrap_or_default();
    value.map(|value| format!("{value:.3}{interval}"))
}
