//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{items, string, text_of};
use crate::services::models::draft::Draft;
use crate::services::models::message::{Answer, Message, Phase, ReasoningItem, Text, ToolCall};
use crate::services::models::reply::{Completion, Counts, Finish};
use crate::services::models::setting::Setting;
use crate::services::models::tools::{Format, Tool, ToolChoice};

pub fn write(model: &str, draft: &mut Draft, limit: u64) -> Value {
    let request = &draft.request;
    // Unless told otherwise, OpenAI keeps the code under review.
    let mut body = json!({"model": model, "max_output_tokens": limit, "store": false});
    body["input"] = request.messages.iter().flat_map(|message| input(message, draft.sends_reasoning)).collect();
    if draft.sends_reasoning {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(write_tool).collect();
    }
    match &request.tool_choice {
        Some(ToolChoice::Mode(mode)) => body["tool_choice"] = json!(mode),
        Some(ToolChoice::Named(named)) => {
            body["tool_choice"] = json!({"type": "function", "name": named.function.name})
        }
        None => {}
    }
    match request.response_format.as_deref() {
        Some(Format::JsonSchema { json_schema }) => {
            body["text"]["format"] = json!(json_schema);
            body["text"]["format"]["type"] = "json_schema".into();
        }
        Some(format) => body["text"]["format"] = json!(format),
        None => {}
    }
    for (setting, value) in request.settings.clone() {
        match setting {
            Setting::Temperature | Setting::TopP | Setting::ParallelToolCalls => body[setting.name()] = value,
            Setting::ReasoningEffort => body["reasoning"]["effort"] = value,
            Setting::Verbosity => body["text"]["verbosity"] = value,
            _ => _ = draft.notes.insert(setting.left_out()),
        }
    }
    body
}

fn input(message: &Message, sends_reasoning: bool) -> Vec<Value> {
    match message {
        Message::System { content } => vec![json!({"role": "system", "content": content})],
        Message::User { content } => vec![json!({"role": "user", "content": content})],
        Message::Tool { tool_call_id, content, .. } => {
            vec![json!({"type": "function_call_output", "call_id": tool_call_id, "output": content})]
        }
        // Thought that nothing follows is rejected.
        Message::Assistant(answer) if answer.is_empty() => Vec::new(),
        Message::Assistant(answer) => {
            let thought = answer.reasoning_items.iter().filter(|_| sends_reasoning).map(|item| json!(item));
            let mut text = json!({"role": "assistant", "content": answer.text()});
            if let Some(phase) = answer.phase {
                text["phase"] = json!(phase);
            }
            let calls = answer.tool_calls.iter().map(|ToolCall { id, function, .. }| {
                json!({"type": "function_call", "call_id": id, "name": function.name, "arguments": function.arguments})
            });
            thought.chain((!answer.text().is_empty()).then_some(text)).chain(calls).collect()
        }
    }
}

fn write_tool(tool: &Tool) -> Value {
    let mut written = json!(tool.function);
    written["type"] = "function".into();
    // Left unsaid, it is true here and false in chat completions.
    written["strict"] = tool.function.strict.unwrap_or(false).into();
    written
}

pub fn read(body: &Value) -> Result<Completion, String> {
    if !body["output"].is_array() {
        return Err("the reply has no output".into());
    }
    let of_type = |kind: &'static str| items(&body["output"]).filter(move |item| item["type"] == kind);
    // Remarks on the way to an answer are no part of it.
    let phase = of_type("message").last().map_or(&Value::Null, |message| &message["phase"]);
    let messages = || of_type("message").filter(|message| message["phase"] == *phase);
    let text: Vec<String> = messages().filter_map(|message| text_of(&message["content"])).map(|text| text.0).collect();
    let answer = Answer {
        content: (!text.is_empty()).then(|| Text(text.join("\n"))),
        refusal: messages().flat_map(|message| items(&message["content"])).find_map(|part| string(&part["refusal"])),
        tool_calls: of_type("function_call").map(tool_call).collect::<Result<_, _>>()?,
        reasoning_items: of_type("reasoning").filter_map(reasoning).collect(),
        phase: serde_json::from_value::<Phase>(phase.clone()).ok(),
        ..Answer::default()
    };
    let finish = match (body["status"].as_str(), body["incomplete_details"]["reason"].as_str()) {
        (Some("incomplete"), Some("content_filter")) => Finish::Filtered,
        (Some("incomplete"), _) => Finish::Length,
        (Some("completed" | "complete") | None, _) => Finish::Stop,
        (Some(status @ ("failed" | "cancelled" | "queued" | "in_progress")), _) => Finish::BrokenOff(status.into()),
        (Some(_), _) => Finish::Unknown,
    };
    let count = |pointer: &str| body["usage"].pointer(pointer).and_then(Value::as_u64);
    let counts = Counts {
        input: count("/input_tokens"),
        output: count("/output_tokens"),
        cache_read: count("/input_tokens_details/cached_tokens"),
        cache_write: count("/input_tokens_details/cache_write_tokens"),
        reasoning: count("/output_tokens_details/reasoning_tokens"),
    };
    Ok(Completion { answer, finish, model: string(&body["model"]), counts, is_from_ollama: false })
}

fn tool_call(item: &Value) -> Result<ToolCall, String> {
    let named = string(&item["call_id"]).zip(string(&item["name"]));
    let (id, name) = named.ok_or("the reply has a tool call without an id or a name")?;
    Ok(ToolCall::new(id, name, string(&item["arguments"]).unwrap_or_else(|| "{}".into())))
}

fn reasoning(item: &Value) -> Option<ReasoningItem> {
    let summary = serde_json::from_value(item["summary"].clone()).unwrap_or_default();
    let (id, encrypted_content) = (string(&item["id"]), string(&item["encrypted_content"])?);
    Some(ReasoningItem::Reasoning { id, summary, encrypted_content })
}
