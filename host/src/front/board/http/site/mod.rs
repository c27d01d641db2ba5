//! The site: pages made on the server, with forms and no scripts. maud escapes all that is put into them.

mod leaderboard;
mod submit;
mod team;

use anyhow::{Result, ensure};
use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::Html;
use axum::routing::{get, post};
use http::request::Parts;
use http::{StatusCode, header};
use maud::{DOCTYPE, Markup, html};

use super::{App, Reply, Visitor};
use crate::front::board::db::teams::Team;
use crate::front::board::refusal::refuse;
use crate::front::board::service::Service;
use crate::front::board::views::Status;
use crate::report::html::SHARED_STYLE;

const COOKIE: &str = "reviewbox_token";

type Page = Html<String>;

pub fn router() -> Router<App> {
    let style = [SHARED_STYLE, include_str!("site.css")].concat();
    let kept = [(header::CONTENT_TYPE, "text/css"), (header::CACHE_CONTROL, "max-age=300")];
    Router::new()
        .route("/", get(leaderboard::leaderboard))
        .route("/entries/{id}", get(leaderboard::entry))
        .route("/submit", get(submit::instructions).post(submit::upload).layer(DefaultBodyLimit::disable()))
        .route("/sign-in", post(submit::sign_in))
        .route("/sign-out", post(submit::sign_out))
        .route("/submissions", get(team::submissions))
        .route("/submissions/{id}", get(team::submission))
        .route("/submissions/{id}/report", get(team::report))
        .route("/submissions/{id}/choose", post(team::choose))
        .route("/submissions/{id}/withdraw", post(team::withdraw))
        .route("/status", get(status))
        .route("/style.css", get(|| async { (kept, style) }))
}

/// The token in a browser's cookie. A form that another site sent is refused, even one on a sibling domain.
pub fn session(head: &Parts) -> Result<Option<&str>> {
    let is_foreign = head.headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none");
    ensure!(head.method.is_safe() || !is_foreign, refuse(StatusCode::FORBIDDEN, "this form came from another site"));
    let cookies = head.headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    Ok(cookies.flat_map(|all| all.split(';')).find_map(|one| one.trim().strip_prefix(COOKIE)?.strip_prefix('=')))
}

pub fn problem(service: &Service, team: Option<&Team>, status: StatusCode, message: &str) -> Page {
    let body = html! {
        p.problem role="alert" { (message) }
        @if status == StatusCode::UNAUTHORIZED { (submit::sign_in_form()) }
    };
    page(service, team, status.canonical_reason().unwrap_or("Error"), body)
}

fn page(service: &Service, team: Option<&Team>, heading: &str, body: Markup) -> Page {
    let title = &service.settings.title;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/style.css";
                title { (heading) " · " (title) }
            }
            body.board {
                a.skip href="#main" { "Skip to the content" }
                header.masthead {
                    a.brand href="/" { (title) }
                    nav aria-label="Site" {
                        a href="/" { "Leaderboard" }
                        a href="/submit" { "Submit" }
                        a href="/submissions" { "Your submissions" }
                        a href="/status" { "Status" }
                        @if let Some(team) = team {
                            form method="post" action="/sign-out" { button { "Sign out " bdi { (team.name) } } }
                        }
                    }
                }
                main id="main" {
                    h1 { (heading) }
                    (body)
                }
            }
        }
    };
    Html(page.into_string())
}

/// A table that can be scrolled sideways by keyboard. Its columns from `numbers` on are figures.
fn table(label: &str, heads: &[&str], numbers: usize, rows: Markup) -> Markup {
    html! {
        div.card.scroller role="region" aria-label=(label) tabindex="0" {
            table {
                thead { tr { @for (place, head) in heads.iter().enumerate() {
                    th.number[place >= numbers] scope="col" { (head) }
                } } }
                tbody { (rows) }
            }
        }
    }
}

fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! { dl.card { @for (name, value) in facts { dt { (name) } dd { (value) } } } }
}

async fn status(State(app): State<App>, Visitor(team): Visitor) -> Reply<Page> {
    let status = Status::new(&app).await?;
    let workers = html! {
        @for worker in &status.workers {
            tr {
                th scope="row" { (worker.name) }
                td { @if worker.alive { span.badge.good { "alive" } } @else { span.badge { "gone" } } }
                td.number { (worker.seconds_since_heartbeat) " s ago" }
            }
        }
    };
    let wait = status
        .oldest_queued_seconds
        .map(|seconds| ("Longest wait", format!("{} min {} s", seconds / 60, seconds % 60)));
    let body = html! {
        (facts([("Queued", status.queued.to_string()), ("Running", status.running.to_string())].into_iter().chain(wait)))
        section {
            h2 { "Workers" }
            @if !status.workers.iter().any(|worker| worker.alive) {
                p.problem { "No worker is running. Submissions wait in the queue until one starts." }
            }
            @if !status.workers.is_empty() { (table("Workers", &["Worker", "State", "Last heartbeat"], 2, workers)) }
        }
    };
    Ok(page(&app, team.as_ref(), "Status", body))
}
