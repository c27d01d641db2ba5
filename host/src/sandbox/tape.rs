//! Records an instance's host calls, or plays them back.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Interruption;
use super::meter::{Meter, Stopped};
use crate::storage::folder::store::{Charge, Receipt, StageId, Store};
use crate::values::digest::Digest;

/// A reply from outside the sandbox.
pub trait Reply: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// Whether asking again could cost money.
    const PAID: bool;

    /// What it cost, if it is an answer that a resumed run should reuse. An error never is.
    fn reusable_cost(&self) -> Option<Charge> {
        None
    }
}

#[derive(Serialize, Deserialize)]
struct Call<R> {
    call: String,
    request: Value,
    reply: R,
}

pub struct Tape {
    /// Which repeat this is, so that repeats differ in their randomness too.
    pub(super) repeat: u32,
    mode: Mode,
    position: Mutex<Position>,
}

enum Mode {
    Off,
    /// Paid replies are filed under `work`, where a later go at the same work finds them.
    Record {
        store: Store,
        work: StageId,
    },
    Replay {
        store: Store,
        work: StageId,
        calls: Vec<Digest>,
    },
}

#[derive(Default)]
struct Position {
    calls: Vec<Digest>,
    /// How often each request was made, since asking twice is two calls.
    asked: HashMap<Digest, u32>,
}

impl Tape {
    /// Keeps nothing, for a plugin that runs outside a run.
    pub fn off() -> Self {
        Self { repeat: 1, mode: Mode::Off, position: Mutex::default() }
    }

    pub fn record(store: &Store, work: StageId, repeat: u32) -> Self {
        Self { repeat, mode: Mode::Record { store: store.clone(), work }, position: Mutex::default() }
    }

    /// Answers with these calls, in order, and reaches nothing outside.
    pub fn replay(store: &Store, work: StageId, calls: Vec<Digest>, repeat: u32) -> Self {
        Self { repeat, mode: Mode::Replay { store: store.clone(), work, calls }, position: Mutex::default() }
    }

    pub(super) fn is_replay(&self) -> bool {
        matches!(self.mode, Mode::Replay { .. })
    }

    pub(super) fn calls(&self) -> Vec<Digest> {
        self.position.lock().unwrap_or_else(PoisonError::into_inner).calls.clone()
    }

    /// Gives the recorded reply to `request`, or else gets one from `ask` and records it.
    pub(super) fn exchange<R: Reply>(
        &self,
        meter: &Meter,
        request: Value,
        ask: impl FnOnce() -> Result<R, Interruption>,
    ) -> Result<R, Stopped> {
        meter.check()?;
        let mut position = self.position.lock().unwrap_or_else(PoisonError::into_inner);
        let exchanged = match &self.mode {
            Mode::Off => ask().and_then(|reply| Ok(encode(request, reply)?)),
            Mode::Record { store, work } => position.record(store, work, request, ask),
            Mode::Replay { store, work, calls } => position
                .replay(store, work, calls, &request)
                .map_err(|error| Interruption::Unfinished(format!("{error:#}"))),
        };
        let (reply, bytes) = exchanged.map_err(|interruption| meter.interrupt(interruption))?;
        meter.transferred(bytes.len())?;
        Ok(reply)
    }
}

/// A reply, and its whole call as the store keeps it.
type Exchanged<R> = (R, Vec<u8>);

fn encode<R: Reply>(request: Value, reply: R) -> Result<Exchanged<R>> {
    let call = Call { call: R::KIND.to_owned(), request, reply };
    let bytes = serde_json::to_vec(&call)?;
    Ok((call.reply, bytes))
}

fn decode<R: Reply>(bytes: Vec<u8>, request: &Value) -> Option<Exchanged<R>> {
    let call: Call<R> = serde_json::from_slice(&bytes).ok()?;
    (call.call == R::KIND && call.request == *request).then_some((call.reply, bytes))
}

impl Position {
    fn record<R: Reply>(
        &mut self,
        store: &Store,
        work: &StageId,
        request: Value,
        ask: impl FnOnce() -> Result<R, Interruption>,
    ) -> Result<Exchanged<R>, Interruption> {
        let receipt_key = R::PAID.then(|| self.receipt_key(work, &request));
        if let Some((digest, bytes)) = receipt_key.as_ref().and_then(|key| store.paid_call(key))
            && let Some(exchanged) = decode(bytes, &request)
        {
            self.calls.push(digest);
            return Ok(exchanged);
        }
        let (reply, bytes) = encode(request, ask()?)?;
        let call = store.put_call(&bytes)?;
        self.calls.push(call.clone());
        if let Some((key, charge)) = receipt_key.zip(reply.reusable_cost()) {
            store.put_receipt(&key, &Receipt { call, charge })?;
        }
        Ok((reply, bytes))
    }

    fn receipt_key(&mut self, work: &StageId, request: &Value) -> Digest {
        let request = Digest::of_json(request);
        let times = self.asked.entry(request.clone()).or_default();
        *times += 1;
        Digest::of_json(&(work, request, times))
    }

    fn replay<R: Reply>(
        &mut self,
        store: &Store,
        work: &StageId,
        calls: &[Digest],
        request: &Value,
    ) -> Result<Exchanged<R>> {
        let number = self.calls.len() + 1;
        let differs = || anyhow::anyhow!("host call {number} ({}) is not the recorded one", R::KIND);
        let digest = calls.get(self.calls.len()).ok_or_else(differs)?;
        self.calls.push(digest.clone());
        let (reply, bytes): Exchanged<R> = decode(store.call(digest)?, request).ok_or_else(differs)?;
        if let Some((key, charge)) = R::PAID.then(|| self.receipt_key(work, request)).zip(reply.reusable_cost()) {
            store.check_receipt(&key, &Receipt { call: digest.clone(), charge })?;
        }
        Ok((reply, bytes))
    }
}
