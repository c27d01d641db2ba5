//! Builds a request in the chat-completions shape.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Reply, ToolCall};

/// A conversation and its options. What is not set is left to the provider.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Request {
    messages: Vec<Value>,
    tools: Vec<Value>,
    options: Map<String, Value>,
}

impl Request {
    /// A request with no messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the instructions.
    pub fn system(self, text: impl AsRef<str>) -> Self {
        self.message(json!({"role": "system", "content": text.as_ref()}))
    }

    /// Adds a turn of the user's.
    pub fn user(self, text: impl AsRef<str>) -> Self {
        self.message(json!({"role": "user", "content": text.as_ref()}))
    }

    /// Adds a turn of the model's, such as an example.
    pub fn assistant(self, text: impl AsRef<str>) -> Self {
        self.message(json!({"role": "assistant", "content": text.as_ref()}))
    }

    /// Adds the model's reply whole, with its reasoning and tool calls, to go on from it. An empty
    /// reply adds nothing, since providers reject an empty turn.
    pub fn reply(self, reply: &Reply) -> Self {
        if reply.tool_calls.is_empty() && reply.text.trim().is_empty() {
            return self;
        }
        // Thinking models refuse to go on unless their signed reasoning comes back unchanged.
        let mut message = reply.message.clone();
        message["role"] = json!("assistant");
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (written, call) in calls.into_iter().flatten().zip(&reply.tool_calls) {
            if let Some(function) = written.get_mut("function").and_then(Value::as_object_mut) {
                // Providers also refuse arguments that aren't the text of a JSON object.
                if call.arguments.is_null() {
                    function.insert("arguments".to_owned(), json!("{}"));
                } else if let Some(object) = function.get_mut("arguments").filter(|written| written.is_object()) {
                    *object = json!(object.to_string());
                }
            }
        }
        self.message(message)
    }

    /// Adds the result of one of the last reply's tool calls.
    pub fn tool_result(self, call: &ToolCall, result: impl AsRef<str>) -> Self {
        self.message(json!({"role": "tool", "tool_call_id": call.id, "content": result.as_ref()}))
    }

    /// Says more to the model: in a new turn after one of its own, and otherwise at the end of the last
    /// turn. Some servers insist that turns alternate, and others reject a made-up turn of the model's.
    pub fn follow_up(mut self, text: impl AsRef<str>) -> Self {
        let last = self.messages.last_mut().filter(|last| last["role"] == "user" || last["role"] == "tool");
        let Some(Value::String(content)) = last.map(|last| &mut last["content"]) else { return self.user(text) };
        content.extend(["\n\n", text.as_ref()]);
        self
    }

    /// Offers a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(json!({"type": "function", "function": tool.0}));
        self
    }

    /// Says whether the model must call a tool.
    pub fn tool_choice(self, choice: ToolChoice) -> Self {
        let choice = match choice {
            ToolChoice::Auto => json!("auto"),
            ToolChoice::None => json!("none"),
            ToolChoice::Required => json!("required"),
            ToolChoice::Named(name) => json!({"type": "function", "function": {"name": name}}),
        };
        self.option("tool_choice", choice)
    }

    /// Asks for a reply that fits a JSON schema. Not every provider can do that.
    pub fn json_schema(self, name: &str, schema: Value) -> Self {
        self.option("response_format", json!({"type": "json_schema", "json_schema": {"name": name, "schema": schema}}))
    }

    /// As [`json_schema`](Self::json_schema), and has the provider enforce it where it can. The schema must be of
    /// an object, and each object in it must require all its properties and allow no others.
    pub fn strict_json_schema(self, name: &str, schema: Value) -> Self {
        let format = json!({"name": name, "schema": schema, "strict": true});
        self.option("response_format", json!({"type": "json_schema", "json_schema": format}))
    }

    /// Sets the sampling temperature.
    pub fn temperature(self, temperature: f64) -> Self {
        self.option("temperature", temperature)
    }

    /// Samples only from the likeliest tokens that add up to this probability.
    pub fn top_p(self, top_p: f64) -> Self {
        self.option("top_p", top_p)
    }

    /// Limits the reply's length, thought included. Without it the host leaves room for thought.
    pub fn max_tokens(self, max_tokens: u32) -> Self {
        self.option("max_tokens", max_tokens)
    }

    /// Ends the reply at any of these texts.
    pub fn stop(self, texts: &[&str]) -> Self {
        self.option("stop", texts)
    }

    /// Seeds the sampling, where the provider can.
    pub fn seed(self, seed: i64) -> Self {
        self.option("seed", seed)
    }

    fn message(mut self, message: Value) -> Self {
        self.messages.push(message);
        self
    }

    fn option(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.options.insert(key.to_owned(), value.into());
        self
    }

    /// Copies no message on the way, since a context can be most of a plugin's memory.
    pub(super) fn to_json(&self) -> String {
        let tools = (!self.tools.is_empty()).then(|| Value::from(self.tools.as_slice()));
        let options = self.options.iter().map(|(key, value)| (key.as_str(), value));
        let options = options.chain(tools.iter().map(|tools| ("tools", tools)));
        let options = options.map(|(key, value)| (key, InOrder { value, order: &Value::Null })).collect();
        serde_json::to_string(&Written { messages: &self.messages, options }).expect("plain data serialises")
    }
}

#[derive(Serialize)]
struct Written<'a> {
    messages: &'a [Value],
    #[serde(flatten)]
    options: BTreeMap<&'a str, InOrder<'a>>,
}

/// JSON in which a schema's `properties` are in the order of its `required`. A model fills them in as they
/// are written, so reasoning must come before its conclusion, but `Value` sorts its keys.
struct InOrder<'a> {
    value: &'a Value,
    order: &'a Value,
}

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Array(items) => {
                serializer.collect_seq(items.iter().map(|value| InOrder { value, order: &Value::Null }))
            }
            Value::Object(fields) => {
                let place = |key: &str| self.order.as_array().and_then(|keys| keys.iter().position(|it| it == key));
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| place(key).unwrap_or(usize::MAX));
                serializer.collect_map(fields.into_iter().map(|(key, value)| {
                    let order = if key == "properties" { &self.value["required"] } else { &Value::Null };
                    (key, InOrder { value, order })
                }))
            }
            plain => plain.serialize(serializer),
        }
    }
}

/// A function that the model may ask the plugin to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool(Value);

impl Tool {
    /// `parameters` is the JSON schema of an object.
    pub fn new(name: &str, description: &str, parameters: Value) -> Self {
        Self(json!({"name": name, "description": description, "parameters": parameters}))
    }
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// It decides.
    Auto,
    /// It must answer in text.
    None,
    /// It must call one.
    Required,
    /// It must call this one.
    Named(String),
}
