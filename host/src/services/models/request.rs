//! What a plugin may ask of a model. Whatever is sent is written anew from these types.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message::{Answer, Message, Text, list_or_null};
use super::setting::Setting;
use super::tools::{Format, Mode, Tool, ToolChoice};
use crate::values::json::{self, MOST_VALUES};

/// Its large parts are shared, so a copy costs little.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChatRequest {
    pub(super) messages: Arc<Vec<Message>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(super) tools: Arc<[Tool]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tool_choice: Option<ToolChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) response_format: Option<Arc<Format>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_tokens: Option<u64>,
    #[serde(skip)]
    pub(super) cap: Option<u64>,
    #[serde(flatten)]
    pub(super) settings: BTreeMap<Setting, Value>,
}

impl ChatRequest {
    /// The error is for the plugin's author.
    pub fn parse(text: &str) -> Result<Self, String> {
        let raw: Raw = json::parse(text).map_err(|refusal| format!("the request is not allowed: it is {refusal}"))?;
        raw.check()?;
        let settings = [
            (Setting::Temperature, json!(raw.temperature)),
            (Setting::TopP, json!(raw.top_p)),
            (Setting::FrequencyPenalty, json!(raw.frequency_penalty)),
            (Setting::PresencePenalty, json!(raw.presence_penalty)),
            (Setting::Seed, json!(raw.seed)),
            (Setting::Stop, json!(raw.stop.map(Stop::into_list).filter(|list| !list.is_empty()))),
            (Setting::ReasoningEffort, json!(raw.reasoning_effort)),
            (Setting::Verbosity, json!(raw.verbosity)),
            (Setting::ParallelToolCalls, json!(raw.parallel_tool_calls.filter(|_| !raw.tools.is_empty()))),
        ];
        Ok(Self {
            messages: raw.messages.into(),
            tool_choice: raw.tool_choice.filter(|_| !raw.tools.is_empty()),
            tools: raw.tools.into(),
            response_format: raw.response_format.filter(|format| *format != Format::Text {}).map(Arc::new),
            max_tokens: raw.max_tokens.into_iter().chain(raw.max_completion_tokens).min(),
            cap: None,
            settings: settings.into_iter().filter(|(_, value)| !value.is_null()).collect(),
        })
    }

    /// Allows no more output than this, whatever the request asks for.
    pub fn cap_output(&mut self, most: u64) {
        self.cap = Some(most);
    }

    pub(super) fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.messages.iter().filter_map(|message| match message {
            Message::Assistant(answer) => Some(answer),
            _ => None,
        })
    }

    pub(super) fn has_system_prompt(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::System { .. }))
    }

    /// Asks for the response format in words, for a model that has no such option. Returns the note of that.
    pub(super) fn move_format_to_prompt(&mut self) -> &'static str {
        let instruction = match self.response_format.take().as_deref() {
            Some(Format::JsonSchema { json_schema }) => {
                format!("Answer with only JSON that fits this JSON Schema:\n{}", json_schema.schema.0)
            }
            _ => "Answer with only a JSON object.".into(),
        };
        let messages = Arc::make_mut(&mut self.messages);
        match messages.first_mut() {
            Some(Message::System { content }) => content.0 += &format!("\n\n{instruction}"),
            _ => messages.insert(0, Message::System { content: Text(instruction) }),
        }
        "response_format moved to the prompt"
    }

    /// For a model that has no system role. Returns the note of that.
    pub(super) fn move_system_prompt_to_user(&mut self) -> &'static str {
        let messages = Arc::make_mut(&mut self.messages);
        let system = messages.extract_if(.., |message| matches!(message, Message::System { .. }));
        let prompt = system.map(|message| message.text().to_owned()).collect::<Vec<_>>().join("\n\n");
        match messages.first_mut() {
            Some(Message::User { content }) => content.0.insert_str(0, &(prompt + "\n\n")),
            _ => messages.insert(0, Message::User { content: Text(prompt) }),
        }
        "system prompt moved to the first user turn"
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    /// Client libraries insist on sending one. The operator's choice stands.
    #[serde(rename = "model")]
    _model: Option<IgnoredAny>,
    messages: Vec<Message>,
    #[serde(default, deserialize_with = "list_or_null")]
    tools: Vec<Tool>,
    tool_choice: Option<ToolChoice>,
    parallel_tool_calls: Option<bool>,
    response_format: Option<Format>,
    max_tokens: Option<u64>,
    max_completion_tokens: Option<u64>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    frequency_penalty: Option<f64>,
    presence_penalty: Option<f64>,
    seed: Option<i64>,
    stop: Option<Stop>,
    reasoning_effort: Option<Effort>,
    verbosity: Option<Verbosity>,
    stream: Option<bool>,
    n: Option<u64>,
}

impl Raw {
    fn check(&self) -> Result<(), String> {
        let within = |value: Option<f64>, low, high| value.is_none_or(|value| (low..=high).contains(&value));
        let choice_exists = match &self.tool_choice {
            Some(ToolChoice::Named(named)) => self.tools.iter().any(|tool| tool.function.name == named.function.name),
            Some(ToolChoice::Mode(Mode::Required)) => !self.tools.is_empty(),
            _ => true,
        };
        // Arguments are JSON inside strings, which the limits on the request's own values don't see.
        let calls = self.messages.iter().flat_map(|message| match message {
            Message::Assistant(answer) => &answer.tool_calls[..],
            _ => &[],
        });
        let values = calls.flat_map(|call| call.function.arguments.bytes()).filter(|byte| b",[{".contains(byte));
        let rules = [
            (values.count() <= MOST_VALUES, "the `arguments` of its tool calls hold too many values"),
            (!self.messages.is_empty(), "`messages` is empty"),
            (self.stream != Some(true), "`stream` must be false"),
            (self.n.is_none_or(|n| n == 1), "`n` must be 1"),
            (![self.max_tokens, self.max_completion_tokens].contains(&Some(0)), "`max_tokens` must be 1 or more"),
            (within(self.temperature, 0.0, 2.0), "`temperature` must be from 0 to 2"),
            (within(self.top_p, 0.0, 1.0), "`top_p` must be from 0 to 1"),
            (within(self.frequency_penalty, -2.0, 2.0), "`frequency_penalty` must be from -2 to 2"),
            (within(self.presence_penalty, -2.0, 2.0), "`presence_penalty` must be from -2 to 2"),
            (choice_exists, "`tool_choice` asks for a tool that is not in `tools`"),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, broken)) => Err(format!("the request is not allowed: {broken}")),
            None => Ok(()),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`stop` must be a string or a list of strings")]
enum Stop {
    One(String),
    Many(Vec<String>),
}

impl Stop {
    fn into_list(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::Many(list) => list,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verbosity {
    Low,
    Medium,
    High,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(mut fields: Value) -> Result<ChatRequest, String> {
        fields.as_object_mut().unwrap().entry("messages").or_insert(json!([{"role": "user", "content": "hi"}]));
        ChatRequest::parse(&fields.to_string())
    }

    #[test]
    fn refuses_what_is_not_listed_at_any_depth() {
        let message = |message: Value| json!({"messages": [message]});
        let part = |part: Value| message(json!({"role": "user", "content": [part]}));
        let call = |extra: Value| {
            let call = json!({"id": "1", "function": {"name": "f", "arguments": "{}"}, "extra_content": extra});
            message(json!({"role": "assistant", "tool_calls": [call]}))
        };
        let tool = |function: Value| json!({"tools": [{"type": "function", "function": function}]});
        let remote = json!({"properties": {"a": {"anyOf": [{"$ref": "https://example.test/s"}]}}});
        for (request, named) in [
            (json!({"web_search_options": {}}), "web_search_options"),
            (json!({"models": ["other"]}), "models"),
            (json!({"extra_body": {}}), "extra_body"),
            (json!({"stream": true}), "stream"),
            (json!({"n": 9}), "`n`"),
            (json!({"max_tokens": 0}), "max_tokens"),
            (json!({"temperature": 3}), "temperature"),
            (json!({"stop": [{}]}), "stop"),
            (json!({"messages": []}), "messages"),
            (message(json!({"role": "user", "content": "", "images": []})), "images"),
            (message(json!({"role": "assistant", "audio": {}})), "audio"),
            (message(json!({"role": "assistant", "thinking_blocks": [{"type": "document"}]})), "document"),
            (message(json!({"role": "assistant", "reasoning_details": [{"type": "file"}]})), "reasoning_details"),
            (message(json!({"role": "assistant", "reasoning_items": [{"type": "reasoning", "id": "a"}]})), "encrypted"),
            (part(json!({"type": "image_url", "image_url": {"url": "https://example.test"}})), "image_url"),
            (part(json!({"type": "text", "text": "", "file": {}})), "file"),
            (call(json!({"google": {"thought_signature": "s", "cached_content": "c"}})), "cached_content"),
            (json!({"tools": [{"type": "web_search"}]}), "web_search"),
            (tool(json!({"name": "f", "server_url": "https://example.test"})), "server_url"),
            (tool(json!({"name": "f", "parameters": remote})), "$ref"),
            (json!({"tool_choice": {"type": "web_search"}}), "tool_choice"),
            (json!({"tool_choice": "required"}), "tool_choice"),
            (json!({"response_format": {"type": "json_object", "schema": remote}}), "schema"),
            (json!({"response_format": {"type": "json_schema", "json_schema": {"schema": remote}}}), "$ref"),
        ] {
            let error = parse(request.clone()).expect_err(&request.to_string());
            assert!(error.contains(named), "{request}: {error}");
        }
    }

    #[test]
    fn writes_what_is_allowed_in_one_form() {
        let local = json!({"properties": {"id": {"$ref": "#/$defs/id"}, "$ref": {"type": "string"}}});
        let mut schema = local.clone();
        schema["$id"] = json!("https://example.test/");
        let request = parse(json!({
            "model": "dearer", "stream": false, "n": 1, "tools": null, "tool_choice": "auto", "top_p": null,
            "messages": [{"role": "developer", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}},
            "max_completion_tokens": 50, "temperature": 0.5, "stop": "END",
        }))
        .unwrap();
        let expected = json!({
            "messages": [{"role": "system", "content": "a\nb"}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": local}},
            "max_tokens": 50, "temperature": 0.5, "stop": ["END"],
        });
        assert_eq!(json!(request), expected);
    }
}
