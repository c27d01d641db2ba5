//! What a team can do. The API and the site are two ways to ask for it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use http::StatusCode;

use super::data::Data;
use super::db::submissions::Submission;
use super::db::teams::Team;
use super::intake::Intake;
use super::outcome;
use super::queue::Queue;
use super::refusal::{no_such_submission, refuse};
use super::settings::Settings;
use super::standings::Standings;
use super::views::timestamp;
use crate::report::results::Results;

pub struct Service {
    pub data: Data,
    pub settings: Arc<Settings>,
    pub queue: Queue,
    pub standings: Standings,
    pub intake: Intake,
}

impl Service {
    pub async fn submission(&self, team: &Team, id: &str) -> Result<Submission> {
        let submission = self.data.db.submission(id).await?;
        ensure!(submission.team == team.name, no_such_submission());
        Ok(submission)
    }

    pub async fn withdraw(&self, team: &Team, id: &str) -> Result<Submission> {
        let submission = self.submission(team, id).await?;
        self.ensure_open()?;
        self.data.db.withdraw(&submission).await?;
        self.data.db.submission(id).await
    }

    pub async fn choose(&self, team: &mut Team, id: &str) -> Result<Submission> {
        let submission = self.submission(team, id).await?;
        self.ensure_open()?;
        self.data.db.choose(&submission).await?;
        team.chosen = Some(submission.id.clone());
        Ok(submission)
    }

    /// Shows a submission's results on the open split. No other results are ever read for a team.
    pub async fn feedback<T: Send + 'static>(
        &self,
        team: &Team,
        id: &str,
        show: fn(Results) -> Result<T>,
    ) -> Result<T> {
        let submission = self.submission(team, id).await?;
        let none = |why| refuse(StatusCode::NOT_FOUND, why);
        ensure!(self.settings.open.is_some(), none("this board has no open split, so it gives scores only"));
        let entry = self.data.db.outcome(id).await?.and_then(|outcome| outcome.open_entry);
        let entry = entry.ok_or_else(|| none("this submission has no results on the open split"))?;
        let run = self.data.run(id);
        let read = move || show(Results { name: submission.name, ..outcome::read(&run, &entry)? });
        tokio::task::spawn_blocking(read).await?
    }

    /// After the deadline a team can't change what the final ranking is made from.
    pub fn ensure_open(&self) -> Result<()> {
        match self.settings.deadline.filter(|_| self.settings.is_closed()) {
            Some(deadline) => {
                Err(refuse(StatusCode::FORBIDDEN, format!("the season ended at {}", timestamp(deadline))))
            }
            None => Ok(()),
        }
    }
}
