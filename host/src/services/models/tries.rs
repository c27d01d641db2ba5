//! Sending one draft: the money for each try, its turn at the provider, and the pauses between tries.

use std::time::Duration;

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep, sleep_until};

use super::activity::counted;
use super::budget::{Claim, Hold, Shortfall};
use super::call::CallError;
use super::draft::{Draft, OutputLimit, SetBy, Terms};
use super::exchange::{Exchange, Outcome};
use super::fault::{Fault, Kind};
use super::health::back_off;
use super::price::Price;
use super::reply::{Finish, Received};
use super::size;
use crate::values::usage::Usage;

/// A provider that asks for a longer pause is as good as down.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const MOST_BAD_TOOL_CALLS: u32 = 4;
/// A try that a budget leaves less room than this would be money thrown away.
const FEWEST_TOKENS: u64 = 256;
/// No review needs more. A smaller request that a budget can never pay for shows only that the budget is too small.
const OUTSIZE_OUTPUT: u64 = 128_000;
const OUTSIZE_BYTES: usize = 1 << 20;

/// A request whose worst case is set aside.
pub struct Funded {
    pub body: Bytes,
    pub terms: Terms,
    pub hold: Hold,
}

/// One draft's failed tries.
#[derive(Default)]
struct Tries {
    failures: u32,
    retries_used: u32,
    bad_tool_calls: u32,
    /// The model's count of replies when the first began, and when the last failed.
    replies_at_start: u64,
    replies_at_failure: u64,
}

impl<'a> Exchange<'a> {
    pub async fn send(&mut self, draft: &Draft) -> Result<Outcome, CallError> {
        let (model, activity) = (self.model, &self.caller.activity);
        let replies = model.learnt.health.lock().replies();
        let mut tries = Tries { replies_at_start: replies, replies_at_failure: replies, ..Tries::default() };
        loop {
            model.check_set_up(self.request)?;
            let Funded { body, terms, hold } = self.fund(draft, false).await?;
            let place = self.unless_stopped(counted(&activity.waiting, self.wait_for_turn())).await??;
            let (fault, billed) = match counted(&activity.in_flight, self.try_once(body, &terms)).await {
                Ok(received) => match received.completion.finish.clone() {
                    Finish::BadToolCall(why) => (Fault::new(Kind::BadToolCall, why), received.usage),
                    Finish::BrokenOff(why) => {
                        (Fault::new(Kind::Outage, format!("the reply was broken off ({why})")), received.usage)
                    }
                    _ => {
                        hold.settle(received.usage.cost_usd);
                        model.learnt.health.lock().replied();
                        return Ok(Outcome::Replied(received.into()));
                    }
                },
                Err(fault) => {
                    let billed = if fault.may_be_billed { unseen(&terms, &fault) } else { Usage::default() };
                    self.lost.adaptations.extend(billed.adaptations.iter().cloned());
                    (fault, billed)
                }
            };
            // The fault is noted before the money and the place are freed, so that the next call knows of it.
            let ending = self.pause_after(&fault, &terms, &mut tries);
            hold.settle(billed.cost_usd);
            drop(place);
            self.lose(&billed);
            let Some(pause) = ending? else {
                return Ok(Outcome::Rejected(fault, terms.limit.tokens, terms.likely_input));
            };
            self.unless_stopped(counted(&activity.retrying, sleep(pause))).await?;
        }
    }

    /// Writes the request with a limit on output that every budget can pay for.
    pub async fn fund(&self, draft: &Draft, is_batched: bool) -> Result<Funded, CallError> {
        let (model, budgets, id) = (self.model, &self.caller.budgets, &self.model.identity.id);
        let price = model.facts.price.map(|(price, _)| if is_batched { price.halved() } else { price });
        let mut limit = draft.limit();
        let (mut body, notes) = draft.write(&model.identity, limit.tokens);
        let most_input = size::at_most(&draft.request, &body);
        let (input_usd, usd_per_token) = price.map_or((0.0, 0.0), |price| price.at_worst(most_input));
        if !draft.sends_limit() && draft.ceiling.is_none() && !budgets.is_empty() && usd_per_token > 0.0 {
            return Err(CallError::SetUp(format!(
                "{id} takes no limit on its output, so no call to it is sure to stay within {} (give its \
                 max_output_tokens in the models file)",
                budgets[0]
            )));
        }
        let fewest_tokens = if draft.sends_limit() { limit.tokens.min(FEWEST_TOKENS) } else { limit.tokens };
        let claim = Claim { input_usd, usd_per_token, tokens: limit.tokens, fewest_tokens, is_batched };
        let asks_too_much = limit.set_by == SetBy::Plugin && limit.tokens > OUTSIZE_OUTPUT;
        let least_usd = claim.usd(if asks_too_much { limit.tokens } else { 0 });
        if let Some(budget) = budgets.iter().find(|budget| least_usd > budget.limit())
            && (asks_too_much || body.len() > OUTSIZE_BYTES)
        {
            return Err(CallError::Invalid(format!("the request alone could cost more than the whole of {budget}")));
        }
        let reserved = self.unless_stopped(counted(&self.caller.activity.waiting, claim.reserve(budgets))).await?;
        let (hold, tokens) = reserved.map_err(|shortfall| match shortfall {
            Shortfall::InBatches => CallError::Deferred,
            Shortfall::Spent(budget) => {
                budget.has_refused.store(true, std::sync::atomic::Ordering::Relaxed);
                CallError::Unavailable(format!("the next model call could pass {budget}; raise it to go on"))
            }
        })?;
        if tokens < limit.tokens {
            limit = OutputLimit { tokens, set_by: SetBy::Budget };
            body = draft.write(&model.identity, tokens).0;
        }
        let terms = Terms {
            protocol: draft.protocol,
            limit,
            notes,
            has_tools: !draft.request.tools.is_empty(),
            likely_input: size::likely(&body),
            least_input: size::at_least(&draft.request),
            price,
            worst_usd: claim.usd(tokens),
        };
        Ok(Funded { body, terms, hold })
    }

    pub async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Result<T, CallError> {
        tokio::select! {
            biased;
            () = self.caller.stop.cancelled() => Err(CallError::Halted),
            value = wait => Ok(value),
        }
    }

    async fn try_once(&self, body: Bytes, terms: &Terms) -> Result<Received, Fault> {
        let model = self.model;
        let post = model.http(Method::POST, model.endpoint.address.of(terms.protocol))?;
        let post =
            post.timeout(model.patience.timeout_for(terms.limit.tokens)).header(CONTENT_TYPE, "application/json");
        let started = Instant::now();
        let reply = match model.line.json(post.body(body.clone()), &body).await {
            Err(fault) if fault.kind == Kind::Filtered => {
                return Ok(Received::filtered(model.quote(&fault.cause), terms.clone()));
            }
            other => other?,
        };
        let completion = terms.protocol.read(&reply);
        let unreadable = |cause| Fault { may_be_billed: reply["usage"].is_object(), ..Fault::new(Kind::Outage, cause) };
        Ok(Received::new(completion.map_err(unreadable)?, terms.clone(), started.elapsed()))
    }

    /// How long to pause before the next try. None where only a changed request could do better.
    fn pause_after(&self, fault: &Fault, terms: &Terms, tries: &mut Tries) -> Result<Option<Duration>, CallError> {
        let (model, patience) = (self.model, self.model.patience);
        let mut health = model.learnt.health.lock();
        match fault.kind {
            Kind::Rejected | Kind::OverAllowance => return Ok(None),
            Kind::BadToolCall if tries.bad_tool_calls + 1 < MOST_BAD_TOOL_CALLS => {
                tries.bad_tool_calls += 1;
                return Ok(Some(Duration::ZERO));
            }
            Kind::TimedOut if health.is_hopeless() => health.keep_quiet(patience.timeout_for(terms.limit.tokens)),
            kind if kind.may_pass() => {}
            _ => return Err(model.give_up(fault)),
        }
        let message = model.explain(fault);
        let asked = fault.retry_after.unwrap_or_default();
        health.keep_quiet(asked.min(LONGEST_PAUSE));
        if asked > LONGEST_PAUSE {
            let message = format!("{message} (it asks for a pause of {} seconds)", asked.as_secs());
            health.give_up(&message);
            return Err(CallError::Unavailable(message));
        }
        // A limit that lets other calls through is a queue, and no reason to give up.
        let is_limit = matches!(fault.kind, Kind::RateLimited | Kind::OutOfFiles);
        let queueing = is_limit && health.replies() > tries.replies_at_failure;
        if health.is_down() || (tries.retries_used == patience.retries && !queueing) {
            if health.replies() == tries.replies_at_start {
                health.lost_a_call(&message);
            }
            return Err(CallError::Unavailable(message));
        }
        let pause = asked + back_off(tries.failures);
        tries.failures += 1;
        tries.retries_used += u32::from(!queueing);
        tries.replies_at_failure = health.replies();
        if model.is_first_to_say("retrying") {
            tracing::info!("{message}; retrying");
        }
        Ok(Some(pause))
    }

    async fn wait_for_turn(&self) -> Result<SemaphorePermit<'a>, CallError> {
        let model = self.model;
        let next_start = || model.check_set_up(self.request).and_then(|()| model.learnt.health.lock().next_start());
        loop {
            while let Some(start) = next_start()? {
                sleep_until(start).await;
            }
            let place = model.line.throttle.admit().await;
            if next_start()?.is_none() {
                return Ok(place);
            }
        }
    }
}

/// What a try is taken to have cost when the model may have worked on it, and no count came.
fn unseen(terms: &Terms, fault: &Fault) -> Usage {
    // The error holds the call that the model wrote, but not its thought.
    let likely =
        |price: Price| price.cost(terms.likely_input, size::likely(fault.cause.as_bytes())).min(terms.worst_usd);
    let (cost_usd, note) = match terms.price {
        // Without a price there is no sum to count, but a long wait is worth a record.
        None => return Usage { unpriced_calls: (!matches!(fault.kind, Kind::Outage)).into(), ..Usage::default() },
        Some(price) if fault.kind == Kind::BadToolCall => (likely(price), "token counts estimated"),
        Some(_) => (terms.worst_usd, "a try without a reply counted at its worst cost"),
    };
    Usage { cost_usd, adaptations: [note.into()].into(), ..Usage::default() }
}
