//! Takes jobs from the queue, for `serve` or as a process of its own.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::FutureExt;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::caches;
use super::data::{Data, DataArgs};
use super::go::Scorer;
use super::queue::{POLL, Queue};
use crate::engine::Engine;
use crate::values::words::one_line;

/// After a fault of the database.
const PAUSE: Duration = Duration::from_secs(2);
const SWEEP_EVERY: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// How many submissions this process scores at once
    #[arg(long, value_name = "N", default_value = "1")]
    workers: NonZeroU16,
}

pub async fn execute(args: Args, stop: &CancellationToken) -> Result<()> {
    let data = args.data.open_or_create().await?;
    if data.db.settings().await?.is_none() {
        tracing::info!("waiting for `reviewbox-board serve` to start on {}", data.root.display());
    }
    let settings = loop {
        if let Some(settings) = data.db.settings().await? {
            break settings;
        }
        if stop.run_until_cancelled(sleep(POLL)).await.is_none() {
            return Ok(());
        }
    };
    let queue = Queue::open(&data, settings.lease_seconds).await?;
    tokio::spawn(caches::keep_within(settings.max_cache_bytes));
    tracing::info!("scoring the submissions in {}", data.root.display());
    work(data, queue, Engine::new()?.into(), args.workers, stop.clone()).await;
    Ok(())
}

/// Works until it is stopped, and outlasts any fault of the database.
pub async fn work(data: Data, queue: Queue, engine: Arc<Engine>, at_once: NonZeroU16, stop: CancellationToken) {
    let scorer = Scorer { data: data.clone(), engine };
    let for_jobs = stop.clone();
    let handle = move |job| {
        let (scorer, stop) = (scorer.clone(), for_jobs.child_token());
        async move {
            // The queue drops this future when it loses the database. The go then winds down by itself.
            let _stop_when_dropped = stop.clone().drop_guard();
            let result = tokio::spawn(async move { scorer.go(job, stop).await }).await?;
            if let Err(error) = &result {
                tracing::warn!("a job will be tried again: {}", one_line(error));
                sleep(PAUSE).await;
            }
            Ok(result?)
        }
        .boxed()
    };
    let take_jobs = async {
        while !stop.is_cancelled() {
            if let Err(error) = queue.work(at_once.get().into(), stop.clone(), handle.clone()).await {
                tracing::warn!("lost the queue, and will try again: {}", one_line(&error));
                stop.run_until_cancelled(sleep(PAUSE)).await;
            }
        }
    };
    tokio::join!(take_jobs, stop.run_until_cancelled(feed(&queue, &data)));
}

async fn feed(queue: &Queue, data: &Data) {
    let mut swept = Instant::now();
    loop {
        let mut result = queue.dispatch(&data.db).await;
        if swept.elapsed() > SWEEP_EVERY {
            (swept, result) = (Instant::now(), result.and(queue.sweep().await));
        }
        let result = result.inspect_err(|error| tracing::warn!("cannot feed the queue: {}", one_line(error)));
        sleep(if result.is_ok() { POLL } else { PAUSE }).await;
    }
}
