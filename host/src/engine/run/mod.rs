//! A run, from its spec to its folder.
//!
//! `plan` turns a [`RunSpec`] into one checked [`Plan`]. `entries` squares that with the folder, and `money`
//! with what was spent there. The `schedule` then takes each record through the pipeline, in two `lanes`.
//! An `estimate` does the same without paying or writing.

mod entries;
pub mod estimate;
mod lanes;
mod money;
mod plan;
mod schedule;
mod spec;
#[cfg(test)]
mod tests;
mod threads;
mod upgrade;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::money::Ceiling;
use self::money::Money;
pub use self::plan::Plan;
pub use self::spec::{MOST_CONCURRENCY, RunSpec};
use self::threads::Threads;
use super::pipeline::{Books, Pipeline, Replies};
use crate::report;
use crate::services::embed::Embedder;
use crate::services::models::Activity;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::ledger::Ledger;
use crate::storage::folder::record::Record;
use crate::storage::folder::store::Store;
use crate::storage::folder::{RunFolder, reference};

/// What a front end hears of a run. Warnings and notes come through `tracing`.
pub enum Event<'a> {
    Started {
        dataset: &'a str,
        entries: usize,
        tasks: usize,
        records: usize,
    },
    /// One is written, or is as it was.
    Record {
        entry: &'a str,
        record: &'a Record,
    },
    /// Comes ten times a second.
    Calls(&'a Activity),
}

pub type Events<'a> = dyn Fn(Event) + Send + Sync + 'a;

pub struct Finished {
    pub folder: PathBuf,
    /// Whether every entry that the spec asks for has all its records.
    pub is_complete: bool,
    /// What stopped the run, what was left out of it, and why records are unfinished.
    pub problems: Vec<anyhow::Error>,
    pub reached: Option<Ceiling>,
}

/// A plan with its place in a folder, which stays locked until the last of its threads has ended.
struct Run {
    plan: Plan,
    folder: RunFolder,
    /// These two are by reviewer, and then by judge. Each entry's texts take their turn at the embedder.
    entries: Vec<Vec<Entry>>,
    embedders: Vec<Vec<Embedder>>,
    pipeline: Pipeline,
    ledger: Arc<Ledger>,
    money: Money,
    concurrency: usize,
    threads: Threads,
}

impl Plan {
    /// Does whatever work the folder lacks, and writes its summaries. An error means that nothing was begun.
    pub async fn run(mut self, events: &Events<'_>, cancel: &CancellationToken) -> Result<Finished> {
        let span = tracing::info_span!("run", folder = %self.out.display());
        let mut problems = std::mem::take(&mut self.cast.left_out);
        let work = async {
            let span = tracing::Span::current();
            let run = Arc::new(spawn_blocking(move || span.in_scope(|| Run::start(self))).await??);
            // Whoever drops this future stops the run.
            let _stop = run.plan.cast.sandbox.stop.clone().drop_guard();
            let (plan, dataset) = (&run.plan, run.plan.dataset.identity().name);
            let (entries, tasks, records) = (plan.names.concat().len(), plan.tasks.len(), plan.records());
            events(Event::Started { dataset: &dataset, entries, tasks, records });
            problems.extend(schedule::work_through(&run, events, cancel).await);
            let summed_up = spawn_blocking(schedule::on_thread(&run, Run::sum_up)).await?;
            let is_complete =
                summed_up.map_err(|error| problems.push(error)).is_ok_and(|all| all && problems.is_empty());
            Ok(Finished { folder: run.folder.path.clone(), is_complete, problems, reached: run.money.reached() })
        };
        work.instrument(span).await
    }
}

impl Run {
    /// Refuses a plan that conflicts with the folder before anything in it is changed.
    fn start(mut plan: Plan) -> Result<Self> {
        let embedder = plan.embedder.clone().context("a dry run has no embedder")?;
        let (folder, store) = (RunFolder::lock(&plan.out)?, Store::of_run(&plan.out));
        let entries = entries::open(&plan, &embedder, &folder)?;
        for plugin in std::mem::take(&mut plan.cast.plugins) {
            store.put_plugin(&plugin.bytes)?;
        }
        let (money, ledger) = Money::open(&plan, store, entries.iter().flatten())?;
        let books = Books::new(ledger, plan.spec.retry_failed, false);
        let (ledger, limits_set, dataset) = (books.ledger.clone(), plan.limits_set(), Some(plan.dataset.clone()));
        let pipeline = Pipeline { replies: Replies::Stored(books), limits_set, dataset };
        let embedders = entries.iter().map(|row| row.iter().map(|_| embedder.with_own_line()).collect()).collect();
        let concurrency = concurrency(&plan);
        let threads = Threads::new(concurrency + schedule::SCORING_WIDTH)?;
        Ok(Self { plan, folder, entries, embedders, pipeline, ledger, money, concurrency, threads })
    }

    /// Says whether the run's entries are complete. One may still owe records that an earlier command planned.
    fn sum_up(&self) -> Result<bool> {
        self.entries.iter().flatten().try_for_each(reference::write_report)?;
        let complete = report::finish(&self.folder.path)?;
        Ok(self.entries.iter().flatten().all(|entry| complete.contains(&entry.path)))
    }
}

/// As many records at once as were asked for, if the process may open enough files and connections for them.
fn concurrency(plan: &Plan) -> usize {
    /// For the second lane, the embedder and the process itself.
    const SPARE_FILES: usize = 80;
    #[cfg(unix)]
    let most_files = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let most_files = None::<u64>;
    // A connection to each model may stay open after its call.
    let files_each = 2
        + plan.cast.models().count().min(4)
        + if plan.cast.has_command() { crate::sandbox::command::MOST_FILES } else { 0 };
    let (asked, most_files) = (usize::from(plan.spec.concurrency), most_files.map_or(usize::MAX, |most| most as usize));
    let fitting = (most_files.saturating_sub(SPARE_FILES) / files_each).max(1);
    if fitting < asked {
        tracing::warn!(
            "reviewing {fitting} records at once, not {asked}: `ulimit -n` allows only {most_files} open files"
        );
    }
    fitting.min(asked)
}
