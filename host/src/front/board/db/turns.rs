//! A worker's side of a submission: claiming it, reporting progress, and ending it or putting it back.
//!
//! The queue may deliver a job twice, as when a slow worker was taken for dead. So a claim names a new
//! holder, and only the holder's writes count. That is why a submission ends exactly once.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, query, query_as, query_scalar};

use super::quotas::Allowance;
use super::submissions::{State, Submission};
use super::{Actor, Database, now, random_hex};
use crate::front::board::outcome::Outcome;
use crate::front::board::settings::Quotas;

/// One go at a submission, as the queue holds it.
#[derive(Clone, FromRow, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    pub go: i64,
    pub round: i64,
}

pub struct Turn {
    pub submission: Submission,
    pub allowance: Option<Allowance>,
    holder: String,
}

/// How a go ends that leaves work to do.
pub struct Pause {
    pub reason: Option<&'static str>,
    pub seconds: i64,
    pub stalls: i64,
}

/// How a submission ends.
pub enum Ending {
    Scored { entry: String, score: f64, outcome: Outcome },
    Failed { reason: String, outcome: Option<Outcome> },
}

impl Database {
    /// The goes that the queue should have and doesn't yet.
    pub async fn due_jobs(&self) -> Result<Vec<Job>> {
        let find = query_as("SELECT id, go, round FROM submissions WHERE due_at <= $1 ORDER BY round, number");
        Ok(find.bind(now()).fetch_all(&self.pool).await?)
    }

    pub async fn mark_dispatched(&self, job: &Job) -> Result<()> {
        let mark = query("UPDATE submissions SET due_at = NULL WHERE id = $1 AND go = $2").bind(&job.id).bind(job.go);
        mark.execute(&self.pool).await?;
        Ok(())
    }

    /// None when the job is out of date.
    pub async fn claim(&self, job: &Job, quotas: &Quotas) -> Result<Option<Turn>> {
        let holder = random_hex::<8>();
        let mut change = self.change().await?;
        let claim = query_as(
            "UPDATE submissions SET state = 'running', started = 1, held = 0, holder = $3
             WHERE id = $1 AND go = $2 AND state IN ('queued', 'running') RETURNING *",
        );
        let claim = claim.bind(&job.id).bind(job.go).bind(&holder);
        let Some(submission) = claim.fetch_optional(&mut *change.sql).await? else { return Ok(None) };
        let allowance = change.allowance(&submission, quotas).await?;
        let held = allowance.map_or(0.0, |allowance| allowance.dollars);
        query("UPDATE submissions SET held = $2 WHERE id = $1")
            .bind(&job.id)
            .bind(held)
            .execute(&mut *change.sql)
            .await?;
        change.commit().await?;
        Ok(Some(Turn { submission, allowance, holder }))
    }

    /// Records what a submission's receipts add up to, whoever holds it.
    pub async fn settle(&self, id: &str, spent: f64) -> Result<()> {
        let settle = query(
            "UPDATE submissions SET held = CASE WHEN held > $2 - spent THEN held - ($2 - spent) ELSE 0 END, spent = $2
             WHERE id = $1 AND spent < $2",
        );
        settle.bind(id).bind(spent).execute(&self.pool).await?;
        Ok(())
    }

    /// Says whether the turn still holds its submission. A new record ends the reason for any earlier wait.
    pub async fn report_progress(&self, turn: &Turn, done: i64, total: i64) -> Result<bool> {
        let report = query(
            "UPDATE submissions SET reason = CASE WHEN $3 > done THEN NULL ELSE reason END,
             done = CASE WHEN $3 > done THEN $3 ELSE done END, total = CASE WHEN $4 > 0 THEN $4 ELSE total END
             WHERE id = $1 AND holder = $2",
        );
        let report = report.bind(&turn.submission.id).bind(&turn.holder).bind(done).bind(total);
        Ok(report.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn pause(&self, turn: &Turn, pause: Pause) -> Result<()> {
        let put_back = query(
            "UPDATE submissions SET state = 'queued', holder = NULL, held = 0, go = go + 1, reason = $3, due_at = $4,
             stalls = $5 WHERE id = $1 AND holder = $2",
        );
        let put_back = put_back.bind(&turn.submission.id).bind(&turn.holder).bind(pause.reason.map(str::to_owned));
        put_back.bind(now() + pause.seconds).bind(pause.stalls).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn end(&self, turn: &Turn, ending: Ending) -> Result<()> {
        let (state, entry, score, reason, outcome) = match ending {
            Ending::Scored { entry, score, outcome } => (State::Scored, Some(entry), score, None, Some(outcome)),
            Ending::Failed { reason, outcome } => (State::Failed, None, 0.0, Some(reason), outcome),
        };
        let id = &turn.submission.id;
        let detail = reason.clone().unwrap_or_else(|| format!("{score:.4}"));
        let mut change = self.change().await?;
        let end = query(
            "UPDATE submissions SET state = $3, entry = $4, score = $5, reason = $6, ended_at = $7, ended_revision = $8,
             holder = NULL, held = 0, due_at = NULL WHERE id = $1 AND holder = $2",
        );
        let end = end.bind(id).bind(&turn.holder).bind(state.word()).bind(entry).bind(score).bind(reason);
        if end.bind(now()).bind(change.revision).execute(&mut *change.sql).await?.rows_affected() == 0 {
            return Ok(());
        }
        if let Some(outcome) = outcome {
            let keep = "INSERT INTO outcomes VALUES ($1, $2) ON CONFLICT (submission) DO UPDATE SET outcome = $2";
            query(keep).bind(id).bind(serde_json::to_string(&outcome)?).execute(&mut *change.sql).await?;
        }
        change.commit_as(Actor::Worker, state.word(), id, detail).await
    }

    /// How many queued submissions will be served before this one.
    pub async fn ahead_of(&self, submission: &Submission) -> Result<i64> {
        let ahead = query_scalar(
            "SELECT COUNT(*) FROM submissions WHERE state = 'queued' AND (round < $1 OR (round = $1 AND number < $2))",
        );
        Ok(ahead.bind(submission.round).bind(submission.number).fetch_one(&self.pool).await?)
    }

    pub async fn tallies(&self) -> Result<Vec<Tally>> {
        let tally = "SELECT state, COUNT(*) AS submissions, MIN(queued_at) AS oldest, SUM(spent) AS spent
                     FROM submissions GROUP BY state";
        Ok(query_as(tally).fetch_all(&self.pool).await?)
    }
}

/// The submissions in one state.
#[derive(FromRow)]
pub struct Tally {
    #[sqlx(try_from = "String")]
    pub state: State,
    pub submissions: i64,
    pub oldest: i64,
    pub spent: f64,
}
