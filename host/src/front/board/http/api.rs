//! The JSON API. Its OpenAPI description is made from these handlers.

use std::time::Duration;

use anyhow::{Result, ensure};
use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use futures_util::StreamExt;
use http::{StatusCode, header};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Info, OpenApi, Paths};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{App, Problem, Reply, Visitor};
use crate::front::board::db::Actor;
use crate::front::board::intake::{self, Upload};
use crate::front::board::outcome;
use crate::front::board::refusal::{refuse, refuse_for};
use crate::front::board::views::{Detail, Status, Submission};
use crate::values::words::one_line;

pub fn router() -> Router<App> {
    let info = Info::new("reviewbox-board", env!("CARGO_PKG_VERSION"));
    let (router, mut description) = OpenApiRouter::with_openapi(OpenApi::new(info, Paths::new()))
        .routes(routes!(submit, submissions))
        .routes(routes!(submission, withdraw))
        .routes(routes!(feedback))
        .routes(routes!(choose))
        .routes(routes!(rotate_token))
        .routes(routes!(leaderboard))
        .routes(routes!(status))
        .routes(routes!(health))
        .split_for_parts();
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", token);
    router.route("/api/v1/openapi.json", get(|| async { Json(description) }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Naming {
    /// Its name on the leaderboard, of up to 64 characters. The default is the team's.
    name: Option<String>,
}

/// A reviewer component, or the text `oci://HOST/REPOSITORY@sha256:DIGEST`.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes a body")]
struct Component(Vec<u8>);

/// Send a reviewer
#[utoipa::path(post, path = "/api/v1/submissions", params(Naming), security(("token" = [])),
    request_body(content = inline(Component), content_type = "application/octet-stream"),
    responses(
        (status = 201, description = "It is queued", body = Detail),
        (status = 200, description = "The team has sent these bytes before", body = Detail),
        (status = "4XX", description = "Why it is refused", body = Problem)))]
async fn submit(
    State(app): State<App>,
    visitor: Visitor,
    naming: Result<Query<Naming>, QueryRejection>,
    body: Body,
) -> Reply<(StatusCode, Json<Detail>)> {
    let promised = body.size_hint().lower();
    let mut body = body.into_data_stream();
    let accept = async {
        let team = visitor.team()?;
        let Query(Naming { name }) = naming.map_err(|error| refuse(StatusCode::BAD_REQUEST, error.body_text()))?;
        ensure!(promised <= app.settings.max_upload_bytes(), intake::too_large(&app.settings));
        let upload = async { Ok(Upload { name, bytes: intake::read(&mut body, &app.settings).await? }) };
        let (stored, is_new) = app.accept(&team, upload).await?;
        anyhow::Ok((is_new, Detail::new(&app, &stored, &team).await?))
    };
    let accepted = accept.await;
    discard(body, &app);
    let (is_new, detail) = accepted?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(detail)))
}

/// Reads what is left of a refused upload. Many clients look at no answer until they have sent it all.
pub fn discard(mut body: BodyDataStream, app: &App) {
    let mut allowed = app.settings.max_upload_bytes().saturating_mul(2).max(1 << 28);
    tokio::spawn(tokio::time::timeout(Duration::from_secs(30), async move {
        while let Some(Ok(piece)) = body.next().await
            && let Some(left) = allowed.checked_sub(piece.len() as u64)
        {
            allowed = left;
        }
    }));
}

#[derive(Serialize, ToSchema)]
struct Submissions {
    /// The newest first.
    submissions: Vec<Submission>,
}

/// List the team's submissions
#[utoipa::path(get, path = "/api/v1/submissions", security(("token" = [])), responses(
    (status = 200, description = "The team's submissions", body = Submissions),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn submissions(State(app): State<App>, visitor: Visitor) -> Reply<Json<Submissions>> {
    let team = visitor.team()?;
    let stored = app.data.db.submissions_of(&team.name).await?;
    Ok(Json(Submissions { submissions: stored.iter().map(|stored| Submission::new(stored, &team)).collect() }))
}

/// Follow a submission
#[utoipa::path(get, path = "/api/v1/submissions/{id}", params(("id" = String, Path)), security(("token" = [])), responses(
    (status = 200, description = "Its state, and its score once it has one", body = Detail),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn submission(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Json<Detail>> {
    let team = visitor.team()?;
    Ok(Json(Detail::new(&app, &app.submission(&team, &id).await?, &team).await?))
}

/// Withdraw a submission
#[utoipa::path(delete, path = "/api/v1/submissions/{id}", params(("id" = String, Path)), security(("token" = [])), responses(
    (status = 200, description = "It is off the queue and the leaderboard", body = Detail),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn withdraw(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Json<Detail>> {
    let mut team = visitor.team()?;
    let stored = app.withdraw(&team, &id).await?;
    team.chosen.take_if(|chosen| *chosen == id);
    Ok(Json(Detail::new(&app, &stored, &team).await?))
}

/// Choose a submission for the final ranking
#[utoipa::path(put, path = "/api/v1/submissions/{id}/chosen", params(("id" = String, Path)), security(("token" = [])), responses(
    (status = 200, description = "It is the team's choice, in place of any other", body = Detail),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn choose(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Json<Detail>> {
    let mut team = visitor.team()?;
    let stored = app.choose(&mut team, &id).await?;
    Ok(Json(Detail::new(&app, &stored, &team).await?))
}

/// Get a submission's results on the open split
#[utoipa::path(get, path = "/api/v1/submissions/{id}/feedback", params(("id" = String, Path)), security(("token" = [])), responses(
    (status = 200, description = "`records`, each with its context, issues, verdicts, comments and log", body = Object),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn feedback(State(app): State<App>, visitor: Visitor, Path(id): Path<String>) -> Reply<Json<Value>> {
    Ok(Json(app.feedback(&visitor.team()?, &id, outcome::feedback).await?))
}

#[derive(Serialize, ToSchema)]
struct Token {
    token: String,
}

/// Replace the team's token
#[utoipa::path(post, path = "/api/v1/token", security(("token" = [])), responses(
    (status = 200, description = "The new token. The old one has ended", body = Token),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn rotate_token(State(app): State<App>, visitor: Visitor) -> Reply<Json<Token>> {
    let team = visitor.team()?;
    Ok(Json(Token { token: app.data.db.rotate_token(Actor::Team(&team.name), &team.name).await? }))
}

/// Get the leaderboard
#[utoipa::path(get, path = "/api/v1/leaderboard", responses(
    (status = 200, body = Object, description = "What `reviewbox report --json --hide-ground-truth` prints, with \
        `submissions` (each entry's id, team and digest, by name), `unreadable` (entries whose folder is damaged) and `final`"),
    (status = "4XX", description = "Why not", body = Problem),
    (status = 503, description = "The service has just started, and is reading the entries", body = Problem)))]
async fn leaderboard(State(app): State<App>) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "application/json")], app.standings.latest().await?.json.clone()))
}

/// Get the board's terms, queue and workers
#[utoipa::path(get, path = "/api/v1/status", responses(
    (status = 200, description = "The board's terms, queue and workers", body = Status),
    (status = "4XX", description = "Why not", body = Problem)))]
async fn status(State(app): State<App>) -> Reply<Json<Status>> {
    Ok(Json(Status::new(&app).await?))
}

/// Check that the service reaches its database
#[utoipa::path(get, path = "/healthz", responses(
    (status = 200, description = "It does", body = Object),
    (status = 503, description = "It doesn't", body = Problem)))]
async fn health(State(app): State<App>) -> Reply<Json<Value>> {
    let reached = async { tokio::time::timeout(Duration::from_secs(5), app.data.db.revision()).await? };
    reached.await.map_err(|error| {
        tracing::warn!("the database doesn't answer: {}", one_line(&error));
        refuse_for(5, StatusCode::SERVICE_UNAVAILABLE, "the database doesn't answer")
    })?;
    Ok(Json(json!({"status": "ok"})))
}
