//! `reviewbox verify`: an honest run passes with no network, and each kind of edit is named.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::guest::reviewer;
use crate::support::provider::{ONE_TASK, Provider};

const ENTRY: &str = "out/openai_m__judge_anthropic_j";

/// A run with a model as reviewer and as judge. The provider is gone afterwards.
fn finished_run() -> Scratch {
    let scratch = Scratch::new();
    let arguments =
        "run --embedder lexical --tasks relay__88 ledger__412 --model openai/m --judge-model anthropic/j --out out";
    Provider::start().run(&scratch, arguments).exits(0);
    scratch
}

#[test]
fn every_edit_is_named() {
    let scratch = finished_run();
    scratch
        .run("verify out --dataset sample")
        .exits(0)
        .prints("Checked 2 records and replayed 6 plugin runs: nothing differs");
    let record = format!("{ENTRY}/records/diff/relay__88.json");
    for (file, pointer, value, expected) in [
        (record.clone(), "/strict/overall", json!(0.9), "relay__88.json: strict.overall is 0.9"),
        (record.clone(), "/verdicts/1/label", json!("FABRICATED"), "relay__88.json: verdicts[1].label"),
        (record.clone(), "/usage/reviewer/input_tokens", json!(1), "relay__88.json: usage.reviewer.input_tokens"),
        (record.clone(), "/stored/verdicts", json!(null), "it has a score, but not the stages for one"),
        (
            format!("{ENTRY}/eval_results/relay__88_diff_eval.json"),
            "/overall_score",
            json!(1.0),
            "relay__88_diff_eval.json",
        ),
        (
            format!("{ENTRY}/agent_outputs/relay__88_diff_agent.json"),
            "/comments/0/body",
            json!("Other."),
            "relay__88_diff_agent.json",
        ),
        (format!("{ENTRY}/eval_report.json"), "/total_prs", json!(7), "eval_report.json: total_prs is 7"),
        (format!("{ENTRY}/manifest.json"), "/reviewer/model/name", json!("better"), "was not run as the manifest"),
        (
            "out/summary.json".to_owned(),
            "/entries/0/strict/overall_score",
            json!(0.9),
            "summary.json: entries[0].strict.overall_score",
        ),
        (
            scratch.first_file("out/store/reviews"),
            "/returned/issues/0/body",
            json!("Other."),
            "the reviewer llm does something else",
        ),
        (
            scratch.first_file("out/store/verdicts"),
            "/returned/1/actionability",
            json!(5),
            "the judge llm does something else",
        ),
        (scratch.first_file("out/store/calls"), "/reply/Ok/usage/input_tokens", json!(1), "does not match its digest"),
        (scratch.first_file("out/store/receipts"), "/cost_usd", json!(-5), "does not agree with its call"),
        (scratch.first_file("out/store/tasks"), "/comments/0/body", json!("Easy."), "does not match its digest"),
    ] {
        let original = scratch.read(&file);
        let mut edited: Value = serde_json::from_str(&original).unwrap();
        *edited.pointer_mut(pointer).unwrap_or_else(|| panic!("{file} has no {pointer}")) = value;
        scratch.write(&file, edited.to_string());
        scratch.run("verify out").exits(1).prints(expected);
        scratch.write(&file, original);
    }
    std::fs::remove_file(scratch.path(&format!("{ENTRY}/judge_outputs/relay__88_diff_judge.json"))).unwrap();
    scratch.write(&format!("{ENTRY}/eval_results/extra_eval.json"), "{}");
    scratch.write(&format!("{ENTRY}/records/diff/ledger__412.json"), "{");
    let findings = scratch.run("verify out").exits(1);
    findings.prints("relay__88_diff_judge.json: it is missing").prints("ledger__412.json is damaged");
}

#[test]
fn timings_and_dates_may_differ() {
    let scratch = finished_run();
    let file = format!("{ENTRY}/eval_report.json");
    let mut report = scratch.json(&file);
    report["run_date"] = json!("2001-01-01T00:00:00");
    scratch.write(&file, report.to_string());
    assert_eq!(scratch.run("verify out --json").exits(0).json()["differences"], json!([]));
}

#[test]
fn clocks_and_randomness_repeat_and_one_record_replays_with_its_log() {
    let scratch = Scratch::new();
    let body = "(call $block (call $timer (i64.const 1_000_000))) (call $random (i64.const 8) (i32.const 0))
        (i64.store (i32.const 16) (i64.and (i64.load (call $word (i32.const 0))) (i64.const 0x7f7f7f7f7f7f7f7f)))
        (i64.store (i32.const 24) (i64.and (call $monotonic) (i64.const 0x7f7f7f7f7f7f7f7f)))
        (call $log (i32.const 16) (i32.const 16)) (call $log «About to give up.») (call $err «no luck»)";
    scratch.write("dice.wasm", reviewer("", body));
    let logs = |out: &str| -> Vec<Value> {
        scratch
            .run(&format!("run --embedder lexical --tasks relay__88 --reviewer dice.wasm --repeats 2 --out {out}"))
            .exits(0);
        let outcomes = scratch.files(&format!("{out}/store/reviews")).into_values();
        outcomes.map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap()["log"].clone()).collect()
    };
    let first = logs("one");
    assert_eq!(first, logs("two"));
    assert_ne!(first[0], first[1]);
    scratch.run("verify one").exits(0);
    let replay = scratch.run("verify one --task relay__88 --repeat 2").exits(0);
    replay.prints("the reviewer dice returned an error: no luck").prints("| About to give up.");
    scratch.run("verify one --task ledger__412").exits(2).says("no such record");
}

#[test]
fn source_reads_and_finished_reviews_replay_without_their_inputs() {
    let scratch = Scratch::new();
    scratch.write("tool.jsonl", r#"{"task_id": "relay__88", "issues": [{"body": "The body is never closed."}]}"#);
    scratch.run("run --embedder lexical --split quick --reviews tool.jsonl --out out").exits(0);
    scratch.run("run --embedder lexical --split quick --reviewer quote --context related --out out").exits(0);
    std::fs::remove_file(scratch.path("tool.jsonl")).unwrap();
    scratch.run("verify out").exits(0).prints("Checked 6 records");
    scratch.run("verify absent").exits(2).says("not a run folder");
}

#[test]
fn a_rescored_entry_is_neither_verified_nor_resumed() {
    let scratch = Scratch::new();
    let run = "run --embedder lexical --split quick --reviewer quote";
    scratch.run(&format!("{run} --out first")).exits(0);
    scratch.run("score first --embedder lexical --out second").exits(0);
    scratch.run("verify second").exits(1).prints("made by `reviewbox score`").prints("1 difference");
    scratch.run(&format!("{run} --out second")).exits(2).says("was made by `reviewbox score`");
}

#[test]
fn an_entry_that_cannot_be_replayed_is_named() {
    let scratch = finished_run();
    scratch.write("out/slipped-in/agent_outputs/relay__88_diff_agent.json", "{}");
    scratch.run("verify out").exits(1).prints("slipped-in: it has no manifest.json");
}

#[test]
fn what_a_record_paid_and_did_not_use_is_held_against_the_receipts() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let chat = r#"(call $chat «{"messages": [{"role": "user", "content": "Hi."}]}» (i32.const 0))"#;
    scratch.write("quitter.wasm", reviewer("", &format!("{chat} (call $err «no luck»)")));
    let run = format!("{ONE_TASK} --reviewer quitter.wasm --model openai/m --price openai/m=0,5000");
    provider.run(&scratch, &format!("{run} --name first")).exits(0);
    provider.run(&scratch, &format!("{run} --name first --retry-failed")).exits(0);
    scratch.run("verify out").exits(0);
    let file = "out/first/records/diff/ledger__412.json";
    let honest = scratch.json(file);
    assert_eq!(honest["unused"]["reviewer"]["cost_usd"], 1.0);
    let claim = |unused: f64| {
        let mut record = honest.clone();
        record["unused"]["reviewer"]["cost_usd"] = json!(unused);
        record["usage"]["reviewer"]["cost_usd"] = json!(unused + 1.0);
        scratch.write(file, record.to_string());
        scratch.run("verify out")
    };
    claim(0.0).exits(1).prints("ledger__412.json: usage.reviewer.cost_usd is 1.0, and the replay gives 2.0");

    // Another entry pays for a third attempt at the same work, of which the first one's record can't know.
    provider.run(&scratch, &format!("{run} --name second --retry-failed")).exits(0);
    assert_eq!(provider.calls().len(), 3);
    scratch.write(file, honest.to_string());
    provider.run(&scratch, &format!("{run} --name second")).exits(0);
    claim(1.0).exits(0);
    claim(9.0).exits(1).prints("it has an unused cost of $9, and receipts for $2");
}
