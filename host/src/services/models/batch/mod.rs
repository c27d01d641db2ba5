//! Calls that go through a provider's batch API, at half the price.
//!
//! A call joins the `queue` and is deferred. [`Batches::settle`] sends each batch on its `flight` through the
//! provider's `api`, and puts the results in the `store`. The same call, made again, finds its result there.

mod api;
mod flight;
mod queue;
mod store;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use tokio_util::sync::CancellationToken;

use self::api::Api;
use self::flight::Flight;
use self::queue::{Batch, Queue};
use self::store::{Delivery, Store};
use super::budget::Hold;
use super::call::CallError;
use super::draft::SetBy;
use super::exchange::Exchange;
use super::fault::{Fault, Kind};
use super::reply::{Finish, Received, Reply};
use super::{Model, lessons, providers};
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::words::one_line;

/// For a call that a batch gave an outage or let expire. Each can take a day.
const MOST_FURTHER_BATCHES: u32 = 2;

pub struct Batches {
    store: Store,
    queue: Mutex<Queue>,
    state: Mutex<State>,
    uploading: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// An earlier process left calls here. Until a pass has counted their cost, no budget knows what it has left.
    is_counting: bool,
    /// A call was deferred only for that.
    has_put_off: bool,
    /// For each model and shape of request, whether a live call has shown how to adapt it.
    rehearsed: BTreeMap<(String, Digest), Arc<tokio::sync::Mutex<bool>>>,
    further_batches: BTreeMap<Digest, u32>,
    /// Results that were handed over. They stay on disk until their records have had time to keep them.
    taken: Vec<Digest>,
}

enum Next {
    Answer(Reply),
    Live,
    Queue,
}

impl Batches {
    pub fn open(folder: &Path) -> Result<Arc<Self>> {
        let store = Store(folder.into());
        let intents = store.intents()?;
        let state = State { is_counting: !intents.is_empty() || store.has_deliveries()?, ..State::default() };
        Ok(Arc::new(Self {
            store,
            queue: Queue::of(intents).into(),
            state: state.into(),
            uploading: Default::default(),
        }))
    }

    /// Submits what is queued, and waits for that and for what an earlier process submitted. False when there was
    /// nothing to do. After `stop`, the batches go on at the provider.
    pub async fn settle(&self, stop: &CancellationToken) -> Result<bool> {
        self.remove_taken()?;
        let batches = self.queue.lock().take();
        let has_work = {
            let mut state = self.state.lock();
            state.is_counting = false;
            std::mem::take(&mut state.has_put_off) || !batches.is_empty()
        };
        let flights = try_join_all(batches.into_iter().map(|batch| self.fly(batch)));
        stop.run_until_cancelled(flights).await.transpose()?;
        Ok(has_work)
    }

    async fn fly(&self, mut batch: Batch) -> Result<()> {
        let Some(model) = batch.model.clone() else { return Ok(()) };
        let api = Api { model: &model.0, protocol: batch.intent.protocol };
        let mut flight = Flight { api, store: &self.store, intent: &mut batch.intent, costs: BTreeMap::new() };
        let landing = flight.fly(batch.unsent.take(), &self.uploading).await?;
        let costs = flight.costs;
        self.queue.lock().land(batch, landing, &costs);
        Ok(())
    }

    pub(super) async fn call(&self, model: &Model, exchange: &mut Exchange<'_>) -> Result<Reply, CallError> {
        let result = self.answer(model, exchange).await;
        // The plugin may go on after this, and so ask the same again in the next pass.
        if let Err(error @ CallError::Invalid(_)) = &result {
            self.queue.lock().failed.insert(exchange.caller.key.clone(), error.clone());
        }
        result
    }

    async fn answer(&self, model: &Model, exchange: &mut Exchange<'_>) -> Result<Reply, CallError> {
        let (caller, request, identity) = (exchange.caller, exchange.request, &model.0.identity);
        self.queue.lock().claim(model, caller)?;
        let next = match self.store.delivery(&caller.key).map_err(unavailable)? {
            Some(delivery) => self.take(&delivery, exchange)?,
            None if providers::has_batches(&identity.provider) => Next::Queue,
            None => Next::Live,
        };
        let is_live = match next {
            Next::Answer(reply) => return Ok(reply),
            other => matches!(other, Next::Live),
        };
        let rehearsed = {
            let mut state = self.state.lock();
            if state.is_counting && !caller.budgets.is_empty() {
                state.has_put_off = true;
                return Err(CallError::Deferred);
            }
            state.rehearsed.entry((identity.id.clone(), lessons::shape(request))).or_default().clone()
        };
        if is_live {
            return exchange.live().await.map(|(reply, _)| reply);
        }
        // A batch would refuse an option once for each request, a day later. One live call finds that out now.
        let mut is_rehearsed = exchange.unless_stopped(rehearsed.lock()).await?;
        if !*is_rehearsed {
            let (reply, is_learnt) = exchange.live().await?;
            *is_rehearsed = is_learnt;
            return Ok(reply);
        }
        drop(is_rehearsed);
        model.0.check_set_up(request)?;
        let funded = exchange.fund(&model.0.draft(request), true).await?;
        self.queue.lock().add(&self.store.0, model, &caller.key, funded).map_err(unavailable)?;
        Err(CallError::Deferred)
    }

    fn take(&self, delivery: &Delivery, exchange: &mut Exchange) -> Result<Next, CallError> {
        let (model, key) = (exchange.model, &exchange.caller.key);
        if self.queue.lock().charged.insert(key.clone()) {
            Hold::owed(&exchange.caller.budgets, 0.0).settle(delivery.cost_usd());
        }
        let limit = delivery.terms.limit;
        let cap_is_raised = limit.set_by == SetBy::Cap && exchange.request.cap > Some(limit.tokens);
        let next = match delivery.read() {
            Ok(received) => match received.completion.finish {
                Finish::BadToolCall(_) | Finish::BrokenOff(_) => {
                    exchange.lose(&received.usage);
                    Ok(Next::Live)
                }
                Finish::Length if cap_is_raised => {
                    exchange.lose(&received.usage);
                    Ok(Next::Queue)
                }
                _ => exchange.accept(received).map(Next::Answer),
            },
            Err(fault) if fault.kind.may_pass() => {
                let mut state = self.state.lock();
                let used = state.further_batches.entry(key.clone()).or_default();
                *used += 1;
                let may_go_on = *used <= model.patience.retries.min(MOST_FURTHER_BATCHES);
                if may_go_on { Ok(Next::Queue) } else { Err(model.give_up(&fault)) }
            }
            // Live, the same error comes at once, and is adapted to or blamed as any other.
            Err(_) => Ok(Next::Live),
        };
        if matches!(next, Ok(Next::Answer(_))) {
            self.state.lock().taken.push(key.clone());
        } else {
            files::remove(&self.store.delivery_path(key)).map_err(unavailable)?;
        }
        next
    }

    fn remove_taken(&self) -> Result<()> {
        let taken = std::mem::take(&mut self.state.lock().taken);
        taken.iter().try_for_each(|key| files::remove(&self.store.delivery_path(key)))
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        if let Err(error) = self.remove_taken() {
            tracing::warn!("{}", one_line(&error));
        }
    }
}

impl Delivery {
    fn read(&self) -> Result<Received, Fault> {
        if let Some(fault) = Fault::reported(self.status, &HeaderMap::new(), "", &self.body, b"") {
            return Err(fault);
        }
        let completion = self.terms.protocol.read(&self.body).map_err(|cause| Fault::new(Kind::Outage, cause))?;
        Ok(Received::new(completion, self.terms.clone(), Duration::ZERO))
    }

    fn cost_usd(&self) -> f64 {
        self.read().map_or(0.0, |received| received.usage.cost_usd)
    }
}

fn unavailable(error: anyhow::Error) -> CallError {
    CallError::Unavailable(one_line(&error))
}
