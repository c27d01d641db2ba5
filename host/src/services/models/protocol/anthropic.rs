//! Anthropic's Messages API, to and from the chat-completions shape.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::schema::enforceable;
use super::{items, string, text_of};
use crate::services::models::draft::Draft;
use crate::services::models::message::{Answer, Message, Thinking, ToolCall};
use crate::services::models::reply::{Completion, Counts, Finish};
use crate::services::models::request::ChatRequest;
use crate::services::models::setting::Setting;
use crate::services::models::tools::{Format, Mode, Tool, ToolChoice};

pub fn write(model: &str, draft: &mut Draft, limit: u64) -> Value {
    let Draft { request, notes, .. } = draft;
    if request.response_format.as_deref() == Some(&Format::JsonObject {}) {
        notes.insert(request.move_format_to_prompt());
    }
    let mut body = json!({"model": model, "max_tokens": limit});
    body["messages"] = turns(&request.messages).into();
    let system = system_prompt(&request.messages);
    if !system.trim().is_empty() {
        body["system"] = system.into();
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(|tool| write_tool(tool, notes)).collect();
        body["tool_choice"] = tool_choice(request);
    }
    if let Some(Format::JsonSchema { json_schema }) = request.response_format.as_deref() {
        body["output_config"]["format"]["type"] = "json_schema".into();
        body["output_config"]["format"]["schema"] = enforceable(&json_schema.schema.0, notes);
    }
    for (setting, value) in request.settings.clone() {
        match setting {
            Setting::Temperature if value.as_f64() > Some(1.0) => {
                body["temperature"] = 1.into();
                notes.insert("temperature lowered to 1");
            }
            Setting::Temperature | Setting::TopP => body[setting.name()] = value,
            Setting::Stop => body["stop_sequences"] = value,
            Setting::ReasoningEffort if value != "none" && value != "minimal" => {
                body["output_config"]["effort"] = value
            }
            Setting::ParallelToolCalls => {}
            _ => _ = notes.insert(setting.left_out()),
        }
    }
    if draft.asks_for_cache {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    body
}

fn system_prompt(messages: &[Message]) -> String {
    let texts = messages.iter().filter_map(|message| match message {
        Message::System { content } => Some(content.0.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

/// Neighbours of one role become one turn, as the results of parallel tool calls must.
fn turns(messages: &[Message]) -> Vec<Value> {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in messages {
        let (role, blocks) = match message {
            Message::System { .. } => continue,
            Message::User { content } => ("user", text_block(&content.0).into_iter().collect()),
            Message::Assistant(answer) => ("assistant", answer_blocks(answer)),
            Message::Tool { tool_call_id, content, .. } => {
                ("user", vec![json!({"type": "tool_result", "tool_use_id": tool_call_id, "content": content})])
            }
        };
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            _ if blocks.is_empty() => {}
            _ => turns.push((role, blocks)),
        }
    }
    turns.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect()
}

/// The API rejects a blank block.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn answer_blocks(answer: &Answer) -> Vec<Value> {
    let calls = answer.tool_calls.iter().map(|call| {
        let arguments = &call.function.arguments;
        let input = serde_json::from_str(arguments).map_or_else(|_| json!({"arguments": arguments}), Value::Object);
        json!({"type": "tool_use", "id": call.id, "name": call.function.name, "input": input})
    });
    answer.thinking_blocks.iter().map(|block| json!(block)).chain(text_block(answer.text())).chain(calls).collect()
}

fn write_tool(tool: &Tool, notes: &mut BTreeSet<&'static str>) -> Value {
    let function = &tool.function;
    let mut written = json!({"name": function.name, "input_schema": function.parameters});
    if function.strict == Some(true) {
        written["input_schema"] = enforceable(&function.parameters.0, notes);
        written["strict"] = true.into();
    }
    written["input_schema"]["type"] = "object".into();
    if let Some(description) = &function.description {
        written["description"] = json!(description);
    }
    written
}

fn tool_choice(request: &ChatRequest) -> Value {
    let mut choice = match &request.tool_choice {
        Some(ToolChoice::Mode(Mode::None)) => return json!({"type": "none"}),
        Some(ToolChoice::Mode(Mode::Auto)) | None => json!({"type": "auto"}),
        Some(ToolChoice::Mode(Mode::Required)) => json!({"type": "any"}),
        Some(ToolChoice::Named(named)) => json!({"type": "tool", "name": named.function.name}),
    };
    if request.settings.get(&Setting::ParallelToolCalls) == Some(&Value::Bool(false)) {
        choice["disable_parallel_tool_use"] = true.into();
    }
    choice
}

pub fn read(body: &Value) -> Result<Completion, String> {
    let content = &body["content"];
    if !content.is_array() && !body["stop_reason"].is_string() {
        return Err("the reply has no content".into());
    }
    let answer = Answer {
        content: text_of(content),
        refusal: (body["stop_reason"] == "refusal").then(|| refusal(&body["stop_details"])),
        tool_calls: items(content)
            .filter(|block| block["type"] == "tool_use")
            .map(tool_call)
            .collect::<Result<_, _>>()?,
        thinking_blocks: items(content).filter_map(thinking).collect(),
        ..Answer::default()
    };
    let finish = match body["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Finish::Length,
        Some("end_turn" | "stop_sequence" | "tool_use" | "refusal") => Finish::Stop,
        Some(_) => Finish::Unknown,
        None => Finish::Unsaid,
    };
    let count = |pointer: &str| body["usage"].pointer(pointer).and_then(Value::as_u64);
    let (cache_read, cache_write) = (count("/cache_read_input_tokens"), count("/cache_creation_input_tokens"));
    let counts = Counts {
        input: [count("/input_tokens"), cache_read, cache_write].into_iter().flatten().reduce(u64::saturating_add),
        output: count("/output_tokens"),
        cache_read,
        cache_write,
        reasoning: count("/output_tokens_details/thinking_tokens"),
    };
    Ok(Completion { answer, finish, model: string(&body["model"]), counts, is_from_ollama: false })
}

fn refusal(details: &Value) -> String {
    let why = string(&details["explanation"]).unwrap_or_else(|| "the request was declined".into());
    string(&details["category"]).map_or_else(|| why.clone(), |category| format!("{why} ({category})"))
}

fn tool_call(block: &Value) -> Result<ToolCall, String> {
    let (id, name) =
        string(&block["id"]).zip(string(&block["name"])).ok_or("the reply has a tool call without an id or a name")?;
    Ok(ToolCall::new(id, name, block["input"].to_string()))
}

fn thinking(block: &Value) -> Option<Thinking> {
    let field = |name: &str| block[name].as_str().map(String::from);
    match block["type"].as_str()? {
        "thinking" => Some(Thinking::Thinking { thinking: field("thinking")?, signature: field("signature")? }),
        "redacted_thinking" => Some(Thinking::RedactedThinking { data: field("data")? }),
        _ => None,
    }
}
