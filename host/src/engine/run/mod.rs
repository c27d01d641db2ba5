//! A run, from its flags to its folder.
//!
//! `plan` turns the flags into one checked [`Plan`], and `entries` squares that with the folder.
//! `schedule` then takes each record through its `stages`, which reuse what the store has under
//! their `keys`, and `assemble` makes the record from their outcomes. `verify` does it all again
//! from the store alone.

mod assemble;
pub mod contexts;
mod entries;
mod estimate;
mod grants;
mod keys;
mod lanes;
mod plan;
mod schedule;
pub mod solo;
mod stages;
pub mod verify;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

pub use self::estimate::estimate;
pub use self::grants::GrantSpec;
pub use self::plan::{Plan, PlanArgs};
use self::stages::Stages;
use crate::report;
use crate::sandbox::Budget;
use crate::services::embed::Embedder;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::store::Store;
use crate::storage::folder::{RunFolder, reference};
use crate::values::words::count;

pub struct Options {
    pub concurrency: usize,
    pub replace: bool,
    pub retry_failed: bool,
    pub max_cost: Option<f64>,
}

/// A plan with its place in a locked folder.
pub struct Run {
    plan: Plan,
    path: PathBuf,
    embedder: Embedder,
    /// For each reviewer, one entry per judge.
    entries: Vec<Vec<Entry>>,
    stages: Stages,
    concurrency: usize,
}

/// Refuses a plan that conflicts with the folder before anything in it is changed.
pub fn start(mut plan: Plan, folder: &RunFolder, options: Options) -> Result<Run> {
    let embedder = plan.embedder.clone().context("a dry run has no embedder")?;
    let store = Store::of_run(&folder.path);
    let entries = entries::open(&plan, &embedder, &folder.path, options.replace)?;
    files::remove_partial(&folder.path)?;
    for plugin in std::mem::take(&mut plan.plugins) {
        store.put_plugin(&plugin.bytes)?;
    }
    if let Some(limit) = options.max_cost {
        let costs: Vec<f64> = store.charges()?.iter().map(|charge| plan.cost_of(charge)).collect();
        plan.sandbox.set_budget(Budget::new(limit, &costs));
    }
    let stages = Stages::new(store, &plan.sandbox.limits, options.retry_failed);
    Ok(Run { plan, path: folder.path.clone(), embedder, entries, stages, concurrency: options.concurrency })
}

impl Run {
    /// Does the work, writes the folder's summaries, and says whether this run's entries are complete.
    pub async fn finish(self) -> Result<bool> {
        let run = Arc::new(self);
        let entries = || run.entries.iter().flatten();
        tracing::info!(
            "running {} on {} of {}: {}",
            count(entries().count(), "entry"),
            count(run.plan.tasks.len(), "task"),
            run.plan.dataset.identity().name,
            count(run.plan.records(), "record"),
        );
        let all_finished = schedule::work_through(&run)
            .await
            .inspect_err(|error| tracing::error!("{}", crate::values::words::one_line(error)))
            .is_ok();
        entries().try_for_each(reference::write_report)?;
        let complete = report::finish(&run.path)?;
        // An entry may still owe records that an earlier command planned.
        Ok(all_finished && entries().all(|entry| complete.contains(&entry.path)))
    }
}
