//! Takes every record of a run through its stages, many at once.
//!
//! There are two lanes. The first does all that may call a model, `--concurrency` wide. The second
//! runs offline judges, scores and writes. Embedding can therefore fall behind without holding up a call.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::{StreamExt, stream};

use super::Run;
use super::lanes::{Job, Reviewed};
use crate::sandbox::Interruption;
use crate::storage::folder::record::Status;
use crate::values::progress::Progress;
use crate::values::words::count;

/// Enough records at once to fill the embedder's batches.
const SCORING_WIDTH: usize = 16;
/// How long a stopped run waits for replies on their way, which would otherwise be paid for twice.
const GRACE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(100);

struct Tally {
    bar: Progress,
    unfinished: AtomicUsize,
    first_unfinished: OnceLock<String>,
    stopped_by: OnceLock<String>,
}

impl Tally {
    fn count(&self, status: Status) {
        self.bar.inc(1);
        if let Status::Unfinished { cause } = status {
            self.unfinished.fetch_add(1, Ordering::Relaxed);
            self.first_unfinished.get_or_init(|| cause);
        }
    }
}

/// An error says what stopped the run early, or why records are unfinished.
pub async fn work_through(run: &Arc<Run>) -> Result<()> {
    let total = run.plan.records();
    let bar = Progress::of_items("records", total as u64);
    let tally = Tally { bar, unfinished: 0.into(), first_unfinished: OnceLock::new(), stopped_by: OnceLock::new() };
    tokio::select! {
        () = both_lanes(run, &tally) => {}
        () = watch(run, &tally) => {}
        () = stop_on_signal(run, &tally) => {}
    }
    match (tally.stopped_by.into_inner(), tally.first_unfinished.into_inner()) {
        (Some(cause), _) => bail!(cause),
        (None, Some(cause)) => {
            bail!("{} left unfinished; the first: {cause}", count(tally.unfinished.into_inner(), "record"))
        }
        (None, None) => Ok(()),
    }
}

async fn both_lanes(run: &Arc<Run>, tally: &Tally) {
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel::<Reviewed>();
    let reviewing = async move {
        let jobs = stream::iter(Job::all(&run.plan).take_while(|_| !run.plan.sandbox.is_halted()));
        let review = async |job| {
            for reviewed in on_thread(run, tally, move |run| run.review(job)).await.into_iter().flatten() {
                // The receiver lives until this lane ends.
                let _ = sender.send(reviewed);
            }
        };
        jobs.for_each_concurrent(run.concurrency, review).await;
    };
    let scoring = stream::poll_fn(|cx| receiver.poll_recv(cx)).for_each_concurrent(SCORING_WIDTH, async |reviewed| {
        if let Some(status) = on_thread(run, tally, move |run| run.conclude(reviewed)).await {
            tally.count(status);
        }
    });
    tokio::join!(reviewing, scoring);
}

/// None when the run is stopping, whether because of this work or before it.
async fn on_thread<T: Send + 'static>(
    run: &Arc<Run>,
    tally: &Tally,
    work: impl FnOnce(&Run) -> Result<T, Interruption> + Send + 'static,
) -> Option<T> {
    if run.plan.sandbox.is_halted() {
        return None;
    }
    let shared = run.clone();
    let cause = match tokio::task::spawn_blocking(move || work(&shared)).await {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(Interruption::Halted)) => return None,
        Ok(Err(interruption)) => interruption.to_string(),
        Err(panic) => format!("a fault in reviewbox itself: {panic}"),
    };
    stop(run, tally, cause);
    None
}

fn stop(run: &Run, tally: &Tally, cause: String) {
    tally.stopped_by.get_or_init(|| cause);
    run.plan.sandbox.halt();
}

/// Keeps the progress display fresh. Ends when a stopped run's grace is over.
async fn watch(run: &Run, tally: &Tally) {
    let sandbox = &run.plan.sandbox;
    while !sandbox.is_halted() {
        tally.bar.set_message(sandbox.activity.to_string());
        tokio::time::sleep(TICK).await;
    }
    tally.bar.set_message("stopping");
    tokio::time::sleep(GRACE).await;
}

/// The first signal stops the run. Ends at the second, which cuts the grace short.
async fn stop_on_signal(run: &Run, tally: &Tally) {
    signal().await;
    stop(run, tally, "interrupted".to_owned());
    signal().await;
}

/// Ctrl-C, or the SIGTERM that a scheduler sends. Never ends where signals can't be caught.
async fn signal() {
    #[cfg(unix)]
    let terminate =
        async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await };
    #[cfg(not(unix))]
    let terminate = async { None::<()> };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminate => {}
        else => std::future::pending().await,
    }
}
