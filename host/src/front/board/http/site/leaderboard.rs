//! The public pages, drawn from the same hidden report that the API gives.

use axum::extract::{Path, State};
use maud::{Markup, html};
use serde_json::Value;

use super::{Page, facts, page, table};
use crate::front::board::db::submissions::BASELINES;
use crate::front::board::http::{App, Reply, Visitor};
use crate::front::board::refusal::no_such_submission;
use crate::front::board::standings::{Listed, Season, Snapshot};
use crate::front::board::views::timestamp;
use crate::report::document::{NONE, decimal, dollars, percent, range, whole};
use crate::values::words::count;

const HEADS: [&str; 8] =
    ["Rank", "Entry", "Strict", "95% interval", "Paper", "Detected", "Fabricated", "Cost a review"];

pub async fn leaderboard(State(app): State<App>, Visitor(team): Visitor) -> Reply<Page> {
    let snapshot = app.standings.latest().await?;
    let deadline = app.settings.deadline.map(timestamp);
    let draw = || html! { @for leaderboard in &snapshot.leaderboards { (ranking(leaderboard, &snapshot)) } };
    let tables = snapshot.tables.get_or_init(draw);
    let body = html! {
        @if let Some(deadline) = deadline {
            p.caption { @match snapshot.season {
                Season::Open => { "Submissions close at " (deadline) "." }
                Season::Closing => { "Submissions closed at " (deadline) ". Some are still being scored, so this may change." }
                Season::Final => { "Submissions closed at " (deadline) ". Each team stands with one submission." }
            } }
        }
        @if snapshot.entries.is_empty() { p { "Nothing is scored yet. " a href="/submit" { "Submit a reviewer." } } }
        (tables)
        p.caption {
            "Rank is 1 plus the number of entries that are significantly better on Strict, so entries that can't be told \
             apart share a rank, marked =. The figures are also in " a href="/api/v1/leaderboard" { "JSON" } "."
        }
    };
    Ok(page(&app, team.as_ref(), if snapshot.season == Season::Open { "Leaderboard" } else { "Final ranking" }, body))
}

fn ranking(leaderboard: &Value, snapshot: &Snapshot) -> Markup {
    let members: Vec<&Listed> =
        items(&leaderboard["entries"]).filter_map(|name| snapshot.entries.get(name.as_str()?)).collect();
    let mut sharing = std::collections::HashMap::new();
    for member in &members {
        *sharing.entry(member.summary["rank"].as_u64()).or_insert(0) += 1;
    }
    let highest = members.iter().filter_map(|member| interval(&member.summary)).map(|[_, high]| high);
    let scale = highest.fold(0.1, f64::max);
    let shows_fabrication = leaderboard["judge_detects_fabrication"] == true;
    let heads: Vec<&str> = HEADS.into_iter().filter(|head| shows_fabrication || *head != "Fabricated").collect();
    let rows = html! {
        @for Listed { submission, summary, .. } in &members {
            @let rank = summary["rank"].as_u64();
            tr {
                td.rank { @if sharing[&rank] > 1 { "=" } (whole(rank)) }
                th.name scope="row" {
                    a href={ "/entries/" (submission.id) } { bdi { (submission.name) } }
                    small { @if submission.team == BASELINES { span.badge { "baseline" } } @else { bdi { (submission.team) } } }
                }
                td.number.headline { (decimal(summary["strict"]["overall_score"].as_f64())) }
                td.number.quiet { (bar(summary, scale)) (range(interval(summary))) }
                td.number { (decimal(summary["paper"]["overall_score"].as_f64())) }
                td.number { (percent(summary["strict"]["detection_rate"].as_f64())) }
                @if shows_fabrication { td.number { (percent(summary["strict"]["fabrication_rate"].as_f64())) } }
                td.number { (cost(summary)) }
            }
        }
    };
    let tasks = count(leaderboard["tasks"].as_u64().unwrap_or(0) as usize, "task");
    html! {
        section {
            p.caption { (text(&leaderboard["dataset"]["name"])) ", " (tasks) ", judged by " (text(&leaderboard["judge"])) }
            (table("Leaderboard", &heads, 2, rows))
            ul.remarks { @for note in items(&leaderboard["notes"]) {
                li.problem[note["warning"] == true] { (with_code(text(&note["text"]))) }
            } }
        }
    }
}

/// A report's notes put names and flags between backticks.
fn with_code(note: &str) -> Markup {
    html! { @for (place, part) in note.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// The score within its interval. The same figures stand beside it as text.
fn bar(summary: &Value, scale: f64) -> Markup {
    let at = |score: f64| format!("{:.1}", 1.0 + 118.0 * score / scale);
    html! {
        @if let (Some([low, high]), Some(score)) = (interval(summary), summary["strict"]["overall_score"].as_f64()) {
            svg.interval viewBox="0 0 120 16" aria-hidden="true" {
                line.span x1=(at(low)) x2=(at(high)) y1="8" y2="8" {}
                line x1=(at(score)) x2=(at(score)) y1="0" y2="16" {}
            }
        }
    }
}

pub async fn entry(State(app): State<App>, Visitor(team): Visitor, Path(id): Path<String>) -> Reply<Page> {
    let snapshot = app.standings.latest().await?;
    let listed = snapshot.entries.values().find(|listed| listed.submission.id == id);
    let Listed { submission, summary, conditions } = listed.ok_or_else(no_such_submission)?;
    let by = if submission.team == BASELINES { "The operator, as a baseline" } else { &submission.team };
    let about = [
        ("Team", by.to_owned()),
        ("Submitted", timestamp(submission.created_at)),
        ("Component", format!("sha256:{}", submission.digest)),
    ];
    let body = html! {
        (facts(about))
        section { h2 { "Scores" } (scores(summary)) }
        section {
            h2 { "Conditions" }
            (facts(conditions.iter().cloned()))
            p.caption { "The operator keeps every call that this entry made, and " code { "reviewbox verify" } " replays them to these scores." }
        }
    };
    Ok(page(&app, team.as_ref(), &submission.name, body))
}

pub fn scores(summary: &Value) -> Markup {
    let strict = &summary["strict"];
    let rank = summary["rank"].as_u64().map(|rank| ("Rank", rank.to_string()));
    facts(rank.into_iter().chain([
        ("Strict", decimal(strict["overall_score"].as_f64())),
        ("95% interval", range(interval(summary))),
        ("Paper", decimal(summary["paper"]["overall_score"].as_f64())),
        ("Detected", percent(strict["detection_rate"].as_f64())),
        ("Cost a review", cost(summary)),
    ]))
}

fn interval(summary: &Value) -> Option<[f64; 2]> {
    let ends = &summary["strict"]["interval"];
    Some([ends[0].as_f64()?, ends[1].as_f64()?])
}

/// The hidden report has rounded it already.
fn cost(summary: &Value) -> String {
    dollars(summary["per_review"]["cost_usd"].as_f64())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or(NONE)
}
