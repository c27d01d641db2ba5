//! OpenAI's chat completions, which every provider but Anthropic speaks.

use serde_json::{Value, json};

use super::message::{Answer, ExtraContent, FunctionCall, Message, ToolCall, ToolKind};
use super::reply::{Completion, Finish, items, string, text_of};
use super::request::ChatRequest;
use crate::values::identity::ModelIdentity;

pub fn write(model: &ModelIdentity, request: &ChatRequest) -> Value {
    let mut request = request.clone();
    for message in &mut request.messages {
        if let Message::Assistant(answer) = message {
            answer.refusal = None;
            answer.thinking_blocks.clear();
        }
    }
    if model.provider == "mistral" {
        // Mistral rejects an empty answer, even its own, and has another name for the seed.
        request.messages.retain(|message| !matches!(message, Message::Assistant(answer) if answer.is_empty()));
        if let Some(seed) = request.options.shift_remove("seed") {
            request.options.insert("random_seed".into(), seed);
        }
    }
    if request.max_tokens_renamed
        && let Some(most) = request.max_tokens.take()
    {
        request.options.insert("max_completion_tokens".into(), most.into());
    }
    let mut body = json!(request);
    body["model"] = json!(model.name);
    body
}

/// The error says how the body falls short of a reply.
pub fn read(body: &Value) -> Result<Completion, String> {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    let finish = match choice["finish_reason"].as_str().unwrap_or_default().to_lowercase().as_str() {
        "length" | "model_length" | "max_tokens" => Finish::Length,
        reason if reason.starts_with("content_filter") => Finish::Filtered,
        reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => {
            return Err(format!("the reply was broken off ({reason})"));
        }
        "" => Finish::Unsaid,
        _ => Finish::Stop,
    };
    // Gemini leaves the message out when it filters a reply or spends every token on thought.
    if !message.is_object() && matches!(finish, Finish::Stop | Finish::Unsaid) {
        return Err("the reply has no message".into());
    }
    let answer = Answer {
        content: text_of(&message["content"]),
        refusal: string(&message["refusal"]),
        tool_calls: items(&message["tool_calls"]).enumerate().map(tool_call).collect::<Result<_, _>>()?,
        reasoning_content: message["reasoning_content"].as_str().map(Into::into),
        thinking_blocks: Vec::new(),
    };
    let count = |name: &str| body["usage"][name].as_u64();
    let input_tokens = count("prompt_tokens");
    // Gemini bills thought as output, but counts it only in the total.
    let rest = count("total_tokens").zip(input_tokens).and_then(|(total, input)| total.checked_sub(input));
    let output_tokens = count("completion_tokens").max(rest);
    Ok(Completion { answer, finish, model: string(&body["model"]), input_tokens, output_tokens })
}

fn tool_call((index, call): (usize, &Value)) -> Result<ToolCall, String> {
    let name = string(&call["function"]["name"]).ok_or("the reply has a tool call without a name")?;
    let arguments = match &call["function"]["arguments"] {
        Value::String(text) if !text.is_empty() => text.clone(),
        object @ Value::Object(_) => object.to_string(),
        _ => "{}".into(),
    };
    let signature = string(&call["extra_content"]["google"]["thought_signature"]);
    Ok(ToolCall {
        id: string(&call["id"]).unwrap_or_else(|| format!("call_{index}")),
        kind: ToolKind::Function,
        function: FunctionCall { name, arguments },
        extra_content: signature.map(|thought_signature| ExtraContent::Google { thought_signature }),
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::Reply;
    use super::*;

    fn request(messages: Value) -> ChatRequest {
        ChatRequest::parse(&json!({"messages": messages, "seed": 7, "max_tokens": 50}).to_string()).unwrap()
    }

    fn model(provider: &str) -> ModelIdentity {
        ModelIdentity { id: "id".into(), provider: provider.into(), name: "m".into() }
    }

    fn reply(choice: &Value, usage: Value) -> Reply {
        let completion = read(&json!({"choices": [choice], "usage": usage, "citations": ["x"]})).unwrap();
        completion.into_reply(&request(json!([{"role": "user", "content": "hi"}])), None, Duration::ZERO, [].into())
    }

    #[test]
    fn a_tool_call_goes_back_with_its_signature_and_reasoning() {
        let extra = json!({"google": {"thought_signature": "sig"}});
        let call =
            json!({"id": "", "index": 0, "function": {"name": "f", "arguments": {"a": 1}}, "extra_content": extra});
        let message = json!({"content": null, "reasoning_content": "hm", "annotations": [], "tool_calls": [call]});
        let choice = &reply(&json!({"message": message, "finish_reason": "stop"}), Value::Null).body["choices"][0];
        assert_eq!(choice["finish_reason"], "tool_calls");

        let function = json!({"name": "f", "arguments": "{\"a\":1}"});
        let calls = json!([{"id": "call_0", "type": "function", "function": function, "extra_content": extra}]);
        let expected = json!([{"role": "assistant", "content": null, "tool_calls": calls, "reasoning_content": "hm"}]);
        assert_eq!(write(&model("google"), &request(json!([choice["message"]])))["messages"], expected);
    }

    #[test]
    fn speaks_mistrals_dialect() {
        let user = json!({"role": "user", "content": "hi"});
        let sent = write(&model("mistral"), &request(json!([user, {"role": "assistant", "content": ""}])));
        assert_eq!(sent, json!({"model": "m", "messages": [user], "max_tokens": 50, "random_seed": 7}));
    }

    #[test]
    fn replies_have_one_shape() {
        let chunks = json!([{"type": "thinking", "thinking": []}, {"type": "text", "text": "[]"}]);
        for (choice, tokens, content, finish) in [
            (json!({"message": {"content": chunks}, "finish_reason": "eos"}), 3, "[]", "stop"),
            (json!({"message": {"content": null, "reasoning_content": "[]"}}), 3, "", "stop"),
            (json!({"message": {"content": "["}, "finish_reason": "model_length"}), 3, "[", "length"),
            (json!({"message": {"content": "["}, "finish_reason": null}), 50, "[", "length"),
            (json!({"finish_reason": "content_filter: SAFETY"}), 0, "", "content_filter"),
        ] {
            let reply = reply(&choice, json!({"prompt_tokens": 9, "completion_tokens": tokens}));
            let message = json!({"role": "assistant", "content": content});
            assert_eq!(reply.body["choices"], json!([{"index": 0, "message": message, "finish_reason": finish}]));
            assert!(reply.body.get("citations").is_none() && reply.usage.adaptations.is_empty());
        }
        for body in [json!({}), json!([1]), json!({"choices": [{"message": {}, "finish_reason": "error"}]})] {
            assert!(read(&body).is_err(), "{body}");
        }
    }

    #[test]
    fn counts_thought_as_output_and_estimates_missing_counts() {
        let choice = json!({"message": {"content": "x".repeat(400)}});
        let usage = reply(&choice, json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 45})).usage;
        assert_eq!((usage.input_tokens, usage.output_tokens, usage.unpriced_calls), (10, 35, 1));

        let usage = reply(&choice, json!({"prompt_tokens": 0, "completion_tokens": -1})).usage;
        assert!(usage.input_tokens > 0 && (100..110).contains(&usage.output_tokens));
        assert!(usage.adaptations.contains("token counts estimated"));
    }
}
