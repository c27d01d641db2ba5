//! Tables of what reviewing took: records, words, tokens, money and context.

use super::Board;
use crate::report::document::{Column, Document, Kind, dollars, share_with_counts, whole};
use crate::report::summary::{ContextSummary, PerReview, Summary, known_cost};
use crate::storage::folder::record::StageUsage;
use crate::values::usage::Usage;

impl Board<'_> {
    pub(super) fn reviews(&self, document: &mut Document) {
        let fixed = |value: Option<f64>, places: usize| value.map(|value| format!("{value:.places$}"));
        let each = |entry: &Summary, figure: fn(&PerReview) -> Option<f64>| entry.per_review.as_ref().and_then(figure);
        // A public report has no calls to count, but its costs tell.
        let called = self.members.iter().any(|entry| match &entry.usage {
            Some(usage) => usage.reviewer.llm_calls > 0 || usage.context.llm_calls > 0,
            None => entry.per_review.as_ref().is_some_and(|it| it.cost_usd != Some(0.0)),
        });
        let records = self.number("Records", |entry| match entry.unfinished {
            Some(0) => entry.records.to_string(),
            number => format!("{}/{}", whole(number.map(|it| entry.records.saturating_sub(it))), entry.records),
        });
        let columns = [
            Some(records),
            self.optional("Failed", |entry| entry.failed_by_reviewer().map(|failed| failed.to_string())),
            self.optional("Issues", |entry| fixed(entry.issues_per_review, 1)),
            self.optional("Words each", |entry| fixed(entry.words_per_issue, 0)),
            self.optional("Tokens", |entry| fixed(each(entry, |it| it.tokens), 0)).filter(|_| called),
            called.then(|| self.number("Cost", |entry| dollars(each(entry, |it| it.cost_usd)))),
            self.optional("Latency", |entry| each(entry, |it| it.latency_ms).map(duration)),
        ];
        self.table(document, "Reviews (issues, tokens, cost and latency are per review)", columns);
    }

    pub(super) fn spending(&self, document: &mut Document) {
        let stage = |head: &str, stage: fn(&StageUsage) -> &Usage| {
            self.optional(head, |entry| {
                entry.usage.as_ref().map(stage).filter(|it| it.llm_calls > 0).map(|it| dollars(known_cost(it)))
            })
        };
        let tokens = |head: &str, count: fn(&Usage) -> u64| {
            self.optional(head, |entry| Some(entry.used(count)).filter(|&tokens| tokens > 0).map(|it| it.to_string()))
        };
        let spent = self.members.iter().any(|entry| entry.used(|it| it.llm_calls) > 0 || entry.cost_usd > Some(0.0));
        let columns = [
            spent.then(|| self.number("Total cost", |entry| dollars(entry.cost_usd))),
            stage("Context", |usage| &usage.context),
            stage("Reviewer", |usage| &usage.reviewer),
            stage("Judge", |usage| &usage.judge),
            tokens("Tokens in", |usage| usage.input_tokens),
            tokens("Cached", |usage| usage.cached_tokens),
            tokens("Tokens out", |usage| usage.output_tokens),
            tokens("Reasoning", |usage| usage.reasoning_tokens),
        ];
        self.table(document, "Spending (over all records, finished or not)", columns);
    }

    pub(super) fn contexts(&self, document: &mut Document) {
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
                share_with_counts(context.comments_shown.unwrap_or(0), context.comments_located.unwrap_or(0))
            }),
        ];
        if contexts.iter().any(|context| context.failed_by_strategy > Some(0)) {
            columns.push(column("Failed", Kind::Number, |context| whole(context.failed_by_strategy)));
        }
        document.table("Contexts", 1, columns);
    }
}

fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ms if ms < 10.0 => format!("{ms:.1} ms"),
        ms if ms < 1000.0 => format!("{ms:.0} ms"),
        ms => format!("{:.1} s", ms / 1000.0),
    }
}
