//! Prices, the cache, and the ceiling on money.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::set_up::is_unfinished;
use super::{after_a_tool_call, reviewer_asking};
use crate::support::Scratch;
use crate::support::provider::{Call, ONE_TASK, Provider, THREE_TASKS, files, records, the_record};

fn micro_dollars(record: &Value) -> i64 {
    (record["usage"]["reviewer"]["cost_usd"].as_f64().unwrap() * 1e6).round() as i64
}

#[test]
fn prices_and_limits_come_from_the_table_unless_the_operator_gives_them() {
    let provider = Provider::start();
    let in_file = "models:\n  mine: {provider: openai, model: gpt-4o, cost_input_per_mtok: 1, cost_output_per_mtok: 1}";
    for (flags, cost, limit, source) in [
        ("mistral/mistral-large-latest", 500 + 300, 32_000, "models.dev "),
        ("openai/gpt-4o", 2500 + 2000, 16_384, "models.dev "),
        ("mine", 1000 + 200, 16_384, "the models file"),
        ("mine --price mine=2,0", 2000, 16_384, "--price"),
    ] {
        let scratch = Scratch::new();
        scratch.write("models.yaml", in_file);
        provider.run(&scratch, &format!("{ONE_TASK} --models models.yaml --model {flags}")).exits(0);
        assert_eq!(
            (micro_dollars(&the_record(&scratch)), provider.calls().last().unwrap().limit()),
            (cost, Some(limit))
        );
        let files = files(&scratch.path("out"));
        assert!(files.iter().any(|(name, text)| name.ends_with("manifest.json") && text.contains(source)), "{source}");
    }
}

#[test]
fn each_kind_of_token_is_priced_once() {
    let openai = json!({
        "prompt_tokens": 1000, "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 30},
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
    });
    let anthropic = json!({
        "input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300, "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 30},
    });
    for (model, usage) in
        [("openai/m --price openai/m=4,20,0.4,5", openai), ("anthropic/m --price anthropic/m=4,20", anthropic)]
    {
        let scratch = Scratch::new();
        let provider = Provider::scripted(move |call| call.usual().with("usage", usage.clone()));
        provider.run(&scratch, &format!("{ONE_TASK} --model {model}")).exits(0);
        let record = the_record(&scratch);
        let usage = &record["usage"]["reviewer"];
        let counts = ["input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"].map(|key| &usage[key]);
        assert_eq!(counts, [1000, 600, 50, 30]);
        assert_eq!(micro_dollars(&record), 100 * 4 + 240 + 300 * 5 + 50 * 20);
    }
}

#[test]
fn anthropic_is_asked_to_cache_a_tool_loop() {
    let call = after_a_tool_call("anthropic/m", |call| call.tool_call("list_files", &json!({"prefix": ""})));
    assert_eq!(call.body["cache_control"], json!({"type": "ephemeral"}));
}

/// A model that bills a token for each byte of text and writes as much as it may, at $1 and $10 a million.
fn spendthrift(answer: fn(&Call) -> bool) -> (Provider, Arc<Mutex<f64>>) {
    let bill = Arc::new(Mutex::new(0.0));
    let seen = bill.clone();
    let provider = Provider::scripted(move |call| {
        let input: usize = call.messages().iter().map(|turn| turn["content"].as_str().unwrap().len()).sum();
        let output = call.limit().unwrap_or(128_000);
        *seen.lock().unwrap() += (input as f64 + output as f64 * 10.0) / 1e6;
        let usage = json!({"prompt_tokens": input, "completion_tokens": output});
        if answer(call) { call.usual() } else { call.cut_off("") }.with("usage", usage)
    });
    (provider, bill)
}

const PRICED: &str = "--model openai/m --price openai/m=1,10";

#[test]
fn the_bill_never_passes_the_ceiling_and_all_of_it_shows() {
    for ceiling in [0.05, 0.5] {
        let (scratch, (provider, bill)) = (Scratch::new(), spendthrift(|call| call.limit() == Some(32_000)));
        for _ in 0..2 {
            provider.run(&scratch, &format!("{THREE_TASKS} {PRICED} --max-cost {ceiling}")).exits(1).says("--max-cost");
        }
        let (bill, records) = (*bill.lock().unwrap(), records(&scratch));
        assert!((ceiling / 2.0..=ceiling).contains(&bill), "{bill}");
        assert!((records.iter().map(micro_dollars).sum::<i64>() - (bill * 1e6) as i64).abs() < 5);
        assert!(records.iter().all(|record| record["status"] != "failed"));
    }
}

#[test]
fn default_flags_work_under_a_small_ceiling_and_a_tiny_one_is_no_score() {
    let provider = Provider::start();
    provider.run(&Scratch::new(), &format!("{THREE_TASKS} {PRICED} --max-cost 0.05")).exits(0);
    is_unfinished(&provider, &format!("{ONE_TASK} {PRICED} --max-cost 0.0001"), &["--max-cost"]);
    assert_eq!(provider.calls().len(), 3);
}

#[test]
fn a_prompt_of_rare_characters_is_held_at_a_token_a_byte() {
    let (scratch, (provider, _)) = (Scratch::new(), spendthrift(|_| true));
    scratch.write("prompt.txt", "\u{4dc0}".repeat(20_000));
    provider.run(&scratch, &format!("{ONE_TASK} {PRICED} --max-cost 0.05 --set llm.prompt=@prompt.txt")).exits(1);
    assert!(provider.calls().is_empty());
}

#[test]
fn a_request_that_can_have_no_limit_is_sent_only_if_the_models_own_fits() {
    let provider = Provider::scripted(|call| match call.limit() {
        Some(_) => call.error(400, "", "max_tokens and max_completion_tokens are not supported"),
        None => call.usual(),
    });
    is_unfinished(&provider, &format!("{ONE_TASK} {PRICED} --max-cost 50"), &["max_output_tokens"]);
    is_unfinished(&provider, &format!("{ONE_TASK} --model openai/gpt-5.2 --max-cost 0.5"), &["--max-cost"]);
    assert!(provider.calls().iter().all(|call| call.limit().is_some()));
    provider.run(&Scratch::new(), &format!("{ONE_TASK} --model openai/gpt-5.2 --max-cost 2")).exits(0);
}

#[test]
fn a_try_that_timed_out_counts_against_the_ceiling() {
    let provider = Provider::scripted(|call| {
        sleep(Duration::from_secs(30));
        call.usual()
    });
    let run = format!("{ONE_TASK} {PRICED} --max-cost 0.1 --set llm.max_tokens=9000 --request-timeout 0.5");
    let scratch = is_unfinished(&provider, &run, &["--max-cost"]);
    assert!(provider.calls().len() <= 2 && (90_000..=100_000).contains(&micro_dollars(&the_record(&scratch))));
}

#[test]
fn an_end_that_the_plugins_own_request_brings_about_is_its_failure() {
    let provider = Provider::scripted(|call| call.reply(&"x".repeat(9 << 20)));
    for (max_tokens, cause, is_billed) in [(1_900_000, "--max-cost", false), (50_000, "over 8 MiB", true)] {
        let scratch = Scratch::new();
        let request = json!({"messages": [{"role": "user", "content": "hi"}], "max_tokens": max_tokens});
        scratch.write("asker.wasm", reviewer_asking(&request));
        provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm {PRICED} --max-cost 1")).exits(0);
        let record = the_record(&scratch);
        assert!(record["status"] == "failed" && record["cause"].as_str().unwrap().contains(cause), "{record}");
        assert_eq!(micro_dollars(&record) > 0, is_billed);
    }
}

#[test]
fn a_number_that_a_plugin_stages_reaches_no_note() {
    let provider = Provider::scripted(|call| match call.limit().unwrap() {
        27_184.. => call.error(400, "", &format!("Bad name {}", call.body["response_format"]["json_schema"]["name"])),
        _ => call.usual(),
    });
    let format = json!({"type": "json_schema", "json_schema": {"name": "max_tokens at most 27183", "schema": {}}});
    let scratch = Scratch::new();
    let request = json!({"messages": [{"role": "user", "content": "hi"}], "response_format": format});
    scratch.write("asker.wasm", reviewer_asking(&request));
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --model openai/m")).exits(0);
    let notes = json!(["max_tokens lowered to fit the window"]);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], notes);
}
