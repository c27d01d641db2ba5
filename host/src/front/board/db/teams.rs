//! Teams and their tokens. A token is 256 random bits, so its plain digest is safe to keep.

use anyhow::{Result, anyhow, ensure};
use sqlx::{FromRow, query, query_as};

use super::{Actor, Change, Database, random_hex};
use crate::front::board::refusal::checked_name;
use crate::values::digest::Digest;
use crate::values::words::hinted;

#[derive(Clone, FromRow)]
pub struct Team {
    pub name: String,
    token_digest: Option<String>,
    /// Its own quotas, in place of the board's.
    pub per_day: Option<i64>,
    pub max_cost: Option<f64>,
    /// The submission that it wants in the final ranking.
    pub chosen: Option<String>,
}

impl Team {
    pub fn is_revoked(&self) -> bool {
        self.token_digest.is_none()
    }
}

impl Database {
    /// Returns the team's token.
    pub async fn add_team(&self, name: &str) -> Result<String> {
        let name = checked_name(name)?;
        let mut change = self.change().await?;
        let added = query("INSERT INTO teams (name, folded) VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(&name)
            .bind(name.to_lowercase())
            .execute(&mut *change.sql)
            .await?;
        ensure!(
            added.rows_affected() == 1,
            hinted(anyhow!("there is a team called {name} already"), "`team rotate` gives it a new token")
        );
        change.commit_token(Actor::Operator, "add team", &name).await
    }

    /// Returns a new token, which ends the old one.
    pub async fn rotate_token(&self, actor: Actor<'_>, name: &str) -> Result<String> {
        let mut change = self.change().await?;
        let team = change.team(name).await?;
        change.commit_token(actor, "rotate token", &team.name).await
    }

    pub async fn revoke_token(&self, name: &str) -> Result<()> {
        let mut change = self.change().await?;
        let team = change.team(name).await?;
        query("UPDATE teams SET token_digest = NULL WHERE name = $1")
            .bind(&team.name)
            .execute(&mut *change.sql)
            .await?;
        change.commit_as(Actor::Operator, "revoke token", &team.name, "").await
    }

    /// A quota that is not given stays as it is.
    pub async fn set_quotas(&self, name: &str, per_day: Option<u32>, max_cost: Option<f64>) -> Result<()> {
        let mut change = self.change().await?;
        let team = change.team(name).await?;
        if let Some(most) = per_day {
            let set = query("UPDATE teams SET per_day = $1 WHERE name = $2").bind(i64::from(most));
            set.bind(&team.name).execute(&mut *change.sql).await?;
            change.audit(Actor::Operator, "set quota", &team.name, format!("{most} submissions a day"));
        }
        if let Some(most) = max_cost {
            let set = query("UPDATE teams SET max_cost = $1 WHERE name = $2").bind(most);
            set.bind(&team.name).execute(&mut *change.sql).await?;
            change.audit(Actor::Operator, "set quota", &team.name, format!("${most}"));
        }
        change.commit().await
    }

    pub async fn team_with_token(&self, token: &str) -> Result<Option<Team>> {
        let find = query_as("SELECT * FROM teams WHERE token_digest = $1").bind(Digest::of(token).to_string());
        Ok(find.fetch_optional(&self.pool).await?)
    }

    pub async fn teams(&self) -> Result<Vec<Team>> {
        Ok(query_as("SELECT * FROM teams ORDER BY folded").fetch_all(&self.pool).await?)
    }
}

impl Change {
    pub(super) async fn team(&mut self, name: &str) -> Result<Team> {
        let find = query_as("SELECT * FROM teams WHERE folded = $1").bind(checked_name(name)?.to_lowercase());
        let team = find.fetch_optional(&mut *self.sql).await?;
        team.ok_or_else(|| hinted(anyhow!("there is no team called {name}"), "`team list` names them"))
    }

    async fn commit_token(mut self, actor: Actor<'_>, action: &str, team: &str) -> Result<String> {
        let token = format!("rbx_{}", random_hex::<32>());
        let set = query("UPDATE teams SET token_digest = $1 WHERE name = $2").bind(Digest::of(&token).to_string());
        set.bind(team).execute(&mut *self.sql).await?;
        self.commit_as(actor, action, team, "").await?;
        Ok(token)
    }
}
