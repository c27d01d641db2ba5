//! The operator's language model.
//!
//! The host picks the model, holds the keys, retries and counts the cost. A request looks the same
//! whatever the provider.
//!
//! ```
//! use reviewbox_sdk::llm::{self, Request};
//! # let host = reviewbox_sdk::testing::FakeHost::new();
//! # host.reply(r#"[{"body": "Off by one."}]"#);
//!
//! let request = Request::new().system("Review this diff. Answer in JSON.").user("...").temperature(0.0);
//! let issues = llm::chat(&request)?.issues()?;
//! # assert_eq!(issues.len(), 1);
//! # Ok::<(), reviewbox_sdk::Error>(())
//! ```

mod request;
#[cfg(test)]
mod tests;

use std::fmt;

use serde_json::Value;

pub use self::request::{Request, Tool, ToolChoice};
use crate::{Issue, host, reply};

/// Sends one request and waits for the reply.
pub fn chat(request: &Request) -> Result<Reply, Error> {
    read(&host::chat(&request.to_json())?)
}

/// Sends the requests all at once, and returns each one's reply or error, in order. Each counts as one call.
pub fn chat_all(requests: &[Request]) -> Vec<Result<Reply, Error>> {
    let requests: Vec<String> = requests.iter().map(Request::to_json).collect();
    host::chat_all(&requests).into_iter().map(|answer| read(&answer?)).collect()
}

fn read(text: &str) -> Result<Reply, Error> {
    let reply = serde_json::from_str(text).ok().as_ref().and_then(Reply::from_json);
    reply.ok_or_else(|| Error::Other("the reply has no message".to_owned()))
}

/// What the model said.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Empty when the model only called tools.
    pub text: String,
    /// Answer each with [`Request::tool_result`].
    pub tool_calls: Vec<ToolCall>,
    /// The model was stopped, by the token limit or a content filter, before it had finished.
    pub is_cut_off: bool,
    /// Why the model or a content filter refused to answer, if one did. To ask again is of no use.
    pub refusal: Option<String>,
    /// As it came, with any reasoning that the provider wants back.
    message: Value,
}

impl Reply {
    /// The text, unless it was refused or cut off.
    pub fn whole_text(&self) -> Result<&str, reply::Error> {
        match &self.refusal {
            Some(reason) => Err(reply::Error::Refused(reason.clone())),
            None if self.is_cut_off => Err(reply::Error::CutOff),
            None => Ok(&self.text),
        }
    }

    /// The issues in a reply that wasn't refused or cut off. See [`reply`] for the forms that are read.
    pub fn issues(&self) -> Result<Vec<Issue>, reply::Error> {
        reply::issues(self.whole_text()?)
    }

    fn from_json(reply: &Value) -> Option<Self> {
        let choice = &reply["choices"][0];
        let message = choice.get("message").filter(|message| message.is_object())?;
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let finish = choice["finish_reason"].as_str();
        let refusal = message["refusal"].as_str().filter(|reason| !reason.trim().is_empty());
        let filtered = (finish == Some("content_filter")).then_some("a content filter stopped the reply");
        Some(Self {
            text,
            refusal: refusal.or(filtered).map(str::to_owned),
            tool_calls: message["tool_calls"].as_array().into_iter().flatten().map(ToolCall::from_json).collect(),
            is_cut_off: !matches!(finish, None | Some("stop" | "tool_calls")),
            message: message.clone(),
        })
    }
}

/// The model's wish to use a [`Tool`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// Ties the result to the call.
    pub id: String,
    /// The tool's name. A model may make one up.
    pub name: String,
    /// An object, or null when the model wrote anything else.
    pub arguments: Value,
}

impl ToolCall {
    fn from_json(call: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let arguments = match &call["function"]["arguments"] {
            Value::String(json) => serde_json::from_str(json).ok(),
            object => Some(object.clone()),
        };
        let arguments = arguments.filter(Value::is_object).unwrap_or_default();
        Self { id: text(&call["id"]), name: text(&call["function"]["name"]), arguments }
    }
}

/// Why there is no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// This plugin was given no model.
    Denied(String),
    /// The record's calls or tokens are spent. A further call ends the plugin.
    OverBudget(String),
    /// The host or the provider rejected the request.
    Invalid(String),
    /// The provider is down. The record stays unfinished, whatever the plugin returns.
    Unavailable(String),
    /// Anything else.
    Other(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Denied(cause)
        | Self::OverBudget(cause)
        | Self::Invalid(cause)
        | Self::Unavailable(cause)
        | Self::Other(cause)) = self;
        write!(f, "the model call failed: {cause}")
    }
}

impl std::error::Error for Error {}
