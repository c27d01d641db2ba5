//! Datasets in the SWE-PRBench layout.
//!
//! `location` finds a dataset's files, `index` reads them all once and notes each `problem`, and a
//! [`Dataset`] is an index without errors. It keeps no diff, comment or context in memory, and
//! reads a task again when asked. `parse` and `annotation` know the files' keys.
//!
//! `native` reads other benchmarks' layouts, and a `draft` writes ours.

pub mod annotation;
pub mod authors;
pub mod check;
mod doubts;
pub mod draft;
pub mod hunks;
mod index;
pub mod language;
mod location;
pub mod native;
pub mod parse;
mod problem;
mod revise;
pub mod rvs;
mod sample;
mod selection;
pub mod shipped;
pub mod substance;
mod task_files;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use self::index::Indexed;
pub use self::location::{DatasetSpec, Layout};
pub use self::parse::{Frozen, difficulty_group};
pub use self::selection::Selection;
use crate::storage::input::{self, RowFile};
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::task::{Origin, Task, TaskInfo};
use crate::values::words::some_of;

/// The contexts that a dataset may have ready-made.
const FROZEN_CONTEXTS: [&str; 3] = ["A", "B", "C"];

/// Begins the `pipeline_version` of the contexts that `dataset build` freezes.
pub const OWN_PIPELINE: &str = "reviewbox-";

pub struct Dataset {
    layout: Layout,
    digest: Digest,
    /// In the order of the file.
    tasks: Vec<TaskInfo>,
    index: BTreeMap<String, Indexed>,
    rows: Mutex<RowFile>,
}

impl Dataset {
    /// Reads every file, so that bad input stops a command before any work.
    pub fn open(layout: Layout) -> Result<Self> {
        let (dataset, problems) = index::read(layout)?;
        problems.refuse(&dataset.layout.check_command)?;
        problems.warn(&dataset.layout.check_command);
        Ok(dataset)
    }

    /// Whether it is a benchmark, asked for by name, that lacks the tasks whose diffs could not be had.
    pub fn is_partial(&self) -> bool {
        self.layout.is_partial
    }

    /// The digest covers what was read, not how or where it was saved.
    pub fn identity(&self) -> Identity {
        Identity { name: self.layout.name.clone(), digest: self.digest.clone() }
    }

    /// The files and folders that it is read from.
    pub fn parts(&self) -> [&std::path::Path; 5] {
        let Layout { prs, annotations, contexts, evals, sources, .. } = &self.layout;
        [prs, annotations, contexts, evals, sources]
    }

    pub fn tasks(&self) -> &[TaskInfo] {
        &self.tasks
    }

    pub fn task(&self, id: &str) -> Option<&TaskInfo> {
        self.index.get(id).map(|indexed| &self.tasks[indexed.position])
    }

    /// Reads a task from disk, which blocks.
    pub fn load(&self, id: &str) -> Result<Task> {
        let indexed = self.indexed(id)?;
        let read = || {
            let row = parse::row(&self.raw_row(indexed)?)?;
            let truth = indexed.ground_truth()?;
            ensure!(row.digest(&truth) == indexed.digest, "the task is no longer the same");
            let (info, mut comments) = (self.tasks[indexed.position].clone(), truth.comments);
            indexed.fill_hunks(&mut comments, &row.pull_request.diff);
            let origin = Origin { shipped: indexed.shipped.clone(), ..row.origin };
            Ok(Task { info, pull_request: row.pull_request.into(), comments, origin })
        };
        read().with_context(|| self.changed(id))
    }

    /// Those of `A`, `B` and `C` that any task has.
    pub fn frozen_contexts(&self) -> Vec<String> {
        let present = |context: &&str| self.index.values().any(|task| task.frozen.contains_key(context));
        FROZEN_CONTEXTS.into_iter().filter(present).map(str::to_owned).collect()
    }

    pub fn has_frozen(&self, id: &str, context: &str) -> bool {
        self.index.get(id).is_some_and(|task| task.frozen.contains_key(context))
    }

    /// Reads a frozen context from disk, which blocks.
    pub fn frozen(&self, id: &str, context: &str) -> Result<Frozen> {
        let (path, digest) = self
            .indexed(id)?
            .frozen
            .get(context)
            .with_context(|| format!("task {id} has no frozen context {context}"))?;
        let read = || {
            let frozen = parse::frozen(&input::read_json(path)?, context)?;
            ensure!(Digest::of_json(&frozen) == *digest, "{} is no longer the same", path.display());
            Ok(frozen)
        };
        read().with_context(|| self.changed(id))
    }

    /// Says that these ids are not the dataset's, and what the first may have meant.
    pub fn lacks(&self, ids: &[impl AsRef<str>]) -> String {
        let first = ids.first().map_or("", AsRef::as_ref);
        let near = |task: &&TaskInfo| task.id.eq_ignore_ascii_case(first) || task.id.ends_with(&format!("__{first}"));
        let advice = match (self.tasks.iter().find(near), self.tasks.first()) {
            (Some(task), _) => format!(" (did you mean {}?)", task.id),
            (None, Some(task)) => format!(" (its ids look like {})", task.id),
            (None, None) => String::new(),
        };
        format!("the dataset {} has no task {}{advice}", self.layout.name, some_of(ids))
    }

    fn raw_row(&self, indexed: &Indexed) -> Result<serde_json::Value> {
        self.rows.lock().row(indexed.span)
    }

    fn indexed(&self, id: &str) -> Result<&Indexed> {
        self.index.get(id).with_context(|| self.lacks(&[id]))
    }

    fn changed(&self, id: &str) -> String {
        format!("the dataset {} changed while task {id} was in use", self.layout.name)
    }
}
