//! CSV, in which no text can act as a spreadsheet formula.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::Report;
use super::conditions::listed;
use super::leaderboard::Leaderboard;
use super::summary::{Group, Means, Summary};
use crate::values::words::plain;

const REPORT_COLUMNS: &str = "table leaderboard dataset judge embedder access entry context difficulty language rank \
    complete tasks records failed failed_by_strategy unfinished retries copied_wording strict_scored strict_score \
    strict_low strict_high strict_standard_deviation strict_weighted strict_detection strict_precision \
    strict_fabrication paper_scored paper_score paper_low paper_high paper_standard_deviation paper_weighted \
    paper_detection paper_precision paper_fabrication issues_per_review words_per_issue tokens_per_review \
    cost_usd_per_review latency_ms_per_review total_cost_usd context_tokens shown_rate shard differs";

/// Writes JSON objects as rows. `columns` names their keys, with spaces between.
pub fn write(columns: &str, rows: impl IntoIterator<Item = Value>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.split(' '))?;
    for row in rows {
        writer.write_record(columns.split(' ').map(|column| cell(&row[column])))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn cell(value: &Value) -> String {
    let Value::String(text) = value else {
        return if value.is_null() { String::new() } else { value.to_string() };
    };
    // A spreadsheet set to split at semicolons starts a cell after each one.
    let parts = plain(text).replace(['\n', '\t'], " ");
    let is_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let parts = parts.split(';').map(|part| if is_formula(part) { format!("'{part}") } else { part.to_owned() });
    parts.collect::<Vec<_>>().join(";")
}

/// One row for each entry, then one for each group of its records. `table` says which is which.
pub fn of_report(report: &Report) -> Result<String> {
    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for (number, leaderboard) in (1..).zip(&report.leaderboards) {
        for entry in report.members(leaderboard) {
            let names = names(number, leaderboard, entry);
            rows.push(merged([names.clone(), entry_row(entry)]));
            groups.extend(group_rows(entry).into_iter().map(|row| merged([names.clone(), row])));
        }
    }
    let published = report.published.iter().flat_map(|published| &published.models).flat_map(|model| {
        [
            json!({"table": "published", "entry": model.name, "paper_score": model.overall_score,
                "paper_fabrication": model.fabrication_rate}),
            json!({"table": "published", "entry": model.name, "context": "A",
                "paper_detection": model.detection_rate_on_a}),
        ]
    });
    write(REPORT_COLUMNS, rows.into_iter().chain(groups).chain(published))
}

fn names(number: usize, leaderboard: &Leaderboard, entry: &Summary) -> Value {
    json!({"leaderboard": number, "dataset": leaderboard.dataset.name, "judge": leaderboard.judge,
        "embedder": leaderboard.embedder.name, "access": entry.access, "entry": entry.name, "complete": entry.complete,
        "shard": entry.shard.map(|shard| format!("{} of {}", shard.index, shard.count)),
        "differs": listed(&leaderboard.differs)})
}

fn entry_row(entry: &Summary) -> Value {
    let per_review = entry.per_review.as_ref();
    let counts = json!({
        "table": "leaderboard", "rank": entry.rank, "tasks": entry.tasks, "records": entry.records,
        "failed": entry.failed, "failed_by_strategy": entry.failed_by_strategy, "unfinished": entry.unfinished,
        "retries": entry.retries, "copied_wording": entry.copied.as_ref().map(|it| it.flagged),
        "total_cost_usd": entry.cost_usd,
        "issues_per_review": entry.issues_per_review, "words_per_issue": entry.words_per_issue,
        "tokens_per_review": per_review.map(|it| it.tokens), "cost_usd_per_review": per_review.map(|it| it.cost_usd),
        "latency_ms_per_review": per_review.map(|it| it.latency_ms),
    });
    let scores = [("strict", &entry.strict), ("paper", &entry.paper)].map(|(protocol, scores)| {
        let spread = json!({
            format!("{protocol}_low"): scores.interval.map(|[low, _]| low),
            format!("{protocol}_high"): scores.interval.map(|[_, high]| high),
            format!("{protocol}_standard_deviation"): scores.spread.as_ref().map(|it| it.standard_deviation),
        });
        merged([means(protocol, &scores.means), spread])
    });
    merged(scores.into_iter().chain([counts]))
}

fn group_rows(entry: &Summary) -> Vec<Value> {
    let row = |group: &Group, keys: Value| {
        merged([keys, json!({"tasks": group.tasks}), means("strict", &group.strict), means("paper", &group.paper)])
    };
    let mut rows = Vec::new();
    for context in &entry.by_context {
        let name = &context.group.name;
        let keys = json!({"table": "context", "context": name, "context_tokens": context.mean_tokens,
            "shown_rate": context.shown_rate, "failed_by_strategy": context.failed_by_strategy});
        rows.push(row(&context.group, keys));
        let cells = context.by_difficulty.iter();
        rows.extend(cells.map(|it| row(it, json!({"table": "ablation", "context": name, "difficulty": it.name}))));
    }
    rows.extend(entry.by_difficulty.iter().map(|it| row(it, json!({"table": "difficulty", "difficulty": it.name}))));
    rows.extend(entry.by_language.iter().map(|it| row(it, json!({"table": "language", "language": it.name}))));
    rows
}

fn means(protocol: &str, means: &Means) -> Value {
    json!({
        format!("{protocol}_scored"): means.scored,
        format!("{protocol}_score"): means.overall_score,
        format!("{protocol}_weighted"): means.overall_score_weighted,
        format!("{protocol}_detection"): means.detection_rate,
        format!("{protocol}_precision"): means.precision,
        format!("{protocol}_fabrication"): means.fabrication_rate,
    })
}

/// One object with the keys of several.
pub fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let keys = objects.into_iter().flat_map(|object| if let Value::Object(keys) = object { keys } else { Map::new() });
    keys.collect()
}
