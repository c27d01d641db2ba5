//! How to submit, signing in, and the upload form.

use anyhow::Result;
use axum::Form;
use axum::extract::{Multipart, State};
use axum::response::{IntoResponse, Redirect};
use bytesize::ByteSize;
use http::{HeaderMap, StatusCode, header};
use maud::{Markup, html};
use serde::Deserialize;

use super::{COOKIE, Page, facts, page};
use crate::front::board::http::{App, Reply, Visitor};
use crate::front::board::intake::{self, Upload};
use crate::front::board::refusal::refuse;
use crate::front::board::settings::Settings;
use crate::front::board::views::timestamp;

/// The form has two, and each is read within the size limit.
const MOST_FIELDS: usize = 4;

pub async fn instructions(State(app): State<App>, Visitor(team): Visitor, headers: HeaderMap) -> Page {
    let settings = &app.settings;
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("HOST");
    let address = format!("{}://{host}", if is_https(&headers) { "https" } else { "http" });
    let feedback = match settings.open {
        Some(_) => "Every issue, verdict and log on the open split, and scores only on the rest",
        None => "Scores only, as the tasks are hidden",
    };
    let per_day = team.as_ref().and_then(|team| team.per_day).or(settings.quotas.per_day.map(i64::from));
    let terms = [
        Some(("Largest component", ByteSize(settings.max_upload_bytes()).to_string())),
        per_day.map(|most| ("Submissions in 24 hours", most.to_string())),
        settings.deadline.map(|deadline| ("Deadline", timestamp(deadline))),
        settings.deadline.map(|_| ("Final ranking", "The submission that you choose, or else your latest".into())),
        (!settings.registries.is_empty()).then(|| ("Registries for oci:// digests", settings.registries.join(", "))),
        Some(("Feedback", feedback.into())),
    ];
    let body = html! {
        p { "A submission is a reviewer, built as a WebAssembly component. Ask this board's operator for a team's token." }
        section {
            h2 { "From a terminal" }
            pre.card tabindex="0" {
                "reviewbox plugin new acme --lang rust && cd acme\n"
                "reviewbox plugin build\n"
                "REVIEWBOX_TOKEN=… reviewbox submit acme.wasm --to " (address) " --wait"
            }
            p.caption { "Other programs can use the " a href="/api/v1/openapi.json" { "API" } "." }
        }
        section {
            h2 { "From this page" }
            @if settings.is_closed() {
                p.problem { "The season has ended." }
            } @else if team.is_some() {
                form.card method="post" action="/submit" enctype="multipart/form-data" {
                    label { "Name on the leaderboard" input name="name" maxlength="64" required; }
                    label { "Component" input name="component" type="file" accept=".wasm" required; }
                    button { "Submit" }
                }
            } @else {
                (sign_in_form())
            }
        }
        section { h2 { "Terms" } (facts(terms.into_iter().flatten())) }
    };
    page(&app, team.as_ref(), "Submit a reviewer", body)
}

pub async fn upload(State(app): State<App>, visitor: Visitor, form: Multipart) -> Reply<Redirect> {
    let (submission, _) = app.accept(&visitor.team()?, read(form, &app.settings)).await?;
    Ok(Redirect::to(&format!("/submissions/{}?follow", submission.id)))
}

async fn read(mut form: Multipart, settings: &Settings) -> Result<Upload> {
    let mut upload = Upload { name: None, bytes: Vec::new() };
    for _ in 0..MOST_FIELDS {
        let field = form.next_field().await.map_err(|error| refuse(StatusCode::BAD_REQUEST, error.body_text()))?;
        let Some(field) = field else { break };
        let is_name = field.name() == Some("name");
        let bytes = intake::read(field, settings).await?;
        if is_name {
            upload.name = Some(String::from_utf8_lossy(&bytes).into_owned());
        } else {
            upload.bytes = bytes;
        }
    }
    Ok(upload)
}

pub fn sign_in_form() -> Markup {
    html! {
        form.card method="post" action="/sign-in" {
            // A password manager files the token under this.
            input name="team" value="team" autocomplete="username" hidden;
            label { "Your team's token" input name="token" type="password" autocomplete="current-password" required; }
            button { "Sign in" }
        }
    }
}

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
}

/// The cookie is the token itself, so rotating or revoking that ends every session.
pub async fn sign_in(State(app): State<App>, headers: HeaderMap, Form(form): Form<SignIn>) -> Reply<impl IntoResponse> {
    let token = form.token.trim();
    Visitor(app.data.db.team_with_token(token).await?).team()?;
    let secure = if is_https(&headers) { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={token}; Path=/; HttpOnly; SameSite=Strict{secure}");
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to("/submissions")))
}

pub async fn sign_out() -> impl IntoResponse {
    ([(header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/"))
}

fn is_https(headers: &HeaderMap) -> bool {
    headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
}
