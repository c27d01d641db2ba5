//! A ceiling on money: no try starts unless its worst case still fits.

use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::lock;

pub struct Budget {
    /// The option that set it, such as `--max-cost`.
    flag: String,
    limit: f64,
    ledger: Mutex<Ledger>,
    settled: Notify,
}

#[derive(Default)]
struct Ledger {
    spent: f64,
    /// For the tries in flight.
    held: f64,
    holds: usize,
}

impl Budget {
    pub fn new(flag: &str, limit: f64, spent: f64) -> Arc<Self> {
        let ledger = Mutex::new(Ledger { spent, ..Ledger::default() });
        Arc::new(Self { flag: flag.into(), limit, ledger, settled: Notify::new() })
    }

    pub fn spent(&self) -> f64 {
        lock(&self.ledger).spent
    }
}
