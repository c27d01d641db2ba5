//! The three APIs that models are spoken to in. Each is written from, and read into, the chat-completions shape.

mod anthropic;
mod chat_completions;
mod responses;
mod schema;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::draft::Draft;
use super::message::Text;
use super::reply::Completion;
use crate::values::identity::ModelIdentity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    #[serde(alias = "chat", alias = "chat-completions")]
    ChatCompletions,
    Responses,
    #[serde(rename = "messages")]
    Anthropic,
}

impl Protocol {
    pub const ALL: [Self; 3] = [Self::ChatCompletions, Self::Responses, Self::Anthropic];

    /// The end of the address.
    pub fn path(self) -> &'static str {
        match self {
            Self::ChatCompletions => "/chat/completions",
            Self::Responses => "/responses",
            Self::Anthropic => "/messages",
        }
    }

    pub fn fewest_output_tokens(self) -> u64 {
        if self == Self::Responses { 16 } else { 1 }
    }

    /// What the API has no equal of is left out, and added to the draft's notes.
    pub fn write(self, model: &ModelIdentity, draft: &mut Draft, limit: u64) -> Value {
        match self {
            Self::ChatCompletions => chat_completions::write(model, draft, limit),
            Self::Responses => responses::write(&model.name, draft, limit),
            Self::Anthropic => anthropic::write(&model.name, draft, limit),
        }
    }

    /// The error says how the body falls short of a reply.
    pub fn read(self, body: &Value) -> Result<Completion, String> {
        match self {
            Self::ChatCompletions => chat_completions::read(body),
            Self::Responses => responses::read(body),
            Self::Anthropic => anthropic::read(body),
        }
    }
}

/// The text blocks of a reply, or None if it has no text.
fn text_of(content: &Value) -> Option<Text> {
    let text: String = match content {
        Value::String(text) => text.clone(),
        _ => items(content)
            .filter(|block| block["type"] == "text" || block["type"] == "output_text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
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
