//! Follows one record's stages through the store, and runs each plugin again from its tape.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::compare;
use crate::engine::run::assemble::Trail;
use crate::engine::run::contexts::{self, Maker};
use crate::engine::run::keys::{self, Place};
use crate::engine::run::stages::{Built, Case};
use crate::sandbox::limits::Limits;
use crate::sandbox::{Change, Ending, Guest, Interruption, Outcome, Review, Sandbox, Tape};
use crate::services::embed::Embedder;
use crate::services::plugin::{Plugin, Role};
use crate::services::source::SourceSpec;
use crate::services::source::coverage::CommentedLines;
use crate::storage::dataset::Dataset;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextOrigin, Manifest, Participant};
use crate::storage::folder::record::{Record, Status, Stored};
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::values::digest::Digest;
use crate::values::identity::PluginUse;
use crate::values::review::Verdict;
use crate::values::task::Task;

/// A replay gets this many times the recorded `--timeout`, since it may be on a slower machine.
const SLOWER: u64 = 10;

/// The stages met so far. Entries share them, and each is replayed once.
#[derive(Default)]
pub struct Seen {
    stages: Mutex<BTreeSet<(StageId, bool)>>,
    repeat_all: bool,
}

impl Seen {
    /// Skips no stage, not even one that timed out.
    pub fn repeating_all() -> Self {
        Self { repeat_all: true, ..Self::default() }
    }

    fn should_replay(&self, id: &StageId, timed_out: bool) -> bool {
        let is_new = self.stages.lock().unwrap_or_else(PoisonError::into_inner).insert((id.clone(), timed_out));
        self.repeat_all || is_new && !timed_out
    }

    /// How many were replayed, and how many had timed out.
    pub fn counts(&self) -> (usize, usize) {
        let stages = self.stages.lock().unwrap_or_else(PoisonError::into_inner);
        let timed_out = stages.iter().filter(|(_, timed_out)| *timed_out).count();
        (stages.len() - timed_out, timed_out)
    }
}

/// One plugin's second go.
#[derive(Serialize)]
pub struct Replayed {
    pub role: Role,
    pub plugin: String,
    #[serde(flatten)]
    pub ending: Ending<Value>,
    pub log: String,
    /// Where it departs from the stored outcome.
    pub difference: Option<String>,
}

impl Replayed {
    pub fn check(&self) -> Result<()> {
        match &self.difference {
            Some(difference) => {
                bail!("the {} {} does something else when replayed: {difference}", self.role.noun(), self.plugin)
            }
            None => Ok(()),
        }
    }
}

/// A record's stages as the store and the replay have them.
pub struct Chain {
    pub task: Task,
    pub trail: Trail,
    pub stages: Vec<Replayed>,
}

pub struct Replayer {
    pub store: Store,
    pub embedder: Embedder,
    manifest: Manifest,
    contexts: BTreeMap<String, Maker>,
    reviewer: Option<Guest>,
    judge: Guest,
    dataset: Option<Arc<Dataset>>,
    seen: Arc<Seen>,
}

impl Replayer {
    pub async fn load(
        entry: &Entry,
        embedder: Embedder,
        dataset: Option<Arc<Dataset>>,
        seen: Arc<Seen>,
    ) -> Result<Self> {
        let (manifest, store) = (entry.manifest.clone(), entry.store());
        let mut limits = Limits::from_map(&manifest.limits);
        ensure!(
            manifest.limits_set.iter().all(|(name, value)| manifest.limits.get(name) == Some(value)),
            "its limits disagree"
        );
        limits.timeout = limits.timeout.saturating_mul(SLOWER);
        let sandbox = Sandbox::new(limits)?;
        let load = async |used: &PluginUse, role| {
            let plugin = Plugin::from_bytes(&used.name, store.plugin(&used.digest)?, Some(role))?;
            sandbox.load_for_replay(&plugin, used, &embedder).await
        };
        let mut contexts = BTreeMap::new();
        for context in &manifest.contexts {
            let maker = match &context.origin {
                ContextOrigin::Frozen => Maker::Frozen,
                ContextOrigin::External => Maker::External,
                ContextOrigin::Strategy { plugin, budget } => {
                    Maker::Strategy { guest: load(plugin, Role::Context).await?.into(), budget: *budget }
                }
            };
            contexts.insert(context.name.clone(), maker);
        }
        let (reviewer, judge) = match (&manifest.reviewer, &manifest.judge) {
            (Participant::Plugin(reviewer), Participant::Plugin(judge)) => {
                (Some(load(reviewer, Role::Reviewer).await?), judge)
            }
            (Participant::Reviews(_), Participant::Plugin(judge)) => (None, judge),
            _ => bail!("its manifest names no plugins to replay"),
        };
        let judge = load(judge, Role::Judge).await?;
        Ok(Self { store, embedder, manifest, contexts, reviewer, judge, dataset, seen })
    }

    /// Takes nothing from the record on trust but which attempt of each stage it used. Blocks.
    pub fn replay(&self, record: &Record) -> Result<Chain> {
        let digest = record.stored.task.as_ref().context("it names no stored task")?;
        let task = self.store.task(digest)?;
        if let Some(dataset) = &self.dataset {
            let real = dataset.load(&task.info.id)?;
            let same =
                (&real.info, &real.pull_request, &real.comments) == (&task.info, &task.pull_request, &task.comments);
            ensure!(same, "its stored task is not the dataset's");
        }
        let plan = self
            .manifest
            .contexts
            .iter()
            .find(|plan| plan.name == record.context && plan.tasks.contains(&task.info.id));
        ensure!(
            plan.is_some() && (1..=self.manifest.repeats).contains(&record.repeat),
            "the manifest plans no such record"
        );
        let stored = Stored { task: Some(digest.clone()), ..Stored::default() };
        let trail = Trail { context: record.context.clone(), repeat: record.repeat, stored, ..Trail::default() };
        let mut chain = Chain { task, trail, stages: Vec::new() };
        let reached = self.follow(&record.stored, &mut chain);
        if reached.is_err() {
            // A stage that differs is what sends the later ones astray.
            chain.stages.iter().try_for_each(Replayed::check)?;
        }
        if reached? == Reached::Gap {
            let Status::Unfinished { cause } = &record.status else {
                bail!("it has a score, but not the stages for one")
            };
            chain.trail.interrupted = Some(cause.clone());
        }
        Ok(chain)
    }

    fn follow(&self, stored: &Stored, chain: &mut Chain) -> Result<Reached> {
        let Chain { task, trail, stages } = chain;
        // A stored task has no origin, and its tape answers every read.
        let change = contexts::change(task, &SourceSpec::default());
        let maker = &self.contexts[&trail.context];
        if !matches!(maker, Maker::External) {
            let Some(id) = &stored.context else { return Ok(Reached::Gap) };
            trail.stored.context = Some(id.clone());
            let Some(built) = self.context(maker, id, (task, &trail.context, &change), stages)? else {
                return Ok(Reached::End);
            };
            trail.shown = Some(CommentedLines::of(task).shown(&self.store.text(&built.text)?));
            trail.stored.text = Some(built.text);
        }

        let Some(id) = &stored.review else { return Ok(Reached::Gap) };
        trail.stored.review = Some(id.clone());
        let place = Place { task: &task.info, context: &trail.context, repeat: trail.repeat };
        let (work, review) = self.review(id, &place, trail.stored.text.as_ref(), &change, stages)?;
        let Some(Review { issues, .. }) = review.filter(|review| !review.issues.is_empty()) else {
            return Ok(Reached::End);
        };

        let Some(verdicts) = &stored.verdicts else { return Ok(Reached::Gap) };
        let (reviewer, text) = (&self.manifest.reviewer, trail.stored.text.as_ref());
        let case = Case { task, change: &change, reviewer, repeat: trail.repeat, text, review: &work, issues: &issues };
        let again = Again {
            stage: Stage::Verdicts,
            guest: &self.judge,
            id: verdicts,
            work: keys::verdicts(&self.judge, task, &work),
            repeat: trail.repeat,
        };
        self.stage::<Vec<Verdict>>(again, stages, |tape| self.judge.judge(&case.ground_truth(&self.store)?, tape))?;
        trail.stored.verdicts = Some(verdicts.clone());
        Ok(Reached::End)
    }

    fn context(
        &self,
        maker: &Maker,
        id: &StageId,
        (task, name, change): (&Task, &str, &Change),
        stages: &mut Vec<Replayed>,
    ) -> Result<Option<Built>> {
        let Maker::Strategy { guest, budget } = maker else {
            let built: Option<Built> = self.given(Stage::Context, id, "")?;
            if let Some(dataset) = &self.dataset {
                let real = Digest::of(dataset.frozen(&task.info.id, name)?.text);
                ensure!(
                    built.as_ref().is_some_and(|built| built.text == real),
                    "its frozen context is not the dataset's"
                );
            }
            return Ok(built);
        };
        let again =
            Again { stage: Stage::Context, guest, id, work: keys::context(guest, *budget, &task.info), repeat: 1 };
        self.stage(again, stages, |tape| {
            Ok(guest
                .build_context(change.clone(), *budget, tape)?
                .try_map(|text| Ok(Built::of_strategy(Digest::of(text))))?)
        })
    }

    /// Gives the review with the work that its verdicts are filed under.
    fn review(
        &self,
        id: &StageId,
        place: &Place,
        text: Option<&Digest>,
        change: &Change,
        stages: &mut Vec<Replayed>,
    ) -> Result<(StageId, Option<Review>)> {
        match (&self.reviewer, &self.manifest.reviewer, text) {
            (Some(guest), _, Some(text)) => {
                let work = keys::review(guest, place, text);
                let again = Again { stage: Stage::Review, guest, id, work: work.clone(), repeat: place.repeat };
                let review =
                    self.stage(again, stages, |tape| guest.review(self.store.text(text)?.into(), change, tape))?;
                Ok((StageId { key: work, attempt: id.attempt }, review))
            }
            (None, Participant::Reviews(reviews), None) => {
                Ok((id.clone(), self.given(Stage::Review, id, &keys::owner(reviews, place.task))?))
            }
            _ => bail!("its context does not go with its reviewer"),
        }
    }

    /// What no plugin made can only be held against its own key.
    fn given<T: Serialize + DeserializeOwned + PartialEq + Clone>(
        &self,
        stage: Stage,
        id: &StageId,
        owner: &str,
    ) -> Result<Option<T>> {
        let outcome: Outcome<T> = self.store.outcome(stage, id)?;
        let whole = keys::given(owner, &outcome.ending) == *id && outcome == Outcome::given(outcome.ending.clone());
        ensure!(whole, "{} does not match its name", self.store.outcome_path(stage, id).display());
        Ok(outcome.ending.returned())
    }

    /// Gives what the stage returned in the run, and notes what it does now.
    fn stage<T: Serialize + DeserializeOwned>(
        &self,
        Again { stage, guest, id, work, repeat }: Again,
        stages: &mut Vec<Replayed>,
        run: impl FnOnce(Tape) -> Result<Outcome<T>, Interruption>,
    ) -> Result<Option<T>> {
        let who = format!("the {} {}", guest.role.noun(), guest.identity.name);
        ensure!(
            id.key == keys::outcome(&work, &self.manifest.limits_set),
            "{who} was not run as the manifest and the record say"
        );
        let stored: Outcome<T> = self.store.outcome(stage, id)?;
        let timed_out = matches!(stored.ending, Ending::Failed { timed_out: true, .. });
        if self.seen.should_replay(id, timed_out) {
            let work = StageId { key: work, attempt: id.attempt };
            let again = run(Tape::replay(&self.store, work, stored.calls.clone(), repeat))
                .with_context(|| format!("cannot replay {who}"))?;
            let path = self.store.outcome_path(stage, id);
            let difference = compare::json(&json!(stored), &json!(again)).filter(|_| !timed_out);
            let again = again.try_map(|value| Ok(json!(value)))?;
            stages.push(Replayed {
                role: guest.role,
                plugin: guest.identity.name.clone(),
                ending: again.ending,
                log: again.log,
                difference: difference.map(|difference| format!("in {}, {difference}", path.display())),
            });
        }
        Ok(stored.ending.returned())
    }
}

struct Again<'a> {
    stage: Stage,
    guest: &'a Guest,
    id: &'a StageId,
    /// What the stage must have been filed under.
    work: Digest,
    repeat: u32,
}

#[derive(PartialEq)]
enum Reached {
    End,
    /// A stage that should follow is missing.
    Gap,
}
