//! A ceiling on money: no try starts unless its worst case still fits.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures_util::future::select_all;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

pub struct Budget {
    /// The option that set it, such as `--max-cost`.
    flag: String,
    limit: f64,
    ledger: Mutex<Ledger>,
    settled: Notify,
    /// Whether a call was not made for lack of its money.
    pub has_refused: AtomicBool,
}

#[derive(Default)]
struct Ledger {
    spent: f64,
    live: Held,
    batched: Held,
}

#[derive(Default)]
struct Held {
    usd: f64,
    holds: usize,
}

/// What a try could cost.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub input_usd: f64,
    pub usd_per_token: f64,
    /// The output that it would like to allow, and the least that is worth paying for.
    pub tokens: u64,
    pub fewest_tokens: u64,
    pub is_batched: bool,
}

pub(super) enum Shortfall {
    /// This budget can't pay for it, whatever the other calls come to.
    Spent(Arc<Budget>),
    /// Batches hold the money, and are not waited for.
    InBatches,
}

/// Money set aside in some budgets. Dropped unsettled, it is freed.
pub(super) struct Hold {
    budgets: Vec<Arc<Budget>>,
    usd: f64,
    is_batched: bool,
    cost: f64,
}

impl Budget {
    pub fn new(flag: &str, limit: f64, spent: f64) -> Arc<Self> {
        let ledger = Mutex::new(Ledger { spent, ..Ledger::default() });
        Arc::new(Self { flag: flag.into(), limit, ledger, settled: Notify::new(), has_refused: false.into() })
    }

    pub(super) fn limit(&self) -> f64 {
        self.limit
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.flag, self.limit)
    }
}

impl Ledger {
    fn held(&mut self, is_batched: bool) -> &mut Held {
        if is_batched { &mut self.batched } else { &mut self.live }
    }
}

impl Claim {
    pub fn usd(&self, tokens: u64) -> f64 {
        self.input_usd + tokens as f64 * self.usd_per_token
    }

    /// The most output that this much money allows, if that is enough.
    fn tokens_for(&self, usd: f64) -> Option<u64> {
        if self.usd(self.tokens) <= usd {
            return Some(self.tokens);
        }
        Some(((usd - self.input_usd) / self.usd_per_token) as u64).filter(|&tokens| tokens >= self.fewest_tokens)
    }

    /// Gives the hold, and the output that it covers. Most calls cost far less than was held, so this waits for
    /// those under way, and takes less than it wants only when it is alone.
    pub async fn reserve(&self, budgets: &[Arc<Budget>]) -> Result<(Hold, u64), Shortfall> {
        loop {
            let changes: Vec<_> = budgets.iter().map(|budget| Box::pin(budget.settled.notified())).collect();
            if let Some(reserved) = self.reserve_now(budgets)? {
                return Ok(reserved);
            }
            select_all(changes).await;
        }
    }

    fn reserve_now(&self, budgets: &[Arc<Budget>]) -> Result<Option<(Hold, u64)>, Shortfall> {
        let mut ledgers = lock_all(budgets);
        let (mut tokens, mut live, mut batched) = (self.tokens, false, false);
        for (budget, ledger) in &ledgers {
            let left = budget.limit - ledger.spent;
            tokens = tokens.min(self.tokens_for(left).ok_or_else(|| Shortfall::Spent(Arc::clone(budget)))?);
        }
        for (budget, ledger) in &ledgers {
            let held = ledger.live.usd + ledger.batched.usd;
            if self.usd(tokens) > budget.limit - ledger.spent - held {
                live |= ledger.live.holds > 0;
                batched |= ledger.batched.holds > 0;
            }
        }
        match (live, batched) {
            (true, _) => Ok(None),
            (_, true) => Err(Shortfall::InBatches),
            _ => Ok(Some((Hold::enter(&mut ledgers, self.usd(tokens), self.is_batched), tokens))),
        }
    }
}

type Locked<'a> = Vec<(&'a Arc<Budget>, MutexGuard<'a, Ledger>)>;

/// Always in the same order, so that two callers can't wait for each other.
fn lock_all(budgets: &[Arc<Budget>]) -> Locked<'_> {
    let mut budgets: Vec<_> = budgets.iter().collect();
    budgets.sort_by_key(|budget| Arc::as_ptr(budget));
    budgets.into_iter().map(|budget| (budget, budget.ledger.lock())).collect()
}

impl Hold {
    /// For a request that an earlier process put in a batch. It will be billed whether or not it fits.
    pub fn owed(budgets: &[Arc<Budget>], usd: f64) -> Self {
        Self::enter(&mut lock_all(budgets), usd, true)
    }

    fn enter(ledgers: &mut Locked, usd: f64, is_batched: bool) -> Self {
        for (_, ledger) in ledgers.iter_mut() {
            let held = ledger.held(is_batched);
            *held = Held { usd: held.usd + usd, holds: held.holds + 1 };
        }
        Self { budgets: ledgers.iter().map(|(budget, _)| Arc::clone(budget)).collect(), usd, is_batched, cost: 0.0 }
    }

    pub fn settle(mut self, cost: f64) {
        self.cost = cost;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        for budget in &self.budgets {
            let mut ledger = budget.ledger.lock();
            ledger.spent += self.cost;
            let held = ledger.held(self.is_batched);
            held.holds -= 1;
            held.usd = if held.holds == 0 { 0.0 } else { held.usd - self.usd };
            budget.settled.notify_waiters();
        }
    }
}
