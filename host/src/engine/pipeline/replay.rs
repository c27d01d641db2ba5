//! Runs a stage again from its tape. Nothing of a record is taken on trust but which attempt of each stage it used.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::keep::Attempt;
use super::{Step, Trail, difference, keys};
use crate::sandbox::tape::Mode;
use crate::sandbox::{Ending, Interruption, Outcome};
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::values::digest::Digest;
use crate::values::identity::Role;

pub struct Replay {
    pub store: Store,
    pub seen: Arc<Seen>,
}

/// The stages met so far. Entries share them, and each is replayed once.
#[derive(Default)]
pub struct Seen {
    stages: Mutex<BTreeMap<StageId, Met>>,
    /// Skips no stage, not even one that timed out.
    pub repeats_all: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Met {
    Replayed,
    TimedOut,
    Command,
}

impl Seen {
    pub fn new(repeats_all: bool) -> Arc<Self> {
        Arc::new(Self { repeats_all, ..Self::default() })
    }

    /// How many were replayed, how many had timed out, and how many were of commands.
    pub fn counts(&self) -> [usize; 3] {
        [Met::Replayed, Met::TimedOut, Met::Command]
            .map(|kind| self.stages.lock().values().filter(|met| **met == kind).count())
    }
}

/// One plugin's second go.
#[derive(Clone, Serialize)]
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
        let Some(difference) = &self.difference else { return Ok(()) };
        bail!("the {} {} does something else when replayed: {difference}", self.role.noun(), self.plugin)
    }
}

fn gap<T>() -> Result<T, Interruption> {
    Err(Interruption::Unfinished("it has a score, but not the stages for one".to_owned()))
}

impl Replay {
    /// Gives the outcome that the run stored, and notes on the trail what the plugin does now.
    pub(super) fn stage<T: Serialize + DeserializeOwned>(
        &self,
        step: &Step<T>,
        key: &Digest,
        trail: &mut Trail,
        run: impl FnOnce(Mode) -> Result<Outcome<T>, Interruption>,
    ) -> Result<Attempt<T>> {
        let Some(id) = trail.followed.of(step.stage).cloned() else { return Ok((0, gap())) };
        let (role, plugin) = step.plugin;
        let who = format!("the {} {plugin}", role.noun());
        ensure!(id.key == *key, "{who} was not run as the manifest and the record say");
        let stored: Outcome<T> = self.store.outcome(step.stage, &id)?;
        (step.fits)(&stored)?;
        let met = match stored.ending {
            _ if !step.is_repeatable => Met::Command,
            Ending::Failed { timed_out: true, .. } => Met::TimedOut,
            _ => Met::Replayed,
        };
        let is_new = self.seen.stages.lock().insert(id.clone(), met).is_none();
        let shown = |outcome: &Outcome<T>, difference| {
            let ending = match &outcome.ending {
                Ending::Returned(value) => Ending::Returned(json!(value)),
                &Ending::Failed { ref cause, timed_out, fault } => {
                    Ending::Failed { cause: cause.clone(), timed_out, fault }
                }
            };
            Replayed { role, plugin: plugin.to_owned(), ending, log: outcome.log.clone(), difference }
        };
        if met == Met::Command {
            stored.calls.iter().try_for_each(|call| self.store.call(call).map(drop))?;
            trail.replays.push(shown(&stored, None));
        } else if self.seen.repeats_all || is_new && met == Met::Replayed {
            let work = StageId { key: step.work.clone(), attempt: id.attempt };
            let again = run(Mode::Replay(self.store.clone(), work, stored.calls.clone()));
            let again = again.with_context(|| format!("cannot replay {who}"))?;
            let differs =
                difference(&json!(stored), &json!(again), stored.input.is_none()).filter(|_| met == Met::Replayed);
            let path = self.store.outcome_path(step.stage, &id);
            trail.replays.push(shown(&again, differs.map(|differs| format!("in {}, {differs}", path.display()))));
        }
        Ok((id.attempt, Ok(stored)))
    }

    /// What no plugin made can only be held against its own key.
    pub(super) fn given<T: Serialize + DeserializeOwned + PartialEq + Clone>(
        &self,
        stage: Stage,
        owner: &str,
        trail: &Trail,
    ) -> Result<Result<Outcome<T>, Interruption>> {
        let Some(id) = trail.followed.of(stage) else { return Ok(gap()) };
        let outcome: Outcome<T> = self.store.outcome(stage, id)?;
        let whole = keys::given(owner, &outcome.ending) == *id && outcome == Outcome::given(outcome.ending.clone());
        ensure!(whole, "{} does not match its name", self.store.outcome_path(stage, id).display());
        Ok(Ok(outcome))
    }
}
