//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::Dialect;
use super::conversation::{Conversation, items};

pub const DIALECT: Dialect = Dialect {
    path: "/chat/completions",
    read,
    reply,
    stream,
    keep_alive: ": waiting\n\n",
    stream_error: |error| format!("data: {error}\n\n"),
};

/// `n` and `functions` go on only to be refused by name, since a reply without them would mislead.
const OPTIONS: [&str; 14] = [
    "max_tokens",
    "max_completion_tokens",
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "seed",
    "stop",
    "reasoning_effort",
    "verbosity",
    "parallel_tool_calls",
    "response_format",
    "n",
    "functions",
];

fn read(asked: &Value) -> Result<Conversation, String> {
    let mut conversation = Conversation::with_options(asked, &OPTIONS);
    for message in asked["messages"].as_array().ok_or("`messages` must be a list")? {
        if message["role"] == "tool" {
            conversation.result(&message["tool_call_id"], &message["content"]);
            continue;
        }
        conversation.say(&message["role"], &message["content"]);
        for call in items(&message["tool_calls"]) {
            conversation.call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
        }
    }
    for tool in items(&asked["tools"]) {
        if tool["type"] == "function" {
            conversation.offer(&tool["function"])
        } else {
            conversation.withhold_tool(tool)
        }
    }
    match &asked["tool_choice"] {
        mode @ Value::String(_) => conversation.set("tool_choice", mode),
        named => conversation.choose_tool(&named["function"]["name"]),
    }
    Ok(conversation)
}

fn reply(asked: &Value, completion: &Value, number: u64) -> Value {
    json!({
        "id": format!("chatcmpl-{number}"),
        "object": "chat.completion",
        "created": 0,
        "model": asked["model"].as_str().unwrap_or(super::MODEL),
        "choices": completion["choices"],
        "usage": completion["usage"],
    })
}

fn stream(asked: &Value, reply: &Value) -> String {
    let chunk = |choices: Value, usage: &Value| {
        let (id, model) = (&reply["id"], &reply["model"]);
        let object = "chat.completion.chunk";
        let chunk =
            json!({"id": id, "object": object, "created": 0, "model": model, "choices": choices, "usage": usage});
        format!("data: {chunk}\n\n")
    };
    let step = |delta: Value, finish: &Value| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish}]), &Value::Null)
    };
    let choice = &reply["choices"][0];
    let message = &choice["message"];
    let first = json!({"role": "assistant", "content": message["content"], "refusal": message["refusal"]});
    let mut events = step(first, &Value::Null);
    for (index, call) in items(&message["tool_calls"]).enumerate() {
        let call = json!({"index": index, "id": call["id"], "type": "function", "function": call["function"]});
        events += &step(json!({"tool_calls": [call]}), &Value::Null);
    }
    events += &step(json!({}), &choice["finish_reason"]);
    if asked["stream_options"]["include_usage"] == true {
        events += &chunk(json!([]), &reply["usage"]);
    }
    events + "data: [DONE]\n\n"
}
