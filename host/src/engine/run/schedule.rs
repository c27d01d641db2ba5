//! Takes every record of a run through its stages, many at once.
//!
//! There are two lanes. The first does all that may call a model, `--concurrency` wide. The second
//! runs offline judges, scores and writes. Embedding can therefore fall behind without holding up a call.
//! In a run that makes no calls, the first lane keeps pace with the second.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Span;

use super::lanes::{Job, Reviewed};
use super::{Event, Events, Run};
use crate::storage::folder::record::{Record, Status};
use crate::values::words::{count, some_of};

/// Enough records at once to fill the embedder's batches.
pub const SCORING_WIDTH: usize = 16;
/// Records that wait behind this many drop their texts.
const MOST_WAITING_WHOLE: usize = 32;
/// How long a cancelled run waits for replies on their way, which would otherwise be paid for twice.
const GRACE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Tally {
    stopped_by: Option<anyhow::Error>,
    /// By entry: how many records are unfinished, and why the first is.
    unfinished: BTreeMap<String, (usize, String)>,
    /// By entry: how many issues could not be placed.
    unplaced: BTreeMap<String, usize>,
    /// The jobs, by number, that wait for a batch.
    deferred: BTreeSet<usize>,
}

/// Gives what stopped the run early, or why records are unfinished.
pub async fn work_through(run: &Arc<Run>, events: &Events<'_>, cancel: &CancellationToken) -> Vec<anyhow::Error> {
    let (mut tally, sandbox) = (Tally::default(), &run.plan.cast.sandbox);
    let watch = async {
        while cancel.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
            events(Event::Calls(&sandbox.activity));
        }
        sandbox.stop.cancel();
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        () = watch => {}
        () = tally.every_pass(run, events) => {}
    }
    for (entry, issues) in tally.unplaced {
        tracing::warn!("{entry}: {} could not be placed in a file of the change", count(issues, "issue"));
    }
    if let Some(error) = tally.stopped_by.or_else(|| cancel.is_cancelled().then(|| anyhow!("interrupted"))) {
        return vec![error];
    }
    let mut by_cause: BTreeMap<String, (usize, Vec<String>)> = BTreeMap::new();
    for (entry, (records, cause)) in tally.unfinished {
        let group = by_cause.entry(cause).or_default();
        group.0 += records;
        group.1.push(entry);
    }
    let explain = |(cause, (records, entries)): (String, (usize, Vec<String>))| {
        anyhow!("{} left unfinished in {}; the first: {cause}", count(records, "record"), some_of(&entries))
    };
    by_cause.into_iter().map(explain).collect()
}

impl Tally {
    /// Under `--batch` a pass ends each record at its first unanswered call, and the next goes on with the replies.
    async fn every_pass(&mut self, run: &Arc<Run>, events: &Events<'_>) {
        self.pass(run, events, None).await;
        let stop = &run.plan.cast.sandbox.stop;
        while let Some(batches) =
            run.money.batches.as_ref().filter(|_| !self.deferred.is_empty() && !stop.is_cancelled())
        {
            match batches.settle(stop).await {
                Ok(true) => {}
                _ if stop.is_cancelled() => break,
                Ok(false) => return self.stop(run, anyhow!("records wait for a batch that was never sent")),
                Err(error) => return self.stop(run, error),
            }
            let waiting = std::mem::take(&mut self.deferred);
            self.pass(run, events, Some(waiting)).await;
        }
    }

    async fn pass(&mut self, run: &Arc<Run>, events: &Events<'_>, only: Option<BTreeSet<usize>>) {
        let mut jobs = Job::all(&run.plan).enumerate();
        let (mut reviewing, mut scoring, mut waiting) = (JoinSet::new(), JoinSet::new(), VecDeque::<Reviewed>::new());
        let runs_ahead = run.plan.calls_out();
        loop {
            while reviewing.len() < run.concurrency
                && (runs_ahead || waiting.len() < MOST_WAITING_WHOLE)
                && !run.plan.cast.sandbox.is_halted()
                && let Some((number, job)) = jobs.next()
            {
                if only.as_ref().is_none_or(|only| only.contains(&number)) {
                    run.threads.spawn(&mut reviewing, on_thread(run, move |run| Ok((number, run.review(job)?))));
                }
            }
            while scoring.len() < SCORING_WIDTH
                && let Some(reviewed) = waiting.pop_front()
            {
                run.threads.spawn(&mut scoring, on_thread(run, move |run| run.conclude(reviewed)));
            }
            tokio::select! {
                Some(done) = reviewing.join_next() => match self.take(run, done) {
                    Some((number, all)) if all.iter().any(|it| it.trail.deferred.is_some()) => drop(self.deferred.insert(number)),
                    Some((_, all)) => for mut reviewed in all {
                        if runs_ahead && waiting.len() >= MOST_WAITING_WHOLE {
                            reviewed.drop_texts();
                        }
                        waiting.push_back(reviewed);
                    },
                    None => {}
                },
                Some(done) = scoring.join_next() => if let Some(Some((entry, record))) = self.take(run, done) {
                    events(Event::Record { entry: &entry, record: &record });
                    self.count(entry, record);
                },
                else => return,
            }
        }
    }

    /// An error here is one that no other record would escape, so it stops the run.
    fn take<T>(&mut self, run: &Run, done: Result<Result<T>, JoinError>) -> Option<T> {
        let done = done.unwrap_or_else(|panic| Err(anyhow!("a fault in reviewbox itself: {panic}")));
        done.map_err(|error| self.stop(run, error)).ok()
    }

    fn stop(&mut self, run: &Run, error: anyhow::Error) {
        self.stopped_by.get_or_insert(error);
        run.plan.cast.sandbox.stop.cancel();
    }

    fn count(&mut self, entry: String, record: Record) {
        if record.unplaced > 0 {
            *self.unplaced.entry(entry.clone()).or_default() += record.unplaced;
        }
        if let Status::Unfinished { cause } = record.status {
            self.unfinished.entry(entry).or_insert((0, cause)).0 += 1;
        }
    }
}

/// Work for a thread of its own, in the run's span.
pub fn on_thread<T, F: FnOnce(&Run) -> T + Send>(run: &Arc<Run>, work: F) -> impl FnOnce() -> T + Send + use<T, F> {
    let (run, span) = (run.clone(), Span::current());
    move || span.in_scope(|| work(&run))
}
