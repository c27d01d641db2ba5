//! Replies as real servers send them.

use serde_json::{Value, json};

use super::reviewer_asking;
use super::set_up::is_unfinished;
use crate::support::provider::{ONE_TASK, Provider, files, the_record};
use crate::support::server::Response;
use crate::support::{Scratch, repository};

fn from_llama_cpp(name: &str) -> Value {
    let path = repository(&format!("tests/fixtures/providers/llama-cpp-{name}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Runs a plugin whose one call gets this body. Gives the record's usage, and the reply's choice as it was taped.
fn read(api: &str, body: Value, max_tokens: u64) -> (Value, Value) {
    let scratch = Scratch::new();
    let request = json!({"messages": [{"role": "user", "content": "hi"}], "max_tokens": max_tokens});
    scratch.write("asker.wasm", reviewer_asking(&request));
    scratch.write("models.yaml", format!("providers:\n  openai: {{api: {api}}}"));
    let provider = Provider::scripted(move |_| Response::json(200, &body));
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --models models.yaml --model openai/m")).exits(0);
    let stored = files(&scratch.path("out/store")).into_values().filter_map(|text| serde_json::from_str(&text).ok());
    let choice = stored.filter_map(|file: Value| choice_in(&file)).next().expect("a taped reply");
    (the_record(&scratch)["usage"]["reviewer"].clone(), choice)
}

fn choice_in(value: &Value) -> Option<Value> {
    value["choices"].get(0).cloned().or_else(|| value.as_object()?.values().find_map(choice_in))
}

fn counts(usage: &Value) -> [u64; 4] {
    ["input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"].map(|key| usage[key].as_u64().unwrap_or(0))
}

#[test]
fn reads_llama_cpps_replies_in_all_three_apis() {
    for (api, cached) in [("chat", 0), ("responses", 38), ("messages", 38)] {
        let (usage, choice) = read(api, from_llama_cpp(api), 100);
        let message = json!({"role": "assistant", "content": "The capital of France is Paris."});
        assert_eq!(choice, json!({"index": 0, "message": message, "finish_reason": "stop"}));
        assert_eq!((counts(&usage), &usage["adaptations"]), ([39, cached, 8, 0], &json!([])));
    }
    let mut cut = from_llama_cpp("responses-cut");
    // The API's least limit.
    cut["usage"]["output_tokens"] = 16.into();
    assert_eq!(read("responses", cut, 16).1["finish_reason"], "length");

    let provider = Provider::scripted(|_| Response::json(400, &from_llama_cpp("window")));
    is_unfinished(&provider, &format!("{ONE_TASK} --model openai/m"), &["721", "256"]);
}

/// The fields are those in recordings of each provider. The words and numbers are ours.
#[test]
fn reads_each_hosted_providers_shape() {
    let chat = |message: Value, reason: Value, mut usage: Value| {
        usage["prompt_tokens"] = 90.into();
        usage["completion_tokens"] = 30.into();
        json!({"choices": [{"message": message, "finish_reason": reason}], "usage": usage})
    };
    let plain =
        || json!({"role": "assistant", "content": "Yes.", "refusal": null, "annotations": [], "tool_calls": null});
    let chunks = json!({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}]});
    let said = |phase: &str, text: &str| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text, "annotations": []}]});
    let thought =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "content": [], "encrypted_content": "sealed"});
    let responses = json!({
        "status": "completed", "error": null, "incomplete_details": null,
        "output": [thought, said("commentary", "Let me look."), said("final_answer", "Yes.")],
        "usage": {
            "input_tokens": 90, "input_tokens_details": {"cached_tokens": 64, "cache_write_tokens": 0},
            "output_tokens": 30, "output_tokens_details": {"reasoning_tokens": 20},
        },
    });
    for (provider, api, body, expected) in [
        ("OpenAI", "responses", responses, [90, 64, 30, 20]),
        ("DeepSeek", "chat", chat(plain(), json!("stop"), json!({"prompt_cache_hit_tokens": 64})), [90, 64, 30, 0]),
        ("Mistral", "chat", chat(chunks, json!("stop"), json!({"num_cached_tokens": 64})), [90, 64, 30, 0]),
        ("Together", "chat", chat(plain(), json!("eos"), json!({"cached_tokens": 64})), [90, 64, 30, 0]),
        ("Gemini", "chat", chat(plain(), json!(""), json!({"total_tokens": 145})), [90, 0, 55, 25]),
    ] {
        let (usage, choice) = read(api, body, 100);
        assert_eq!(choice["message"], json!({"role": "assistant", "content": "Yes."}), "{provider}");
        assert_eq!((counts(&usage), &usage["adaptations"]), (expected, &json!([])), "{provider}");
    }
}
