//! Anthropic's Messages.

use serde_json::{Value, json};

use super::conversation::{Conversation, items, said, string};
use super::{Dialect, event};
use crate::values::json;

pub const DIALECT: Dialect = Dialect {
    path: "/messages",
    read,
    reply,
    stream,
    keep_alive: "event: ping\ndata: {\"type\":\"ping\"}\n\n",
    stream_error: event,
};

fn read(asked: &Value) -> Result<Conversation, String> {
    let mut conversation = Conversation::with_options(asked, &["max_tokens", "temperature", "top_p"]);
    conversation.set("stop", &asked["stop_sequences"]);
    conversation.set("reasoning_effort", &asked["output_config"]["effort"]);
    if let Some(format) = [&asked["output_config"]["format"], &asked["output_format"]].iter().find(|it| it.is_object())
    {
        conversation.set_schema(format);
    }

    if !asked["system"].is_null() {
        conversation.say(&json!("system"), &asked["system"]);
    }
    for message in asked["messages"].as_array().ok_or("`messages` must be a list")? {
        read_message(&mut conversation, message);
    }

    for tool in items(&asked["tools"]) {
        if tool["type"].is_null() || tool["type"] == "custom" {
            let (name, description) = (&tool["name"], &tool["description"]);
            conversation.offer(&json!({"name": name, "description": description, "parameters": tool["input_schema"]}));
        } else {
            conversation.withhold_tool(tool);
        }
    }
    let choice = &asked["tool_choice"];
    match string(&choice["type"]) {
        "tool" => conversation.choose_tool(&choice["name"]),
        "any" => conversation.set("tool_choice", &json!("required")),
        _ => conversation.set("tool_choice", &choice["type"]),
    }
    if choice["disable_parallel_tool_use"] == true {
        conversation.set("parallel_tool_calls", &json!(false));
    }
    Ok(conversation)
}

fn read_message(conversation: &mut Conversation, message: &Value) {
    let Value::Array(blocks) = &message["content"] else {
        return conversation.say(&message["role"], &message["content"]);
    };
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    for result in of_type("tool_result") {
        conversation.result(&result["tool_use_id"], &result["content"]);
    }
    let is_content = |block: &&Value| {
        !matches!(string(&block["type"]), "tool_result" | "tool_use" | "thinking" | "redacted_thinking")
    };
    let content: Vec<Value> = blocks.iter().filter(is_content).cloned().collect();
    if !content.is_empty() {
        conversation.say(&message["role"], &content.into());
    }
    for call in of_type("tool_use") {
        conversation.call(&call["id"], &call["name"], &call["input"].to_string().into());
    }
}

fn reply(asked: &Value, completion: &Value, number: u64) -> Value {
    let (choice, usage) = (&completion["choices"][0], &completion["usage"]);
    let text = Some(said(&choice["message"])).filter(|text| !text.is_empty());
    let calls = items(&choice["message"]["tool_calls"]).map(|call| {
        // There is no place for arguments that aren't an object. The tool will say what it lacks.
        let input = json::parse(string(&call["function"]["arguments"])).ok().filter(Value::is_object);
        let input = input.unwrap_or_else(|| json!({}));
        json!({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": input})
    });
    let content: Value = text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(calls).collect();
    let stop_reason = match string(&choice["finish_reason"]) {
        "tool_calls" => "tool_use",
        "length" => "max_tokens",
        "content_filter" => "refusal",
        _ => "end_turn",
    };
    json!({
        "id": format!("msg_{number}"),
        "type": "message",
        "role": "assistant",
        "model": asked["model"].as_str().unwrap_or(super::MODEL),
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": null,
        "usage": {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]},
    })
}

fn stream(_asked: &Value, reply: &Value) -> String {
    let mut begun = reply.clone();
    (begun["content"], begun["stop_reason"], begun["usage"]["output_tokens"]) = (json!([]), Value::Null, json!(0));
    let mut events = vec![json!({"type": "message_start", "message": begun})];
    for (index, block) in items(&reply["content"]).enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "text" {
            empty["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else {
            empty["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": empty}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let ending = json!({"stop_reason": reply["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": ending, "usage": reply["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events.iter().map(event).collect()
}
