//! The `llm` capability: one record's line to the operator's model, within its limits and the run's budgets.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use super::bindings::llm;
pub use super::bindings::llm::Error;
use super::meter::{Meter, Stopped};
use super::state::State;
use super::tape::{self, Slot, Tape};
use super::{Interruption, Sandbox, abridge, tokens};
use crate::services::models::call::{Answered, CallError, Caller};
use crate::services::models::{ChatRequest, Model, Reply};
use crate::values::identity::{ModelIdentity, Role};
use crate::values::json;
use crate::values::usage::Usage;

/// Of one `chat-all`. The rest wait for these.
const MOST_IN_FLIGHT: usize = 16;
/// What the first release took a request without `max_tokens` to ask for.
const USUAL_OUTPUT_TOKENS: u64 = 4096;

/// A reply, or the provider's reason for rejecting the request.
pub(super) type Answer = Result<Reply, String>;
type Chatted = Result<String, Error>;

impl tape::Reply for Answer {
    const KIND: &'static str = "llm";
    const PAID: bool = true;

    fn paid(&self) -> Option<Usage> {
        let usage = &self.as_ref().ok()?.usage;
        Some(if usage.reused_calls > 0 { Usage::default() } else { usage.clone() })
    }

    fn reused(mut self) -> Self {
        self.iter_mut().for_each(|reply| reply.usage.reused_calls = 1);
        self
    }

    fn is_cut(&self) -> bool {
        self.as_ref().is_ok_and(|reply| reply.cut_by_cap)
    }
}

/// Any number of threads may call it at once.
pub struct Line {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) meter: Arc<Meter>,
    pub(super) tape: Arc<Tape>,
    pub(super) role: Role,
    /// A replay has the identity alone.
    pub(super) model: (Option<ModelIdentity>, Option<Model>),
    pub(super) tally: Mutex<Tally>,
}

#[derive(Default)]
pub(super) struct Tally {
    calls: u64,
    told_over_budget: bool,
    pub usage: Usage,
}

/// A request that has its place on the tape.
struct Admitted {
    request: ChatRequest,
    slot: Slot,
    asks_past_cap: bool,
}

impl llm::Host for State {
    fn chat(&mut self, request: String) -> wasmtime::Result<Chatted> {
        Ok(self.line.chat(request)?)
    }

    fn chat_all(&mut self, requests: Vec<String>) -> wasmtime::Result<Vec<Chatted>> {
        let (mut requests, mut answers) = (requests.into_iter().peekable(), Vec::new());
        while requests.peek().is_some() {
            answers.extend(self.line.chat_together(requests.by_ref().take(MOST_IN_FLIGHT).collect())?);
        }
        Ok(answers)
    }
}

impl Line {
    /// Takes and gives chat-completions JSON, and blocks. [`Stopped`] means that the record is over.
    pub fn chat(&self, request: String) -> Result<Chatted, Stopped> {
        self.chat_together(vec![request])?.pop().ok_or(Stopped)
    }

    /// Requests are admitted and replies are counted in order, so which comes back first changes nothing.
    fn chat_together(&self, requests: Vec<String>) -> Result<Vec<Chatted>, Stopped> {
        let was_told = self.tally().told_over_budget;
        let spent = {
            let usage = &self.tally().usage;
            usage.input_tokens.saturating_add(usage.output_tokens)
        };
        let share = self.meter.limits.max_llm_tokens.saturating_sub(spent) / requests.len().max(1) as u64;
        let admitted = requests.into_iter().map(|request| self.admit(&request, share, was_told));
        let admitted: Vec<Result<Admitted, Error>> = admitted.collect::<Result<_, _>>()?;

        let span = tracing::Span::current();
        let fill = |it: &Admitted| span.in_scope(|| self.tape.fill(&it.slot, || self.ask(it)));
        let filled: Vec<_> = match &admitted[..] {
            [Ok(only)] => vec![fill(only)],
            several => std::thread::scope(|scope| {
                let start = |it| std::thread::Builder::new().spawn_scoped(scope, move || fill(it));
                let threads: Vec<_> = several.iter().flatten().map(start).collect();
                let no_thread = || Err(Interruption::Unfinished("the host could not start a thread for a call".into()));
                threads.into_iter().map(|it| it.ok().and_then(|it| it.join().ok()).unwrap_or_else(no_thread)).collect()
            }),
        };
        let mut filled = filled.into_iter();
        let count = |admitted: Result<Admitted, Error>| match admitted {
            Ok(it) => self.count(&it, filled.next().ok_or(Stopped)?.map_err(|cause| self.meter.interrupt(cause))?),
            Err(error) => Ok(Err(error)),
        };
        admitted.into_iter().map(count).collect()
    }

    fn admit(&self, text: &str, tokens_left: u64, was_told: bool) -> Result<Result<Admitted, Error>, Stopped> {
        if self.meter.readings().stop.is_some() {
            return Err(Stopped);
        }
        let calls = {
            let mut tally = self.tally();
            tally.calls += 1;
            tally.calls
        };
        if calls > self.meter.limits.max_llm_calls {
            return self.over_budget("made too many model calls", "max_llm_calls", was_told);
        }
        let Some(model) = self.model.0.clone() else {
            self.meter.refuse(match self.role {
                Role::Context => {
                    "called `llm`, which takes `--context-model`, and \"llm\" among plugin.toml's capabilities"
                }
                Role::Reviewer => "called `llm`, which takes `--model`, and \"llm\" among plugin.toml's capabilities",
                Role::Judge => {
                    "called `llm`, which takes `--judge-model`, and \"llm\" among plugin.toml's capabilities"
                }
            });
            return Ok(Err(Error::Denied("this plugin was given no model".to_owned())));
        };
        let cap = tokens_left.saturating_sub(tokens(text) as u64);
        if cap == 0 {
            return self.over_budget("used too many model tokens", "max_llm_tokens", was_told);
        }
        let parse = || {
            let text = String::from_utf8_lossy(&json::standardise(text.as_bytes())).into_owned();
            Ok((ChatRequest::parse(&text)?, json::parse::<Value>(&text).map_err(|refusal| format!("it is {refusal}"))?))
        };
        let (mut request, recorded) = match parse() {
            Ok(parsed) => parsed,
            Err(cause) => return Ok(Err(self.rejected("the host", cause))),
        };
        let asked = recorded["max_tokens"].as_u64().or(recorded["max_completion_tokens"].as_u64());
        request.cap_output(cap);
        let mut slot = self.tape.slot::<Answer>(recorded);
        slot.model = Some((model, cap));
        Ok(Ok(Admitted { request, slot, asks_past_cap: asked.unwrap_or(USUAL_OUTPUT_TOKENS) > cap }))
    }

    fn ask(&self, Admitted { request, slot, .. }: &Admitted) -> Result<Answer, Interruption> {
        let (model, request) = (self.model.1.clone().ok_or(Interruption::Halted)?, request.clone());
        let caller = Caller {
            activity: self.sandbox.activity.clone(),
            stop: self.sandbox.stop.clone(),
            budgets: self.tape.payer.budgets.clone(),
            batches: self.tape.payer.batches.clone(),
            key: self.tape.name(slot),
        };
        tracing::debug!(model = model.identity().id, "calling a model");
        // Boxed, or its copies would take pages of every waiting record's stack.
        let call = async move { Box::pin(model.call(&request, &caller)).await };
        let Answered { result, lost } = self.sandbox.wait_for(call)?;
        // A reply in hand matters more than the note of a loss.
        let noted = self.tape.lose(&lost, matches!(result, Err(CallError::Unavailable(_))));
        match (result, noted) {
            (Ok(reply), _) => Ok(Ok(reply)),
            (_, Err(error)) => Err(error.into()),
            (Err(CallError::Invalid(cause)), _) => Ok(Err(cause)),
            (Err(CallError::Unavailable(cause) | CallError::SetUp(cause)), _) => Err(Interruption::Unfinished(cause)),
            (Err(CallError::Deferred), _) => Err(Interruption::Deferred),
            (Err(CallError::Halted), _) => Err(Interruption::Halted),
        }
    }

    fn count(&self, admitted: &Admitted, (answer, size): (Answer, usize)) -> Result<Chatted, Stopped> {
        answer.iter().for_each(|reply| self.tally().usage += &reply.usage);
        self.meter.transferred(size)?;
        let reply = match answer {
            Ok(reply) => reply,
            Err(cause) => return Ok(Err(self.rejected("the provider", cause))),
        };
        if reply.cut_by_cap || admitted.asks_past_cap && reply.body["choices"][0]["finish_reason"] == "length" {
            self.meter.refuse(&self.meter.limits.breach("had a reply cut off", "max_llm_tokens"));
        }
        Ok(Ok(reply.body.to_string()))
    }

    /// The first refusal lets a plugin wrap up with what it has. A later call ends it.
    fn over_budget<T>(&self, what: &str, limit: &str, was_told: bool) -> Result<Result<T, Error>, Stopped> {
        if was_told {
            self.meter.readings().refusals.clear();
            return Err(self.meter.breach(what, limit));
        }
        self.tally().told_over_budget = true;
        let cause = self.meter.limits.breach(what, limit);
        self.meter.refuse(&cause);
        Ok(Err(Error::OverBudget(cause)))
    }

    fn rejected(&self, by: &str, cause: String) -> Error {
        self.meter.refuse(&format!("sent a request that {by} rejected: {}", abridge(&cause)));
        Error::Invalid(cause)
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock()
    }
}
