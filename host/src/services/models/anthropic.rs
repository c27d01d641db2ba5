//! Anthropic's Messages API, to and from the chat-completions shape.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::message::{Answer, FunctionCall, Message, Thinking, ToolCall, ToolKind};
use super::reply::{Completion, Finish, items, string, text_of};
use super::request::{ChatRequest, Format, Mode, Tool, ToolChoice};

/// The API has no default of its own. Every model allows this many.
const DEFAULT_MAX_TOKENS: u64 = 4096;

/// What the API has no equal of is left out, and added to `notes`.
pub fn write(model: &str, request: &ChatRequest, notes: &mut BTreeSet<String>) -> Value {
    let mut request = request.clone();
    if request.response_format == Some(Format::JsonObject {}) {
        request.move_format_to_prompt();
        notes.insert(super::adapt::FORMAT_IN_PROMPT.into());
    }
    let mut body = json!({
        "model": model,
        "max_tokens": request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "messages": turns(&request.messages),
    });
    let system = system_prompt(&request.messages);
    if !system.trim().is_empty() {
        body["system"] = system.into();
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(|tool| write_tool(tool, notes)).collect();
        body["tool_choice"] = tool_choice(&request);
    }
    if let Some(Format::JsonSchema { json_schema }) = &request.response_format {
        let schema = enforceable(&json_schema.schema.0, notes);
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
    }
    for (name, value) in request.options {
        match name.as_str() {
            "temperature" if value.as_f64() > Some(1.0) => {
                body["temperature"] = 1.into();
                notes.insert("temperature lowered to 1".into());
            }
            "temperature" | "top_p" => body[name] = value,
            "stop" => body["stop_sequences"] = value,
            "reasoning_effort" if value != "none" && value != "minimal" => body["output_config"]["effort"] = value,
            "parallel_tool_calls" => {}
            _ => _ = notes.insert(format!("{name} left out")),
        }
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

fn write_tool(tool: &Tool, notes: &mut BTreeSet<String>) -> Value {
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
    if request.options.get("parallel_tool_calls") == Some(&Value::Bool(false)) {
        choice["disable_parallel_tool_use"] = true.into();
    }
    choice
}

/// The part of a schema that the API can enforce. It rejects the rest, so that goes into descriptions.
fn enforceable(schema: &Value, notes: &mut BTreeSet<String>) -> Value {
    let Some(fields) = schema.as_object() else { return schema.clone() };
    let (mut kept, mut described) = (json!({}), Map::new());
    for (key, value) in fields {
        match key.as_str() {
            "properties" | "$defs" | "definitions" => {
                let children = value.as_object().into_iter().flatten();
                kept[key] = children.map(|(name, child)| (name.clone(), enforceable(child, notes))).collect();
            }
            "anyOf" | "oneOf" | "allOf" => {
                kept[key.replace("oneOf", "anyOf")] = items(value).map(|child| enforceable(child, notes)).collect();
            }
            "items" => kept[key] = enforceable(value, notes),
            "type" | "enum" | "const" | "required" | "title" | "description" | "$ref" => kept[key] = value.clone(),
            "additionalProperties" if value == false => {}
            _ => _ = described.insert(key.clone(), value.clone()),
        }
    }
    if schema["type"] == "object" || fields.contains_key("properties") {
        kept["additionalProperties"] = false.into();
    }
    if !described.is_empty() {
        notes.insert("schema constraints moved to descriptions".into());
        let description =
            format!("{} {}", schema["description"].as_str().unwrap_or_default(), Value::Object(described));
        kept["description"] = description.trim().into();
    }
    kept
}

/// The error says how the body falls short of a reply.
pub fn read(body: &Value) -> Result<Completion, String> {
    let content = &body["content"];
    if !content.is_array() && !body["stop_reason"].is_string() {
        return Err("the reply has no content".into());
    }
    let answer = Answer {
        content: text_of(content),
        tool_calls: items(content)
            .filter(|block| block["type"] == "tool_use")
            .map(tool_call)
            .collect::<Result<_, _>>()?,
        thinking_blocks: items(content).filter_map(thinking).collect(),
        ..Answer::default()
    };
    let finish = match body["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Finish::Length,
        Some("refusal") => Finish::Filtered,
        _ => Finish::Stop,
    };
    let count = |name: &str| body["usage"][name].as_u64();
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input_tokens = inputs.into_iter().filter_map(count).reduce(u64::saturating_add);
    Ok(Completion {
        answer,
        finish,
        model: string(&body["model"]),
        input_tokens,
        output_tokens: count("output_tokens"),
    })
}

fn tool_call(block: &Value) -> Result<ToolCall, String> {
    let (id, name) =
        string(&block["id"]).zip(string(&block["name"])).ok_or("the reply has a tool call without an id or a name")?;
    let function = FunctionCall { name, arguments: block["input"].to_string() };
    Ok(ToolCall { id, kind: ToolKind::Function, function, extra_content: None })
}

fn thinking(block: &Value) -> Option<Thinking> {
    let field = |name: &str| block[name].as_str().map(String::from);
    match block["type"].as_str()? {
        "thinking" => Some(Thinking::Thinking { thinking: field("thinking")?, signature: field("signature")? }),
        "redacted_thinking" => Some(Thinking::RedactedThinking { data: field("data")? }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn written(request: Value) -> (Value, Vec<String>) {
        let mut notes = BTreeSet::new();
        let body = write("m", &ChatRequest::parse(&request.to_string()).unwrap(), &mut notes);
        (body, notes.into_iter().collect())
    }

    #[test]
    fn a_tool_loop_goes_back_as_it_came() {
        let blocks = json!([
            {"type": "thinking", "thinking": "", "signature": "sig"},
            {"type": "text", "text": "Looking."},
            {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "x"}},
            {"type": "tool_use", "id": "b", "name": "read", "input": {}},
        ]);
        let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 7});
        let first = ChatRequest::parse(r#"{"messages": [{"role": "user", "content": "go"}]}"#).unwrap();
        let completion = read(&json!({"content": blocks, "stop_reason": "tool_use", "usage": usage})).unwrap();
        let reply = completion.into_reply(&first, None, Duration::ZERO, [].into());
        assert_eq!(reply.body["choices"][0]["finish_reason"], "tool_calls");
        assert_eq!((reply.usage.input_tokens, reply.usage.output_tokens), (25, 7));

        let (body, notes) = written(json!({
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": "go"},
                reply.body["choices"][0]["message"],
                {"role": "tool", "tool_call_id": "a", "content": "1"},
                {"role": "tool", "tool_call_id": "b", "content": "2"},
                {"role": "assistant", "content": " "},
            ],
            "tools": [{"type": "function", "function": {"name": "read", "description": "Reads."}}],
            "tool_choice": "required", "parallel_tool_calls": false, "stop": "END", "seed": 1, "temperature": 1.5,
        }));
        let result = |id: &str, text: &str| json!({"type": "tool_result", "tool_use_id": id, "content": text});
        let expected = json!({
            "model": "m", "max_tokens": 4096, "system": "Be brief.", "stop_sequences": ["END"], "temperature": 1,
            "messages": [
                {"role": "user", "content": [{"type": "text", "text": "go"}]},
                {"role": "assistant", "content": blocks},
                {"role": "user", "content": [result("a", "1"), result("b", "2")]},
            ],
            "tools": [{"name": "read", "description": "Reads.", "input_schema": {"type": "object", "properties": {}}}],
            "tool_choice": {"type": "any", "disable_parallel_tool_use": true},
        });
        assert_eq!(body, expected);
        assert_eq!(notes, ["seed left out", "temperature lowered to 1"]);
    }

    #[test]
    fn asks_for_json_in_the_ways_that_the_api_has() {
        let messages = json!([{"role": "user", "content": "go"}]);
        let schema =
            |item: Value| json!({"type": "object", "properties": {"minimum": {"type": "array", "items": item}}});
        let format =
            json!({"type": "json_schema", "json_schema": {"schema": schema(json!({"type": "integer", "maximum": 5}))}});
        let (body, notes) = written(json!({"messages": messages, "response_format": format}));
        let mut expected = schema(json!({"type": "integer", "description": "{\"maximum\":5}"}));
        expected["additionalProperties"] = false.into();
        assert_eq!(body["output_config"], json!({"format": {"type": "json_schema", "schema": expected}}));
        assert_eq!(notes, ["schema constraints moved to descriptions"]);

        let (body, notes) = written(json!({"messages": messages, "response_format": {"type": "json_object"}}));
        assert_eq!((&body["system"], body.get("output_config")), (&json!("Answer with only a JSON object."), None));
        assert_eq!(notes, ["response_format moved to the prompt"]);
    }

    #[test]
    fn says_why_a_reply_ended() {
        for (reason, finish) in [
            ("end_turn", Finish::Stop),
            ("max_tokens", Finish::Length),
            ("model_context_window_exceeded", Finish::Length),
            ("refusal", Finish::Filtered),
        ] {
            assert_eq!(read(&json!({"content": [], "stop_reason": reason})).unwrap().finish, finish);
        }
        assert!(read(&json!({"choices": []})).is_err());
    }
}
