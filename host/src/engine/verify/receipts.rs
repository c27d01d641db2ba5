//! What a record paid for and did not use. No tape holds that, so it is held against the run's receipts.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::engine::pipeline::{Trail, Unused};
use crate::storage::folder::ledger::{Ledger, Purpose};
use crate::storage::folder::record::{Record, StageUsage};
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::values::digest::Digest;

/// Receipts are added up in any order.
const ROUNDING_USD: f64 = 1e-9;

pub struct Receipts {
    ledger: Ledger,
    by_work: HashMap<Digest, Vec<Purpose>>,
}

impl Receipts {
    pub fn read(store: Store) -> Result<Self> {
        let mut by_work = HashMap::<Digest, Vec<Purpose>>::new();
        let ledger = Ledger::open(store, false, |receipt| {
            if let Some(purpose) = receipt.and_then(|receipt| receipt.purpose.clone()) {
                by_work.entry(purpose.work.key.clone()).or_default().push(purpose);
            }
        })?;
        Ok(Self { ledger, by_work })
    }

    /// What the receipts give. Where more may have been paid since the record was written, they are only a ceiling,
    /// and the record's own figures stand.
    pub fn unused(&self, entry: &str, record: &Record, trail: &Trail) -> Result<Unused> {
        let is_settled =
            |stage| record.is_finished() && trail.works.of(stage).is_none_or(|it| self.is_closed(it, entry));
        let mut unused = Unused::of(trail, &self.ledger);
        let StageUsage { context, reviewer, judge } = &mut unused.usage;
        for ((stage, paid), claimed) in Stage::ALL.into_iter().zip([context, reviewer, judge]).zip(record.unused.all())
        {
            if !is_settled(stage) {
                let fits = (0.0..=paid.cost_usd + ROUNDING_USD).contains(&claimed.cost_usd);
                ensure!(fits, "it has an unused cost of ${}, and receipts for ${}", claimed.cost_usd, paid.cost_usd);
                paid.clone_from(claimed);
            }
        }
        if !(is_settled(Stage::Context) && is_settled(Stage::Review)) {
            unused.goes = unused.goes.min(record.goes);
        }
        Ok(unused)
    }

    /// Not if a later attempt was begun, or if another entry may have gone on with this one under other limits.
    fn is_closed(&self, used: &StageId, entry: &str) -> bool {
        self.by_work.get(&used.key).into_iter().flatten().all(|Purpose { work, entries, .. }| {
            work.attempt < used.attempt || (work.attempt == used.attempt && entries.iter().any(|name| name == entry))
        })
    }
}
