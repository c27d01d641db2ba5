//! What the API and the site tell of a submission and of the board. A field that isn't here reaches no team.

use anyhow::Result;
use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::db::now;
use super::db::submissions::{self, State};
use super::db::teams::Team;
use super::service::Service;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Submission {
    pub id: String,
    pub state: State,
    /// Its name on the leaderboard: the one asked for, with a number added if that was taken.
    pub name: String,
    /// The component's SHA-256.
    pub digest: String,
    /// The `oci://` reference that it was pulled from.
    pub source: Option<String>,
    pub submitted_at: String,
    pub ended_at: Option<String>,
    /// Why it waits, or why it failed.
    pub reason: Option<String>,
    /// The records that are finished.
    pub done: i64,
    /// All its records, or 0 before its first turn.
    pub total: i64,
    /// Its `strict` score.
    pub score: Option<f64>,
    /// Whether the team chose it for the final ranking.
    pub chosen: bool,
    /// Whether the operator took it off the leaderboard.
    pub hidden: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Detail {
    #[serde(flatten)]
    pub submission: Submission,
    /// While it is queued, how many will be served before it.
    pub ahead: Option<i64>,
    /// While it is on the leaderboard, 1 plus the number of entries that are significantly better.
    pub rank: Option<u64>,
    /// If any of its reviews failed and scored 0, the most common kind of failure.
    pub failure: Option<String>,
    /// Its figures, as an entry of the leaderboard has them.
    #[schema(value_type = Option<Object>)]
    pub result: Option<Value>,
    /// Whether it has feedback from the open split.
    pub has_feedback: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub title: String,
    /// When submissions close.
    pub deadline: Option<String>,
    pub max_upload_bytes: u64,
    pub submissions_per_day: Option<u32>,
    /// Where `oci://` references may point.
    pub registries: Vec<String>,
    pub has_open_split: bool,
    pub queued: i64,
    pub running: i64,
    /// How long the oldest queued submission has waited.
    pub oldest_queued_seconds: Option<i64>,
    /// Those heard from in the last hour.
    pub workers: Vec<Worker>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Worker {
    pub name: String,
    pub seconds_since_heartbeat: i64,
    pub alive: bool,
}

impl Submission {
    pub fn new(stored: &submissions::Submission, team: &Team) -> Self {
        Self {
            id: stored.id.clone(),
            state: stored.state,
            name: stored.name.clone(),
            digest: stored.digest.clone(),
            source: stored.source.clone(),
            submitted_at: timestamp(stored.created_at),
            ended_at: stored.ended_at.map(timestamp),
            reason: stored.reason.clone(),
            done: stored.done,
            total: stored.total,
            score: stored.score(),
            chosen: team.chosen.as_ref() == Some(&stored.id),
            hidden: stored.is_hidden(),
        }
    }
}

impl Detail {
    pub async fn new(service: &Service, stored: &submissions::Submission, team: &Team) -> Result<Self> {
        let db = &service.data.db;
        let ahead = if stored.state == State::Queued { Some(db.ahead_of(stored).await?) } else { None };
        let mut detail = Self {
            submission: Submission::new(stored, team),
            ahead,
            rank: None,
            failure: None,
            result: None,
            has_feedback: false,
        };
        if stored.state.is_pending() {
            return Ok(detail);
        }
        let snapshot = service.standings.since(stored.ended_revision).await;
        detail.rank = snapshot.and_then(|snapshot| snapshot.entries.get(&stored.name)?.summary["rank"].as_u64());
        if let Some(mut outcome) = db.outcome(&stored.id).await? {
            outcome.result["rank"] = detail.rank.into();
            detail.has_feedback = outcome.open_entry.is_some() && service.settings.open.is_some();
            (detail.failure, detail.result) = (outcome.failure, Some(outcome.result));
        }
        Ok(detail)
    }
}

impl Status {
    pub async fn new(service: &Service) -> Result<Self> {
        let (settings, tallies) = (&service.settings, service.data.db.tallies().await?);
        let of = |state| tallies.iter().find(|tally| tally.state == state);
        let workers = service.queue.workers().await?.into_iter().map(|worker| {
            let seconds = (now() - worker.last_heartbeat as i64).max(0);
            Worker { name: worker.id, seconds_since_heartbeat: seconds, alive: seconds < settings.lease_seconds.into() }
        });
        Ok(Self {
            title: settings.title.clone(),
            deadline: settings.deadline.map(timestamp),
            max_upload_bytes: settings.max_upload_bytes(),
            submissions_per_day: settings.quotas.per_day,
            registries: settings.registries.clone(),
            has_open_split: settings.open.is_some(),
            queued: of(State::Queued).map_or(0, |tally| tally.submissions),
            running: of(State::Running).map_or(0, |tally| tally.submissions),
            oldest_queued_seconds: of(State::Queued).map(|tally| now() - tally.oldest),
            workers: workers.filter(|worker| worker.seconds_since_heartbeat < 3600).collect(),
        })
    }
}

pub fn timestamp(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}
