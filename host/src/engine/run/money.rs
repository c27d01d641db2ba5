//! A run's ceilings on money, which count what its folder has spent before.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::plan::Plan;
use crate::sandbox::tape::Payer;
use crate::services::models::{Batches, Budget};
use crate::storage::folder::entry::Entry;
use crate::storage::folder::ledger::{Charge, Ledger, Receipt};
use crate::storage::folder::store::Store;

/// A limit on money that left records unfinished.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Ceiling {
    #[error("the run has reached --max-cost")]
    Run,
    #[error("an entry has reached --max-cost-per-entry")]
    Entry,
}

pub struct Money {
    run: Option<Arc<Budget>>,
    entries: BTreeMap<String, Arc<Budget>>,
    pub batches: Option<Arc<Batches>>,
}

impl Money {
    pub fn open<'a>(plan: &Plan, store: Store, entries: impl Iterator<Item = &'a Entry>) -> Result<(Self, Ledger)> {
        let (mut total, mut dearest, mut damaged, mut by_entry) = (0.0, 0.0_f64, 0.0, BTreeMap::<String, f64>::new());
        let ledger = Ledger::open(store, plan.spec.reuse_replies, |receipt| {
            let Some(Receipt { charge, purpose, .. }) = receipt else { return damaged += 1.0 };
            let cost = cost_of(charge, plan);
            (total, dearest) = (total + cost, dearest.max(cost));
            for entry in purpose.iter().flat_map(|purpose| &purpose.entries) {
                *by_entry.entry(entry.clone()).or_default() += cost;
            }
        })?;
        let mut own = BTreeMap::new();
        for (entry, limit) in entries.filter_map(|entry| Some((entry, plan.spec.max_cost_per_entry?))) {
            let (name, mut recorded) = (&entry.manifest.name, 0.0);
            // The first release's receipts name no entry.
            for record in entry.records()? {
                let usage = record?.usage;
                recorded += usage.reviewer.cost_usd + usage.judge.cost_usd;
            }
            let spent = by_entry.get(name).map_or(recorded, |paid| paid.max(recorded));
            own.insert(name.clone(), Budget::new("--max-cost-per-entry", limit, spent));
        }
        // What a damaged receipt was for is known again only once it is mended.
        let run = plan.spec.max_cost.map(|limit| Budget::new("--max-cost", limit, total + damaged * dearest));
        let batches = plan.spec.cast.models.batch.then(|| Batches::open(&ledger.store.batches_path())).transpose()?;
        Ok((Self { run, entries: own, batches }, ledger))
    }

    /// An entry's comes first, since more money for the run would not finish that entry.
    pub fn reached(&self) -> Option<Ceiling> {
        let has_refused = |budget: &Arc<Budget>| budget.has_refused.load(Ordering::Relaxed);
        let of_entry = self.entries.values().any(has_refused).then_some(Ceiling::Entry);
        of_entry.or(self.run.iter().any(has_refused).then_some(Ceiling::Run))
    }

    /// For work that these entries share. A context is shared by all, and counts against none of their own ceilings.
    pub fn payer(&self, entries: &[Entry]) -> Payer {
        let entries: Vec<String> = entries.iter().map(|entry| entry.manifest.name.clone()).collect();
        let budgets = entries.iter().filter_map(|name| self.entries.get(name)).chain(&self.run).cloned().collect();
        Payer { entries, budgets, batches: self.batches.clone() }
    }
}

/// An earlier call that had no price is taken to have been to this run's dearest model.
fn cost_of(charge: &Charge, plan: &Plan) -> f64 {
    let Some((input, output)) = charge.unpriced_tokens else { return charge.cost_usd };
    plan.cast.models().filter_map(|(_, model)| model.price()).map(|price| price.cost(input, output)).fold(0.0, f64::max)
}
