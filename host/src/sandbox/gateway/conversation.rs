//! A chat-completions request, built up from whatever a program sent.
//!
//! Only what is named here is carried over. A tool that runs at the provider, or a picture given by
//! its address, would reach the network, so it is withheld and the record says so.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

/// Options that ask the provider to reach out.
const OUTSIDE_OPTIONS: [&str; 4] = ["web_search_options", "mcp_servers", "container", "plugins"];

#[derive(Default)]
pub struct Conversation {
    messages: Vec<Value>,
    tools: Vec<Value>,
    options: Map<String, Value>,
    pub withheld: BTreeSet<String>,
}

impl Conversation {
    /// Begins with those of the request's options that keep their names.
    pub fn with_options(asked: &Value, names: &[&str]) -> Self {
        let mut conversation = Self::default();
        for name in names {
            conversation.set(name, &asked[name]);
        }
        let is_used = |name: &&str| !asked[name].is_null() && asked[name] != json!([]);
        conversation.withheld.extend(OUTSIDE_OPTIONS.into_iter().filter(is_used).map(|name| format!("`{name}`")));
        conversation
    }

    pub fn set(&mut self, option: &str, value: &Value) {
        if !value.is_null() {
            self.options.insert(option.to_owned(), value.clone());
        }
    }

    /// From an object with a `schema`, and perhaps a `name` and `strict`.
    pub fn set_schema(&mut self, format: &Value) {
        let schema = picked(format, &["name", "description", "schema", "strict"]);
        self.set("response_format", &json!({"type": "json_schema", "json_schema": schema}));
    }

    /// A choice of a tool that was withheld is dropped with it.
    pub fn choose_tool(&mut self, name: &Value) {
        if self.tools.iter().any(|tool| tool["function"]["name"] == *name) {
            self.set("tool_choice", &json!({"type": "function", "function": {"name": name}}));
        }
    }

    /// From an object with a `name`, and perhaps a `description`, `parameters` and `strict`.
    pub fn offer(&mut self, function: &Value) {
        let function = picked(function, &["name", "description", "parameters", "strict"]);
        self.tools.push(json!({"type": "function", "function": function}));
    }

    pub fn withhold_tool(&mut self, tool: &Value) {
        self.withheld.insert(format!("a tool of the type `{}`", string(&tool["type"])));
    }

    pub fn say(&mut self, role: &Value, content: &Value) {
        let text = self.text(content);
        match self.messages.last_mut() {
            // Results must come straight after the message with their calls.
            Some(last) if role == "assistant" && last["tool_calls"].is_array() => {
                last["content"] = json!([string(&last["content"]), &text].join("\n").trim());
            }
            _ => self.messages.push(json!({"role": role, "content": text})),
        }
    }

    pub fn call(&mut self, id: &Value, name: &Value, arguments: &Value) {
        let mut message = self.messages.pop_if(|last| last["role"] == "assistant").unwrap_or_default();
        let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
        match message["tool_calls"].as_array_mut() {
            Some(calls) => calls.push(call),
            None => {
                let content = message["content"].as_str().filter(|text| !text.is_empty());
                message = json!({"role": "assistant", "content": content, "tool_calls": [call]});
            }
        }
        self.messages.push(message);
    }

    pub fn result(&mut self, id: &Value, content: &Value) {
        let text = self.text(content);
        self.messages.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
    }

    /// Of a string, or of parts in any dialect.
    fn text(&mut self, content: &Value) -> String {
        let Value::Array(parts) = content else {
            return if content.is_object() { content.to_string() } else { string(content).to_owned() };
        };
        let text_of = |part: &Value| match part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str()) {
            Some(text) => text.to_owned(),
            None => {
                self.withheld.insert(format!("content of the type `{}`", string(&part["type"])));
                "[left out: only text is supported]".to_owned()
            }
        };
        parts.iter().map(text_of).collect::<Vec<_>>().join("\n")
    }

    pub fn into_request(mut self, memory: &Memory) -> Value {
        self.messages.iter_mut().for_each(|message| memory.restore(message));
        if self.tools.is_empty() {
            self.options.shift_remove("tool_choice");
        } else {
            self.options.insert("tools".to_owned(), self.tools.into());
        }
        self.options.insert("messages".to_owned(), self.messages.into());
        self.options.into()
    }
}

/// The model's messages that called tools, by their first call's id. Providers want their reasoning and
/// signatures back with such a message, and a client of another dialect has no place to keep them.
#[derive(Default)]
pub struct Memory(HashMap<String, Value>);

impl Memory {
    pub fn note(&mut self, completion: &Value) {
        let message = &completion["choices"][0]["message"];
        if let Some(id) = message["tool_calls"][0]["id"].as_str() {
            self.0.insert(id.to_owned(), message.clone());
        }
    }

    fn restore(&self, message: &mut Value) {
        let Some(original) = message["tool_calls"][0]["id"].as_str().and_then(|id| self.0.get(id)) else { return };
        fill(message, original);
        for call in message["tool_calls"].as_array_mut().into_iter().flatten() {
            if let Some(original) = items(&original["tool_calls"]).find(|original| original["id"] == call["id"]) {
                fill(call, original);
            }
        }
    }
}

/// Gives an object the keys that it lacks.
fn fill(object: &mut Value, from: &Value) {
    if let (Some(object), Some(from)) = (object.as_object_mut(), from.as_object()) {
        for (key, value) in from {
            object.entry(key).or_insert_with(|| value.clone());
        }
    }
}

/// An object with those of the keys that are set.
fn picked(object: &Value, keys: &[&str]) -> Value {
    keys.iter().filter(|key| !object[key].is_null()).map(|key| (*key, object[key].clone())).collect()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A reply's text, which is its refusal if it has no other.
pub fn said(message: &Value) -> &str {
    Some(string(&message["content"])).filter(|text| !text.is_empty()).unwrap_or(string(&message["refusal"]))
}
