//! One model, and what all calls to it share.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use url::Url;

use super::adapt::Change;
use super::address::shown;
use super::call::{Answered, CallError, Caller};
use super::cuts::WIDEN;
use super::draft::{Draft, ROOM};
use super::endpoint::Endpoint;
use super::exchange::Exchange;
use super::fault::{Fault, Kind};
use super::health::Health;
use super::lessons::Lessons;
use super::line::Line;
use super::price::Price;
use super::protocol::Protocol;
use super::providers;
use super::request::ChatRequest;
use crate::services::net;
use crate::values::identity::ModelIdentity;
use crate::values::usage::{Tariff, Usage};
use crate::values::words::{one_line, plain};

const LONGEST_CAUSE: usize = 500;

#[derive(Clone)]
pub struct Model(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub identity: ModelIdentity,
    pub endpoint: Endpoint,
    pub line: Arc<Line>,
    pub facts: Facts,
    pub patience: Patience,
    /// A bad key or a spent quota, which all models on that key share.
    pub account_fault: Arc<OnceLock<String>>,
    pub learnt: Learnt,
}

#[derive(Default)]
pub(super) struct Facts {
    /// With where it is from.
    pub price: Option<(Price, &'static str)>,
    pub max_output: Option<u64>,
    /// The operator set `max_output`, so a request without a limit gets all of it.
    pub max_output_is_chosen: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub retries: u32,
    /// For one try.
    pub timeout: Option<Duration>,
}

#[derive(Default)]
pub(super) struct Learnt {
    pub health: Mutex<Health>,
    pub lessons: Mutex<Lessons>,
    fault: OnceLock<String>,
    tools_fault: OnceLock<String>,
    /// The kinds of thing that have been said about it, since each is said once.
    said: Mutex<BTreeSet<&'static str>>,
}

impl Model {
    pub fn identity(&self) -> ModelIdentity {
        self.0.identity.clone()
    }

    pub fn price(&self) -> Option<Price> {
        self.0.facts.price.map(|(price, _)| price)
    }

    /// The prices in use and where they are from, for the run's own record.
    pub fn tariff(&self) -> Option<Tariff> {
        self.0.facts.price.map(|(price, source)| price.tariff(source))
    }

    /// Says which variable to set if the model needs a key and has none. It makes no call.
    pub fn check_key(&self) -> Result<()> {
        net::authorities()?;
        self.0.endpoint.headers().map(drop).with_context(|| format!("cannot use the model {}", self.0.identity.id))
    }

    pub async fn call(&self, request: &ChatRequest, caller: &Caller) -> Answered {
        let mut exchange = Exchange { model: &self.0, caller, request, lost: Usage::default() };
        let result = match &caller.batches {
            Some(batches) => batches.call(self, &mut exchange).await,
            None => exchange.live().await.map(|(reply, _)| reply),
        };
        Answered { result, lost: Usage { latency_ms: 0.0, ..exchange.lost } }
    }
}

impl Patience {
    /// As the providers' own clients wait: ten minutes, and up to an hour for 128,000 tokens.
    pub fn timeout_for(self, tokens: u64) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs((tokens.min(128_000) * 3600 / 128_000).max(600)))
    }
}

impl Shared {
    /// The request as this model is known to need it.
    pub fn draft(&self, request: &ChatRequest) -> Draft {
        let ModelIdentity { provider, name, .. } = &self.identity;
        let is_switched = request.answers().any(|answer| !answer.reasoning_items.is_empty())
            && self.endpoint.protocol == Protocol::ChatCompletions
            && matches!(provider.as_str(), "openai" | "azure");
        let mut draft = Draft {
            room: self.facts.max_output.filter(|_| self.facts.max_output_is_chosen).unwrap_or(ROOM),
            ceiling: self.facts.max_output,
            // A prompt that is sent once would only cost more.
            asks_for_cache: !request.tools.is_empty() && providers::caches_on_request(provider, name),
            ..Draft::new(request.clone(), self.endpoint.protocol)
        };
        if is_switched {
            Change::UseResponses.apply(&mut draft);
        }
        self.learnt.lessons.lock().apply(request, &mut draft);
        draft
    }

    pub fn http(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        let headers = self.endpoint.headers().map_err(|error| Fault::new(Kind::Forbidden, one_line(&error)))?;
        Ok(self.line.client()?.request(method, url).headers(headers))
    }

    /// A fault of the set-up that an earlier call met, and that this request would meet too.
    pub fn check_set_up(&self, request: &ChatRequest) -> Result<(), CallError> {
        let of_tools = self.learnt.tools_fault.get().filter(|_| !request.tools.is_empty());
        let known = self.account_fault.get().or(self.learnt.fault.get()).or(of_tools);
        known.map_or(Ok(()), |cause| Err(CallError::SetUp(cause.clone())))
    }

    /// The end of a call that met this fault and tries no more. A fault of the set-up is remembered.
    pub fn give_up(&self, fault: &Fault) -> CallError {
        let message = self.explain(fault);
        let memory = match fault.kind {
            Kind::Rejected if self.is_window_too_small(fault) => return CallError::Unavailable(message),
            Kind::Rejected | Kind::Filtered | Kind::BadToolCall | Kind::Oversize => return CallError::Invalid(message),
            Kind::RateLimited | Kind::Outage | Kind::TimedOut | Kind::OutOfFiles | Kind::OverAllowance => {
                return CallError::Unavailable(message);
            }
            Kind::BadKey | Kind::SpentQuota => &*self.account_fault,
            Kind::NoTools => &self.learnt.tools_fault,
            Kind::Forbidden | Kind::DailyLimit | Kind::Misdirected | Kind::Unreachable(_) | Kind::RejectsAll => {
                &self.learnt.fault
            }
        };
        CallError::SetUp(memory.get_or_init(|| message).clone())
    }

    /// A hosted model's window is its own, and a plugin's to keep within. The operator chose any other.
    fn is_window_too_small(&self, fault: &Fault) -> bool {
        fault.overflow.is_some_and(|overflow| overflow.is_self_hosted || !providers::is_hosted(&self.identity.provider))
    }

    /// A server's words as one short line without the key.
    pub fn quote(&self, words: &str) -> String {
        let line = self.endpoint.credentials.redact(&plain(words)).split_whitespace().collect::<Vec<_>>().join(" ");
        console::truncate_str(&line, LONGEST_CAUSE, "...").into()
    }

    pub fn explain(&self, fault: &Fault) -> String {
        let (ModelIdentity { id, name, .. }, cause) = (&self.identity, self.quote(&fault.cause));
        match fault.kind {
            Kind::Rejected if self.is_window_too_small(fault) => {
                format!("the window of {id} is too small for the prompt: {cause} ({WIDEN})")
            }
            Kind::Rejected | Kind::Filtered => format!("{id} rejected the request: {cause}"),
            Kind::RejectsAll => {
                format!("{id} rejects every request, even the simplest: {cause} (check the account and the server)")
            }
            Kind::NoTools => format!(
                "{id} takes no tools: {cause} (turn on the server's tool calls, or choose another model or reviewer)"
            ),
            Kind::BadToolCall => format!("{id} wrote a bad tool call each time that it was asked: {cause}"),
            Kind::Oversize => format!("{id} was asked for too much: {cause}"),
            Kind::RateLimited => format!("{id} is rate limited: {cause}"),
            Kind::Outage | Kind::OverAllowance => format!("{id} is unavailable: {cause}"),
            Kind::TimedOut => format!("{id} is unavailable: {cause} (see `--request-timeout`)"),
            Kind::OutOfFiles => format!("{id} is unavailable: {cause} (raise `ulimit -n`, or lower `--concurrency`)"),
            Kind::Unreachable(advice) => format!("{id} is unavailable: {cause} ({advice})"),
            Kind::BadKey | Kind::Forbidden => {
                format!("{id} refused the key: {cause} (check {})", self.endpoint.credentials.key_place)
            }
            Kind::SpentQuota | Kind::DailyLimit => {
                format!("the quota for {id} is spent: {cause} (run this again once it is renewed)")
            }
            Kind::Misdirected => {
                let address = self.endpoint.address.of(self.endpoint.protocol);
                format!("{id} was not found: {cause} (check the name {name} and the address {})", shown(&address))
            }
        }
    }

    pub fn is_first_to_say(&self, kind: &'static str) -> bool {
        self.learnt.said.lock().insert(kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_grows_with_the_limit_on_output() {
        let waits =
            [4000, ROOM, 128_000, u64::MAX].map(|limit| Patience { retries: 0, timeout: None }.timeout_for(limit));
        assert_eq!(waits.map(|wait| wait.as_secs()), [600, 900, 3600, 3600]);
    }
}
