//! What a request becomes for a provider that has its own rules.

use serde_json::{Value, json};

use super::reviewer_asking;
use crate::support::Scratch;
use crate::support::provider::{ONE_TASK, Provider, the_record};

/// The body that the model got, and the record's notes.
fn sent(model: &str, request: &Value) -> (Value, Value) {
    let (scratch, provider) = (Scratch::new(), Provider::scripted(|call| call.reply("{}")));
    scratch.write("asker.wasm", reviewer_asking(request));
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --model {model}")).exits(0);
    (provider.calls().remove(0).body, the_record(&scratch)["usage"]["reviewer"]["adaptations"].clone())
}

#[test]
fn anthropic_gets_parallel_results_in_one_turn_and_only_the_options_that_it_has() {
    let call = |id: &str| json!({"id": id, "function": {"name": "read", "arguments": "{\"path\":\"x\"}"}});
    let request = json!({
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "go"},
            {"role": "assistant", "tool_calls": [call("a"), call("b")]},
            {"role": "tool", "tool_call_id": "a", "content": "1"},
            {"role": "tool", "tool_call_id": "b", "content": "2"},
            {"role": "assistant", "content": " "},
        ],
        "tools": [{"type": "function", "function": {"name": "read", "description": "Reads."}}],
        "tool_choice": "required", "parallel_tool_calls": false, "stop": "END", "seed": 1, "temperature": 1.5,
    });
    let used = |id: &str| json!({"type": "tool_use", "id": id, "name": "read", "input": {"path": "x"}});
    let result = |id: &str, text: &str| json!({"type": "tool_result", "tool_use_id": id, "content": text});
    let expected = json!({
        "model": "m", "max_tokens": 32_000, "system": "Be brief.", "stop_sequences": ["END"], "temperature": 1,
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "go"}]},
            {"role": "assistant", "content": [used("a"), used("b")]},
            {"role": "user", "content": [result("a", "1"), result("b", "2")]},
        ],
        "tools": [{"name": "read", "description": "Reads.", "input_schema": {"type": "object", "properties": {}}}],
        "tool_choice": {"type": "any", "disable_parallel_tool_use": true},
        "cache_control": {"type": "ephemeral"},
    });
    assert_eq!(sent("anthropic/m", &request), (expected, json!(["seed left out", "temperature lowered to 1"])));
}

#[test]
fn anthropic_is_asked_for_json_in_the_ways_that_it_has() {
    let asking = |format: Value| json!({"messages": [{"role": "user", "content": "go"}], "response_format": format});
    let schema = |item: Value| json!({"type": "object", "properties": {"minimum": {"type": "array", "items": item}}});
    let bounded = json!({"schema": schema(json!({"type": "integer", "maximum": 5}))});
    let (body, notes) = sent("anthropic/m", &asking(json!({"type": "json_schema", "json_schema": bounded})));
    let mut expected = schema(json!({"type": "integer", "description": "{\"maximum\":5}"}));
    expected["additionalProperties"] = false.into();
    assert_eq!(body["output_config"], json!({"format": {"type": "json_schema", "schema": expected}}));
    assert_eq!(notes, json!(["schema constraints moved to descriptions"]));

    let (body, notes) = sent("anthropic/m", &asking(json!({"type": "json_object"})));
    assert_eq!((&body["system"], body.get("output_config")), (&json!("Answer with only a JSON object."), None));
    assert_eq!(notes, json!(["response_format moved to the prompt"]));
}

#[test]
fn mistral_gets_no_empty_answer_and_its_own_name_for_the_seed() {
    let user = json!({"role": "user", "content": "hi"});
    let request = json!({"messages": [user, {"role": "assistant", "content": ""}], "seed": 7, "max_tokens": 50});
    let expected = json!({"model": "m", "messages": [user], "max_tokens": 50, "random_seed": 7});
    assert_eq!(sent("mistral/m", &request).0, expected);
}
