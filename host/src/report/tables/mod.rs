//! A report's tables. This file has the leaderboard and the scores by group, `findings` what was found
//! and missed, `reviews` what reviewing took, and `csv` all of it as one table.

mod csv;
mod findings;
mod reviews;

use std::collections::{BTreeMap, BTreeSet};

pub use self::csv::of_report as csv;
use super::Report;
use super::document::{Column, Document, Kind, NONE, decimal, percent, range, whole};
use super::leaderboard::Leaderboard;
use super::notes::Note;
use super::summary::{ContextSummary, Group, Summary};
use crate::values::score::{Measure, Protocol};
use crate::values::words::count;

const BAR_WIDTH: usize = 20;
const PROTOCOLS: &str = "Strict counts only what the judge confirmed; Paper also pairs issues by place and wording.";
const HIDDEN: &str = "The ground truth is hidden, so scores and costs are rounded, and all else that a reviewer \
                      could steer is left out.";

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// What a run prints.
    Brief,
    /// With the misses, and the figures by kind of task and comment.
    Full,
}

pub fn document(report: &Report, detail: Detail) -> Document {
    let mut document = Document::default();
    for (place, leaderboard) in report.leaderboards.iter().enumerate() {
        let members = report.members(leaderboard);
        let protocol = if members.iter().all(|entry| entry.paper_only) { Protocol::Paper } else { Protocol::Strict };
        let board = Board { leaderboard, members, protocol };
        board.heading(&mut document);
        board.scores(&mut document, if protocol == Protocol::Paper { Measure::Paper } else { report.ranked_by });
        board.findings(&mut document);
        board.benchmarks(&mut document);
        board.reviews(&mut document);
        board.spending(&mut document);
        board.contexts(&mut document);
        if leaderboard.contexts.len() > 1 {
            board.by_group(&mut document, "context", |entry| entry.by_context.iter().map(|it| &it.group).collect());
        }
        if detail == Detail::Full {
            board.misses(&mut document);
            board.slices(&mut document);
            board.ablation(&mut document);
            board.by_group(&mut document, "language", |entry| entry.by_language.iter().collect());
        }
        let legend = (place + 1 == report.leaderboards.len()).then(|| legend(report));
        document.notes(leaderboard.notes.iter().cloned().chain(legend.into_iter().flatten()));
    }
    if let Some(published) = &report.published {
        published.describe(&mut document);
    }
    document
}

fn legend(report: &Report) -> impl Iterator<Item = Note> {
    let rank = format!(
        "{PROTOCOLS} Rank is 1 plus the number of entries that are significantly better on {}, and never better \
         than the rank above it.",
        report.ranked_by.title()
    );
    [Note::remark(rank)].into_iter().chain(report.ground_truth_hidden.then(|| Note::remark(HIDDEN)))
}

struct Board<'a> {
    leaderboard: &'a Leaderboard,
    members: Vec<&'a Summary>,
    /// `strict`, unless the entries lack it.
    protocol: Protocol,
}

impl Board<'_> {
    fn column(&self, head: &str, kind: Kind, cell: impl Fn(&Summary) -> String) -> Column {
        Column::new(head, kind, self.members.iter().map(|entry| cell(entry)))
    }

    fn number(&self, head: &str, cell: impl Fn(&Summary) -> String) -> Column {
        self.column(head, Kind::Number, cell)
    }

    /// Left out when no entry has the figure.
    fn optional(&self, head: &str, cell: impl Fn(&Summary) -> Option<String>) -> Option<Column> {
        let is_had = self.members.iter().any(|entry| cell(entry).is_some());
        is_had.then(|| self.number(head, |entry| cell(entry).unwrap_or(NONE.to_owned())))
    }

    /// A row for each entry.
    fn table(&self, document: &mut Document, title: &str, columns: impl IntoIterator<Item = Option<Column>>) {
        document.table(title, 1, [self.names()].into_iter().chain(columns.into_iter().flatten()).collect());
    }

    /// A column for each name that any entry has a cell for.
    fn matrix(&self, document: &mut Document, title: &str, cells: impl Fn(&Summary) -> Vec<(String, String)>) {
        let rows: Vec<Vec<(String, String)>> = self.members.iter().map(|entry| cells(entry)).collect();
        let by_name: Vec<BTreeMap<_, _>> = rows.iter().map(|row| row.iter().cloned().collect()).collect();
        let mut seen = BTreeSet::new();
        let names = rows.iter().flatten().map(|(name, _)| name).filter(|name| seen.insert(*name));
        let column = |name: &String| {
            let cells = by_name.iter().map(|row| row.get(name).map_or(NONE, String::as_str));
            Some(Column::new(name, Kind::Number, cells))
        };
        self.table(document, title, names.map(column));
    }

    fn names(&self) -> Column {
        self.column("Entry", Kind::Text, |entry| {
            let flag = if entry.flagged_copying().is_some() || entry.was_retried() { " !" } else { "" };
            format!("{}{flag}", entry.label)
        })
    }

    fn heading(&self, document: &mut Document) {
        let Leaderboard { dataset, tasks, contexts, source, embedder, judge, access, .. } = self.leaderboard;
        let detail = format!(
            "{} · {} {} · embedder {} · {}{}",
            count(*tasks, "task"),
            if contexts.len() == 1 { "context" } else { "contexts" },
            contexts.join(", "),
            embedder.name,
            access.word(),
            if *source { " · source granted" } else { "" }
        );
        document.heading(format!("{}, judged by {judge}", dataset.name), detail);
    }

    fn scores(&self, document: &mut Document, by: Measure) {
        let highest = self.members.iter().filter_map(|entry| entry.interval(by)).map(|[_, high]| high);
        let scale = (highest.fold(0.1, f64::max) * 10.0).ceil() / 10.0;
        let axis = format!("0{scale:>width$.1}", width = BAR_WIDTH - 1);
        let mut columns = vec![
            self.number("Rank", |entry| whole(entry.rank)),
            self.names(),
            self.column(by.title(), Kind::Headline, |entry| decimal(entry.value(by))),
            self.number("95% interval", |entry| range(entry.interval(by))),
            self.column(&axis, Kind::Picture, |entry| bar(entry, by, scale)),
        ];
        for other in [Measure::Strict, Measure::Paper].into_iter().filter(|&other| other != by) {
            columns.push(self.number(other.title(), |entry| decimal(entry.value(other))));
        }
        columns.push(self.number("Detected", |entry| percent(entry.scores(self.protocol).means.detection_rate)));
        if self.leaderboard.judge_detects_fabrication {
            columns
                .push(self.number("Fabricated", |entry| percent(entry.scores(self.protocol).means.fabrication_rate)));
        }
        document.table("", 2, columns);
    }

    fn by_group(&self, document: &mut Document, by: &str, groups: fn(&Summary) -> Vec<&Group>) {
        let cell = |group: &Group| (group.name.clone(), decimal(group.score(self.protocol)));
        let title = format!("{} score by {by}", Measure::from(self.protocol).title());
        self.matrix(document, &title, |entry| groups(entry).into_iter().map(cell).collect());
    }

    fn ablation(&self, document: &mut Document) {
        let rows: Vec<(&Summary, &ContextSummary)> =
            self.members.iter().flat_map(|&entry| entry.by_context.iter().map(move |it| (entry, it))).collect();
        let difficulties: BTreeSet<&String> =
            rows.iter().flat_map(|(_, context)| &context.by_difficulty).map(|group| &group.name).collect();
        let mut columns = vec![
            Column::new("Entry", Kind::Text, rows.iter().map(|(entry, _)| &entry.label)),
            Column::new("Context", Kind::Text, rows.iter().map(|(_, context)| &context.group.name)),
        ];
        let score = |context: &ContextSummary, name: &str| {
            decimal(context.by_difficulty.iter().find(|it| it.name == name).and_then(|it| it.score(self.protocol)))
        };
        let column = |name: &&String| Column::new(name, Kind::Number, rows.iter().map(|row| score(row.1, name)));
        columns.extend(difficulties.iter().map(column));
        // One context and one difficulty would only repeat the leaderboard.
        if rows.len() > self.members.len() || difficulties.len() > 1 {
            let title = format!("{} score by context and difficulty", Measure::from(self.protocol).title());
            document.table(title, 2, columns);
        }
    }
}

/// A figure and its interval on an axis from 0 to `scale`.
fn bar(entry: &Summary, measure: Measure, scale: f64) -> String {
    let (Some(score), Some([low, high])) = (entry.value(measure), entry.interval(measure)) else {
        return String::new();
    };
    let place = |value: f64| (value / scale * (BAR_WIDTH - 1) as f64).round() as usize;
    let mark = |cell| match cell {
        _ if cell == place(score) => '●',
        _ if (place(low)..=place(high)).contains(&cell) => '━',
        _ => ' ',
    };
    (0..BAR_WIDTH).map(mark).collect()
}
