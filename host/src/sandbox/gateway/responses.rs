//! OpenAI's Responses, without stored state.
//!
//! Two kinds of tool become plain functions: a `custom` tool takes its free text as `input`, and a
//! tool in a `namespace` gets that in front of its name.

use serde_json::{Value, json};

use super::conversation::{Conversation, items, said, string};
use super::{Dialect, event};
use crate::values::json;

pub const DIALECT: Dialect = Dialect {
    path: "/responses",
    read,
    reply,
    stream,
    keep_alive: "event: keepalive\ndata: {\"type\":\"keepalive\"}\n\n",
    stream_error: |error| {
        event(&json!({"type": "response.failed", "response": {"status": "failed", "error": error["error"]}}))
    },
};

fn read(asked: &Value) -> Result<Conversation, String> {
    if let Some(key) = ["previous_response_id", "conversation", "prompt"].iter().find(|key| !asked[key].is_null()) {
        return Err(format!("`{key}` needs stored state, and there is none: send the whole conversation as `input`"));
    }
    let mut conversation = Conversation::with_options(asked, &["temperature", "top_p", "parallel_tool_calls"]);
    conversation.set("max_tokens", &asked["max_output_tokens"]);
    conversation.set("reasoning_effort", &asked["reasoning"]["effort"]);
    conversation.set("verbosity", &asked["text"]["verbosity"]);
    match &asked["text"]["format"] {
        format if format["type"] == "json_schema" => conversation.set_schema(format),
        format => conversation.set("response_format", format),
    }

    if !string(&asked["instructions"]).is_empty() {
        conversation.say(&json!("system"), &asked["instructions"]);
    }
    match &asked["input"] {
        Value::Array(input) => input.iter().try_for_each(|item| read_item(&mut conversation, item))?,
        text @ Value::String(_) => conversation.say(&json!("user"), text),
        _ => return Err("`input` must be a string or a list".to_owned()),
    }

    for (namespace, tool) in tools(asked) {
        let name = full_name(namespace, tool);
        match string(&tool["type"]) {
            "function" => {
                let (description, parameters, strict) = (&tool["description"], &tool["parameters"], &tool["strict"]);
                conversation.offer(
                    &json!({"name": name, "description": description, "parameters": parameters, "strict": strict}),
                );
            }
            "custom" => {
                let grammar = tool["format"]["definition"].as_str();
                let about =
                    grammar.map_or("Free text.".to_owned(), |grammar| format!("Text in this grammar:\n{grammar}"));
                let input = json!({"input": {"type": "string", "description": about}});
                let parameters = json!({"type": "object", "properties": input, "required": ["input"]});
                conversation
                    .offer(&json!({"name": name, "description": tool["description"], "parameters": parameters}));
            }
            _ => conversation.withhold_tool(tool),
        }
    }
    match &asked["tool_choice"] {
        mode @ Value::String(_) => conversation.set("tool_choice", mode),
        named => conversation.choose_tool(&named["name"]),
    }
    Ok(conversation)
}

fn read_item(conversation: &mut Conversation, item: &Value) -> Result<(), String> {
    let (id, name) = (&item["call_id"], full_name(&item["namespace"], item));
    match item["type"].as_str().unwrap_or("message") {
        "message" => conversation.say(&item["role"], &item["content"]),
        "function_call" => conversation.call(id, &name, &item["arguments"]),
        "custom_tool_call" => conversation.call(id, &name, &json!({"input": item["input"]}).to_string().into()),
        "function_call_output" | "custom_tool_call_output" => conversation.result(id, &item["output"]),
        "item_reference" => return Err("`item_reference` needs stored state: send the item itself".to_owned()),
        "reasoning" => {}
        other => drop(conversation.withheld.insert(format!("an item of the type `{other}`"))),
    }
    Ok(())
}

/// Each with the name of its namespace, or null.
fn tools(asked: &Value) -> Vec<(&Value, &Value)> {
    let mut tools = Vec::new();
    for tool in items(&asked["tools"]) {
        if tool["type"] == "namespace" {
            tools.extend(items(&tool["tools"]).map(|inner| (&tool["name"], inner)));
        } else {
            tools.push((&Value::Null, tool));
        }
    }
    tools
}

fn full_name(namespace: &Value, tool: &Value) -> Value {
    let name = string(&tool["name"]);
    namespace.as_str().map_or_else(|| name.to_owned(), |namespace| format!("{namespace}__{name}")).into()
}

fn reply(asked: &Value, completion: &Value, number: u64) -> Value {
    let (choice, usage) = (&completion["choices"][0], &completion["usage"]);
    let mut output: Vec<Value> = items(&choice["message"]["tool_calls"]).map(|call| call_item(asked, call)).collect();
    let text = said(&choice["message"]);
    if !text.is_empty() || output.is_empty() {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        output.insert(0, json!({"type": "message", "role": "assistant", "content": content}));
    }
    for (index, item) in output.iter_mut().enumerate() {
        (item["id"], item["status"]) = (json!(format!("item_{number}_{index}")), json!("completed"));
    }
    let cut_by = match string(&choice["finish_reason"]) {
        "length" => Some("max_output_tokens"),
        "content_filter" => Some("content_filter"),
        _ => None,
    };
    let details = |group: &str, names: &[&str]| -> Value {
        names.iter().map(|name| (*name, usage[group][name].as_u64().unwrap_or(0))).collect()
    };
    json!({
        "id": format!("resp_{number}"),
        "object": "response",
        "created_at": 0,
        "model": asked["model"].as_str().unwrap_or(super::MODEL),
        "status": if cut_by.is_some() { "incomplete" } else { "completed" },
        "incomplete_details": cut_by.map(|reason| json!({"reason": reason})),
        "error": null,
        "output": output,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": details("prompt_tokens_details", &["cached_tokens", "cache_write_tokens"]),
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": details("completion_tokens_details", &["reasoning_tokens"]),
            "total_tokens": usage["total_tokens"],
        },
    })
}

fn call_item(asked: &Value, call: &Value) -> Value {
    let (name, arguments) = (&call["function"]["name"], &call["function"]["arguments"]);
    let mut item = json!({"type": "function_call", "call_id": call["id"], "name": name, "arguments": arguments});
    let offered = tools(asked).into_iter().find(|(namespace, tool)| full_name(namespace, tool) == *name);
    let Some((namespace, tool)) = offered else { return item };
    if tool["type"] == "custom" {
        let parsed: Value = json::parse(string(arguments)).unwrap_or_default();
        let input = parsed["input"].as_str().unwrap_or(string(arguments));
        item = json!({"type": "custom_tool_call", "call_id": call["id"], "name": name, "input": input});
    }
    if namespace.is_string() {
        (item["namespace"], item["name"]) = (namespace.clone(), tool["name"].clone());
    }
    item
}

fn stream(_asked: &Value, reply: &Value) -> String {
    let mut begun = reply.clone();
    (begun["status"], begun["output"], begun["usage"]) = (json!("in_progress"), json!([]), Value::Null);
    let mut events = vec![("created", json!({"response": begun})), ("in_progress", json!({"response": begun}))];
    for (index, item) in items(&reply["output"]).enumerate() {
        events.extend(item_events(item).into_iter().map(|(kind, mut data)| {
            (data["output_index"], data["item_id"]) = (json!(index), item["id"].clone());
            (kind, data)
        }));
    }
    events.push((string(&reply["status"]), json!({"response": reply})));
    let numbered = events.into_iter().enumerate().map(|(number, (kind, mut data))| {
        (data["type"], data["sequence_number"]) = (json!(format!("response.{kind}")), json!(number));
        event(&data)
    });
    numbered.collect()
}

fn item_events(item: &Value) -> Vec<(&'static str, Value)> {
    let (field, blank, mut events) = match string(&item["type"]) {
        "function_call" => {
            let (name, arguments) = (&item["name"], &item["arguments"]);
            let events = vec![
                ("function_call_arguments.delta", json!({"delta": arguments})),
                ("function_call_arguments.done", json!({"name": name, "arguments": arguments})),
            ];
            ("arguments", json!(""), events)
        }
        "custom_tool_call" => {
            let events = vec![
                ("custom_tool_call_input.delta", json!({"delta": item["input"]})),
                ("custom_tool_call_input.done", json!({"input": item["input"]})),
            ];
            ("input", json!(""), events)
        }
        _ => {
            let (part, blank) = (&item["content"][0], json!({"type": "output_text", "text": "", "annotations": []}));
            let events = vec![
                ("content_part.added", json!({"content_index": 0, "part": blank})),
                ("output_text.delta", json!({"content_index": 0, "delta": part["text"], "logprobs": []})),
                ("output_text.done", json!({"content_index": 0, "text": part["text"], "logprobs": []})),
                ("content_part.done", json!({"content_index": 0, "part": part})),
            ];
            ("content", json!([]), events)
        }
    };
    let mut begun = item.clone();
    (begun[field], begun["status"]) = (blank, json!("in_progress"));
    events.insert(0, ("output_item.added", json!({"item": begun})));
    events.push(("output_item.done", json!({"item": item})));
    events
}
