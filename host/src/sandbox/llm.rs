//! The `llm` capability: the operator's model, within the record's and the run's budgets.

use serde_json::Value;

use super::bindings::llm::{self, Error};
use super::state::State;
use super::{Guest, Interruption, abridge, tape, tokens};
use crate::services::models::{CallError, ChatRequest, Model, Reply};
use crate::services::plugin::Role;
use crate::storage::folder::store::Charge;
use crate::storage::input;

/// What a request without `max_tokens` is expected to get back, when money is set aside for it.
const USUAL_OUTPUT_TOKENS: u64 = 4096;

/// A reply, or the provider's reason for rejecting the request.
type Answer = Result<Reply, String>;

impl tape::Reply for Answer {
    const KIND: &'static str = "llm";
    const PAID: bool = true;

    fn reusable_cost(&self) -> Option<Charge> {
        let usage = &self.as_ref().ok()?.usage;
        let unpriced_tokens = (usage.unpriced_calls > 0).then_some((usage.input_tokens, usage.output_tokens));
        Some(Charge { cost_usd: usage.cost_usd, unpriced_tokens })
    }
}

impl llm::Host for State {
    fn chat(&mut self, json: String) -> wasmtime::Result<Result<String, Error>> {
        self.counts.llm_calls += 1;
        if self.counts.llm_calls > self.meter.limits.max_llm_calls {
            return self.over_budget("made too many model calls", "max_llm_calls");
        }
        if self.guest.identity.model.is_none() {
            self.meter.refuse(match self.guest.role {
                Role::Context => "called `llm`, which a context strategy can't have",
                Role::Reviewer => "called `llm`, which takes `--model`, and \"llm\" among plugin.toml's capabilities",
                Role::Judge => {
                    "called `llm`, which takes `--judge-model`, and \"llm\" among plugin.toml's capabilities"
                }
            });
            return Ok(Err(Error::Denied("this plugin was given no model".to_owned())));
        }
        let spent = self.usage.input_tokens.saturating_add(self.usage.output_tokens);
        let input_tokens = tokens(&json) as u64;
        let tokens_left = self.meter.limits.max_llm_tokens.saturating_sub(spent).saturating_sub(input_tokens);
        if tokens_left == 0 {
            return self.over_budget("used too many model tokens", "max_llm_tokens");
        }
        let json = input::standard_json(&json);
        let mut request = match ChatRequest::parse(&json) {
            Ok(request) => request,
            Err(cause) => return Ok(Err(self.rejected("the host", cause))),
        };
        let is_capped = request.max_tokens().unwrap_or(USUAL_OUTPUT_TOKENS) > tokens_left;
        if is_capped {
            request.cap_max_tokens(tokens_left);
        }
        let recorded_request: Value = serde_json::from_str(&json).unwrap_or(Value::String(json));
        let answer = self.tape.exchange(&self.meter, recorded_request, || ask(&self.guest, request, input_tokens))?;
        Ok(match answer {
            Ok(reply) => {
                self.usage += &reply.usage;
                if is_capped && reply.body["choices"][0]["finish_reason"] == "length" {
                    self.meter.refuse(&self.meter.limits.breach("had a reply cut off", "max_llm_tokens"));
                }
                Ok(reply.body.to_string())
            }
            Err(cause) => Err(self.rejected("the provider", cause)),
        })
    }
}

impl State {
    /// The first refusal lets a plugin wrap up with what it has. The second ends it.
    fn over_budget(&mut self, what: &str, limit: &str) -> wasmtime::Result<Result<String, Error>> {
        if std::mem::replace(&mut self.counts.told_over_budget, true) {
            self.meter.readings().refusals.clear();
            return Err(self.meter.breach(what, limit).into());
        }
        let cause = self.meter.limits.breach(what, limit);
        self.meter.refuse(&cause);
        Ok(Err(Error::OverBudget(cause)))
    }

    fn rejected(&self, by: &str, cause: String) -> Error {
        self.meter.refuse(&format!("sent a request that {by} rejected: {}", abridge(&cause)));
        Error::Invalid(cause)
    }
}

fn ask(guest: &Guest, request: ChatRequest, input_tokens: u64) -> Result<Answer, Interruption> {
    let sandbox = guest.sandbox.clone();
    let model: Model = guest.grant.model.clone().ok_or(Interruption::Halted)?;
    let output_tokens = request.max_tokens().unwrap_or(USUAL_OUTPUT_TOKENS);
    // Code takes more tokens than four characters each would give.
    let estimate = model.price().map_or(0.0, |price| price.cost(input_tokens * 3 / 2, output_tokens));
    let hold = guest.sandbox.budget.get().map(|budget| budget.hold(estimate)).transpose()?;
    match guest.sandbox.wait_for(async move { model.chat(&request, &sandbox.activity, &sandbox.halt).await })? {
        Ok(reply) => {
            if let Some(hold) = hold {
                hold.settle(reply.usage.cost_usd);
            }
            Ok(Ok(reply))
        }
        Err(CallError::Invalid(cause)) => Ok(Err(cause)),
        Err(CallError::Unavailable(cause)) => Err(Interruption::Unfinished(cause)),
        Err(CallError::Halted) => Err(Interruption::Halted),
        Err(CallError::Fatal(cause)) => {
            guest.sandbox.halt();
            Err(Interruption::Fatal(cause))
        }
    }
}
