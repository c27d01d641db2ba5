//! A request on its way to one model: changed to suit it, and given a limit on output.

use std::collections::BTreeSet;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::price::Price;
use super::protocol::Protocol;
use super::request::ChatRequest;
use crate::values::identity::ModelIdentity;

/// The output allowed where nobody set a limit. Thought counts towards it, and OpenAI advises 25,000 or more.
pub const ROOM: u64 = 32_000;

#[derive(Clone)]
pub struct Draft {
    pub request: ChatRequest,
    pub protocol: Protocol,
    pub limit_field: LimitField,
    /// The limit for a request that has none.
    pub room: u64,
    /// The most that the model writes in one reply.
    pub ceiling: Option<u64>,
    /// A lower limit that a refusal of this very request called for.
    pub squeeze: Option<OutputLimit>,
    pub sends_reasoning: bool,
    pub asks_for_cache: bool,
    /// Fixed phrases only, since reports show them and a plugin must not write there.
    pub notes: BTreeSet<&'static str>,
}

/// What chat completions call the limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LimitField {
    MaxTokens,
    MaxCompletionTokens,
    /// The model takes neither.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputLimit {
    pub tokens: u64,
    pub set_by: SetBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SetBy {
    Plugin,
    Model,
    /// [`ChatRequest::cap_output`].
    Cap,
    Default,
    Window,
    RateLimit,
    Budget,
}

/// What must be known of a try to read its reply and bill it. A batch keeps this on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    pub protocol: Protocol,
    pub limit: OutputLimit,
    pub notes: BTreeSet<String>,
    pub has_tools: bool,
    pub likely_input: u64,
    pub least_input: u64,
    pub price: Option<Price>,
    pub worst_usd: f64,
}

impl Draft {
    pub fn new(request: ChatRequest, protocol: Protocol) -> Self {
        Self {
            request,
            protocol,
            limit_field: LimitField::MaxTokens,
            room: ROOM,
            ceiling: None,
            squeeze: None,
            sends_reasoning: true,
            asks_for_cache: false,
            notes: BTreeSet::new(),
        }
    }

    pub fn limit(&self) -> OutputLimit {
        let limit = |tokens, set_by| OutputLimit { tokens, set_by };
        let ceiling = self.ceiling.map(|tokens| limit(tokens, SetBy::Model));
        let default = limit(self.room, SetBy::Default);
        if !self.sends_limit() {
            return ceiling.unwrap_or(limit(ROOM, SetBy::Model));
        }
        let asked = self.request.max_tokens.map_or(default, |tokens| limit(tokens, SetBy::Plugin));
        let cap = self.request.cap.map(|tokens| limit(tokens, SetBy::Cap));
        // Of equal limits the first counts.
        let least = [ceiling, Some(asked), cap, self.squeeze].into_iter().flatten().min_by_key(|limit| limit.tokens);
        let least = least.unwrap_or(asked);
        OutputLimit { tokens: least.tokens.max(self.protocol.fewest_output_tokens()), ..least }
    }

    pub fn sends_limit(&self) -> bool {
        self.limit_field != LimitField::None || self.protocol != Protocol::ChatCompletions
    }

    /// The body to send, and the notes of every change in it.
    pub fn write(&self, model: &ModelIdentity, limit: u64) -> (Bytes, BTreeSet<String>) {
        let mut draft = self.clone();
        let body = self.protocol.write(model, &mut draft, limit).to_string();
        // It is held for as long as the call takes, so without its spare room.
        (body.into_bytes().into_boxed_slice().into(), draft.notes.into_iter().map(Into::into).collect())
    }
}
