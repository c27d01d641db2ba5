//! What vendors and researchers ask of a run: sweeps, calls in flight together, a strategy's model, reused replies.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::guest::{reviewer, strategy};
use crate::support::provider::{ONE_TASK, Provider, THREE_TASKS, records, the_record};
use crate::support::{Scratch, repository};

#[test]
fn one_config_describes_a_sweep_and_its_cost_comes_first() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let config = r#"
        reviewer = ["llm", "quote"]
        model = ["openai/a", "openai/b"]
        context = ["diff", "marked"]
        budget = [300, 600]
        price = {"openai/a" = "1,2", "openai/b" = "1,2"}
        sweep.llm.temperature = [0, 0.7]"#;
    scratch.write("sweep.toml", config);
    let output = provider
        .run(&scratch, "run --tasks ledger__412 --embedder lexical --out out --json --config sweep.toml")
        .exits(0);
    assert!(output.stderr.find("Estimated cost").unwrap() < output.stderr.find("running 5 entries").unwrap());
    let summary = output.json();
    let names: Vec<&str> =
        summary["entries"].as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect();
    assert!(names.contains(&"openai_b+temperature-0.7__judge_similarity"), "{names:?}");
    let contexts: BTreeSet<String> =
        records(&scratch).iter().map(|record| record["context"].as_str().unwrap().into()).collect();
    assert_eq!(Vec::from_iter(contexts), ["diff@300", "diff@600", "marked@300", "marked@600"]);
    assert_eq!(provider.calls().iter().filter(|call| call.body["temperature"] == 0.7).count(), 8);
    assert_eq!(provider.calls().len(), 16);
    scratch.run("verify out").exits(0);
    scratch
        .run(&format!("{ONE_TASK} --model openai/a --dry-run --sweep llm.temperature=0,9"))
        .exits(2)
        .says("from 0 to 2");
}

#[test]
fn calls_are_in_flight_together_and_their_answers_keep_their_order() {
    let request = |text: &str| format!(r#"«{{"messages": [{{"role": "user", "content": "{text}"}}]}}»"#);
    let put = "(func $put (param i32 i32 i32) (i32.store (local.get 0) (local.get 1)) (i32.store offset=4 (local.get 0) (local.get 2)))";
    let puts: String = (0..3)
        .map(|at| format!("(call $put (i32.const {}) {})", 256 + 8 * at, request(&format!("Question {at}"))))
        .collect();
    let logs: String = (0..3)
        .map(|at| {
            format!("(call $log (call $string (i32.add (call $word (i32.const 0)) (i32.const {}))))", 16 * at + 4)
        })
        .collect();
    let scratch = Scratch::new();
    scratch.write(
        "many.wasm",
        reviewer(
            put,
            &format!("{puts} (call $chat_all (i32.const 256) (i32.const 3) (i32.const 0)) {logs} (call $ok «[]»)"),
        ),
    );
    // None is answered before all have come, and the first is answered last.
    let (arrived, changed) = (Mutex::new(0), Condvar::new());
    let provider = Provider::scripted(move |call| {
        *arrived.lock().unwrap() += 1;
        changed.notify_all();
        let all =
            changed.wait_timeout_while(arrived.lock().unwrap(), Duration::from_secs(60), |count| *count < 3).unwrap().1;
        std::thread::sleep(Duration::from_millis(if call.prompt().ends_with('0') { 200 } else { 0 }));
        call.reply(&if all.timed_out() { "Alone".into() } else { call.prompt().replace("Question", "Answer") })
    });
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer many.wasm --model openai/m")).exits(0);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["llm_calls"], 3);
    let replay = scratch.run("verify out --task ledger__412").exits(0).stdout;
    assert!([0, 1, 2].map(|at| replay.find(&format!("Answer {at}")).unwrap()).is_sorted(), "{replay}");
}

#[test]
fn a_strategy_s_model_is_paid_once_and_shown_apart() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let chat = r#"(call $chat «{"messages": [{"role": "user", "content": "Sum up."}]}» (i32.const 0))"#;
    scratch.write("summary.wasm", strategy(&format!("{chat} (call $ok (call $string (i32.const 4)))")));
    let run = "run --tasks ledger__412 --embedder lexical --out out --reviewer quote generic --context-model openai/c --price openai/c=1000,0";
    provider.run(&scratch, &format!("{run} --context summary.wasm")).exits(0);
    assert_eq!(provider.calls().len(), 1);
    let usage: Vec<Value> = records(&scratch)
        .iter()
        .map(|it| json!([it["usage"]["context"]["cost_usd"], it["usage"]["reviewer"]["cost_usd"]]))
        .collect();
    assert_eq!(usage, [json!([1.0, 0.0]), json!([1.0, 0.0])]);
    scratch.run("verify out").exits(0);
    provider.run(&scratch, &format!("{run} --context diff")).exits(2).says("no context strategy of this run uses one");
}

#[test]
fn reused_replies_make_a_changed_plugin_free_and_the_entry_says_so() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let mut component = std::fs::read(repository("host/builtins/reviewer-llm.wasm")).unwrap();
    let mut run = |more: &str| {
        // An empty custom section changes the digest and nothing else.
        component.extend([0, 2, 1, b'x']);
        scratch.write("mine.wasm", &component);
        provider.run(&scratch, &format!("{THREE_TASKS} --reviewer mine.wasm --replace {more}")).exits(0)
    };
    run("--model openai/m");
    run("--model openai/m --reuse-replies").prints("--reuse-replies");
    assert_eq!((provider.calls().len(), &records(&scratch)[0]["usage"]["reviewer"]["reused_calls"]), (3, &json!(1)));
    scratch.run("verify out").exits(0);
    // A further repeat and another model are real calls.
    run("--model openai/m openai/other --reuse-replies --repeats 2");
    assert_eq!(provider.calls().len(), 3 + 3 + 6);
}

#[test]
fn the_log_names_each_record_and_can_be_json() {
    let scratch = Scratch::new();
    let run = format!("{ONE_TASK} --reviewer quote");
    assert!(!scratch.run(&run).exits(0).stderr.contains("a record is done"));
    scratch.run(&format!("{run} -v")).exits(0).says("a record is done").says("ledger__412");
    crate::support::Output::of(scratch.command(&run).env("RUST_LOG", "reviewbox=debug"))
        .exits(0)
        .says("a record is done");
    let log = scratch.run(&format!("{run} -v --log-format json")).exits(0).stderr;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["fields"]["task"] == "ledger__412" && line["span"]["folder"] == "out"),
        "{log}"
    );
    let error: Value =
        serde_json::from_str(&scratch.run("run --reviewer nobody --log-format json").exits(2).stderr).unwrap();
    assert_eq!(error["level"], "ERROR");
}
