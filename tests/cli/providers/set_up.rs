//! A fault of the operator's set-up is never a score, and stops only the entries that share it.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::Scratch;
use crate::support::provider::{Call, ONE_TASK, Provider, THREE_TASKS, records, the_record};
use crate::support::server::Response;

/// Asserts that the run leaves every record unfinished, for a cause that has each of `words`.
#[track_caller]
pub fn is_unfinished(provider: &Provider, run: &str, words: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    provider.run(&scratch, run).exits(1);
    let records = records(&scratch);
    assert!(!records.is_empty());
    for record in records {
        assert_eq!(record["status"], "unfinished", "{record}");
        assert!(words.iter().all(|word| record["cause"].as_str().unwrap().contains(word)), "{}", record["cause"]);
    }
    scratch
}

/// How many records of each entry are unfinished.
fn unfinished(provider: &Provider, scratch: &Scratch, flags: &str) -> Vec<u64> {
    let summary = provider.run(scratch, &format!("{THREE_TASKS} --concurrency 1 --json {flags}")).exits(1).json();
    let entries = summary["entries"].as_array().unwrap().iter();
    let by_name: BTreeMap<_, _> = entries.map(|it| (it["name"].as_str(), it["unfinished"].as_u64().unwrap())).collect();
    by_name.into_values().collect()
}

#[test]
fn a_retired_model_stops_no_other_on_its_key() {
    let provider = Provider::scripted(|call| match call.model() {
        "gone" => call.error(404, "model_not_found", "The model does not exist or you do not have access to it."),
        _ => call.usual(),
    });
    assert_eq!(unfinished(&provider, &Scratch::new(), "--model groq/gone groq/here"), [3, 0]);
    assert_eq!(provider.calls().len(), 1 + 3);
}

#[test]
fn a_spent_quota_stops_the_models_on_its_key_and_no_others() {
    let provider = Provider::scripted(|call| match call.request.headers["authorization"].as_str() {
        "Bearer another-key" => call.usual(),
        _ => call.error(402, "", "Pay up"),
    });
    let scratch = Scratch::new();
    let models = "models:\n  a: {provider: openai, model: a}\n  b: {provider: openai, model: b}\n  \
        c: {provider: openai, model: c, api_key: another-key}";
    scratch.write("models.yaml", models);
    assert_eq!(unfinished(&provider, &scratch, "--models models.yaml --model all"), [3, 3, 0]);
    assert_eq!(provider.calls().len(), 1 + 3);
}

#[test]
fn an_unknown_rejection_that_every_request_gets_is_the_set_ups_fault() {
    for (model, words) in [("anthropic/m", "your workspace must have data retention enabled"), ("openai/m", "E7731")] {
        let provider = Provider::scripted(move |call| call.error(400, "invalid_request_error", words));
        is_unfinished(&provider, &format!("{THREE_TASKS} --model {model} --concurrency 1"), &["every request", words]);
        assert_eq!(provider.calls().len(), 2, "the request and one probe");
    }
}

#[test]
fn an_unknown_rejection_of_one_request_is_the_plugins_fault() {
    let provider = Provider::scripted(|call| match call.prompt().len() {
        ..100 => call.reply("OK"),
        _ => call.error(400, "invalid_request_error", "E7731"),
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} --model openai/m")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "failed");
}

#[test]
fn a_schema_that_is_refused_in_unknown_words_moves_to_the_prompt() {
    let provider = Provider::scripted(|call| match call.body.get("response_format") {
        Some(_) => call.error(400, "", "the grammar did not compile"),
        None => call.usual(),
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{THREE_TASKS} --model openai/m --concurrency 1")).exits(0);
    assert_eq!(provider.calls().len(), 3 + 3, "the request, a probe and a lower limit, once");
    for record in records(&scratch) {
        assert_eq!(record["usage"]["reviewer"]["adaptations"], json!(["response_format moved to the prompt"]));
    }
}

#[test]
fn the_hosts_own_limit_is_lowered_whatever_the_words_that_refuse_it() {
    let provider =
        Provider::scripted(|call| if call.limit() > Some(8192) { call.error(400, "", "E7731") } else { call.usual() });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} --model openai/m")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "scored");
}

#[test]
fn a_gateways_spent_budget_is_a_spent_quota_under_any_status() {
    for status in [400, 422, 429] {
        let error = json!({"error": {"message": "Over: 10.2 of 10", "type": "budget_exceeded", "code": "400"}});
        let provider = Provider::scripted(move |_| Response::json(status, &error));
        is_unfinished(&provider, &format!("{THREE_TASKS} --model openai/m --concurrency 1"), &["quota"]);
        assert_eq!(provider.calls().len(), 1);
    }
}

#[test]
fn a_model_without_a_system_role_gets_the_text_in_the_first_turn() {
    let provider = Provider::scripted(|call| {
        let error = json!({"object": "error", "message": "System role not supported", "type": "BadRequestError"});
        if call.messages()[0]["role"] == "system" { Response::json(400, &error) } else { call.usual() }
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} --model openai/gemma")).exits(0);
    let [refused, taken] = &provider.calls()[..] else { panic!() };
    let instructions = refused.messages()[0]["content"].as_str().unwrap();
    assert_eq!(taken.prompt(), format!("{instructions}\n\n{}", refused.prompt()));
    let notes = json!(["system prompt moved to the first user turn"]);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], notes);
}

#[test]
fn a_model_without_tools_stops_only_the_entries_that_use_them() {
    for words in ["library/tiny:latest does not support tools", "E7731"] {
        let provider = Provider::scripted(move |call| match call.body.get("tools") {
            Some(_) => call.error(400, "api_error", words),
            None => call.usual(),
        });
        let scratch = Scratch::new();
        assert_eq!(
            unfinished(&provider, &scratch, "--reviewer agent llm --allow agent=source --model openai/m"),
            [3, 0]
        );
        assert!(records(&scratch)[0]["cause"].as_str().unwrap().contains("takes no tools"));
    }
}

fn wrapped(status: u16, metadata: &serde_json::Value) -> Response {
    Response::json(
        status,
        &json!({"error": {"message": "Provider returned error", "code": status, "metadata": metadata}}),
    )
}

#[test]
fn an_error_that_openrouter_wraps_is_adapted_to_and_explained() {
    let upstream = |error| wrapped(400, &json!({"raw": json!({"error": error}).to_string(), "provider_name": "Acme"}));
    let provider = Provider::scripted(move |call: &Call| match (call.model(), call.body.get("temperature")) {
        ("broke", _) => upstream(json!({"message": "No credit upstream", "code": "insufficient_quota"})),
        (_, Some(_)) => upstream(json!({"message": "This value is not supported.", "param": "temperature"})),
        _ => call.usual(),
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} --model openrouter/m")).exits(0);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], json!(["temperature left out"]));
    is_unfinished(&provider, &format!("{ONE_TASK} --model openrouter/broke"), &["quota", "No credit upstream"]);
}

#[test]
fn money_that_openrouter_holds_for_other_calls_is_a_rate_limit() {
    let provider = Provider::scripted(|call| match call.number {
        0 => wrapped(402, &json!({"reason": "in_flight_budget_exhausted"})).header("retry-after", "0"),
        _ => call.usual(),
    });
    provider.run(&Scratch::new(), &format!("{ONE_TASK} --model openrouter/m")).exits(0).says("rate limited");
}
