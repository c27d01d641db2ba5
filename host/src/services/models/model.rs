//! One model, and a call to it from the first try to the last.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};

use super::activity::{Activity, counted};
use super::adapt::{Change, Lesson, Lessons};
use super::endpoint::Endpoint;
use super::fault::{Fault, Kind};
use super::halt::Halt;
use super::health::{Health, back_off};
use super::price::Price;
use super::providers::Protocol;
use super::reply::Reply;
use super::request::ChatRequest;
use super::throttle::Throttle;
use super::{anthropic, chat_completions};
use crate::services::net;
use crate::values::identity::ModelIdentity;
use crate::values::words::{one_line, plain};

const LARGEST_REPLY: usize = 8 << 20;
const LONGEST_CAUSE: usize = 500;
/// A provider that asks for a longer pause is as good as down.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// The provider rejects this request as malformed or too long, which is the plugin's fault.
    #[error("{0}")]
    Invalid(String),
    /// An outage, which leaves the record unfinished.
    #[error("{0}")]
    Unavailable(String),
    /// A bad key, a spent quota or an unknown model, which stops the run.
    #[error("{0}")]
    Fatal(String),
    #[error("the run was stopped")]
    Halted,
}

#[derive(Clone, Copy)]
pub struct Patience {
    pub retries: u32,
    /// For one try.
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct Model(Arc<Shared>);

struct Shared {
    identity: ModelIdentity,
    endpoint: Endpoint,
    price: Option<Price>,
    throttle: Arc<Throttle>,
    patience: Patience,
    client: OnceLock<Result<reqwest::Client, String>>,
    health: Mutex<Health>,
    lessons: Mutex<Lessons>,
    first_retry: Once,
}

/// One call's failed tries.
struct Tries {
    failures: u32,
    retries_used: u32,
    /// The model's count of replies when the call began, and when it last failed.
    replies_at_start: u64,
    replies_at_failure: u64,
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Model").field(&self.0.identity).finish()
    }
}

impl Model {
    pub(super) fn new(
        identity: ModelIdentity,
        endpoint: Endpoint,
        price: Option<Price>,
        throttle: Arc<Throttle>,
        patience: Patience,
    ) -> Self {
        let (client, health, lessons) = Default::default();
        let first_retry = Once::new();
        Self(Arc::new(Shared { identity, endpoint, price, throttle, patience, client, health, lessons, first_retry }))
    }

    pub fn identity(&self) -> ModelIdentity {
        self.0.identity.clone()
    }

    pub fn price(&self) -> Option<Price> {
        self.0.price
    }

    /// Says which variable to set if the model needs a key and has none. It makes no call.
    pub fn check_key(&self) -> Result<()> {
        self.0.endpoint.headers().map(drop).with_context(|| format!("cannot use the model {}", self.0.identity.id))
    }

    /// The prices in use and where they are from, for the run's own record.
    pub fn tariff(&self) -> Option<crate::values::usage::Tariff> {
        None
    }

    pub async fn call(&self, request: &ChatRequest, caller: &super::call::Caller) -> super::call::Answered {
        use super::call::CallError as New;
        let mut capped = request.clone();
        if let Some(cap) = request.cap.filter(|&cap| request.max_tokens.unwrap_or(4096) > cap) {
            capped.cap_max_tokens(cap);
        }
        let halt = Halt::default();
        let chat = self.chat(&capped, &caller.activity, &halt);
        tokio::pin!(chat);
        let result = tokio::select! {
            biased;
            () = caller.stop.cancelled() => { halt.raise(); chat.await }
            result = &mut chat => result,
        };
        let is_capped = capped.max_tokens != request.max_tokens;
        let result = result.map(|reply| Reply {
            cut_by_cap: is_capped && reply.body["choices"][0]["finish_reason"] == "length",
            ..reply
        });
        let result = result.map_err(|error| match error {
            CallError::Invalid(cause) => New::Invalid(cause),
            CallError::Unavailable(cause) => New::Unavailable(cause),
            CallError::Fatal(cause) => New::SetUp(cause),
            CallError::Halted => New::Halted,
        });
        super::call::Answered { result, lost: Default::default() }
    }

    /// Once `halt` is raised no try starts, but one under way still gives its reply.
    pub async fn chat(&self, request: &ChatRequest, activity: &Activity, halt: &Halt) -> Result<Reply, CallError> {
        let client = self.client()?;
        let mut request = request.clone();
        let mut notes = lock(&self.0.lessons).apply(&mut request);
        let mut lessons = Vec::new();
        let replies = lock(&self.0.health).replies();
        let mut tries = Tries { failures: 0, retries_used: 0, replies_at_start: replies, replies_at_failure: replies };
        loop {
            let place = halt.or(counted(&activity.waiting, self.wait_for_turn())).await??;
            let fault = match counted(&activity.in_flight, self.try_once(client, &request, notes.clone())).await {
                Ok(reply) => {
                    lock(&self.0.health).replied();
                    lock(&self.0.lessons).learn(lessons);
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            if fault.kind == Kind::Rejected
                && let Some(change) = Change::answering(&fault.cause, &request, self.0.endpoint.protocol)
                && lessons.len() < Change::MOST_IN_A_CALL
            {
                lessons.push(Lesson::new(change, &request));
                notes.insert(change.apply(&mut request));
                continue;
            }
            let pause = self.pause_after(&fault, &mut tries)?;
            drop(place);
            halt.or(counted(&activity.retrying, sleep(pause))).await?;
        }
    }

    /// Made on first use, since loading the system's certificates takes a while.
    fn client(&self) -> Result<&reqwest::Client, CallError> {
        let build = || -> Result<reqwest::Client> {
            self.check_key()?;
            let builder = net::client()
                .default_headers(self.0.endpoint.headers()?)
                .timeout(self.0.patience.timeout)
                // A redirect would take the key and the code under review somewhere else.
                .redirect(reqwest::redirect::Policy::none());
            let builder = if self.0.endpoint.is_loopback() { builder.no_proxy() } else { builder };
            let plain = self.0.endpoint.is_loopback() && self.0.endpoint.url.scheme() == "http";
            Ok(if plain { builder.tls_certs_only([]) } else { builder }.build()?)
        };
        let client = self.0.client.get_or_init(|| build().map_err(|error| one_line(&error)));
        client.as_ref().map_err(|cause| CallError::Fatal(cause.clone()))
    }

    async fn wait_for_turn(&self) -> Result<tokio::sync::SemaphorePermit<'_>, CallError> {
        let next_start = || lock(&self.0.health).next_start();
        loop {
            while let Some(start) = next_start()? {
                sleep_until(start).await;
            }
            let place = self.0.throttle.admit().await;
            if next_start()?.is_none() {
                return Ok(place);
            }
        }
    }

    async fn try_once(
        &self,
        client: &reqwest::Client,
        request: &ChatRequest,
        mut notes: BTreeSet<String>,
    ) -> Result<Reply, Fault> {
        let Shared { identity, endpoint, price, .. } = &*self.0;
        let sent = match endpoint.protocol {
            Protocol::ChatCompletions => chat_completions::write(identity, request),
            Protocol::Anthropic => anthropic::write(&identity.name, request, &mut notes),
        };
        let started = Instant::now();
        let body = self.post(client, &sent.to_string()).await?;
        let completion = match endpoint.protocol {
            Protocol::ChatCompletions => chat_completions::read(&body),
            Protocol::Anthropic => anthropic::read(&body),
        };
        let completion = completion.map_err(|cause| Fault::new(Kind::Outage, cause))?;
        let mut reply = completion.into_reply(request, *price, started.elapsed(), notes);
        endpoint.redact_reply(&mut reply.body);
        Ok(reply)
    }

    async fn post(&self, client: &reqwest::Client, sent: &str) -> Result<Value, Fault> {
        let post = client.post(self.0.endpoint.url.clone()).header(CONTENT_TYPE, "application/json");
        let mut response = post.body(sent.to_owned()).send().await.map_err(|error| self.broken(error))?;
        let bytes = net::read_body(&mut response, LARGEST_REPLY).await.map_err(|error| self.broken(error))?;
        let bytes = bytes
            .ok_or_else(|| Fault::new(Kind::Hopeless, format!("the reply is over {} MiB", LARGEST_REPLY >> 20)))?;
        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        // Written anew, so that no escape hides the key from redaction.
        let text = if body.is_null() { text } else { body.to_string().into() };
        match Fault::reported(response.status().as_u16(), response.headers(), &text, &body, sent) {
            Some(fault) => Err(fault),
            None if body.is_null() => Err(Fault::new(Kind::Outage, format!("the reply is not JSON: {text}"))),
            None => Ok(body),
        }
    }

    fn broken(&self, error: reqwest::Error) -> Fault {
        let address = &self.0.endpoint;
        if error.is_timeout() {
            return Fault::new(Kind::TimedOut, format!("{address} did not answer in time"));
        }
        let what = if error.is_connect() { "cannot reach" } else { "lost the connection to" };
        let error = anyhow::Error::new(error.without_url());
        Fault::new(Kind::Outage, format!("{what} {address}: {}", error.root_cause()))
    }

    /// How long to pause before the next try, or the error that ends the call.
    fn pause_after(&self, fault: &Fault, tries: &mut Tries) -> Result<Duration, CallError> {
        let message = self.explain(fault);
        let mut health = lock(&self.0.health);
        match fault.kind {
            Kind::Rejected => return Err(CallError::Invalid(message)),
            Kind::Hopeless => return Err(CallError::Unavailable(message)),
            Kind::BadKey | Kind::SpentQuota | Kind::Misdirected => {
                health.stop(&message);
                return Err(CallError::Fatal(message));
            }
            Kind::TimedOut if health.is_hopeless() => health.keep_quiet(self.0.patience.timeout),
            Kind::RateLimited | Kind::Outage | Kind::TimedOut => {}
        }
        let asked = fault.retry_after.unwrap_or_default();
        health.keep_quiet(asked.min(LONGEST_PAUSE));
        if asked > LONGEST_PAUSE {
            let message = format!("{message} (it asks for a pause of {} seconds)", asked.as_secs());
            health.give_up(&message);
            return Err(CallError::Unavailable(message));
        }
        // A rate limit that lets other calls through is a queue, and no reason to give up.
        let queueing = fault.kind == Kind::RateLimited && health.replies() > tries.replies_at_failure;
        if health.is_down() || (tries.retries_used == self.0.patience.retries && !queueing) {
            if health.replies() == tries.replies_at_start {
                health.lost_a_call(&message);
            }
            return Err(CallError::Unavailable(message));
        }
        let pause = asked + back_off(tries.failures);
        tries.failures += 1;
        tries.retries_used += u32::from(!queueing);
        tries.replies_at_failure = health.replies();
        self.0.first_retry.call_once(|| tracing::info!("{message}; retrying"));
        Ok(pause)
    }

    /// One short line without the key.
    fn explain(&self, fault: &Fault) -> String {
        let Shared { identity: ModelIdentity { id, name, .. }, endpoint, .. } = &*self.0;
        let cause = endpoint.redact(&plain(&fault.cause)).split_whitespace().collect::<Vec<_>>().join(" ");
        let cause = console::truncate_str(&cause, LONGEST_CAUSE, "...");
        match fault.kind {
            Kind::Rejected => format!("{id} rejected the request: {cause}"),
            Kind::RateLimited => format!("{id} is rate limited: {cause}"),
            Kind::Outage | Kind::Hopeless => format!("{id} is unavailable: {cause}"),
            Kind::TimedOut => format!("{id} is unavailable: {cause} (see `--request-timeout`)"),
            Kind::BadKey => format!("{id} refused the key: {cause} (check {})", endpoint.key_place),
            Kind::SpentQuota => format!("the quota for {id} is spent: {cause} (run this again once it is renewed)"),
            Kind::Misdirected => {
                format!("{id} was not found: {cause} (check the name {name} and the address {endpoint})")
            }
        }
    }
}

/// No update under these locks can be left half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
