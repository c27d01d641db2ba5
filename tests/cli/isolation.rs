//! What one entry does changes no other's, and all that it spends is counted.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::guest::reviewer;
use crate::support::provider::{ONE_TASK, Provider, THREE_TASKS, the_record};

/// Each reply costs a dollar, and its request allows no more.
const PRICE: &str = "--model openai/m --price openai/m=0,5000";

fn chat(text: &str) -> String {
    format!(
        r#"(call $chat «{{"messages": [{{"role": "user", "content": "{text}"}}], "max_tokens": 200}}» (i32.const 0))"#
    )
}

fn entry<'a>(summary: &'a Value, name: &str) -> &'a Value {
    summary["entries"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["name"].as_str().unwrap().starts_with(name))
        .unwrap()
}

#[test]
fn a_bad_file_is_named_and_the_other_entries_complete() {
    let scratch = Scratch::new();
    scratch.write("bad.wasm", "not a component");
    let run = format!("{THREE_TASKS} --json --reviewer bad.wasm quote --set bad.depth=1 --allow bad=source");
    let summary = scratch.run(&run).exits(1).says("bad.wasm: it is not a WebAssembly component").json();
    assert_eq!(
        (summary["entries"].as_array().unwrap().len(), &entry(&summary, "quote")["complete"]),
        (1, &json!(true))
    );
    scratch.run(&format!("{THREE_TASKS} --reviewer bad.wasm")).exits(2);
    scratch.run(&format!("{THREE_TASKS} --reviewer absent.wasm quote")).exits(2).says("absent.wasm");

    scratch.write("good.jsonl", r#"{"task_id": "relay__88", "issues": []}"#);
    scratch.write("torn.jsonl", r#"{"task_id": "#);
    let summary = scratch
        .run("run --embedder lexical --tasks relay__88 --json --reviews torn.jsonl good.jsonl")
        .exits(1)
        .says("torn.jsonl")
        .json();
    assert_eq!(entry(&summary, "good")["complete"], true);
}

#[test]
fn a_dead_model_stops_only_its_own_entry() {
    for status in [402, 404] {
        let (scratch, healthy) = (Scratch::new(), Provider::start());
        let dead = Provider::scripted(move |call| call.error(status, "", "Nothing doing"));
        let mut command = healthy.command(&scratch, &format!("{THREE_TASKS} --json --model groq/dead openai/m"));
        let summary =
            crate::support::Output::of(command.env("GROQ_BASE_URL", dead.url())).exits(1).says("Nothing doing").json();
        assert_eq!([&entry(&summary, "groq")["unfinished"], &entry(&summary, "openai")["unfinished"]], [3, 0]);
    }
}

#[test]
fn an_entry_s_own_ceiling_holds_across_resumes_and_stops_no_other() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    scratch.write("greedy.wasm", reviewer("", &format!("{} {} (call $ok «[]»)", chat("One"), chat("Two"))));
    scratch.write("modest.wasm", reviewer("", &format!("{} (call $ok «[]»)", chat("Only"))));
    let run = format!("{THREE_TASKS} {PRICE} --json --reviewer greedy.wasm modest.wasm --max-cost-per-entry");
    for _ in 0..2 {
        let summary = provider.run(&scratch, &format!("{run} 3.5")).exits(1).says("--max-cost-per-entry").json();
        assert_eq!([&entry(&summary, "greedy")["complete"], &entry(&summary, "modest")["complete"]], [false, true]);
        assert_eq!((provider.calls().len(), &entry(&summary, "greedy")["cost_usd"]), (6, &json!(3.0)));
    }
    provider.run(&scratch, &format!("{run} 6.5")).exits(0);
    assert_eq!(provider.calls().len(), 9);
}

#[test]
fn a_paid_reply_is_in_the_cost_whatever_became_of_its_record() {
    let two_calls = reviewer("", &format!("{} {} (call $err «gave up»)", chat("One"), chat("Two")));
    let run = format!("{ONE_TASK} {PRICE} --json --reviewer two.wasm --retries 0");
    let cost = |output: crate::support::Output| output.json()["entries"][0]["cost_usd"].take();

    let scratch = Scratch::new();
    scratch.write("two.wasm", &two_calls);
    let provider = Provider::scripted(|call| if call.number == 1 { call.error(503, "", "Down") } else { call.usual() });
    assert_eq!(cost(provider.run(&scratch, &run).exits(1)), 1.0);
    scratch.run("verify out").exits(0);
    assert_eq!(cost(provider.run(&scratch, &run).exits(0)), 2.0);
    assert_eq!(cost(provider.run(&scratch, &format!("{run} --retry-failed")).exits(0)), 4.0);
    scratch.run("verify out").exits(0);

    let scratch = Scratch::new();
    scratch.write("two.wasm", &two_calls);
    assert_eq!(cost(Provider::start().run(&scratch, &format!("{run} --max-transfer 100")).exits(0)), 1.0);
}

#[test]
fn a_go_that_a_billed_call_ended_is_counted() {
    let scratch = Scratch::new();
    scratch.write("slow.wasm", reviewer("", &format!("{} (call $ok «[]»)", chat("One"))));
    let provider = Provider::scripted(|call| {
        std::thread::sleep(std::time::Duration::from_secs(if call.number == 0 { 3 } else { 0 }));
        call.usual()
    });
    let run = format!("{ONE_TASK} {PRICE} --reviewer slow.wasm --retries 0");
    provider.run(&scratch, &format!("{run} --request-timeout 1")).exits(1);
    provider.run(&scratch, &run).exits(0);
    let record = the_record(&scratch);
    assert_eq!([&record["retries"], &record["goes"]], [1, 1]);
    assert_eq!(record["usage"]["reviewer"]["cost_usd"], 2.0);
}

#[test]
fn a_request_of_very_many_values_is_refused_before_it_is_parsed() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let schema = format!("{}{},", "[".repeat(20), "]".repeat(20)).repeat(6000);
    let tool = format!(r#"{{"type": "function", "function": {{"name": "f", "parameters": {{"x": [{schema}0]}}}}}}"#);
    scratch
        .write("request.json", format!(r#"{{"messages": [{{"role": "user", "content": "Hi."}}], "tools": [{tool}]}}"#));
    let body = "(call $setting «request» (i32.const 16)) (call $chat (call $string (i32.const 20)) (i32.const 0)) (call $err «refused»)";
    scratch.write("big.wasm", reviewer("", body));
    provider
        .run(&scratch, &format!("{ONE_TASK} --model openai/m --reviewer big.wasm --set big.request=@request.json"))
        .exits(0);
    let cause = the_record(&scratch)["cause"].to_string();
    assert!(provider.calls().is_empty() && cause.contains("the host rejected") && cause.contains("values"), "{cause}");
}
