//! Takes a stage's outcome from the store if it is there and whole, and else runs the stage and stores it.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Step;
use crate::sandbox::tape::Mode;
use crate::sandbox::{Interruption, Outcome, Tape};
use crate::storage::files::unless_flawed;
use crate::storage::folder::ledger::Ledger;
use crate::storage::folder::store::{Stage, StageId};
use crate::values::digest::Digest;

/// More warnings than this bury the results.
const MOST_WARNINGS: usize = 10;
const REMEDY: &str = "making it again, with the replies that are still there";

/// An attempt's number, and how it ended.
pub(super) type Attempt<T> = (u32, Result<Outcome<T>, Interruption>);

pub struct Books {
    pub ledger: Arc<Ledger>,
    pub retry_failed: bool,
    /// Nothing is paid for or written.
    pub is_dry: bool,
    warned: Mutex<BTreeSet<String>>,
}

impl Books {
    pub fn new(ledger: Ledger, retry_failed: bool, is_dry: bool) -> Self {
        Self { ledger: ledger.into(), retry_failed, is_dry, warned: Mutex::default() }
    }

    /// `key` is the step's work under the run's limits.
    pub(super) fn stage<T: Serialize + DeserializeOwned>(
        &self,
        step: &Step<T>,
        key: &Digest,
        run: impl FnOnce(Mode) -> Result<Outcome<T>, Interruption>,
    ) -> Result<Attempt<T>> {
        let store = &self.ledger.store;
        // Under other limits the work goes on from the attempt that was last paid for.
        let mut attempt = self.ledger.paid(&step.work).last_attempt;
        if let Some(id) = store.last_attempt(step.stage, key, attempt) {
            attempt = id.attempt;
            // A judge's fault is never final. Its next go is a new attempt, so it gets new replies.
            let redoes_failure = self.retry_failed || step.stage == Stage::Verdicts;
            match unless_flawed(store.outcome::<Outcome<T>>(step.stage, &id), REMEDY)? {
                Some(outcome) if outcome.result().is_err() && redoes_failure => attempt += 1,
                Some(outcome) => {
                    let tape = Tape::new(self.mode(step, attempt), step.repeat, step.payer.clone());
                    let is_whole = tape.check_stored(&outcome.calls).and_then(|()| (step.fits)(&outcome));
                    if unless_flawed(is_whole, REMEDY)? == Some(true) {
                        return Ok((attempt, Ok(outcome)));
                    }
                }
                None => {}
            }
        }
        // A dry run starts a plugin only to see how far the replies that were paid for take it.
        if self.is_dry && (self.ledger.was_empty || !step.is_repeatable) {
            return Ok((attempt, Err(Interruption::Deferred)));
        }
        let outcome = run(self.mode(step, attempt));
        if let (Ok(outcome), false) = (&outcome, self.is_dry) {
            store.put_outcome(step.stage, &StageId { key: key.clone(), attempt }, outcome)?;
            outcome.refusals.iter().for_each(|refusal| self.warn(format!("{} {refusal}", step.plugin.1)));
        }
        Ok((attempt, outcome))
    }

    fn mode<T>(&self, step: &Step<T>, attempt: u32) -> Mode {
        let mode = if self.is_dry { Mode::Estimate } else { Mode::Record };
        mode(self.ledger.clone(), StageId { key: step.work.clone(), attempt })
    }

    /// Says a thing once, however many records give cause.
    pub fn warn(&self, warning: String) {
        let mut warned = self.warned.lock();
        if warned.len() < MOST_WARNINGS && warned.insert(warning.clone()) {
            tracing::warn!("{warning}");
        }
    }
}
