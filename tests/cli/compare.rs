//! `reviewbox compare`.

use serde_json::json;

use crate::support::Scratch;
use crate::support::written::{Written, plugin};

/// `old` scores 0.5 on each of eight tasks.
fn with_baseline() -> Scratch {
    let scratch = Scratch::new();
    Written::new("old", &[0.5; 8]).save(&scratch, "run/old__judge_fixed");
    scratch
}

#[test]
fn the_difference_is_the_candidate_minus_the_baseline() {
    let scratch = with_baseline();
    Written::new("new", &[0.625, 0.625, 1.0, 0.625, 0.625, 0.875, 0.625, 0.5]).save(&scratch, "run/new");
    let found = &scratch.run("compare run/old run/new --json").exits(0).json()["comparisons"][0];
    assert_eq!(
        json!([found["difference"], found["p_value"], found["outcome"]]),
        json!([0.1875, 2.0 / 128.0, "better"])
    );
    assert!(found["interval"][0].as_f64().unwrap() > 0.0);
    let moved = found["moved_most"].as_array().unwrap();
    assert_eq!(json!([moved.len(), moved[0]["task"], moved[1]["task"]]), json!([7, "private__002", "private__005"]));
    scratch.run("compare run/new run/old").exits(0).prints("old__judge_fixed is worse than new__judge_fixed");
    scratch.run("compare run/new run/old --format csv").prints(",-0.1875,");
}

#[test]
fn two_contexts_pair_up_by_task() {
    let scratch = Scratch::new();
    Written::with_contexts("a", &[("A", &[0.5; 8]), ("marked@4000", &[0.25; 8])]).save(&scratch, "run/a");
    let found = &scratch.run("compare run:A run:marked@4000 --json").exits(0).json()["comparisons"][0];
    assert_eq!(json!([found["difference"], found["outcome"], found["differs"]]), json!([-0.25, "worse", []]));
    scratch.run("compare run:marked@4000 run:A").prints("a__judge_fixed:A is better than a__judge_fixed:marked@4000");
    scratch.run("compare run:A run:D").exits(2).says("has no context D; it has A, marked@4000");
}

#[test]
fn contexts_that_nobody_named_are_said_to_differ_in_every_format() {
    let scratch = with_baseline();
    Written::with_contexts("new", &[("marked@100", &[0.25; 8])]).save(&scratch, "run/new");
    for format in ["table", "json", "markdown", "csv"] {
        scratch.run(&format!("compare run/old run/new --format {format}")).exits(0).prints("marked");
    }
    scratch.run("report run --format csv").exits(0).prints("contexts (");
}

#[test]
fn rounding_is_no_difference() {
    let scratch = Scratch::new();
    Written::new("old", &[0.1 + 0.2; 8]).save(&scratch, "run/old");
    Written::new("new", &[0.3; 8]).save(&scratch, "run/new");
    let found = &scratch.run("compare run/old run/new --fail-if-worse --json").exits(0).json()["comparisons"][0];
    assert_eq!(json!([found["difference"], found["tasks_worse"], found["moved_most"]]), json!([0.0, 0, []]));
    let report = scratch.run("report run --json").exits(0).json();
    assert_eq!([&report["entries"][0]["rank"], &report["entries"][1]["rank"]], [1, 1]);
}

#[test]
fn many_candidates_correct_the_p_values() {
    let scratch = with_baseline();
    Written::new("new", &[0.75, 0.75, 0.75, 0.75, 0.75, 0.75, 0.5, 0.5]).save(&scratch, "run/new");
    Written::new("same", &[0.5; 8]).save(&scratch, "run/same");
    for (candidates, adjusted, outcome) in
        [("run/new", 0.03125, "better"), ("run/new run/same", 0.0625, "not_significant")]
    {
        let found = &scratch.run(&format!("compare run/old {candidates} --json")).json()["comparisons"][0];
        assert_eq!(
            json!([found["p_value"], found["p_adjusted"], found["outcome"]]),
            json!([0.03125, adjusted, outcome])
        );
    }
}

#[test]
fn gates_pass_only_on_whole_and_comparable_evidence() {
    let good = || Written::new("new", &[0.75; 8]);
    let none_run = (0..8).fold(good(), |written, record| written.unfinished(record, "outage"));
    for (candidate, gate, failure) in [
        (good(), "--fail-if-worse --min-score 0.75", None),
        (Written::new("new", &[0.25, 0.625].repeat(4)), "--fail-if-worse", None),
        (Written::new("new", &[0.25; 8]), "--fail-if-worse", Some("significantly worse")),
        (good(), "--min-score 0.76", Some("below 0.76")),
        (good().unfinished(0, "outage"), "--fail-if-worse", Some("incomplete")),
        (good().unfinished(0, "outage"), "--min-score 0", Some("incomplete")),
        (none_run, "--fail-if-worse", Some("incomplete")),
        (good().set("/shard", json!({"index": 1, "count": 2})), "--min-score 0", Some("only one shard")),
        (good().set("/judge", plugin("kind")), "--fail-if-worse", Some("judge (kind, not fixed)")),
        (Written::new("new", &[0.75; 7]), "--fail-if-worse", Some("only one of")),
    ] {
        let scratch = with_baseline();
        candidate.save(&scratch, "run/new");
        let output = scratch.run(&format!("compare run/old run/new {gate}"));
        match failure {
            Some(reason) => output.exits(1).says(reason),
            None => output.exits(0).prints("passed"),
        };
    }
}

#[test]
fn an_incomplete_baseline_fails_the_gate_too() {
    let scratch = with_baseline();
    Written::new("cut", &[0.25; 8]).unfinished(0, "outage").save(&scratch, "run/cut");
    scratch.run("compare run/cut run/old --fail-if-worse").exits(1).says("cut__judge_fixed is incomplete");
}

#[test]
fn bad_usage_says_what_to_do() {
    let scratch = with_baseline();
    Written::with_contexts("other", &[("B", &[0.5]), ("C", &[0.5])]).save(&scratch, "run/other");
    scratch.run("compare run run/old").exits(2).says("run has several entries");
    scratch.run("compare run/odl run/old").exits(2).says("entries are old__judge_fixed, other");
    scratch.run("compare run/old run/other").exits(2).says("ENTRY:CONTEXT");
    scratch.run("compare run/old run/old --min-score NaN").exits(2).says("from 0 to 1");
}

#[test]
fn findings_are_compared_too_and_can_decide_the_gates() {
    let scratch = with_baseline();
    // It scores higher, and says twice as much for the same hits.
    let mut noisy = Written::new("new", &[0.625; 8]);
    for record in &mut noisy.records {
        record["strict"]["labels"] = json!(["CONFIRMED", "PLAUSIBLE", "PLAUSIBLE", "PLAUSIBLE"]);
    }
    noisy.save(&scratch, "run/new");
    let found = &scratch.run("compare run/old run/new --fail-if-worse --json").exits(0).json()["comparisons"][0];
    let (precision, recall) = (&found["findings"]["precision"], &found["findings"]["recall"]);
    assert_eq!(
        json!([found["outcome"], precision["outcome"], recall["outcome"]]),
        json!(["better", "worse", "not_significant"])
    );
    assert_eq!(json!([precision["difference"], precision["p_value"]]), json!([-0.25, 2.0 / 256.0]));
    scratch.run("compare run/old run/new --measure f1 --fail-if-worse").exits(1).says("significantly worse");
    for (measure, order) in [("strict", ["new", "old"]), ("precision", ["old", "new"]), ("F1", ["old", "new"])] {
        let report = scratch.run(&format!("report run --rank-by {measure} --json")).exits(0).json();
        assert_eq!(report["leaderboards"][0]["entries"], json!(order.map(|name| format!("{name}__judge_fixed"))));
        assert_eq!(report["entries"].as_array().unwrap().iter().filter(|entry| entry["rank"] == 2).count(), 1);
    }
}
