//! The queue, which is apalis's: it hands each job to one worker, and to another when that one's heart stops.
//!
//! A job's row can't be written in the same transaction as its submission's. So the submission says that a
//! go is due, and [`Queue::dispatch`] pushes it under a key that makes a second push harmless.

use std::time::Duration;

use anyhow::{Context, Result};
use apalis::prelude::{
    BackendExt, BoxDynError, ListWorkers, RunningWorker, TaskBuilder, TaskSink, TaskSinkError, WorkerBuilder,
    WorkerBuilderExt, WorkerError,
};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures_util::future::BoxFuture;
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use tokio_util::sync::CancellationToken;

use super::data::Data;
use super::db::turns::Job;
use super::db::{Database, Location, random_hex};
use crate::storage::files;

const NAME: &str = "submissions";
pub const POLL: Duration = Duration::from_millis(200);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The most that apalis can store, as a priority or a number of attempts.
const MOST: usize = i32::MAX as usize;

#[derive(Clone)]
pub enum Queue {
    Sqlite(SqliteStorage<Job>),
    Postgres(PostgresStorage<Job>),
}

/// The two storages share their methods' names, and no trait that has them all.
macro_rules! with_storage {
    ($queue:expr, $storage:ident => $body:expr) => {
        match $queue {
            Queue::Sqlite($storage) => $body,
            Queue::Postgres($storage) => $body,
        }
    };
}

impl Queue {
    /// A worker that is silent for `lease_seconds` loses its jobs.
    pub async fn open(data: &Data, lease_seconds: u32) -> Result<Self> {
        let _alone = files::lock(&data.root.join(".lock"))?;
        Self::connect(&data.location, lease_seconds as usize).await.context("cannot open the queue")
    }

    async fn connect(location: &Location, missed: usize) -> Result<Self> {
        match location {
            Location::Sqlite(path) => {
                let options = SqliteConnectOptions::new().filename(path).synchronous(SqliteSynchronous::Normal);
                let options = options.busy_timeout(Duration::from_secs(30));
                let pool = SqlitePoolOptions::new().max_connections(4).connect_with(options).await?;
                // Its `setup` would also turn syncing off, for a file that holds the accounts too.
                SqliteStorage::migrations().run(&pool).await?;
                let config = apalis_sqlite::Config::default().queue(NAME).batch_size(1);
                let config = config.heartbeat_interval(HEARTBEAT).missed_heartbeats(missed);
                Ok(Self::Sqlite(SqliteStorage::new(&pool).with_config(config)))
            }
            Location::Postgres(url) => {
                let pool = PgPoolOptions::new().max_connections(4).connect(url.as_str()).await?;
                PostgresStorage::setup(&pool).await?;
                let config = apalis_postgres::Config::default().queue(NAME).batch_size(1);
                let config = config.heartbeat_interval(HEARTBEAT).missed_heartbeats(missed);
                Ok(Self::Postgres(PostgresStorage::new(&pool).with_config(config)))
            }
        }
    }

    pub async fn dispatch(&self, db: &Database) -> Result<()> {
        for job in db.due_jobs().await? {
            let task = TaskBuilder::new(job.clone()).idempotency_key(format!("{}/{}", job.id, job.go));
            let task = task.priority(MOST.saturating_sub(job.round as usize)).max_attempts(MOST).build();
            match self.clone() {
                Self::Sqlite(mut storage) => storage.push_task(task).await?,
                Self::Postgres(mut storage) => match storage.push_task(task).await {
                    Err(TaskSinkError::PushError(apalis_postgres::Error::Database(sqlx::Error::Database(error))))
                        if error.is_unique_violation() => {}
                    other => other?,
                },
            }
            db.mark_dispatched(&job).await?;
        }
        Ok(())
    }

    /// Removes the jobs that are over. The audit trail has their story.
    pub async fn sweep(&self) -> Result<()> {
        match self {
            Self::Sqlite(it) => {
                sqlx::query("DELETE FROM Jobs WHERE status = 'Done'").execute(it.pool()).await?;
            }
            Self::Postgres(it) => {
                sqlx::query("DELETE FROM apalis.jobs WHERE status = 'Done'").execute(it.pool()).await?;
            }
        }
        Ok(())
    }

    /// The most recently heard first.
    pub async fn workers(&self) -> Result<Vec<RunningWorker>> {
        with_storage!(self, storage => Ok(storage.list_workers().await?))
    }

    /// Does jobs until it is stopped or loses the database. A job that gives an error is delivered again.
    pub async fn work<F>(&self, at_once: usize, stop: CancellationToken, handle: F) -> Result<()>
    where
        F: Fn(Job) -> BoxFuture<'static, Result<(), BoxDynError>> + Clone + Send + Sync + 'static,
    {
        // Under an old name, its heartbeat would keep alive the jobs that it has dropped.
        let name = format!("worker-{}", random_hex::<4>());
        let stopped = async move {
            stop.cancelled().await;
            Ok::<_, WorkerError>(())
        };
        with_storage!(self.clone(), storage => {
            let worker = WorkerBuilder::new(name).backend(storage.poll_with_interval(POLL)).concurrency(at_once);
            Ok(worker.build(move |job: Job| handle(job)).run_until(stopped).await?)
        })
    }
}
