//! Accounts, submissions and the audit trail, in SQL that SQLite and PostgreSQL both take.
//!
//! Whatever reads and then writes does so in a [`Change`], and changes take turns across all processes.

pub mod quotas;
pub mod submissions;
pub mod teams;
pub mod turns;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::{Any, AnyPool, FromRow, Transaction, query, query_as, query_scalar};
use url::Url;

use super::settings::Settings;
use crate::values::words::hinted;

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Url),
}

#[derive(Clone)]
pub struct Database {
    pool: AnyPool,
}

/// Who did something.
#[derive(Clone, Copy)]
pub enum Actor<'a> {
    Operator,
    Worker,
    Team(&'a str),
}

/// A line of the audit trail.
#[derive(FromRow, Serialize)]
pub struct Act {
    pub at: i64,
    pub actor: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
}

struct Change {
    sql: Transaction<'static, Any>,
    revision: i64,
    acts: Vec<Act>,
}

pub fn now() -> i64 {
    chrono::Utc::now().timestamp()
}

pub fn random_hex<const BYTES: usize>() -> String {
    hex::encode(rand::random::<[u8; BYTES]>())
}

impl Database {
    /// Brings the schema up to date.
    pub async fn open(location: &Location) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new().max_connections(8);
        let pool = match location {
            Location::Postgres(url) => options.connect(url.as_str()).await,
            Location::Sqlite(path) => {
                let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
                let pragmas = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL";
                options
                    .after_connect(move |sql, _| Box::pin(async move { query(pragmas).execute(sql).await.map(drop) }))
                    .connect(&format!("sqlite:{path}?mode=rwc"))
                    .await
            }
        };
        let pool = pool.context("cannot open the database")?;
        let mut migrations = sqlx::migrate!("host/migrations");
        // The queue's migrations have the usual table.
        migrations.dangerous_set_table_name("board_migrations");
        match migrations.run(&pool).await {
            Ok(()) => Ok(Self { pool }),
            Err(MigrateError::VersionMissing(version)) => Err(hinted(
                anyhow!("the database has schema {version}, which this reviewbox-board doesn't know"),
                "upgrade reviewbox, or restore the backup from before the upgrade",
            )),
            Err(error) => Err(error).context("cannot bring the database's schema up to date"),
        }
    }

    async fn change(&self) -> Result<Change> {
        let mut sql = self.pool.begin().await?;
        let raise = "UPDATE board SET revision = revision + 1 RETURNING revision";
        let revision = query_scalar(raise).fetch_one(&mut *sql).await?;
        Ok(Change { sql, revision, acts: Vec::new() })
    }

    /// Rises with every change.
    pub async fn revision(&self) -> Result<i64> {
        Ok(query_scalar("SELECT revision FROM board").fetch_one(&self.pool).await?)
    }

    /// What the last `serve` was started with. None before the first.
    pub async fn settings(&self) -> Result<Option<Settings>> {
        let json: Option<String> = query_scalar("SELECT settings FROM board").fetch_one(&self.pool).await?;
        json.map(|json| serde_json::from_str(&json).context("cannot read the board's settings")).transpose()
    }

    /// Says whether they replace others.
    pub async fn save_settings(&self, settings: &Settings) -> Result<bool> {
        let json = serde_json::to_string(settings)?;
        let mut change = self.change().await?;
        let old: Option<String> = query_scalar("SELECT settings FROM board").fetch_one(&mut *change.sql).await?;
        if old.as_ref() == Some(&json) {
            return Ok(false);
        }
        query("UPDATE board SET settings = $1").bind(&json).execute(&mut *change.sql).await?;
        change.commit_as(Actor::Operator, "configure", "board", json).await?;
        Ok(old.is_some())
    }

    pub async fn audit_trail(&self) -> Result<Vec<Act>> {
        Ok(query_as("SELECT * FROM audit ORDER BY number").fetch_all(&self.pool).await?)
    }

    /// Writes a consistent copy of an SQLite database that is in use.
    pub async fn copy_sqlite_to(&self, path: &str) -> Result<()> {
        query("VACUUM INTO $1").bind(path).execute(&self.pool).await?;
        Ok(())
    }
}

impl Change {
    fn audit(&mut self, actor: Actor, action: &str, subject: &str, detail: impl Into<String>) {
        let actor = match actor {
            Actor::Operator => "operator".to_owned(),
            Actor::Worker => "worker".to_owned(),
            Actor::Team(name) => format!("team {name}"),
        };
        self.acts.push(Act { at: now(), actor, action: action.into(), subject: subject.into(), detail: detail.into() });
    }

    async fn commit_as(
        mut self,
        actor: Actor<'_>,
        action: &str,
        subject: &str,
        detail: impl Into<String>,
    ) -> Result<()> {
        self.audit(actor, action, subject, detail);
        self.commit().await
    }

    async fn commit(mut self) -> Result<()> {
        for act in &self.acts {
            query("INSERT INTO audit VALUES ((SELECT COALESCE(MAX(number), 0) + 1 FROM audit), $1, $2, $3, $4, $5)")
                .bind(act.at)
                .bind(&act.actor)
                .bind(&act.action)
                .bind(&act.subject)
                .bind(&act.detail)
                .execute(&mut *self.sql)
                .await?;
        }
        self.sql.commit().await?;
        for Act { actor, action, subject, .. } in self.acts {
            tracing::info!(actor, action, subject, "{actor}: {action} {subject}");
        }
        Ok(())
    }
}
