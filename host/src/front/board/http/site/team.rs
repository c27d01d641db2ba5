//! A team's own pages.

use anyhow::Result;
use axum::extract::{Path, RawQuery, State};
use axum::response::{Html, IntoResponse, Redirect, Response};
use http::{HeaderValue, header};
use maud::{Markup, html};

use super::leaderboard::scores;
use super::{Page, facts, page, table};
use crate::front::board::db::submissions::State as Stage;
use crate::front::board::http::{App, Reply, Visitor};
use crate::front::board::views::{Detail, Submission};
use crate::report::document::decimal;
use crate::report::results::Results;
use crate::report::{self, GroundTruth, Report};

pub async fn submissions(State(app): State<App>, visitor: Visitor, RawQuery(query): RawQuery) -> Reply<Response> {
    let team = visitor.team()?;
    let stored = app.data.db.submissions_of(&team.name).await?;
    let all: Vec<_> = stored.iter().map(|stored| Submission::new(stored, &team)).collect();
    let follow = Follow::new(all.iter().any(|submission| submission.state.is_pending()), query);
    let rows = html! {
        @for submission in &all {
            tr {
                th.name scope="row" {
                    a href={ "/submissions/" (submission.id) } { bdi { (submission.name) } }
                    small { (submission.submitted_at) }
                }
                td { (state(submission)) }
                td.number.headline { (decimal(submission.score)) }
            }
        }
    };
    let body = html! {
        p { a href="/submit" { "Submit a reviewer" } " " (follow.link()) }
        @if all.is_empty() { p { "Your team has sent nothing yet." } }
        @else { (table("Your submissions", &["Name", "State", "Strict"], 2, rows)) }
    };
    Ok(follow.respond(page(&app, Some(&team), "Your submissions", body)))
}

pub async fn submission(
    State(app): State<App>,
    visitor: Visitor,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
) -> Reply<Response> {
    let team = visitor.team()?;
    let detail = Detail::new(&app, &app.submission(&team, &id).await?, &team).await?;
    let submission = &detail.submission;
    let follow = Follow::new(submission.state.is_pending(), query);
    let about = [
        detail.ahead.map(|ahead| ("Ahead of it in the queue", ahead.to_string())),
        Some(("Submitted", submission.submitted_at.clone())),
        Some(("Component", format!("sha256:{}", submission.digest))),
        submission.source.clone().map(|source| ("Pulled from", source)),
        detail.failure.clone().map(|kind| ("Reviews that failed and scored 0", format!("Mostly because {kind}"))),
    ];
    let can_change = !app.settings.is_closed() && submission.state != Stage::Withdrawn;
    let body = html! {
        p { (state(submission)) " " (follow.link()) }
        (facts(about.into_iter().flatten()))
        @if let Some(result) = &detail.result { section { h2 { "Scores" } (scores(result)) } }
        @if detail.has_feedback {
            p { a href={ "/submissions/" (id) "/report" } { "Every issue and verdict on the open split" } }
        }
        @if can_change {
            section.actions {
                @if !submission.chosen && submission.state != Stage::Failed {
                    form method="post" action={ "/submissions/" (id) "/choose" } { button { "Choose for the final ranking" } }
                }
                form method="post" action={ "/submissions/" (id) "/withdraw" } { button { "Withdraw" } }
            }
            p.caption { "Sending the same component again takes a withdrawal back." }
        }
    };
    Ok(follow.respond(page(&app, Some(&team), &submission.name, body)))
}

fn state(submission: &Submission) -> Markup {
    let Submission { state, done, total, .. } = *submission;
    html! {
        span.badge.good[state == Stage::Scored].bad[state == Stage::Failed].warn[state.is_pending()] { (state.word()) }
        @if submission.chosen { " " span.badge { "chosen" } }
        @if submission.hidden { " " span.badge.bad { "hidden by the operator" } }
        @if state.is_pending() && total > 0 {
            " " progress max=(total) value=(done) aria-label="Records done" {} " " (done) " of " (total) " records"
        }
        @if let Some(reason) = &submission.reason { " " span.reason { (reason) } }
    }
}

/// A page with work under way reloads only when asked to, since a reload loses the keyboard's place.
enum Follow {
    NothingPending,
    Off,
    On,
}

impl Follow {
    fn new(is_pending: bool, query: Option<String>) -> Self {
        match (is_pending, query.as_deref()) {
            (false, _) => Self::NothingPending,
            (true, Some("follow")) => Self::On,
            (true, _) => Self::Off,
        }
    }

    fn link(&self) -> Markup {
        match self {
            Self::NothingPending => html! {},
            Self::Off => html! { a.follow href="?follow" { "Reload as it goes on" } },
            Self::On => html! { a.follow href="?" { "Stop reloading" } },
        }
    }

    fn respond(&self, page: Page) -> Response {
        let mut response = page.into_response();
        if matches!(self, Self::On) {
            response.headers_mut().insert(header::REFRESH, HeaderValue::from_static("3"));
        }
        response
    }
}

/// The page of `reviewbox report --html`, which brings a policy of its own.
pub async fn report(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<impl IntoResponse> {
    fn draw(results: Results) -> Result<String> {
        let results = [results];
        report::html::page(&Report::new(&results, GroundTruth::Shown), &results)
    }
    let page = app.feedback(&visitor.team()?, &id, draw).await?;
    Ok(([(header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")], Html(page)))
}

pub async fn choose(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Redirect> {
    Ok(Redirect::to(&format!("/submissions/{}", app.choose(&mut visitor.team()?, &id).await?.id)))
}

pub async fn withdraw(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Redirect> {
    Ok(Redirect::to(&format!("/submissions/{}", app.withdraw(&visitor.team()?, &id).await?.id)))
}
