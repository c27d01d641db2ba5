//! A model's reply, in one shape whatever the provider.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message::{Answer, Message, Text};
use super::price::Price;
use super::request::ChatRequest;
use crate::values::usage::Usage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// A chat completion with only known fields.
    pub body: Value,
    pub usage: Usage,
    /// Whether it ended at the limit of [`ChatRequest::cap_output`].
    #[serde(default, skip_serializing_if = "crate::values::is_default")]
    pub cut_by_cap: bool,
}

/// What a protocol reads from a provider's reply.
#[derive(Debug)]
pub struct Completion {
    pub answer: Answer,
    pub finish: Finish,
    /// The provider's word for the model that answered, which may be more exact than the name asked for.
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Stop,
    Length,
    Filtered,
    /// The server gave no reason.
    Unsaid,
}

impl Completion {
    /// `request` is as it was sent.
    pub fn into_reply(
        mut self,
        request: &ChatRequest,
        price: Option<Price>,
        latency: Duration,
        mut adaptations: BTreeSet<String>,
    ) -> Reply {
        let finish_reason = self.finish_reason(request);
        // No request is free of input, so a count of 0 means that the server doesn't count.
        let counted_input = self.input_tokens.filter(|&tokens| tokens > 0);
        let counted_output = self.output_tokens.filter(|&tokens| tokens > 0 || self.answer.is_empty());
        if counted_input.is_none() || counted_output.is_none() {
            adaptations.insert("token counts estimated".into());
        }
        let input_tokens = counted_input.unwrap_or_else(|| estimate(&(&request.messages, &request.tools)));
        let output_tokens = counted_output.unwrap_or_else(|| estimate(&self.answer));

        if self.answer.tool_calls.is_empty() {
            // Reasoning is not the answer, and only a tool loop has to send it back.
            let content = Some(self.answer.content.unwrap_or_default());
            self.answer = Answer { content, refusal: self.answer.refusal, ..Answer::default() };
        }
        let body = json!({
            "object": "chat.completion",
            "model": self.model,
            "choices": [{"index": 0, "message": Message::Assistant(self.answer), "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": input_tokens,
                "completion_tokens": output_tokens,
                "total_tokens": input_tokens.saturating_add(output_tokens),
            },
        });
        let usage = Usage {
            llm_calls: 1,
            unpriced_calls: price.is_none().into(),
            input_tokens,
            output_tokens,
            cost_usd: price.map_or(0.0, |price| price.cost(input_tokens, output_tokens)),
            latency_ms: latency.as_secs_f64() * 1e3,
            adaptations,
            ..Usage::default()
        };
        Reply { body, usage, cut_by_cap: false }
    }

    fn finish_reason(&self, request: &ChatRequest) -> &'static str {
        match self.finish {
            Finish::Length => "length",
            Finish::Filtered => "content_filter",
            Finish::Unsaid if request.max_tokens.is_some() && self.output_tokens >= request.max_tokens => "length",
            Finish::Stop | Finish::Unsaid if self.answer.tool_calls.is_empty() => "stop",
            Finish::Stop | Finish::Unsaid => "tool_calls",
        }
    }
}

fn estimate(content: &impl Serialize) -> u64 {
    json!(content).to_string().chars().count().div_ceil(4) as u64
}

/// The text blocks of a reply, or None if it has no text.
pub fn text_of(content: &Value) -> Option<Text> {
    let text: String = match content {
        Value::String(text) => text.clone(),
        _ => {
            items(content).filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
        }
    };
    (!text.is_empty()).then_some(Text(text))
}

/// The items of a list that may be missing.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(Into::into)
}
