//! Tidy tables for analysis elsewhere: a row for each record, each issue and each expected comment.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::conditions::plugin_of;
use super::csv::{merged, write_to};
use super::results::{Results, Row, verdict_on};
use super::summary::known_cost;
use crate::storage::files;
use crate::storage::folder::manifest::ContextOrigin;
use crate::storage::folder::record::Status;
use crate::values::review::Issue;
use crate::values::score::Measure;

/// Every table starts with these, which join it to the others.
const KEYS: &str = "entry task_id context repeat";
const RECORD_COLUMNS: &str = "dataset reviewer model judge embedder budget difficulty language clean status blame cause \
    strict paper precision recall f1 comments issues hits optional known_wrong unplaced words strict_alignment \
    strict_actionability strict_hallucination strict_redundancy strict_excess_plausible strict_weight context_tokens \
    comments_located comments_shown llm_calls input_tokens output_tokens cached_tokens reasoning_tokens latency_ms \
    reviewer_cost_usd context_cost_usd judge_cost_usd retries goes copied_words";
const ISSUE_COLUMNS: &str =
    "issue_index file line end_line severity label actionability outcome comment_id similarity body reasoning";
const COMMENT_COLUMNS: &str = "comment_id file line end_line severity grade category caught miss";

type Rows = fn(&Results, &Row) -> Result<Vec<Value>>;

/// Gives the files that it wrote.
pub fn write(results: &[Results], folder: &Path) -> Result<Vec<PathBuf>> {
    let tables: [(&str, &str, Rows); 3] = [
        ("records.csv", RECORD_COLUMNS, |results, row| Ok(vec![record(results, row)])),
        ("issues.csv", ISSUE_COLUMNS, |_, row| issues(row)),
        ("comments.csv", COMMENT_COLUMNS, |_, row| Ok(comments(row))),
    ];
    let write_table = |(name, columns, rows): (&str, &str, Rows)| {
        let records = results.iter().flat_map(|entry| entry.rows.iter().map(move |row| (entry, row)));
        let rows = records.flat_map(|(entry, row)| {
            let keys = json!({"entry": entry.name, "task_id": row.task, "context": row.context, "repeat": row.repeat});
            match rows(entry, row) {
                Ok(rows) => rows.into_iter().map(|row| Ok(merged([row, keys.clone()]))).collect(),
                Err(error) => vec![Err(error)],
            }
        });
        let path = folder.join(name);
        files::write_with(&path, |file| write_to(file, &format!("{KEYS} {columns}"), rows)).map(|()| path)
    };
    tables.into_iter().map(write_table).collect()
}

fn record(results: &Results, row: &Row) -> Value {
    let manifest = &results.entry.manifest;
    let model = plugin_of(&manifest.reviewer).and_then(|plugin| plugin.model.as_ref());
    let budget = manifest.contexts.iter().find(|plan| plan.name == row.context).and_then(|plan| match &plan.origin {
        ContextOrigin::Strategy { budget, .. } => *budget,
        _ => None,
    });
    let conditions = json!({"dataset": manifest.dataset.name, "reviewer": manifest.reviewer.label(),
        "model": model.map(|model| &model.id), "judge": manifest.judge.label(), "embedder": manifest.embedder.name,
        "budget": budget, "difficulty": row.difficulty, "language": row.language, "clean": row.clean});
    let value = |measure| row.totals.value(measure);
    let scores = json!({"strict": value(Measure::Strict), "paper": value(Measure::Paper), "f1": value(Measure::F1),
        "precision": value(Measure::Precision), "recall": value(Measure::Recall)});
    let judged = row.strict.as_ref().map(|score| {
        json!({"comments": row.totals.comments as usize, "hits": row.totals.hits as usize, "optional": row.optional,
            "known_wrong": row.known_wrong, "strict_alignment": score.alignment, "strict_weight": score.weight,
            "strict_actionability": score.actionability, "strict_hallucination": score.hallucination,
            "strict_redundancy": score.redundancy, "strict_excess_plausible": score.excess_plausible})
    });
    let shown = row.shown.map(|shown| {
        json!({"context_tokens": shown.tokens, "comments_located": shown.located, "comments_shown": shown.shown})
    });
    let usage = &row.usage.reviewer;
    let review = json!({"issues": row.issues, "unplaced": row.unplaced, "words": row.words, "retries": row.retries,
        "goes": row.goes, "copied_words": row.copied_words, "cached_tokens": usage.cached_tokens,
        "reasoning_tokens": usage.reasoning_tokens, "reviewer_cost_usd": known_cost(usage),
        "context_cost_usd": known_cost(&row.usage.context), "judge_cost_usd": known_cost(&row.usage.judge)});
    merged([conditions, json!(row.status), scores, json!(judged), json!(shown), json!(usage), review])
}

fn issues(row: &Row) -> Result<Vec<Value>> {
    let record = row.record()?;
    let issue = |issue: &Issue| {
        let verdict = verdict_on(&record, issue);
        let outcome = record.strict.as_ref().map(|score| score.outcome(issue));
        let pair = outcome.and_then(|(_, pair)| pair);
        let keys = json!({"issue_index": issue.index, "outcome": outcome.map(|(word, _)| word),
            "comment_id": pair.map(|pair| &pair.comment), "similarity": pair.map(|pair| pair.similarity)});
        merged([json!(issue), json!(verdict), keys])
    };
    Ok(record.issues.iter().map(issue).collect())
}

fn comments(row: &Row) -> Vec<Value> {
    let rows = row.expected().map(|(comment, miss)| {
        let kind = if row.status == Status::Scored { json!(miss) } else { json!("in_failed_record") };
        merged([json!(comment), json!({"comment_id": comment.id, "caught": miss.is_none(), "miss": kind})])
    });
    rows.collect()
}
