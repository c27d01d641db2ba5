//! What each released version compiled and stored still works. tests/fixtures/README.md says what is there.

use std::fs;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::provider::Provider;
use crate::support::released::{self, RUN};

const AGENT: &str = "--reviewer agent.wasm --allow source --context A related.wasm@1500";
const ENTRY: &str = "run/agent+openai_m__judge_similarity";

fn versions() -> Vec<Scratch> {
    released::with("run")
}

fn counts(entry: &Value) -> Value {
    json!([entry["records"], entry["failed"], entry["unfinished"]])
}

fn agents_counts(summary: &Value) -> Value {
    let mut entries = summary["entries"].as_array().unwrap().iter();
    counts(entries.find(|entry| entry["name"].as_str().unwrap().starts_with("agent")).unwrap())
}

#[test]
fn old_plugins_run() {
    for scratch in versions() {
        let summary = Provider::start().run(&scratch, &format!("{RUN} {AGENT} --out fresh")).exits(0).json();
        assert_eq!(agents_counts(&summary), json!([4, 0, 0]));
    }
}

#[test]
fn an_old_run_verifies() {
    for scratch in versions() {
        let summary = scratch.json("run/summary.json");
        let records: u64 = summary["entries"].as_array().unwrap().iter().filter_map(|it| it["records"].as_u64()).sum();
        scratch
            .run("verify run --dataset dataset")
            .exits(0)
            .prints("records of 1 entry are unfinished")
            .prints(&format!("Checked {records} records"));
    }
}

#[test]
fn an_old_run_is_reported_with_the_figures_that_it_stored() {
    for scratch in versions() {
        let stored = scratch.json("run/summary.json");
        let report = scratch.run("report run --json --html page.html").exits(1).json();
        for at in 0..stored["entries"].as_array().unwrap().len() {
            let figures = |summary: &Value| {
                let entry = &summary["entries"][at];
                json!([entry["name"], counts(entry), entry["strict"]["overall_score"], entry["paper"]["interval"]])
            };
            assert_eq!(figures(&report), figures(&stored));
        }
        assert!(stored["entries"][0]["strict"]["overall_score"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn an_old_run_resumes_without_a_repeated_call() {
    for scratch in versions() {
        assert_eq!(agents_counts(&scratch.json("run/summary.json")), json!([4, 0, 1]));
        let finished = format!("{ENTRY}/records/A/ledger__412.json");
        let (before, provider) = (scratch.json(&finished), Provider::start());
        let summary = provider.run(&scratch, &format!("{RUN} {AGENT} --out run")).exits(0).json();
        assert_eq!(agents_counts(&summary), json!([4, 0, 0]));
        assert_eq!(scratch.json(&finished)["strict"], before["strict"]);
        // The outage came after the model's first answer, a tool call, which is not asked for again.
        let calls = provider.calls();
        assert_eq!((calls.len(), &calls[0].messages().last().unwrap()["role"]), (1, &json!("tool")));
        scratch.run("verify run").exits(0);
    }
}

#[test]
fn an_old_plugin_that_calls_a_model_twice_at_once_runs_and_its_calls_are_found_again() {
    for scratch in released::with("panel.wasm") {
        for (out, calls) in [("run", 0), ("fresh", 4)] {
            let provider = Provider::start();
            provider.run(&scratch, &format!("{RUN} --reviewer panel.wasm --context A --out {out}")).exits(0);
            assert_eq!(provider.calls().len(), calls);
        }
    }
}

#[test]
fn a_newer_run_folder_is_refused_and_left_alone() {
    let scratch = versions().remove(0);
    let manifest = format!("{ENTRY}/manifest.json");
    scratch.write(&manifest, r#"{"format": 1000}"#);
    let before = scratch.files("run");
    for command in ["report run", "verify run", "merge run --out x", "run --embedder lexical --replace --out run"] {
        scratch.run(command).exits(2).says("has format 1000").says("upgrade reviewbox");
    }
    let mut after = scratch.files("run");
    after.remove(".lock");
    assert!(after == before);
}

#[test]
fn a_plugin_for_a_newer_interface_is_refused() {
    let scratch = versions().remove(0);
    let (mut bytes, export) = (fs::read(scratch.path("agent.wasm")).unwrap(), b"reviewbox:plugin/review@1");
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(export) {
            bytes[at + export.len() - 1] = b'2';
        }
    }
    scratch.write("future.wasm", bytes);
    scratch.run("run --embedder lexical --reviewer future.wasm").exits(2).says("built for version \"2.0.0\"");
}
