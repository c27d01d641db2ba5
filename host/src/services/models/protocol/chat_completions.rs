//! OpenAI's chat completions, which most providers speak.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{items, string, text_of};
use crate::services::models::draft::{Draft, LimitField};
use crate::services::models::message::{Answer, ExtraContent, Message, ReasoningDetail, ToolCall};
use crate::services::models::reply::{Completion, Counts, Finish};
use crate::values::identity::ModelIdentity;

pub fn write(model: &ModelIdentity, draft: &mut Draft, limit: u64) -> Value {
    let request = &mut draft.request;
    // With tools, DeepSeek wants thought on every turn, even one that a plugin made up.
    let thinks = model.provider == "deepseek" || request.answers().any(|answer| answer.reasoning_content.is_some());
    let fills_thought = thinks && !request.tools.is_empty() && draft.sends_reasoning;
    if request.answers().next().is_some() {
        let messages = Arc::make_mut(&mut request.messages);
        for message in messages.iter_mut() {
            let Message::Assistant(answer) = message else { continue };
            let kept = std::mem::take(answer);
            *answer = if draft.sends_reasoning { kept } else { kept.without_thought() };
            (answer.refusal, answer.phase) = (None, None);
            answer.thinking_blocks.clear();
            answer.reasoning_items.clear();
            if fills_thought {
                answer.reasoning_content.get_or_insert_with(|| " ".into());
            }
        }
        // Mistral rejects an empty answer, even its own.
        if model.provider == "mistral" {
            messages.retain(|message| !matches!(message, Message::Assistant(answer) if answer.is_empty()));
        }
    }
    request.max_tokens = None;
    let mut body = json!(request);
    body["model"] = json!(model.name);
    match draft.limit_field {
        LimitField::MaxTokens => body["max_tokens"] = limit.into(),
        LimitField::MaxCompletionTokens => body["max_completion_tokens"] = limit.into(),
        LimitField::None => {}
    }
    if model.provider == "mistral"
        && let Some(seed) = body.as_object_mut().and_then(|fields| fields.shift_remove("seed"))
    {
        body["random_seed"] = seed;
    }
    if draft.asks_for_cache {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    body
}

pub fn read(body: &Value) -> Result<Completion, String> {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    let finish = finish(choice);
    // Gemini leaves the message out when it filters a reply or spends every token on thought.
    if !message.is_object() && matches!(finish, Finish::Stop | Finish::Unsaid | Finish::Unknown) {
        return Err("the reply has no message".into());
    }
    let details = items(&message["reasoning_details"]).filter_map(|detail| ReasoningDetail::deserialize(detail).ok());
    let answer = Answer {
        content: text_of(&message["content"]),
        refusal: string(&message["refusal"]),
        tool_calls: items(&message["tool_calls"]).enumerate().map(tool_call).collect::<Result<_, _>>()?,
        reasoning_content: message["reasoning_content"].as_str().map(Into::into),
        reasoning: string(&message["reasoning"]),
        reasoning_details: details.collect(),
        ..Answer::default()
    };
    let is_from_ollama = body["system_fingerprint"] == "fp_ollama";
    Ok(Completion { answer, finish, model: string(&body["model"]), counts: counts(&body["usage"]), is_from_ollama })
}

fn finish(choice: &Value) -> Finish {
    let said = |key: &str| choice[key].as_str().unwrap_or_default();
    // OpenRouter has the upstream's own word in the second.
    let is_malformed = |reason: &&str| reason.to_lowercase().contains("malformed_function_call");
    if let Some(reason) = [said("finish_reason"), said("native_finish_reason")].into_iter().find(is_malformed) {
        return Finish::BadToolCall(reason.into());
    }
    match said("finish_reason").to_lowercase().as_str() {
        "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" | "tool_calls" | "function_call" => Finish::Stop,
        "length" | "model_length" | "max_tokens" => Finish::Length,
        reason if reason.starts_with("function_call_filter") => Finish::BadToolCall(reason.into()),
        reason if reason.starts_with("content_filter") => Finish::Filtered,
        "refusal" | "safety" | "recitation" | "prohibited_content" | "sensitive" => Finish::Filtered,
        reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => Finish::BrokenOff(reason.into()),
        "" => Finish::Unsaid,
        _ => Finish::Unknown,
    }
}

fn counts(usage: &Value) -> Counts {
    let count = |pointer: &str| usage.pointer(pointer).and_then(Value::as_u64);
    let (input, written) = (count("/prompt_tokens"), count("/completion_tokens"));
    // Gemini bills thought as output, but counts it only in the total.
    let rest = count("/total_tokens").zip(input).and_then(|(total, input)| total.checked_sub(input));
    let unwritten = rest.zip(written).and_then(|(rest, written)| rest.checked_sub(written));
    // OpenAI's name, and those of DeepSeek, Mistral and Together.
    let cached =
        ["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/num_cached_tokens", "/cached_tokens"];
    Counts {
        input,
        output: written.max(rest),
        cache_read: cached.into_iter().find_map(count),
        cache_write: count("/prompt_tokens_details/cache_write_tokens"),
        reasoning: count("/completion_tokens_details/reasoning_tokens").or(unwritten),
    }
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
        extra_content: signature.map(|thought_signature| ExtraContent::Google { thought_signature }),
        ..ToolCall::new(string(&call["id"]).unwrap_or_else(|| format!("call_{index}")), name, arguments)
    })
}
