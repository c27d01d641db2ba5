//! `reviewbox show`, and the misses that `report` sums up.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::provider::{ONE_TASK, Provider};
use crate::support::written::{HOSTILE, Written};

#[test]
fn a_record_is_shown_from_its_context_to_its_misses() {
    let scratch = Scratch::new();
    Provider::start().run(&scratch, &format!("{ONE_TASK} --model openai/m --judge-model openai/j")).exits(0);
    (scratch.run("show out ledger__412").exits(0))
        .prints("Context diff (")
        .prints("Calls of the reviewer (1)")
        .prints("[the context, as above]")
        .prints("Calls of the judge")
        .prints("│ No test covers an empty list.")
        .prints("actionability 4: So.")
        .prints("shown but not raised · its line was in the context");
    assert!(!scratch.run("show out ledger__412 --full").exits(0).stdout.contains("--full"));

    let record = &scratch.run("show out ledger__412 --json").exits(0).json()["records"][0];
    let reviewer = record["stages"].as_array().unwrap().iter().find(|it| it["stage"] == "reviewer").unwrap();
    assert_eq!(reviewer["calls"][0]["call"], "llm");
    assert_eq!([&record["issues"][0]["outcome"], &record["issues"][1]["outcome"]], ["hit", "unmatched"]);
    assert!(record["context_text"].as_str().unwrap().contains("ledger/"));
}

#[test]
fn the_reports_misses_are_the_sum_of_those_that_are_shown() {
    let scratch = Scratch::new();
    let run = "run --tasks ledger__412 relay__88 --reviewer rules quote --context diff marked@300 --embedder lexical --out run";
    let summary = scratch.run(&format!("{run} --json")).exits(0).json();
    let records =
        ["ledger__412", "relay__88"].map(|task| scratch.run(&format!("show run {task} --json")).exits(0).json());
    let records = records.iter().flat_map(|shown| shown["records"].as_array().unwrap());
    let comments: Vec<&Value> = records.flat_map(|record| record["comments"].as_array().unwrap()).collect();
    for kind in ["not_shown", "shown_not_raised", "raised_not_matched"] {
        let count = comments.iter().filter(|comment| comment["miss"] == kind).count();
        let summed: u64 = [0, 1].map(|at| summary["entries"][at]["misses"][kind].as_u64().unwrap()).iter().sum();
        assert!(count > 0 && summed == count as u64, "{count} {kind}, against {summed}");
    }
    scratch.run("report run").prints("Not shown  Shown but not raised  Raised but not matched");
}

#[test]
fn records_are_chosen_by_name_and_a_wrong_name_gets_the_right_ones() {
    let scratch = Scratch::new();
    Written::with_contexts("a", &[("A", &[0.5]), ("B", &[0.25])]).save(&scratch, "run/a");
    Written::new("b", &[0.5]).failed(0, "reviewer", HOSTILE).save(&scratch, "run/b");
    scratch.run("show run private__000").exits(0).says("3 records fit");
    let chosen = scratch.run("show run private__000 --entry a --context b --json").exits(0).json();
    assert_eq!(json!([chosen["records"][0]["strict"]["overall"], chosen["records"][1]]), json!([0.25, null]));
    let failed = scratch.run("show run private__000 --entry b__judge_fixed").exits(0).prints("The reviewer failed");
    assert!(!failed.stdout.contains('\u{1b}'));
    scratch.run("show run private").exits(2).says("no record of the task private").says("try private__000");
    scratch.run("show run private__000 --entry c").exits(2).says("try a, b");
}
