//! The calls that wait for a batch, and the money that is held for them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use chrono::Utc;

use super::api;
use super::flight::Landing;
use super::store::Intent;
use crate::services::models::Model;
use crate::services::models::budget::Hold;
use crate::services::models::call::{CallError, Caller};
use crate::services::models::tries::Funded;
use crate::values::digest::Digest;

/// Well within both providers' limits, and little enough to upload from memory.
const MOST_CALLS: usize = 10_000;
const MOST_BYTES: usize = 64 << 20;

pub struct Batch {
    pub intent: Intent,
    /// None for an earlier process's batch, until a call of this run turns out to be in it.
    pub model: Option<Model>,
    /// The requests, until they are submitted.
    pub unsent: Option<File>,
    bytes: usize,
    holds: BTreeMap<Digest, Hold>,
}

#[derive(Default)]
pub struct Queue {
    batches: BTreeMap<Digest, Batch>,
    /// The name of each waiting call's batch, and the call's worst cost.
    waiting: BTreeMap<Digest, (Digest, f64)>,
    /// Calls that have had their end, and are not sent again by this run.
    pub failed: BTreeMap<Digest, CallError>,
    /// Calls whose result the budgets have counted.
    pub charged: BTreeSet<Digest>,
    /// The most calls that a model's account takes at once, where a batch has shown that it has a limit.
    most_at_once: BTreeMap<String, usize>,
}

impl Queue {
    pub fn of(intents: Vec<Intent>) -> Self {
        let mut queue = Self::default();
        for intent in intents {
            let calls = intent.calls.iter().map(|(key, terms)| (key.clone(), (intent.name.clone(), terms.worst_usd)));
            queue.waiting.extend(calls);
            let batch = Batch { intent, model: None, unsent: None, bytes: 0, holds: BTreeMap::new() };
            queue.batches.insert(batch.intent.name.clone(), batch);
        }
        queue
    }

    /// Ends a call that is in a batch already, or whose batch failed.
    pub fn claim(&mut self, model: &Model, caller: &Caller) -> Result<(), CallError> {
        let Some((name, worst_usd)) = self.waiting.get(&caller.key) else {
            return self.failed.get(&caller.key).cloned().map_or(Ok(()), Err);
        };
        if let Some(batch) = self.batches.get_mut(name) {
            batch.model.get_or_insert_with(|| model.clone());
            batch.holds.entry(caller.key.clone()).or_insert_with(|| Hold::owed(&caller.budgets, *worst_usd));
        }
        Err(CallError::Deferred)
    }

    /// A call that the account has no room for yet is left out, and comes again after the batches before it.
    pub fn add(&mut self, folder: &Path, model: &Model, key: &Digest, funded: Funded) -> Result<()> {
        let Funded { body, terms, hold } = funded;
        let id = &model.0.identity.id;
        let is_its = |batch: &Batch| batch.model.as_ref().is_some_and(|model| model.0.identity.id == *id);
        let queued: usize = self.batches.values().filter(|batch| is_its(batch)).map(|it| it.intent.calls.len()).sum();
        if self.waiting.contains_key(key) || self.most_at_once.get(id).is_some_and(|&most| queued >= most) {
            return Ok(());
        }
        let has_room = |batch: &&Batch| {
            let fits = batch.intent.calls.len() < MOST_CALLS && batch.bytes + body.len() <= MOST_BYTES;
            fits && is_its(batch) && batch.unsent.is_some() && batch.intent.protocol == terms.protocol
        };
        let name = self.batches.values().find(has_room).map(|batch| batch.intent.name.clone());
        let mut batch = match name.and_then(|name| self.batches.remove(&name)) {
            Some(batch) => batch,
            None => {
                fs_err::create_dir_all(folder)?;
                let name = Digest::of(rand::random::<[u8; 32]>());
                let intent =
                    Intent { name, protocol: terms.protocol, written_at: Utc::now(), id: None, calls: Vec::new() };
                let unsent = Some(tempfile::tempfile_in(folder)?);
                Batch { intent, model: Some(model.clone()), unsent, bytes: 0, holds: BTreeMap::new() }
            }
        };
        let line = api::line(terms.protocol, &batch.intent.request_id(batch.intent.calls.len()), &body);
        if let Some(Err(error)) = batch.unsent.as_mut().map(|file| file.write_all(&line)) {
            // Half a line spoils the file.
            let cause = format!("cannot write a batch in {}: {error}", folder.display());
            self.land(batch, Landing::Refused(CallError::Unavailable(cause.clone())), &BTreeMap::new());
            anyhow::bail!(cause);
        }
        self.waiting.insert(key.clone(), (batch.intent.name.clone(), terms.worst_usd));
        batch.bytes += line.len();
        batch.holds.insert(key.clone(), hold);
        batch.intent.calls.push((key.clone(), terms));
        self.batches.insert(batch.intent.name.clone(), batch);
        Ok(())
    }

    /// The batches that this run has calls in.
    pub fn take(&mut self) -> Vec<Batch> {
        self.batches.extract_if(.., |_, batch| batch.model.is_some()).map(|(_, batch)| batch).collect()
    }

    /// A call that is left with neither a result nor a failure is queued again when it next comes.
    pub fn land(&mut self, mut batch: Batch, landing: Landing, costs: &BTreeMap<Digest, f64>) {
        let id = batch.model.as_ref().map(|model| model.0.identity.id.clone()).unwrap_or_default();
        let size = batch.intent.calls.len();
        let unavailable = |what: &str| Some(CallError::Unavailable(format!("a batch of {id} {what}")));
        let may_be_billed = matches!(landing, Landing::Unreachable(_));
        let failure = match landing {
            Landing::Delivered => unavailable("was cancelled, or ended without a result for this call"),
            Landing::NeverSent => None,
            Landing::TooLarge if size == 1 => unavailable("with one call passed the account's limit on queued tokens"),
            Landing::TooLarge => {
                tracing::info!("{id} takes fewer tokens at once; going on with batches of {}", size / 2);
                self.most_at_once.insert(id.clone(), size / 2);
                None
            }
            Landing::Refused(error) | Landing::Unreachable(error) => Some(error),
        };
        for (key, terms) in batch.intent.calls {
            self.waiting.remove(&key);
            let cost = costs.get(&key).copied().filter(|_| !may_be_billed);
            if let Some(hold) = batch.holds.remove(&key) {
                hold.settle(if may_be_billed { terms.worst_usd } else { cost.unwrap_or(0.0) });
                self.charged.extend(cost.map(|_| key.clone()));
            }
            if let (None, Some(failure)) = (cost, &failure) {
                self.failed.insert(key, failure.clone());
            }
        }
    }
}
