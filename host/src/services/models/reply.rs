//! A model's reply, in one shape whatever the provider.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::draft::{SetBy, Terms};
use super::message::{Answer, Message};
use super::price::Tokens;
use super::protocol::Protocol;
use crate::values::is_default;
use crate::values::usage::Usage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// A chat completion with only known fields.
    pub body: Value,
    pub usage: Usage,
    /// Whether it ended at the limit of `ChatRequest::cap_output`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cut_by_cap: bool,
}

/// What a protocol reads from a provider's reply.
#[derive(Debug)]
pub struct Completion {
    pub answer: Answer,
    pub finish: Finish,
    /// The provider's word for the model that answered, which may be more exact than the name asked for.
    pub model: Option<String>,
    pub counts: Counts,
    pub is_from_ollama: bool,
}

/// The server's counts of tokens. The cache's are part of the input, and thought is part of the output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    pub reasoning: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finish {
    Stop,
    Length,
    Filtered,
    /// The server gave no reason.
    Unsaid,
    /// It gave one that we don't know.
    Unknown,
    BadToolCall(String),
    BrokenOff(String),
}

/// The reply to one try, with what it cost.
pub struct Received {
    pub completion: Completion,
    pub terms: Terms,
    pub usage: Usage,
}

impl Received {
    pub fn new(mut completion: Completion, terms: Terms, latency: Duration) -> Self {
        let Completion { answer, finish, counts, .. } = &mut completion;
        let mut adaptations = terms.notes.clone();
        match finish {
            _ if answer.refusal.is_some() => *finish = Finish::Filtered,
            Finish::Unsaid | Finish::Unknown if counts.output >= Some(terms.limit.tokens) => *finish = Finish::Length,
            // llama.cpp calls such a reply completed.
            Finish::Stop if terms.protocol == Protocol::Responses && counts.output == Some(terms.limit.tokens) => {
                *finish = Finish::Length;
            }
            Finish::Unknown => _ = adaptations.insert("an unknown finish_reason was read as stop".into()),
            _ => {}
        }
        // No request is free of input, so a count of 0 means that the server doesn't count.
        counts.input = counts.input.filter(|&tokens| tokens > 0);
        counts.output = counts.output.filter(|&tokens| tokens > 0 || answer.is_empty());
        if counts.input.is_none() || counts.output.is_none() {
            adaptations.insert("token counts estimated".into());
        }
        let written = || (json!(answer).to_string().len().div_ceil(4) as u64).min(terms.limit.tokens);
        let (input, output) = (counts.input.unwrap_or(terms.likely_input), counts.output.unwrap_or_else(written));
        let cache_read = counts.cache_read.unwrap_or(0).min(input);
        let tokens =
            Tokens { input, output, cache_read, cache_write: counts.cache_write.unwrap_or(0).min(input - cache_read) };
        let usage = Usage {
            llm_calls: 1,
            unpriced_calls: terms.price.is_none().into(),
            input_tokens: input,
            output_tokens: output,
            cached_tokens: cache_read,
            reasoning_tokens: counts.reasoning.unwrap_or(0).min(output),
            refused_calls: (*finish == Finish::Filtered).into(),
            cost_usd: terms.price.map_or(0.0, |price| price.of_call(tokens)),
            latency_ms: latency.as_secs_f64() * 1e3,
            adaptations,
            ..Usage::default()
        };
        Self { completion, terms, usage }
    }

    /// For a filter that answered in the model's place, at no cost.
    pub fn filtered(why: String, terms: Terms) -> Self {
        let answer = Answer { refusal: Some(why), ..Answer::default() };
        let (finish, counts) = (Finish::Filtered, Counts::default());
        let usage = Usage { llm_calls: 1, refused_calls: 1, adaptations: terms.notes.clone(), ..Usage::default() };
        Self { completion: Completion { answer, finish, model: None, counts, is_from_ollama: false }, terms, usage }
    }

    pub fn into_reply(self) -> Reply {
        let Self { completion: Completion { mut answer, finish, model, .. }, terms, usage } = self;
        let finish_reason = match finish {
            Finish::Length => "length",
            Finish::Filtered => "content_filter",
            _ if answer.tool_calls.is_empty() => "stop",
            _ => "tool_calls",
        };
        if finish == Finish::Filtered {
            answer.refusal.get_or_insert_with(|| "the provider's content filter stopped the reply".into());
        }
        if answer.tool_calls.is_empty() {
            answer.content.get_or_insert_default();
            // Thought is not the answer, and only a tool loop has to send it back.
            if !terms.has_tools {
                answer = answer.without_thought();
            }
        }
        let mut body = json!({
            "object": "chat.completion",
            "model": model,
            "choices": [{"index": 0, "message": Message::Assistant(answer), "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": usage.input_tokens,
                "completion_tokens": usage.output_tokens,
                "total_tokens": usage.input_tokens.saturating_add(usage.output_tokens),
            },
        });
        if usage.cached_tokens > 0 {
            body["usage"]["prompt_tokens_details"]["cached_tokens"] = usage.cached_tokens.into();
        }
        if usage.reasoning_tokens > 0 {
            body["usage"]["completion_tokens_details"]["reasoning_tokens"] = usage.reasoning_tokens.into();
        }
        Reply { body, usage, cut_by_cap: finish == Finish::Length && terms.limit.set_by == SetBy::Cap }
    }
}
