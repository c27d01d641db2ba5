//! A record's three stages. Each is taken from the store if it is there, and else run and stored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::keys::{self, Place};
use crate::sandbox::limits::Limits;
use crate::sandbox::{Change, Ending, GroundTruth, Guest, Interruption, Outcome, Review, Tape};
use crate::storage::dataset::Frozen;
use crate::storage::folder::manifest::Participant;
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::storage::reviews::Reviews;
use crate::values::digest::Digest;
use crate::values::review::{Issue, Verdict};
use crate::values::task::{Task, TaskInfo};

/// More warnings than this bury the results.
const MOST_WARNINGS: usize = 10;

/// What the context stage gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub text: Digest,
    /// These two are a frozen context file's own.
    pub config_name: Option<String>,
    pub pipeline_version: Option<String>,
}

impl Built {
    pub fn of_strategy(text: Digest) -> Self {
        Self { text, config_name: None, pipeline_version: None }
    }
}

/// One go at a stage.
pub struct Attempt<T> {
    /// What its paid replies, and the stages that follow from it, are filed under.
    pub work: StageId,
    /// What its outcome is filed under.
    pub id: StageId,
    pub outcome: T,
}

pub type Staged<T> = Result<Attempt<Outcome<T>>, Interruption>;

pub struct Stages {
    pub store: Store,
    limits_set: BTreeMap<String, u64>,
    retry_failed: bool,
    warned: Mutex<BTreeSet<String>>,
}

impl Stages {
    pub fn new(store: Store, limits: &Limits, retry_failed: bool) -> Self {
        Self { store, limits_set: limits.changed(), retry_failed, warned: Mutex::default() }
    }

    pub fn frozen_context(&self, frozen: Frozen) -> Staged<Built> {
        let text = self.store.put_text(&frozen.text)?;
        let built =
            Built { text, config_name: Some(frozen.config_name), pipeline_version: Some(frozen.pipeline_version) };
        self.keep(Stage::Context, given("", Ending::Returned(built)))
    }

    pub fn context(&self, strategy: &Guest, budget: Option<u32>, task: &TaskInfo, change: &Change) -> Staged<Built> {
        self.stage(Stage::Context, strategy, keys::context(strategy, budget, task), 1, |tape| {
            let outcome = strategy.build_context(change.clone(), budget, tape)?;
            Ok(outcome.try_map(|text| self.store.put_text(&text).map(Built::of_strategy))?)
        })
    }

    pub fn finished_review(&self, reviews: &Reviews, task: &TaskInfo) -> Staged<Review> {
        self.keep(Stage::Review, finished_review(reviews, task))
    }

    pub fn review(
        &self,
        reviewer: &Guest,
        place: &Place,
        (digest, text): (&Digest, Arc<str>),
        change: &Change,
    ) -> Staged<Review> {
        self.stage(Stage::Review, reviewer, keys::review(reviewer, place, digest), place.repeat, |tape| {
            reviewer.review(text, change, tape)
        })
    }

    pub fn verdicts(&self, judge: &Guest, case: &Case) -> Staged<Vec<Verdict>> {
        self.stage(Stage::Verdicts, judge, keys::verdicts(judge, case.task, case.review), case.repeat, |tape| {
            judge.judge(&case.ground_truth(&self.store)?, tape)
        })
    }

    /// The last stored go at this work.
    pub fn find<T: DeserializeOwned>(&self, stage: Stage, work: &Digest) -> Option<Attempt<Result<Outcome<T>>>> {
        let id = self.store.last_attempt(stage, &keys::outcome(work, &self.limits_set))?;
        let work = StageId { key: work.clone(), attempt: id.attempt };
        Some(Attempt { outcome: self.store.outcome(stage, &id), work, id })
    }

    fn stage<T: Serialize + DeserializeOwned>(
        &self,
        stage: Stage,
        guest: &Guest,
        work: Digest,
        repeat: u32,
        run: impl FnOnce(Tape) -> Result<Outcome<T>, Interruption>,
    ) -> Staged<T> {
        // A judge's fault is never final. Its next go is a new attempt, so it gets new replies.
        let redo_failure = self.retry_failed || stage == Stage::Verdicts;
        let attempt = match self.find(stage, &work) {
            None => 0,
            Some(Attempt { work, id, outcome: Ok(outcome) }) if outcome.result().is_ok() || !redo_failure => {
                return Ok(Attempt { work, id, outcome });
            }
            Some(Attempt { id, outcome: Ok(_), .. }) => id.attempt + 1,
            Some(Attempt { id, outcome: Err(error), .. }) => {
                tracing::warn!("{error:#}; making it again from the recorded replies");
                id.attempt
            }
        };
        let id = StageId { key: keys::outcome(&work, &self.limits_set), attempt };
        let work = StageId { key: work, attempt };
        let outcome = run(Tape::record(&self.store, work.clone(), repeat))?;
        let kept = self.keep(stage, Attempt { work, id, outcome })?;
        self.warn_of_refusals(guest, &kept.outcome.refusals);
        Ok(kept)
    }

    fn keep<T: Serialize>(&self, stage: Stage, attempt: Attempt<Outcome<T>>) -> Staged<T> {
        self.store.put_outcome(stage, &attempt.id, &attempt.outcome)?;
        Ok(attempt)
    }

    fn warn_of_refusals(&self, guest: &Guest, refusals: &BTreeSet<String>) {
        for refusal in refusals {
            let warning = format!("{} {refusal}", guest.identity.name);
            let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
            if warned.len() < MOST_WARNINGS && warned.insert(warning.clone()) {
                tracing::warn!("{}", warning);
            }
        }
    }
}

/// A task that the file lacks fails, or leaving out the hard ones would raise the score.
pub fn finished_review(reviews: &Reviews, task: &TaskInfo) -> Attempt<Outcome<Review>> {
    let ending = match reviews.issues(&task.id) {
        Some(issues) => Ending::Returned(Review { raw: json!(issues).to_string(), issues: issues.to_vec() }),
        None => Ending::Failed { cause: "has no review of this task".to_owned(), timed_out: false },
    };
    given(&keys::owner(&reviews.identity(), task), ending)
}

/// What no plugin made.
fn given<T: Serialize>(owner: &str, ending: Ending<T>) -> Attempt<Outcome<T>> {
    let id = keys::given(owner, &ending);
    Attempt { work: id.clone(), id, outcome: Outcome::given(ending) }
}

/// A review that is up for judgement.
pub struct Case<'a> {
    pub task: &'a Task,
    pub change: &'a Change,
    pub reviewer: &'a Participant,
    pub repeat: u32,
    pub text: Option<&'a Digest>,
    /// The review's [`Attempt::work`].
    pub review: &'a StageId,
    pub issues: &'a [Issue],
}

impl Case<'_> {
    pub fn ground_truth(&self, store: &Store) -> Result<GroundTruth> {
        Ok(GroundTruth {
            change: self.change.clone(),
            comments: self.task.comments.clone(),
            issues: self.issues.to_vec(),
            context: self.text.map(|text| store.text(text)).transpose()?.map_or_else(Arc::default, Into::into),
            saw_only_context: matches!(self.reviewer, Participant::Plugin(plugin) if !plugin.grants.source),
        })
    }
}
