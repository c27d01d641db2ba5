//! One go at a submission: run it as far as money and the model allow, and record how that ended.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::data::Data;
use super::db::submissions::Submission;
use super::db::turns::{Ending, Job, Pause, Turn};
use super::outcome::{self, Outcome};
use super::settings::{Entrant, Open, Settings};
use crate::engine::Engine;
use crate::engine::run::{Ceiling, Event};
use crate::storage::files;
use crate::storage::folder::is_reserved;
use crate::storage::folder::ledger::Ledger;
use crate::storage::folder::store::Store;
use crate::values::words::one_line;

const REPORT_EVERY: Duration = Duration::from_millis(500);
const DELAYED: &str = "the board can't score it just now, as when a model is down; it will be tried again";
/// The longest pause in seconds after a go that cost nothing, and after one that paid and finished no record.
const LONGEST_FREE_PAUSE: i64 = 30;
const LONGEST_PAID_PAUSE: i64 = 3600;

#[derive(Clone)]
pub struct Scorer {
    pub data: Data,
    pub engine: Arc<Engine>,
}

/// In records.
#[derive(Default)]
struct Counts {
    done: AtomicI64,
    total: AtomicI64,
    /// Of the runs that have begun.
    started: AtomicI64,
}

impl Scorer {
    /// An error is the database's or the disk's, and the job should come again.
    pub async fn go(&self, job: Job, stop: CancellationToken) -> Result<()> {
        let db = &self.data.db;
        // A killed worker has not said what it spent.
        self.settle(&job.id).await?;
        let settings = db.settings().await?.context("the board has no settings")?;
        let Some(turn) = db.claim(&job, &settings.quotas).await? else { return Ok(()) };
        let (turn, counts) = (Arc::new(turn), Arc::new(Counts::default()));
        let report = async || db.report_progress(&turn, counts.done.load(Relaxed), counts.total.load(Relaxed)).await;

        // In a task of its own, so that a panic is one more reason to pause.
        let mut scoring = tokio::spawn({
            let (scorer, turn, counts, stop) = (self.clone(), turn.clone(), counts.clone(), stop.clone());
            async move { scorer.score(&settings, &turn, &counts, &stop).await }
        });
        let result = loop {
            match tokio::time::timeout(REPORT_EVERY, &mut scoring).await {
                Ok(result) => break result.unwrap_or_else(|panic| Err(panic.into())),
                // It was withdrawn, or another worker has taken it over.
                Err(_) if report().await.is_ok_and(|is_held| !is_held) => stop.cancel(),
                Err(_) => {}
            }
        };
        let spent = self.settle(&job.id).await?;
        report().await?;
        match result {
            Ok(ending) => db.end(&turn, ending).await,
            Err(_) if stop.is_cancelled() => db.pause(&turn, Pause { reason: None, seconds: 0, stalls: 0 }).await,
            Err(error) if error.downcast_ref() == Some(&Ceiling::Entry) => {
                let reason = "it costs more than this board allows for one submission".into();
                db.end(&turn, Ending::Failed { reason, outcome: None }).await
            }
            Err(error) => db.pause(&turn, pause(&turn, &counts, spent, &error)).await,
        }
    }

    async fn score(
        &self,
        settings: &Settings,
        turn: &Turn,
        counts: &Counts,
        stop: &CancellationToken,
    ) -> Result<Ending> {
        let submission = &turn.submission;
        let folder = &settings.working_folder;
        std::env::set_current_dir(folder)
            .with_context(|| format!("cannot enter {}, where `serve` began", folder.display()))?;
        let (run, entry) = (self.data.run(&submission.id), entry_name(submission));
        let mut ranked = settings.ranked_run(&Entrant::open(&self.data, &submission.digest)?, &entry);
        ranked.out = Some(run.clone());
        ranked.max_cost = turn.allowance.map(|allowance| submission.spent + allowance.dollars);
        let open = settings.open_run(&ranked);
        let open_entry = match settings.open {
            Some(Open::Ranked) => Some(entry.clone()),
            _ => open.as_ref().and_then(|open| open.name.clone()),
        };

        let mut plans = Vec::new();
        for spec in [ranked].into_iter().chain(open) {
            plans.push(stop.run_until_cancelled(self.engine.plan(spec)).await.context("interrupted")??);
        }
        counts.total.store(plans.iter().map(|plan| plan.records() as i64).sum(), Relaxed);
        for plan in plans {
            let finished = plan.run(&|event| counts.note(event), stop).await?;
            // A problem that leaves no record undone, such as a dataset's lack of a task, is the same for every entry.
            if !finished.is_complete && counts.done.load(Relaxed) < counts.started.load(Relaxed) {
                let problem = finished.problems.into_iter().next_back().context("the run is incomplete")?;
                return Err(finished.reached.map_or(problem, Into::into));
            }
        }
        spawn_blocking(move || ending(run, entry, open_entry)).await?
    }

    /// Records what a submission's receipts add up to, and returns that.
    async fn settle(&self, id: &str) -> Result<f64> {
        let store = Store::of_run(&self.data.run(id));
        let add_up = || {
            let mut spent = 0.0;
            Ledger::open(store, false, |receipt| spent += receipt.map_or(0.0, |receipt| receipt.charge.cost_usd))?;
            anyhow::Ok(spent)
        };
        let spent = spawn_blocking(add_up).await??;
        self.data.db.settle(id, spent).await.map(|()| spent)
    }
}

impl Counts {
    fn note(&self, event: Event) {
        match event {
            Event::Started { records, .. } => self.started.fetch_add(records as i64, Relaxed),
            Event::Record { record, .. } => self.done.fetch_add(record.is_finished().into(), Relaxed),
            _ => return,
        };
    }
}

/// Each edition is an entry of its own, so the last one's score stands while the next is made.
fn entry_name(submission: &Submission) -> String {
    let name = files::safe_name(&submission.name);
    if submission.edition == 1 && !is_reserved(&name) { name } else { format!("{name}.v{}", submission.edition) }
}

fn ending(run: PathBuf, entry: String, open_entry: Option<String>) -> Result<Ending> {
    let results = outcome::read(&run, &entry)?;
    anyhow::ensure!(results.unfinished() == 0, "{entry} lacks records");
    let outcome = Outcome::new(&results, open_entry)?;
    Ok(match outcome.failure.as_ref().filter(|_| outcome::always_failed(&results)) {
        Some(kind) => {
            Ending::Failed { reason: format!("every review failed, mostly because {kind}"), outcome: Some(outcome) }
        }
        None => {
            let score = outcome.result["strict"]["overall_score"].as_f64().context("the entry has no score")?;
            Ending::Scored { entry, score, outcome }
        }
    })
}

/// The cause goes to the operator's log only, since it can quote a hidden task.
fn pause(turn: &Turn, counts: &Counts, spent: f64, error: &anyhow::Error) -> Pause {
    let before = &turn.submission;
    let stalls = if counts.done.load(Relaxed) > before.done { 0 } else { before.stalls + 1 };
    let (reason, cause) = match turn.allowance.filter(|_| error.is::<Ceiling>()) {
        Some(allowance) => (allowance.if_too_little, allowance.if_too_little.map(str::to_owned)),
        None => (Some(DELAYED), Some(one_line(error))),
    };
    let longest = match reason {
        // It has only used up its share, or others hold the money for now.
        None => stalls.min(2),
        Some(DELAYED) if spent > before.spent && stalls > 0 => LONGEST_PAID_PAUSE,
        Some(_) => LONGEST_FREE_PAUSE,
    };
    let seconds = longest.min(1 << stalls.min(12));
    if let Some(cause) = cause {
        tracing::warn!(submission = before.id, "{} waits {seconds} s: {cause}", before.id);
    }
    Pause { reason, seconds, stalls }
}
