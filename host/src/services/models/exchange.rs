//! One call from the first try to the last: what is changed when it is rejected, and who is to blame in the end.

use serde_json::json;

use super::adapt::Change;
use super::call::{CallError, Caller};
use super::cuts::{self, CutPrompt};
use super::draft::{Draft, OutputLimit, SetBy};
use super::fault::{Fault, Kind};
use super::model::Shared;
use super::reply::{Received, Reply};
use super::request::ChatRequest;
use super::window;
use crate::values::usage::Usage;

/// Enough for every option to be refused once.
const MOST_CHANGES: usize = 24;
/// Every model allows this much output.
const MODEST_LIMIT: u64 = 4096;
const FITTED: &str = "max_tokens lowered to fit the window";

pub struct Exchange<'a> {
    pub model: &'a Shared,
    pub caller: &'a Caller,
    pub request: &'a ChatRequest,
    pub lost: Usage,
}

/// How a request ended, where it was no outage and no fault of the set-up.
pub enum Outcome {
    Replied(Box<Received>),
    /// With the limit on output that it had, and its likely tokens.
    Rejected(Fault, u64, u64),
}

impl Exchange<'_> {
    /// The reply, and whether the model's lessons now hold all that such a request needs.
    pub async fn live(&mut self) -> Result<(Reply, bool), CallError> {
        let (mut draft, mut changes) = (self.model.draft(self.request), Vec::new());
        let mut ended = self.adapt(&mut draft, &mut changes).await?;
        if let Err(fault) = &ended
            && fault.is_unexplained()
        {
            self.probe(fault).await?;
            // Servers have too many ways to refuse a schema or the host's limit for their words to be known.
            let mut modest = draft.clone();
            modest.squeeze = Some(OutputLimit { tokens: MODEST_LIMIT, set_by: SetBy::Default });
            if self.request.max_tokens.is_none() && modest.limit() != draft.limit() {
                modest.notes.insert("max_tokens lowered to the model's limit");
                ended = self.adapt(&mut modest, &mut Vec::new()).await?;
            }
            if ended.is_err() && Change::FormatInPrompt.alters(&draft) {
                Change::FormatInPrompt.apply(&mut draft);
                changes.push(Change::FormatInPrompt);
                ended = self.adapt(&mut draft, &mut changes).await?;
            }
        }
        let received = ended.map_err(|fault| self.model.give_up(&fault))?;
        let is_learnt = self.model.learnt.lessons.lock().learn(self.request, &changes);
        Ok((self.accept(received)?, is_learnt))
    }

    /// Sends the draft, changing it for as long as each rejection says how. The inner error is one that doesn't.
    async fn adapt(
        &mut self,
        draft: &mut Draft,
        changes: &mut Vec<Change>,
    ) -> Result<Result<Received, Fault>, CallError> {
        let mut changes_left = MOST_CHANGES;
        loop {
            let (fault, limit, input) = match self.send(draft).await? {
                Outcome::Replied(received) => return Ok(Ok(*received)),
                Outcome::Rejected(fault, ..) if changes_left == 0 => return Ok(Err(fault)),
                Outcome::Rejected(fault, limit, input) => (fault, limit, input),
            };
            changes_left -= 1;
            let (room, set_by, note) = if let Some(overflow) = fault.overflow {
                (overflow.room(limit, input), SetBy::Window, FITTED)
            } else if fault.kind == Kind::OverAllowance {
                let room = window::room_in_allowance(&fault.cause, limit);
                (room, SetBy::RateLimit, "max_tokens lowered to fit the rate limit")
            } else {
                match Change::answering(&fault.cause, draft) {
                    // A model's own limit is a round number. Any other is what this one prompt has left.
                    Some(Change::LowerMaxTokens(most)) if most % 100 != 0 && most.saturating_add(1) % 256 > 1 => {
                        (Some(most), SetBy::Window, FITTED)
                    }
                    Some(change) => {
                        change.apply(draft);
                        changes.push(change);
                        continue;
                    }
                    None => return Ok(Err(fault)),
                }
            };
            let Some(tokens) = room.filter(|_| draft.sends_limit()) else { return Ok(Err(fault)) };
            draft.squeeze = Some(OutputLimit { tokens, set_by });
            draft.notes.insert(note);
        }
    }

    /// Finds out whether a rejection is one that every request gets, or every request with tools.
    async fn probe(&mut self, rejection: &Fault) -> Result<(), CallError> {
        let mut simplest = json!({"messages": [{"role": "user", "content": "Say OK."}], "max_tokens": 16});
        let mut probes = vec![(simplest.to_string(), Kind::RejectsAll)];
        if !self.request.tools.is_empty() {
            simplest["tools"] = json!([{"type": "function", "function": {"name": "wait", "description": "Waits."}}]);
            probes.push((simplest.to_string(), Kind::NoTools));
        }
        for (probe, kind) in probes {
            let probe = ChatRequest::parse(&probe).map_err(CallError::Unavailable)?;
            match self.adapt(&mut self.model.draft(&probe), &mut Vec::new()).await? {
                Ok(received) => self.lose(&received.usage),
                // The rejection may quote the plugin, so only the probe's own is told to others.
                Err(fault) if fault.kind == Kind::Rejected => return Err(self.model.give_up(&Fault { kind, ..fault })),
                Err(_) => return Err(CallError::Unavailable(self.model.explain(rejection))),
            }
        }
        Ok(())
    }

    /// The reply for the plugin, unless the server or the host kept the model from giving its own.
    pub fn accept(&mut self, mut received: Received) -> Result<Reply, CallError> {
        let model = self.model;
        let cut_prompt = cuts::of_prompt(&model.identity, &received);
        received.usage.cut_prompts = cut_prompt.is_some().into();
        let cut = match cut_prompt {
            Some(CutPrompt::Certain(cause)) => Some(cause),
            suspicion => {
                if let Some(CutPrompt::Suspected(cause)) = suspicion
                    && model.is_first_to_say("cut prompt")
                {
                    tracing::warn!("{cause}");
                }
                cuts::of_reply(&model.identity, &received)
            }
        };
        if let Some(cause) = cut {
            self.lose(&received.usage);
            return Err(CallError::Unavailable(cause));
        }
        let mut reply = received.into_reply();
        model.endpoint.credentials.redact_reply(&mut reply.body);
        Ok(reply)
    }

    /// Counts a reply that the plugin won't get.
    pub fn lose(&mut self, usage: &Usage) {
        self.lost += &Usage { adaptations: Default::default(), ..usage.clone() };
    }
}
