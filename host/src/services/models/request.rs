//! What a plugin may ask of a model. Whatever is sent is written anew from these types.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::message::{Message, Text, ToolKind, list_or_null};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChatRequest {
    pub(super) messages: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) tools: Vec<Tool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tool_choice: Option<ToolChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) response_format: Option<Format>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_tokens: Option<u64>,
    /// Whether the model knows `max_tokens` only as `max_completion_tokens`.
    #[serde(skip)]
    pub(super) max_tokens_renamed: bool,
    #[serde(skip)]
    pub(super) cap: Option<u64>,
    /// Options that a call can do without, by their chat-completions names.
    #[serde(flatten)]
    pub(super) options: Map<String, Value>,
}

impl ChatRequest {
    /// The error is for the plugin's author.
    pub fn parse(json: &str) -> Result<Self, String> {
        let raw: Raw = serde_json::from_str(json).map_err(|error| format!("the request is not allowed: {error}"))?;
        raw.check()?;
        let options = [
            ("temperature", json!(raw.temperature)),
            ("top_p", json!(raw.top_p)),
            ("frequency_penalty", json!(raw.frequency_penalty)),
            ("presence_penalty", json!(raw.presence_penalty)),
            ("seed", json!(raw.seed)),
            ("stop", json!(raw.stop.map(Stop::into_list).filter(|list| !list.is_empty()))),
            ("reasoning_effort", json!(raw.reasoning_effort)),
            ("parallel_tool_calls", json!(raw.parallel_tool_calls.filter(|_| !raw.tools.is_empty()))),
        ];
        Ok(Self {
            messages: raw.messages,
            tool_choice: raw.tool_choice.filter(|_| !raw.tools.is_empty()),
            tools: raw.tools,
            response_format: raw.response_format.filter(|format| *format != Format::Text {}),
            max_tokens: raw.max_tokens.into_iter().chain(raw.max_completion_tokens).min(),
            max_tokens_renamed: false,
            cap: None,
            options: options
                .into_iter()
                .filter(|(_, set)| !set.is_null())
                .map(|(name, set)| (name.into(), set))
                .collect(),
        })
    }

    pub fn max_tokens(&self) -> Option<u64> {
        self.max_tokens
    }

    /// Allows no more output than this, whatever the request asks for.
    pub fn cap_output(&mut self, most: u64) {
        self.cap = Some(most);
    }

    /// Lowers the limit on output tokens to `most`, or sets it if there is none.
    pub fn cap_max_tokens(&mut self, most: u64) {
        self.max_tokens = Some(self.max_tokens.map_or(most, |asked| asked.min(most)));
    }

    /// Asks for the response format in words, for a model that has no such option.
    pub(super) fn move_format_to_prompt(&mut self) {
        let instruction = match self.response_format.take() {
            Some(Format::JsonSchema { json_schema }) => {
                format!("Answer with only JSON that fits this JSON Schema:\n{}", json!(json_schema.schema))
            }
            Some(Format::JsonObject {}) => "Answer with only a JSON object.".into(),
            Some(Format::Text {}) | None => return,
        };
        match self.messages.first_mut() {
            Some(Message::System { content }) => content.0 += &format!("\n\n{instruction}"),
            _ => self.messages.insert(0, Message::System { content: Text(instruction) }),
        }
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
        let rules = [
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(rename = "type")]
    kind: ToolKind,
    pub function: Function,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Function {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default = "Schema::no_parameters")]
    pub parameters: Schema,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`tool_choice` must be \"auto\", \"none\", \"required\" or one function")]
pub enum ToolChoice {
    Mode(Mode),
    Named(NamedTool),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Auto,
    None,
    Required,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedTool {
    #[serde(rename = "type")]
    kind: ToolKind,
    pub function: FunctionName,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FunctionName {
    pub name: String,
}

/// The empty braces make serde refuse other keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Format {
    Text {},
    JsonObject {},
    JsonSchema { json_schema: NamedSchema },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedSchema {
    #[serde(default = "default_schema_name")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    pub schema: Schema,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

fn default_schema_name() -> String {
    "answer".into()
}

/// A JSON Schema that refers to nothing outside itself. Some servers download what a schema refers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Schema(pub Value);

impl Schema {
    fn no_parameters() -> Self {
        Self(json!({"type": "object", "properties": {}}))
    }
}

impl TryFrom<Map<String, Value>> for Schema {
    type Error = String;

    fn try_from(fields: Map<String, Value>) -> Result<Self, String> {
        let mut schema = Value::Object(fields);
        keep_local(&mut schema).map(|()| Self(schema))
    }
}

/// The JSON parser has already bounded the depth.
fn keep_local(value: &mut Value) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(keep_local),
        Value::Object(fields) => {
            // These are addresses too, and an id would turn a local reference into a remote one.
            fields.retain(|key, field| !(matches!(key.as_str(), "$schema" | "$id" | "id") && field.is_string()));
            fields.iter_mut().try_for_each(|(key, field)| match (key.as_str(), field.as_str()) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) if !target.starts_with('#') => {
                    Err(format!("a schema's `{key}` must begin with `#`"))
                }
                _ => keep_local(field),
            })
        }
        _ => Ok(()),
    }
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
        let deep = format!(r#"{{"messages": [{{"role": "user", "content": {}"#, "[".repeat(100_000));
        assert!(ChatRequest::parse(&deep).unwrap_err().contains("recursion"));
    }

    #[test]
    fn writes_what_is_allowed_in_one_form() {
        let local = json!({"properties": {"id": {"$ref": "#/$defs/id"}, "$ref": {"type": "string"}}});
        let mut schema = local.clone();
        schema["$id"] = json!("https://example.test/");
        let mut request = parse(json!({
            "model": "dearer", "stream": false, "n": 1, "tools": null, "tool_choice": "auto", "top_p": null,
            "messages": [{"role": "developer", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}},
            "max_completion_tokens": 50, "temperature": 0.5, "stop": "END",
        }))
        .unwrap();
        request.cap_max_tokens(90);
        let expected = json!({
            "messages": [{"role": "system", "content": "a\nb"}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": local}},
            "max_tokens": 50, "temperature": 0.5, "stop": ["END"],
        });
        assert_eq!(json!(request), expected);
        request.cap_max_tokens(20);
        assert_eq!(request.max_tokens(), Some(20));
    }
}
