//! What a run has paid for. A receipt and its reply are on the disk before the plugin sees the reply.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::store::{StageId, Store};
use crate::storage::files::{self, DurableFolders};
use crate::values::digest::Digest;
use crate::values::is_default;
use crate::values::usage::Usage;

/// More attempts than any run makes, so that a stranger's number can't set off a long search.
const MOST_ATTEMPTS: u32 = 1000;

/// Says that a call was paid for, so that no later go makes it again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// None for money that bought no reply.
    pub call: Option<Digest>,
    #[serde(flatten)]
    pub charge: Charge,
    /// None in the first release's folders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purpose: Option<Purpose>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub cost_usd: f64,
    /// The tokens in and out, when the model had no price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unpriced_tokens: Option<(u64, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Purpose {
    pub work: StageId,
    /// Those whose own ceilings it counts against.
    pub entries: Vec<String>,
    /// Model calls, and their tokens in and out.
    pub billed: (u64, u64, u64),
    /// The same for identical requests to one model, whatever their work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub likeness: Option<Digest>,
    /// Whether this loss left its record unfinished.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended_go: bool,
}

impl Charge {
    pub fn of(usage: &Usage) -> Self {
        let unpriced_tokens = (usage.unpriced_calls > 0).then_some((usage.input_tokens, usage.output_tokens));
        Self { cost_usd: usage.cost_usd, unpriced_tokens }
    }
}

/// All that one piece of work has cost, over its attempts.
#[derive(Clone, Default)]
pub struct Paid {
    pub usage: Usage,
    pub last_attempt: u32,
    pub ended_goes: u32,
}

pub struct Ledger {
    pub store: Store,
    /// Whether nothing had been paid for when it was opened.
    pub was_empty: bool,
    /// The calls by their likeness, when replies are to be reused.
    reusable: HashMap<Digest, (u32, Digest)>,
    works: Mutex<HashMap<Digest, Paid>>,
    /// Made for the first payment, since a dry run writes nothing.
    folders: Mutex<Option<Arc<DurableFolders>>>,
}

impl Ledger {
    /// Reads the receipts, and shows each to `count`. A damaged one is shown as None.
    pub fn open(store: Store, reuses: bool, mut count: impl FnMut(Option<&Receipt>)) -> Result<Self> {
        let paths = store.receipt_paths()?;
        let (reusable, works, folders) = Default::default();
        let mut ledger = Self { store, was_empty: paths.is_empty(), reusable, works, folders };
        for path in paths {
            let receipt: Option<Receipt> = files::unless_flawed(files::read_json(&path), "making it again")?;
            count(receipt.as_ref());
            let Some(receipt) = receipt else { continue };
            ledger.note(&receipt);
            if let (true, Some(call), Some(Purpose { likeness: Some(likeness), work, .. })) =
                (reuses, receipt.call, receipt.purpose)
            {
                // A later attempt's reply took the place of one that failed.
                let known = ledger.reusable.entry(likeness).or_insert((work.attempt, call.clone()));
                *known = known.clone().max((work.attempt, call));
            }
        }
        Ok(ledger)
    }

    pub fn paid(&self, work: &Digest) -> Paid {
        self.works.lock().get(work).cloned().unwrap_or_default()
    }

    /// The call that was paid for under this key, if there was one. A damaged one is a flaw.
    pub fn paid_call(&self, key: &Digest) -> Result<Option<(Digest, Vec<u8>)>> {
        let digest = self.receipt(key)?.and_then(|receipt| receipt.call);
        digest.map(|digest| self.store.call(&digest).map(|bytes| (digest, bytes))).transpose()
    }

    /// Removes a damaged reply and its receipt, and keeps its cost as a loss.
    pub fn write_off(&self, key: &Digest) -> Result<()> {
        let Some(receipt @ Receipt { call: Some(call), .. }) = &self.receipt(key)? else { return Ok(()) };
        let loss = self.store.receipt_path(&Digest::of_json(&(key, call)));
        files::write_durably(&loss, files::json_bytes(&Receipt { call: None, ..receipt.clone() })?)?;
        files::remove(&self.store.receipt_path(key)).and_then(|()| self.store.remove_call(call))
    }

    /// A stored call whose request was identical.
    pub fn like_call(&self, likeness: &Digest) -> Option<Vec<u8>> {
        self.store.call(&self.reusable.get(likeness)?.1).ok()
    }

    /// Keeps a call with its receipt, and gives the call's digest.
    pub fn pay(&self, key: &Digest, call: &[u8], charge: Charge, purpose: Purpose) -> Result<Digest> {
        let digest = Digest::of(call);
        let receipt = Receipt { call: Some(digest.clone()), charge, purpose: Some(purpose) };
        self.enter(key, &receipt, &[(&self.store.call_path(&digest), call)]).map(|()| digest)
    }

    /// Notes money that bought no reply.
    pub fn lose(&self, charge: Charge, purpose: Purpose) -> Result<()> {
        let key = Digest::of(rand::random::<[u8; 16]>());
        self.enter(&key, &Receipt { call: None, charge, purpose: Some(purpose) }, &[])
    }

    /// Writes the receipt of a call that is stored, unless it is there and whole.
    pub fn mend(&self, key: &Digest, receipt: &Receipt) -> Result<()> {
        if self.receipt(key)?.is_none() { self.enter(key, receipt, &[]) } else { Ok(()) }
    }

    /// A damaged one was named when the ledger was opened.
    fn receipt(&self, key: &Digest) -> Result<Option<Receipt>> {
        match files::read_json_if_present(&self.store.receipt_path(key)) {
            Err(error) if error.is::<files::Flaw>() => Ok(None),
            other => other,
        }
    }

    /// Writes a receipt, after the files that it names.
    fn enter(&self, key: &Digest, receipt: &Receipt, named: &[(&Path, &[u8])]) -> Result<()> {
        let (path, bytes) = (self.store.receipt_path(key), files::json_bytes(receipt)?);
        self.folders()?.write(&[named, &[(path.as_path(), bytes.as_slice())]].concat())?;
        self.note(receipt);
        Ok(())
    }

    fn folders(&self) -> Result<Arc<DurableFolders>> {
        match &mut *self.folders.lock() {
            Some(folders) => Ok(folders.clone()),
            none => Ok(none.insert(self.store.prepare_to_pay()?.into()).clone()),
        }
    }

    fn note(&self, Receipt { charge, purpose, .. }: &Receipt) {
        let Some(Purpose { work, billed, ended_go, .. }) = purpose else { return };
        let &(llm_calls, input_tokens, output_tokens) = billed;
        let unpriced_calls = if charge.unpriced_tokens.is_some() { llm_calls } else { 0 };
        let mut works = self.works.lock();
        let paid = works.entry(work.key.clone()).or_default();
        let cost_usd = charge.cost_usd;
        paid.usage += &Usage { llm_calls, unpriced_calls, input_tokens, output_tokens, cost_usd, ..Usage::default() };
        paid.last_attempt = paid.last_attempt.max(work.attempt.min(MOST_ATTEMPTS));
        paid.ended_goes += u32::from(*ended_go);
    }
}

impl Paid {
    /// What was paid besides the replies that an outcome used.
    pub fn besides(&self, used: &Usage) -> Usage {
        let paid = &self.usage;
        match paid.llm_calls.saturating_sub(used.llm_calls) {
            0 => Usage::default(),
            llm_calls => Usage {
                llm_calls,
                unpriced_calls: paid.unpriced_calls.saturating_sub(used.unpriced_calls),
                input_tokens: paid.input_tokens.saturating_sub(used.input_tokens),
                output_tokens: paid.output_tokens.saturating_sub(used.output_tokens),
                cost_usd: (paid.cost_usd - used.cost_usd).max(0.0),
                ..Usage::default()
            },
        }
    }
}

/// Fails unless the store has this receipt.
pub fn check_receipt(store: &Store, key: &Digest, call: &Digest, charge: &Charge) -> Result<()> {
    let path = store.receipt_path(key);
    let receipt: Receipt = files::read_json(&path)?;
    let agrees = receipt.call.as_ref() == Some(call) && receipt.charge == *charge;
    ensure!(agrees, "{} does not agree with its call", path.display());
    Ok(())
}
