//! Submissions, and what teams and the operator do with them.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, query, query_as, query_scalar};
use utoipa::ToSchema;

use super::{Actor, Change, Database, now, random_hex};
use crate::front::board::outcome::Outcome;
use crate::front::board::refusal::{no_such_submission, refuse};

/// The baselines' team, whose name no other can have.
pub const BASELINES: &str = "";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Queued,
    Running,
    Scored,
    Failed,
    Withdrawn,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Queued, Self::Running, Self::Scored, Self::Failed, Self::Withdrawn];

    pub fn word(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Scored => "scored",
            Self::Failed => "failed",
            Self::Withdrawn => "withdrawn",
        }
    }

    pub fn is_pending(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl TryFrom<String> for State {
    type Error = serde_json::Error;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        serde_json::from_value(word.into())
    }
}

#[derive(Clone, FromRow)]
pub struct Submission {
    pub id: String,
    pub number: i64,
    pub team: String,
    /// No other on the board has it.
    pub name: String,
    pub digest: String,
    /// The `oci://` reference that it was pulled from.
    pub source: Option<String>,
    #[sqlx(try_from = "String")]
    pub state: State,
    /// Why it waits or failed, in words that its team may read.
    pub reason: Option<String>,
    hidden: i64,
    pub created_at: i64,
    pub ended_at: Option<i64>,
    pub ended_revision: i64,
    pub round: i64,
    /// How many goes in a row finished no record.
    pub stalls: i64,
    pub done: i64,
    pub total: i64,
    pub spent: f64,
    /// Counted from 1, and raised by each re-judging.
    pub edition: i64,
    /// The scored entry in its run folder. It stays while the next edition is made.
    pub entry: Option<String>,
    score: f64,
}

impl Submission {
    pub fn is_hidden(&self) -> bool {
        self.hidden != 0
    }

    pub fn score(&self) -> Option<f64> {
        self.entry.as_ref().map(|_| self.score)
    }
}

/// A checked component on its way in.
pub struct Arrival {
    pub name: String,
    pub digest: String,
    pub source: Option<String>,
}

impl Database {
    pub async fn submission(&self, id: &str) -> Result<Submission> {
        let find = query_as("SELECT * FROM submissions WHERE id = $1").bind(checked_id(id)?);
        find.fetch_optional(&self.pool).await?.ok_or_else(no_such_submission)
    }

    /// The newest first.
    pub async fn submissions_of(&self, team: &str) -> Result<Vec<Submission>> {
        let find = query_as("SELECT * FROM submissions WHERE team = $1 ORDER BY number DESC").bind(team);
        Ok(find.fetch_all(&self.pool).await?)
    }

    /// The oldest first.
    pub async fn submissions(&self) -> Result<Vec<Submission>> {
        Ok(query_as("SELECT * FROM submissions ORDER BY number").fetch_all(&self.pool).await?)
    }

    /// Of the uploads that no other submission has.
    pub async fn withdrawn_digests(&self) -> Result<HashSet<String>> {
        let find = "SELECT digest FROM submissions WHERE state = 'withdrawn'
                    EXCEPT SELECT digest FROM submissions WHERE state <> 'withdrawn'";
        Ok(query_scalar::<_, String>(find).fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn outcome(&self, id: &str) -> Result<Option<Outcome>> {
        let find = query_scalar("SELECT outcome FROM outcomes WHERE submission = $1").bind(id);
        let json: Option<String> = find.fetch_optional(&self.pool).await?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// Withdrawing twice is no error.
    pub async fn withdraw(&self, submission: &Submission) -> Result<()> {
        let mut change = self.change().await?;
        let withdrawn = query(
            "UPDATE submissions SET state = 'withdrawn', reason = NULL, entry = NULL, holder = NULL, held = 0,
             due_at = NULL, ended_at = $2, ended_revision = $3 WHERE id = $1 AND state <> 'withdrawn'",
        );
        let withdrawn = withdrawn.bind(&submission.id).bind(now()).bind(change.revision);
        if withdrawn.execute(&mut *change.sql).await?.rows_affected() == 0 {
            return Ok(());
        }
        query("UPDATE teams SET chosen = NULL WHERE chosen = $1")
            .bind(&submission.id)
            .execute(&mut *change.sql)
            .await?;
        change.commit_as(Actor::Team(&submission.team), "withdraw", &submission.id, "").await
    }

    pub async fn choose(&self, submission: &Submission) -> Result<()> {
        ensure!(
            !matches!(submission.state, State::Failed | State::Withdrawn),
            refuse(StatusCode::CONFLICT, format!("a {} submission can't be chosen", submission.state.word()))
        );
        let mut change = self.change().await?;
        let choose = query("UPDATE teams SET chosen = $1 WHERE name = $2").bind(&submission.id);
        choose.bind(&submission.team).execute(&mut *change.sql).await?;
        change.commit_as(Actor::Team(&submission.team), "choose", &submission.id, "").await
    }

    pub async fn set_hidden(&self, id: &str, hidden: bool, why: &str) -> Result<()> {
        let submission = self.submission(id).await?;
        let mut change = self.change().await?;
        let set = query("UPDATE submissions SET hidden = $1 WHERE id = $2").bind(i64::from(hidden));
        set.bind(&submission.id).execute(&mut *change.sql).await?;
        change.commit_as(Actor::Operator, if hidden { "hide" } else { "unhide" }, id, why).await
    }

    /// Queues every submission that has or may get a score, under a new edition. Returns how many.
    pub async fn rejudge(&self) -> Result<usize> {
        let mut change = self.change().await?;
        let find = "SELECT id, team FROM submissions WHERE state IN ('queued', 'running', 'scored') ORDER BY number";
        let all: Vec<(String, String)> = query_as(find).fetch_all(&mut *change.sql).await?;
        for (id, team) in &all {
            change.queue_again(id, team).await?;
            query("UPDATE submissions SET edition = edition + 1 WHERE id = $1")
                .bind(id)
                .execute(&mut *change.sql)
                .await?;
        }
        change.commit_as(Actor::Operator, "rejudge", "board", format!("{} queued", all.len())).await?;
        Ok(all.len())
    }

    /// Makes these the baselines. The run folder of one that goes is kept.
    pub async fn set_baselines(&self, baselines: &[Arrival]) -> Result<()> {
        let mut change = self.change().await?;
        let find = query_as("SELECT id, digest FROM submissions WHERE team = $1 AND state <> 'withdrawn'");
        let old: Vec<(String, String)> = find.bind(BASELINES).fetch_all(&mut *change.sql).await?;
        for (id, _) in old.iter().filter(|(_, digest)| baselines.iter().all(|new| new.digest != *digest)) {
            // Its row stays for what it spent, but its name is free for the next version.
            let retire = "UPDATE submissions SET state = 'withdrawn', entry = NULL, holder = NULL, held = 0,
                          due_at = NULL, folded = ' ' || id, digest = ' ' || id WHERE id = $1";
            query(retire).bind(id).execute(&mut *change.sql).await?;
            change.audit(Actor::Operator, "withdraw", id, "no longer a baseline");
        }
        for new in baselines.iter().filter(|new| old.iter().all(|(_, digest)| new.digest != *digest)) {
            change.insert(Actor::Operator, BASELINES, new).await?;
        }
        change.commit().await
    }
}

impl Change {
    /// Returns the new submission's id. A name that is taken gets the submission's number added.
    pub(super) async fn insert(&mut self, actor: Actor<'_>, team: &str, arrival: &Arrival) -> Result<String> {
        let (id, round) = (random_hex::<8>(), self.next_round(team).await?);
        let number: i64 = query_scalar("SELECT COUNT(*) + 1 FROM submissions").fetch_one(&mut *self.sql).await?;
        let mut name = arrival.name.clone();
        for suffix in number.. {
            let taken = query("SELECT id FROM submissions WHERE folded = $1").bind(name.to_lowercase());
            if taken.fetch_optional(&mut *self.sql).await?.is_none() {
                break;
            }
            name = format!("{}-{suffix}", arrival.name);
        }
        query(
            "INSERT INTO submissions (id, number, team, name, folded, digest, source, state, created_at, queued_at, due_at, round)
             VALUES ($1, $2, $3, $4, $5, $6, $7, 'queued', $8, $8, 0, $9)",
        )
        .bind(&id)
        .bind(number)
        .bind(team)
        .bind(&name)
        .bind(name.to_lowercase())
        .bind(&arrival.digest)
        .bind(arrival.source.clone())
        .bind(now())
        .bind(round)
        .execute(&mut *self.sql)
        .await?;
        self.audit(actor, "submit", &id, format!("{name}, sha256:{}", arrival.digest));
        Ok(id)
    }

    /// Its run folder has the work that was paid for, so this gives no second roll.
    pub(super) async fn queue_again(&mut self, id: &str, team: &str) -> Result<()> {
        let round = self.next_round(team).await?;
        let again = query(
            "UPDATE submissions SET state = 'queued', reason = NULL, holder = NULL, held = 0, go = go + 1, due_at = 0,
             stalls = 0, done = 0, started = 0, ended_at = NULL, queued_at = $2, round = $3
             WHERE id = $1",
        );
        again.bind(id).bind(now()).bind(round).execute(&mut *self.sql).await?;
        Ok(())
    }

    /// Workers take the lowest round first, and a team has one submission in a round. So a team's flood
    /// reaches far ahead, and a newcomer joins the round that is being served.
    async fn next_round(&mut self, team: &str) -> Result<i64> {
        let serving = "SELECT COALESCE(MAX(round), 0) FROM submissions WHERE started = 1";
        let serving: i64 = query_scalar(serving).fetch_one(&mut *self.sql).await?;
        let own =
            "SELECT COALESCE(MAX(round), 0) FROM submissions WHERE team = $1 AND (started = 1 OR state = 'queued')";
        let own: i64 = query_scalar(own).bind(team).fetch_one(&mut *self.sql).await?;
        Ok(serving.max(own + 1))
    }
}

/// PostgreSQL takes some text, such as a NUL, for an error and not for a miss.
fn checked_id(id: &str) -> Result<&str> {
    id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(id).ok_or_else(no_such_submission)
}
