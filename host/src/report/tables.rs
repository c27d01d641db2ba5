//! A report's tables, for the terminal and Markdown.

use std::collections::BTreeSet;

use super::Report;
use super::document::{Column, Document, Kind, NONE, decimal, percent, share_with_counts};
use super::leaderboard::Leaderboard;
use super::notes::Note;
use super::summary::{ContextSummary, Group, Scores, Summary};
use crate::values::score::Protocol;
use crate::values::words::count;

const BAR_WIDTH: usize = 20;
const LEGEND: &str = "Strict counts only what the judge confirmed; Paper also pairs issues by place and wording. \
                      Rank is 1 plus the number of entries that are significantly better on Strict.";

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// What a run prints.
    Brief,
    /// With the scores by difficulty and language.
    Full,
}

pub fn document(report: &Report, detail: Detail) -> Document {
    let mut document = Document::default();
    for (place, leaderboard) in report.leaderboards.iter().enumerate() {
        let members = report.members(leaderboard);
        let protocol = if members.iter().all(|entry| entry.paper_only) { Protocol::Paper } else { Protocol::Strict };
        let board = Board { leaderboard, members, protocol };
        board.heading(&mut document);
        board.scores(&mut document);
        board.reviews(&mut document);
        board.contexts(&mut document);
        if detail == Detail::Full {
            board.ablation(&mut document);
            board.matrix(&mut document, "language", |entry| entry.by_language.iter().collect());
        }
        let is_last = place + 1 == report.leaderboards.len();
        document.notes(leaderboard.notes.iter().cloned().chain(is_last.then(|| Note::remark(LEGEND))));
    }
    if let Some(published) = &report.published {
        published.describe(&mut document);
    }
    document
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

    fn names(&self) -> Column {
        self.column("Entry", Kind::Text, |entry| {
            let flag = if entry.flagged_copying().is_some() || entry.retries > 0 { " !" } else { "" };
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

    fn scores(&self, document: &mut Document) {
        let highest =
            self.members.iter().filter_map(|entry| entry.scores(self.protocol).interval).map(|[_, high]| high);
        let scale = (highest.fold(0.1, f64::max) * 10.0).ceil() / 10.0;
        let axis = format!("0{scale:>width$.1}", width = BAR_WIDTH - 1);
        let other = if self.protocol == Protocol::Strict { Protocol::Paper } else { Protocol::Strict };
        let interval = |[low, high]: [f64; 2]| format!("{low:.3}–{high:.3}");
        let columns = vec![
            self.number("Rank", |entry| entry.rank.map_or(NONE.to_owned(), |rank| rank.to_string())),
            self.names(),
            self.column(title(self.protocol), Kind::Headline, |entry| {
                decimal(entry.scores(self.protocol).means.overall_score)
            }),
            self.number("95% interval", |entry| entry.scores(self.protocol).interval.map_or(NONE.to_owned(), interval)),
            self.column(&axis, Kind::Picture, |entry| bar(entry.scores(self.protocol), scale)),
            self.number(title(other), |entry| decimal(entry.scores(other).means.overall_score)),
            self.number("Detected", |entry| percent(entry.scores(self.protocol).means.detection_rate)),
            self.number("Fabricated", |entry| percent(entry.scores(self.protocol).means.fabrication_rate)),
        ];
        document.table("", 2, columns);
    }

    fn reviews(&self, document: &mut Document) {
        let fixed = |value: Option<f64>, places| value.map_or(NONE.to_owned(), |value| format!("{value:.places$}"));
        let any = |test: fn(&Summary) -> bool| self.members.iter().any(|entry| test(entry));
        let mut columns = vec![
            self.names(),
            self.number("Records", |entry| match entry.unfinished {
                0 => entry.records.to_string(),
                unfinished => format!("{}/{}", entry.records - unfinished, entry.records),
            }),
            self.number("Failed", |entry| (entry.failed - entry.failed_by_strategy).to_string()),
            self.number("Issues", |entry| fixed(entry.issues_per_review, 1)),
            self.number("Words each", |entry| fixed(entry.words_per_issue, 0)),
        ];
        if any(|entry| entry.usage.reviewer.llm_calls > 0 || entry.usage.context.llm_calls > 0) {
            columns.push(self.number("Tokens", |entry| fixed(entry.per_review.as_ref().map(|it| it.tokens), 0)));
            columns.push(self.number("Cost", |entry| dollars(entry.per_review.as_ref().and_then(|it| it.cost_usd))));
        }
        if any(|entry| entry.per_review.is_some()) {
            columns.push(self.number("Latency", |entry| duration(entry.per_review.as_ref().map(|it| it.latency_ms))));
        }
        if any(|entry| entry.usage.judge.llm_calls > 0 || entry.usage.reviewer.llm_calls > 0) {
            columns.push(self.number("Total cost", |entry| dollars(entry.cost_usd)));
        }
        document.table("Reviews (issues, tokens, cost and latency are per review)", 1, columns);
    }

    fn contexts(&self, document: &mut Document) {
        // Entries share their contexts, and the one that got furthest has seen the most of each.
        let fullest = |name: &String| {
            let all = self.members.iter().flat_map(|entry| &entry.by_context);
            all.filter(|context| context.group.name == *name && context.mean_tokens.is_some())
                .max_by_key(|context| (context.group.tasks, context.comments_located))
        };
        let contexts: Vec<&ContextSummary> = self.leaderboard.contexts.iter().filter_map(fullest).collect();
        let column = |head, kind, cell: fn(&ContextSummary) -> String| {
            Column::new(head, kind, contexts.iter().map(|context| cell(context)))
        };
        let mut columns = vec![
            column("Context", Kind::Text, |context| context.group.name.clone()),
            column("Mean tokens", Kind::Number, |context| format!("{:.0}", context.mean_tokens.unwrap_or(0.0))),
            column("Commented lines shown", Kind::Number, |context| {
                share_with_counts(context.comments_shown, context.comments_located)
            }),
        ];
        if contexts.iter().any(|context| context.failed_by_strategy > 0) {
            columns.push(column("Failed", Kind::Number, |context| context.failed_by_strategy.to_string()));
        }
        document.table("Contexts", 1, columns);
        if self.leaderboard.contexts.len() > 1 {
            self.matrix(document, "context", |entry| entry.by_context.iter().map(|it| &it.group).collect());
        }
    }

    /// A row for each entry, and a column for each of its groups.
    fn matrix(&self, document: &mut Document, by: &str, groups: fn(&Summary) -> Vec<&Group>) {
        let mut seen = BTreeSet::new();
        let all = self.members.iter().flat_map(|entry| groups(entry));
        let columns = all
            .filter(|group| seen.insert(&group.name))
            .map(|group| self.number(&group.name, |entry| self.score_of(groups(entry), &group.name)));
        document.table(
            format!("{} score by {by}", title(self.protocol)),
            1,
            [self.names()].into_iter().chain(columns).collect(),
        );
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
        columns.extend(difficulties.iter().map(|name| {
            Column::new(name, Kind::Number, rows.iter().map(|(_, context)| self.score_of(&context.by_difficulty, name)))
        }));
        // One context and one difficulty would only repeat the leaderboard.
        if rows.len() > self.members.len() || difficulties.len() > 1 {
            document.table(format!("{} score by context and difficulty", title(self.protocol)), 2, columns);
        }
    }

    fn score_of<'g>(&self, groups: impl IntoIterator<Item = &'g Group>, name: &str) -> String {
        let group = groups.into_iter().find(|group| group.name == name);
        let means = group.map(|group| if self.protocol == Protocol::Strict { &group.strict } else { &group.paper });
        decimal(means.and_then(|means| means.overall_score))
    }
}

fn title(protocol: Protocol) -> &'static str {
    if protocol == Protocol::Strict { "Strict" } else { "Paper" }
}

/// A score and its interval on an axis from 0 to `scale`.
fn bar(scores: &Scores, scale: f64) -> String {
    let (Some(score), Some([low, high])) = (scores.means.overall_score, scores.interval) else {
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

fn dollars(amount: Option<f64>) -> String {
    match amount {
        None => "unknown".to_owned(),
        Some(amount) if amount >= 1.0 || amount == 0.0 => format!("${amount:.2}"),
        Some(amount) => format!("${amount:.4}"),
    }
}

fn duration(milliseconds: Option<f64>) -> String {
    match milliseconds {
        None => NONE.to_owned(),
        Some(ms) if ms < 10.0 => format!("{ms:.1} ms"),
        Some(ms) if ms < 1000.0 => format!("{ms:.0} ms"),
        Some(ms) => format!("{:.1} s", ms / 1000.0),
    }
}
