//! What goes into the pipeline, and what a record gathers on its way through.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::replay::Replayed;
use crate::sandbox::{Change, Interruption, Outcome, Review};
use crate::services::source::coverage::CommentedLines;
use crate::services::source::{self, SourceSpec, Sources};
use crate::storage::dataset::Dataset;
use crate::storage::folder::record::Stored;
use crate::storage::folder::store::{Stage, Store};
use crate::values::digest::Digest;
use crate::values::place::place;
use crate::values::review::{Issue, Verdict};
use crate::values::task::{Shown, Task, TaskInfo};

/// A task, with the part of it that plugins may see.
pub struct Subject {
    pub task: Task,
    pub change: Change,
    commented: OnceLock<CommentedLines>,
}

impl Subject {
    pub fn new(task: Task, sources: &SourceSpec) -> Self {
        let change =
            Change { pull_request: task.pull_request.clone(), sources: Sources::of_task(&task, sources).into() };
        Self { task, change, commented: OnceLock::new() }
    }

    /// Blocks.
    pub fn load(dataset: &Dataset, id: &str, sources: &SourceSpec) -> Result<Self> {
        let mut task = dataset.load(id)?;
        source::locate_comments(&mut task, sources);
        Ok(Self::new(task, sources))
    }

    /// A change that is in no dataset, and has no ground truth.
    pub fn of_change(change: Change) -> Self {
        let (id, file_stem, repo, pr_number, difficulty, language, clean, benchmark) = Default::default();
        let input_digest = Digest::of("");
        let info = TaskInfo { id, file_stem, repo, pr_number, difficulty, language, input_digest, clean, benchmark };
        let task =
            Task { info, pull_request: change.pull_request.clone(), comments: Vec::new(), origin: <_>::default() };
        Self { task, change, commented: OnceLock::new() }
    }

    pub fn commented(&self) -> &CommentedLines {
        self.commented.get_or_init(|| CommentedLines::of(&self.task))
    }
}

/// What the context stage gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub text: Digest,
    /// These two are a frozen context file's own.
    pub config_name: Option<String>,
    pub pipeline_version: Option<String>,
}

/// How far a record has got.
#[derive(Clone, Default)]
pub struct Trail {
    pub context: String,
    pub repeat: u32,
    /// Whether its issues' paths stay as they were written, as in the first release.
    pub keeps_paths: bool,
    pub stored: Stored,
    /// What each stage's replies were paid under, whether or not it ended.
    pub works: Stored,
    pub shown: Option<Shown>,
    /// Why it got no further, when that was no plugin's fault.
    pub interrupted: Option<String>,
    /// The stage that lacks a reply, which a batch will bring or a dry run doesn't ask for.
    pub deferred: Option<Stage>,
    /// For a replay: the stages that the stored record names, and what each did this time.
    pub followed: Stored,
    pub replays: Vec<Replayed>,
    pub texts: Texts,
}

/// The bulk of a trail, all of which the store has too.
#[derive(Clone, Default)]
pub struct Texts {
    pub text: Option<Arc<str>>,
    pub context: Option<Arc<Outcome<Built>>>,
    pub review: Option<Arc<Outcome<Review>>>,
    pub verdicts: Option<Arc<Outcome<Vec<Verdict>>>>,
    /// The review's issues, and how many of them could not be placed.
    placed: OnceLock<(Vec<Issue>, usize)>,
}

impl Trail {
    pub fn new(context: &str) -> Self {
        Self { context: context.to_owned(), repeat: 1, ..Self::default() }
    }

    /// The context's text, or why there is none.
    pub fn text(&self) -> Result<&Arc<str>> {
        self.texts.text.as_ref().ok_or_else(|| match self.texts.context.as_ref().map(|outcome| outcome.result()) {
            Some(Err(cause)) => anyhow!("the context strategy {} {cause}", self.context),
            _ => anyhow!("cannot build {}: {}", self.context, self.interrupted.as_deref().unwrap_or_default()),
        })
    }

    pub fn review(&self) -> Option<&Review> {
        self.texts.review.as_ref()?.result().ok()
    }

    /// The review's issues with their paths placed in the change, and how many could not be.
    pub fn issues(&self, task: &Task) -> (&[Issue], usize) {
        let Some(review) = self.review() else { return (&[], 0) };
        let (issues, unplaced) = self.texts.placed.get_or_init(|| {
            let mut issues = review.issues.clone();
            let unplaced =
                if self.keeps_paths { 0 } else { place(&mut issues, &task.pull_request.diff, Some(&task.info)) };
            (issues, unplaced)
        });
        (issues, *unplaced)
    }

    /// Reads back what was dropped while the record waited.
    pub fn restore(&mut self, store: &Store) -> Result<()> {
        fn read<T: serde::de::DeserializeOwned>(
            store: &Store,
            stored: &Stored,
            stage: Stage,
        ) -> Result<Option<Arc<T>>> {
            stored.of(stage).map(|id| store.outcome(stage, id).map(Arc::new)).transpose()
        }
        self.texts = Texts {
            text: self.stored.text.as_ref().map(|digest| store.text(digest)).transpose()?.map(Into::into),
            context: read(store, &self.stored, Stage::Context)?,
            review: read(store, &self.stored, Stage::Review)?,
            verdicts: read(store, &self.stored, Stage::Verdicts)?,
            placed: OnceLock::new(),
        };
        Ok(())
    }

    /// Notes an interruption that concerns only this record, and passes on one that ends the run.
    pub(super) fn note<T>(&mut self, stage: Stage, result: Result<T, Interruption>) -> Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(Interruption::Deferred) => self.deferred = Some(stage),
            Err(fatal @ Interruption::Fatal(_)) => return Err(fatal.into()),
            Err(other) => self.interrupted = Some(other.to_string()),
        }
        Ok(None)
    }
}
