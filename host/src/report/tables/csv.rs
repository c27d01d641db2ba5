//! A report as one table of CSV.

use anyhow::Result;
use serde_json::{Value, json};

use crate::report::Report;
use crate::report::conditions::listed;
use crate::report::csv::{merged, write};
use crate::report::leaderboard::Leaderboard;
use crate::report::summary::{FINDINGS, Group, Means, Misses, Slice, Summary, known_cost};

const REPORT_COLUMNS: &str = "table leaderboard dataset judge embedder access entry context difficulty language rank \
    complete tasks records failed failed_by_strategy unfinished retries copied_wording strict_scored strict_score \
    strict_low strict_high strict_standard_deviation strict_weighted strict_detection strict_precision \
    strict_fabrication paper_scored paper_score paper_low paper_high paper_standard_deviation paper_weighted \
    paper_detection paper_precision paper_fabrication issues_per_review words_per_issue tokens_per_review \
    cost_usd_per_review latency_ms_per_review total_cost_usd context_tokens shown_rate shard differs \
    judge_detects_fabrication command group precision precision_low precision_high recall recall_low recall_high f1 \
    f1_low f1_high false_alarms_per_clean_task false_alarms_per_clean_task_low false_alarms_per_clean_task_high \
    hits false_alarms misses optional known_wrong comments issues missed_not_shown missed_shown_not_raised \
    missed_raised_not_matched missed_unknown missed_in_failed_records budget goes unplaced context_cost_usd \
    reviewer_cost_usd judge_cost_usd cached_tokens reasoning_tokens refused_calls reused_calls";

/// One row for each entry, then one for each group of its records. `table` says which is which.
pub fn of_report(report: &Report) -> Result<String> {
    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for (number, leaderboard) in (1..).zip(&report.leaderboards) {
        for entry in report.members(leaderboard) {
            let names = names(number, leaderboard, entry);
            rows.push(merged([names.clone(), entry_row(entry)]));
            groups
                .extend(group_rows(entry).into_iter().chain(slice_rows(entry)).map(|row| merged([names.clone(), row])));
        }
    }
    let published = report.published.iter().flat_map(|published| published.models).flat_map(|model| {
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
        "judge_detects_fabrication": leaderboard.judge_detects_fabrication, "command": entry.command,
        "differs": listed(&leaderboard.differs)})
}

fn entry_row(entry: &Summary) -> Value {
    let per_review = entry.per_review.as_ref();
    let counts = json!({
        "table": "leaderboard", "rank": entry.rank, "tasks": entry.tasks, "records": entry.records,
        "failed": entry.failed, "failed_by_strategy": entry.failed_by_strategy, "unfinished": entry.unfinished,
        "retries": entry.retries, "copied_wording": entry.copied.as_ref().map(|it| it.flagged),
        "total_cost_usd": entry.cost_usd, "goes": entry.goes, "unplaced": entry.unplaced,
        "issues_per_review": entry.issues_per_review, "words_per_issue": entry.words_per_issue,
        "tokens_per_review": per_review.map(|it| it.tokens), "cost_usd_per_review": per_review.map(|it| it.cost_usd),
        "latency_ms_per_review": per_review.map(|it| it.latency_ms),
    });
    let scores = [("strict", &entry.strict), ("paper", &entry.paper)].map(|(protocol, scores)| {
        let spread = json!({
            format!("{protocol}_standard_deviation"): scores.spread.as_ref().map(|it| it.standard_deviation),
        });
        merged([means(protocol, &scores.means), ends(protocol, scores.interval), spread])
    });
    merged(scores.into_iter().chain([counts, findings(entry), spending(entry)]))
}

fn group_rows(entry: &Summary) -> Vec<Value> {
    let row = |group: &Group, keys: Value| {
        let scores = [means("strict", &group.strict), means("paper", &group.paper), json!(group.findings)];
        merged([keys, json!({"tasks": group.tasks})].into_iter().chain(scores))
    };
    let mut rows = Vec::new();
    for context in &entry.by_context {
        let name = &context.group.name;
        let keys = json!({"table": "context", "context": name, "context_tokens": context.mean_tokens,
            "shown_rate": context.shown_rate, "failed_by_strategy": context.failed_by_strategy, "budget": context.budget});
        rows.push(row(&context.group, merged([keys, misses(&context.misses)])));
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

fn findings(entry: &Summary) -> Value {
    let names = ["precision", "recall", "f1", "false_alarms_per_clean_task"];
    let intervals = names.into_iter().zip(FINDINGS).map(|(name, measure)| ends(name, entry.interval(measure)));
    merged(intervals.chain([json!(entry.findings), json!(entry.findings_counts), misses(&entry.misses)]))
}

fn slice_rows(entry: &Summary) -> impl Iterator<Item = Value> {
    let row = |table: &str, slice: &Slice| {
        let keys = json!({"table": table, "group": slice.name});
        merged([json!(slice), keys, ends("recall", slice.recall_interval), ends("precision", slice.precision_interval)])
    };
    let tables = [("severity", &entry.by_severity), ("grade", &entry.by_grade), ("category", &entry.by_category)];
    let slices = tables.into_iter().flat_map(move |(table, slices)| slices.iter().map(move |slice| row(table, slice)));
    slices.chain(entry.benchmarks.iter().map(|it| merged([json!(it), json!({"table": "benchmark", "group": it.name})])))
}

fn misses(misses: &Option<Misses>) -> Value {
    let keys = json!(misses).as_object().cloned().unwrap_or_default();
    keys.into_iter().map(|(kind, number)| (format!("missed_{kind}"), number)).collect()
}

fn spending(entry: &Summary) -> Value {
    json!(entry.usage.as_ref().map(|usage| json!({
        "context_cost_usd": known_cost(&usage.context), "reviewer_cost_usd": known_cost(&usage.reviewer),
        "judge_cost_usd": known_cost(&usage.judge), "cached_tokens": entry.used(|it| it.cached_tokens),
        "reasoning_tokens": entry.used(|it| it.reasoning_tokens), "refused_calls": entry.used(|it| it.refused_calls),
        "reused_calls": entry.used(|it| it.reused_calls),
    })))
}

fn ends(name: &str, interval: Option<[f64; 2]>) -> Value {
    json!({format!("{name}_low"): interval.map(|[low, _]| low), format!("{name}_high"): interval.map(|[_, high]| high)})
}
