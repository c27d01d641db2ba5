//! `reviewbox agreement`.

use serde_json::{Value, json};

use crate::dataset::lines;
use crate::support::Scratch;
use crate::support::written::{Written, plugin};

/// The judge confirms issue 0 of each task that has a score, and calls every issue 1 fabricated.
fn judge(scratch: &Scratch, reviewer: &str, judge: &str, scores: &[f64]) {
    let name = format!("{reviewer}__judge_{judge}");
    Written::new(reviewer, scores)
        .set("/judge", plugin(judge))
        .set("/name", &*name)
        .save(scratch, &format!("run/{name}"));
}

#[test]
fn judges_are_compared_over_all_reviewers_with_a_majority() {
    let scratch = Scratch::new();
    for (name, scores) in
        [("first", [0.5, 0.5, 0.5, 0.0]), ("second", [0.5, 0.0, 0.0, 0.0]), ("third", [0.5, 0.5, 0.0, 0.0])]
    {
        judge(&scratch, "a", name, &scores[..2]);
        judge(&scratch, "b", name, &scores[2..]);
    }
    let found = scratch.run("agreement run --json").exits(0).json();
    assert_eq!(found["raters"], json!(["first", "second", "third"]));
    let pair = &found["issues"]["pairs"][0];
    assert_eq!(pair["confusion"], json!([[1, 2, 0], [0, 1, 0], [0, 0, 4]]));
    // 6 of 8 are the same, and 22 of 64 would be by chance.
    assert!((pair["kappa"].as_f64().unwrap() - 26.0 / 42.0).abs() < 1e-12);
    assert_eq!(found["comments"]["pairs"][0]["confusion"], json!([[1, 2], [0, 5]]));
    assert_eq!(found["issues"]["majority"], json!([2, 2, 4]));
    let disputed = found["issues"]["disputed"].as_array().unwrap();
    let disputed: Vec<Value> =
        disputed.iter().map(|it| json!([it["reviewer"], it["task_id"], it["majority"]])).collect();
    assert_eq!(disputed, [json!(["a", "private__001", "CONFIRMED"]), json!(["b", "private__000", "PLAUSIBLE"])]);
    scratch.run("agreement run").prints("0.619").prints("majority: confirmed");
}

#[test]
fn only_the_same_review_is_compared() {
    let scratch = Scratch::new();
    judge(&scratch, "a", "first", &[0.5, 0.5]);
    scratch.run("agreement run").exits(2).says("--labels");
    let mut other = Written::new("a", &[0.5, 0.5]).set("/judge", plugin("second"));
    other.records[0]["issues"][0]["body"] = json!("another review");
    other.save(&scratch, "run/other");
    assert_eq!(scratch.run("agreement run --json").exits(0).json()["issues"]["items"], 2);
}

#[test]
fn a_judge_can_be_compared_with_its_own_second_look() {
    let scratch = Scratch::new();
    Written::new("a", &[0.5, 0.5]).save(&scratch, "monday/a");
    Written::new("a", &[0.5, 0.0]).save(&scratch, "friday/a");
    let found = scratch.run("agreement monday friday --json").exits(0).json();
    assert_eq!(json!([found["raters"], found["issues"]["disputes"]]), json!([["fixed", "friday/a"], 1]));
}

#[test]
fn a_file_may_label_issues_or_comments_for_one_rater_or_several() {
    let scratch = Scratch::new();
    judge(&scratch, "a", "first", &[0.5, 0.0]);
    let rows = [
        json!({"task_id": "private__000", "issue_index": 0, "label": "confirmed"}),
        json!({"task_id": "private__001", "reviewer": "A", "issue_index": "1", "label": "Plausible"}),
        json!({"task_id": "private__000", "tool": "a", "comment_id": "c_1", "caught": {"x": true, "y": "no"}, "issue_index": 0}),
        json!({"task_id": "private__000", "tool": "a", "comment_id": "c_2", "caught": {"x": false, "y": null}}),
        json!({"task_id": "private__000", "tool": "absent", "comment_id": "c_1", "caught": true}),
    ];
    scratch.write("mine.jsonl", lines(&rows));
    let found = scratch.run("agreement run --labels mine.jsonl --json").exits(0).json();
    assert_eq!(found["raters"], json!(["first", "mine", "x", "y"]));
    assert_eq!(found["issues"]["pairs"][0]["confusion"], json!([[1, 0, 0], [0, 0, 0], [0, 1, 0]]));
    assert_eq!(found["comments"]["pairs"][0]["kappa"], 1.0);
    assert_eq!(found["comments"]["pairs"][1]["confusion"], json!([[0, 1], [0, 0]]));
    scratch.run("agreement run --labels mine.jsonl").prints("left out 1 label").prints("(line 5)");
}

#[test]
fn a_bad_label_is_named_with_its_line() {
    let scratch = Scratch::new();
    judge(&scratch, "a", "first", &[0.5]);
    judge(&scratch, "b", "first", &[0.5]);
    let good = json!({"task_id": "private__000", "reviewer": "a", "issue_index": 0, "label": "CONFIRMED"});
    for (key, value, cause) in [
        ("label", json!("great"), "`label` should be one of"),
        ("label", json!("PLAUSIBLE"), "an earlier line labels this issue otherwise"),
        ("issue_index", json!(7), "that review of private__000 has no issue 7"),
        ("reviewer", Value::Null, "several reviews of private__000 fit this label; add `reviewer`"),
        ("task_id", Value::Null, "`task_id` is missing"),
    ] {
        let mut bad = good.clone();
        bad[key] = value;
        scratch.write("labels.jsonl", lines(&[good.clone(), bad]));
        scratch.run("agreement run --labels labels.jsonl").exits(2).says(&format!("labels.jsonl:2: {cause}"));
    }
    scratch.write("labels.jsonl", "");
    scratch.run("agreement run --labels labels.jsonl").exits(2).says("has no label for any judged review");
}
