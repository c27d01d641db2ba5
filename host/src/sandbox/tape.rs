//! Records an instance's host calls, or plays them back.
//!
//! A call first takes a [`Slot`], which fixes its place on the tape. Slots may then be filled in any
//! order, from any thread.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Interruption;
use super::meter::{Meter, Stopped};
use crate::services::models::{Batches, Budget};
use crate::storage::files::{Flaw, unless_flawed};
use crate::storage::folder::ledger::{self, Charge, Ledger, Purpose, Receipt};
use crate::storage::folder::store::{StageId, Store};
use crate::values::digest::Digest;
use crate::values::identity::ModelIdentity;
use crate::values::usage::Usage;

/// A reply from outside the sandbox.
pub trait Reply: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// Whether asking again could cost money.
    const PAID: bool;

    /// What was paid for it, if it is an answer that a resumed run should reuse. An error never is.
    fn paid(&self) -> Option<Usage> {
        None
    }

    /// The same reply, marked as one that other work paid for.
    fn reused(self) -> Self {
        self
    }

    /// Whether the cap of its [`Slot`] cut it short.
    fn is_cut(&self) -> bool {
        false
    }
}

#[derive(Serialize, Deserialize)]
struct Call<Q, R> {
    call: String,
    request: Q,
    reply: R,
    /// The limit on tokens that cut the reply short. It is reused under that limit only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cut_at: Option<u64>,
}

/// Whose money a record's calls spend.
#[derive(Clone, Default)]
pub struct Payer {
    pub entries: Vec<String>,
    pub budgets: Vec<Arc<Budget>>,
    pub batches: Option<Arc<Batches>>,
}

pub enum Mode {
    /// Keeps nothing, for a plugin that runs outside a run.
    Off,
    /// Paid replies are filed under the work, where a later go at it finds them.
    Record(Arc<Ledger>, StageId),
    /// Gives the replies that were paid for, ends at the first call that was not, and keeps nothing.
    Estimate(Arc<Ledger>, StageId),
    /// Answers with these calls, in order, and reaches nothing outside.
    Replay(Store, StageId, Vec<Digest>),
}

pub struct Tape {
    /// Which repeat this is, so that repeats differ in their randomness too.
    pub(super) repeat: u32,
    pub(super) payer: Payer,
    mode: Mode,
    position: Mutex<Position>,
}

#[derive(Default)]
struct Position {
    /// None until the reply has come.
    calls: Vec<Option<Digest>>,
    /// How often each request was made, since asking twice is two calls.
    asked: HashMap<Digest, u32>,
}

pub(super) struct Slot {
    index: usize,
    request: Value,
    /// The digest of a paid request, and which time it is that it is made.
    asked: Option<(Digest, u32)>,
    /// Who is asked, and the most tokens that the record's limit leaves for the reply.
    pub model: Option<(ModelIdentity, u64)>,
}

impl Slot {
    fn key(&self, work: &StageId, cut_at: Option<u64>) -> Option<Digest> {
        let (request, times) = self.asked.as_ref()?;
        let key = Digest::of_json(&(work, request, times));
        Some(cut_at.map_or_else(|| key.clone(), |cap| Digest::of_json(&(&key, cap))))
    }

    fn cap(&self) -> Option<u64> {
        self.model.as_ref().map(|(_, cap)| *cap)
    }

    fn decode<R: Reply>(&self, bytes: &[u8]) -> Option<Call<Value, R>> {
        serde_json::from_slice(bytes)
            .ok()
            .filter(|call: &Call<_, _>| call.call == R::KIND && call.request == self.request)
    }
}

impl Tape {
    pub fn new(mode: Mode, repeat: u32, payer: Payer) -> Self {
        Self { repeat, payer, mode, position: Mutex::default() }
    }

    /// Whether what the plugin does now happens for the first time.
    pub(super) fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Off | Mode::Record(..))
    }

    pub(super) fn calls(&self) -> Vec<Digest> {
        self.position.lock().calls.iter().flatten().cloned().collect()
    }

    /// Gives the recorded reply to `request`, or else gets one from `ask` and records it.
    pub(super) fn exchange<R: Reply>(
        &self,
        meter: &Meter,
        request: Value,
        ask: impl FnOnce() -> Result<R, Interruption>,
    ) -> Result<R, Stopped> {
        meter.check()?;
        let (reply, bytes) = self.fill(&self.slot::<R>(request), ask).map_err(|cause| meter.interrupt(cause))?;
        meter.transferred(bytes).map(|()| reply)
    }

    pub(super) fn slot<R: Reply>(&self, request: Value) -> Slot {
        let digest = R::PAID.then(|| Digest::of_json(&request));
        let mut position = self.position.lock();
        let asked = digest.map(|digest| {
            let times = position.asked.entry(digest.clone()).or_default();
            *times += 1;
            (digest, *times)
        });
        position.calls.push(None);
        Slot { index: position.calls.len() - 1, request, asked, model: None }
    }

    /// Gives the reply, and the size of the whole call.
    pub(super) fn fill<R: Reply>(
        &self,
        slot: &Slot,
        ask: impl FnOnce() -> Result<R, Interruption>,
    ) -> Result<(R, usize), Interruption> {
        let stored = match &self.mode {
            Mode::Off => None,
            Mode::Record(ledger, work) | Mode::Estimate(ledger, work) => {
                paid_before(ledger, work, slot, self.is_live())?
            }
            Mode::Replay(store, work, calls) => {
                Some(replay(store, work, calls, slot).map_err(|error| Interruption::Unfinished(format!("{error:#}")))?)
            }
        };
        let anew = || match self.reusable(slot) {
            Some(reply) => Ok(reply),
            None if R::PAID && !self.is_live() => Err(Interruption::Deferred),
            None => ask(),
        };
        let (digest, reply, size) = match stored {
            Some(stored) => stored,
            None => self.keep(slot, anew()?)?,
        };
        self.position.lock().calls[slot.index] = Some(digest);
        Ok((reply, size))
    }

    fn keep<R: Reply>(&self, slot: &Slot, reply: R) -> Result<Filled<R>> {
        let cut_at = slot.cap().filter(|_| reply.is_cut());
        let call = Call { call: R::KIND.to_owned(), request: &slot.request, reply, cut_at };
        let bytes = serde_json::to_vec(&call)?;
        let digest = match &self.mode {
            Mode::Record(ledger, work) => match slot.key(work, cut_at).zip(call.reply.paid()) {
                Some((key, usage)) => {
                    let likeness = self.likeness(slot).filter(|_| cut_at.is_none());
                    ledger.pay(&key, &bytes, Charge::of(&usage), Purpose { likeness, ..self.purpose(work, &usage) })?
                }
                None => ledger.store.put_call(&bytes)?,
            },
            _ => Digest::of(&bytes),
        };
        Ok((digest, call.reply, bytes.len()))
    }

    /// Names a call alike on every resume.
    pub(super) fn name(&self, slot: &Slot) -> Digest {
        let key = if let Mode::Record(_, work) = &self.mode { slot.key(work, None) } else { None };
        Digest::of_json(&(key, slot.cap()))
    }

    /// The reply that other work got to an identical request. A further attempt is meant to get a new one.
    fn reusable<R: Reply>(&self, slot: &Slot) -> Option<R> {
        let (Mode::Record(ledger, work) | Mode::Estimate(ledger, work)) = &self.mode else { return None };
        let likeness = self.likeness(slot).filter(|_| work.attempt == 0)?;
        slot.decode::<R>(&ledger.like_call(&likeness)?).map(|call| call.reply.reused())
    }

    /// Notes money that bought no reply, and whether the record is left unfinished by that.
    pub(super) fn lose(&self, usage: &Usage, ended_go: bool) -> Result<()> {
        match &self.mode {
            Mode::Record(ledger, work) if *usage != Usage::default() => {
                let usage = Usage { llm_calls: usage.llm_calls.max(1), ..usage.clone() };
                ledger.lose(Charge::of(&usage), Purpose { ended_go, ..self.purpose(work, &usage) })
            }
            _ => Ok(()),
        }
    }

    /// Goes through a stored outcome's calls without its plugin, and writes any receipt that is lost. Fails with
    /// a flaw if a call is damaged.
    pub(super) fn mend<A: Reply, B: Reply>(&self, calls: &[Digest]) -> Result<()> {
        let Mode::Record(ledger, work) = &self.mode else { return Ok(()) };
        for digest in calls {
            let bytes = match ledger.store.call(digest) {
                Err(error) if error.is::<Flaw>() => return ledger.store.remove_call(digest).and(Err(error)),
                other => other?,
            };
            if let Some((key, usage)) =
                self.receipt_for::<A>(work, &bytes).or_else(|| self.receipt_for::<B>(work, &bytes))
            {
                let (call, purpose) = (Some(digest.clone()), Some(self.purpose(work, &usage)));
                ledger.mend(&key, &Receipt { call, charge: Charge::of(&usage), purpose })?;
            }
        }
        Ok(())
    }

    fn receipt_for<R: Reply>(&self, work: &StageId, bytes: &[u8]) -> Option<(Digest, Usage)> {
        let is_of_kind = bytes.starts_with(format!(r#"{{"call":"{}""#, R::KIND).as_bytes());
        let call: Call<Value, R> = is_of_kind.then(|| serde_json::from_slice(bytes).ok())??;
        self.slot::<R>(call.request).key(work, call.cut_at).zip(call.reply.paid())
    }

    fn likeness(&self, slot: &Slot) -> Option<Digest> {
        let (model, _) = slot.model.as_ref()?;
        Some(Digest::of_json(&(&model.provider, &model.name, &slot.asked, self.repeat)))
    }

    fn purpose(&self, work: &StageId, usage: &Usage) -> Purpose {
        let billed = (usage.llm_calls, usage.input_tokens, usage.output_tokens);
        Purpose { work: work.clone(), entries: self.payer.entries.clone(), billed, likeness: None, ended_go: false }
    }
}

/// A call's digest, its reply and its size.
type Filled<R> = (Digest, R, usize);

fn paid_before<R: Reply>(ledger: &Ledger, work: &StageId, slot: &Slot, mends: bool) -> Result<Option<Filled<R>>> {
    for key in slot.cap().map(Some).into_iter().chain([None]).filter_map(|cut_at| slot.key(work, cut_at)) {
        let paid = unless_flawed(ledger.paid_call(&key), "making that call again")?;
        if paid.is_none() && mends {
            ledger.write_off(&key)?;
        }
        if let Some((digest, bytes)) = paid.flatten()
            && let Some(call) = slot.decode(&bytes)
        {
            return Ok(Some((digest, call.reply, bytes.len())));
        }
    }
    Ok(None)
}

fn replay<R: Reply>(store: &Store, work: &StageId, calls: &[Digest], slot: &Slot) -> Result<Filled<R>> {
    let differs = || format!("host call {} ({}) is not the recorded one", slot.index + 1, R::KIND);
    let digest = calls.get(slot.index).with_context(differs)?;
    let bytes = store.call(digest)?;
    let call = slot.decode::<R>(&bytes).with_context(differs)?;
    if let Some((key, usage)) = slot.key(work, call.cut_at).zip(call.reply.paid()) {
        ledger::check_receipt(store, &key, digest, &Charge::of(&usage))?;
    }
    Ok((digest.clone(), call.reply, bytes.len()))
}
