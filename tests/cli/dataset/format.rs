//! What annotations of format 2 add, and the doubts that `dataset check` raises about comments.

use serde_json::{Value, json};

use super::{annotation, digest, two_tasks};
use crate::support::Scratch;

const FILE: &str = "data/annotations/shop__1_human.json";

fn check(annotation: &Value, code: i32) -> Value {
    let scratch = Scratch::new();
    scratch.write("data/prs.jsonl", super::lines(&[super::row("shop__1", 1)]));
    scratch.write(FILE, format!("{annotation:#}"));
    scratch.run("dataset check data --json").exits(code).json()
}

fn messages(report: &Value) -> Vec<String> {
    let problems = report["problems"].as_array().unwrap().iter();
    problems.map(|problem| format!("{}: {}", problem["kind"], problem["message"]).replace('"', "")).collect()
}

#[test]
fn the_new_keys_change_a_digest_only_in_format_two() {
    let scratch = two_tasks();
    let before = digest(&scratch, "data");
    let mut richer = annotation();
    richer["benchmark"] = "ours".into();
    for (key, value) in
        [("end_line", json!(2)), ("category", json!("bug")), ("side", json!("LEFT")), ("grade", json!(7))]
    {
        richer["comments"][0][key] = value;
    }
    scratch.write(FILE, richer.to_string());
    assert_eq!(digest(&scratch, "data"), before);
    richer["format"] = 2.into();
    scratch.write(FILE, richer.to_string());
    assert_ne!(digest(&scratch, "data"), before);
}

#[test]
fn a_clean_task_expects_nothing() {
    let comments =
        json!([{"body": "It could log the retry.", "standing": "Optional"}, {"body": "x", "standing": "wrong"}]);
    let report = check(&json!({"format": 2, "clean": true, "comments": comments}), 0);
    assert_eq!(
        ["clean_tasks", "optional_comments", "wrong_comments", "warnings"].map(|key| &report[key]),
        [1, 1, 1, 0]
    );

    for (annotation, code, message) in [
        (json!({"format": 2, "clean": true, "comments": [{"body": "It crashes."}]}), 1, "the task is `clean`, so"),
        (json!({"format": 2, "comments": [{"body": "It crashes.", "standing": "maybe"}]}), 1, "`standing` should be"),
        (json!({"format": 2, "comments": [{"body": "x", "standing": "wrong"}]}), 0, "has no expected comments"),
        (json!({"clean": true, "comments": []}), 0, "missing_format"),
    ] {
        let found = messages(&check(&annotation, code));
        assert!(found.iter().any(|it| it.contains(message)), "{found:?}");
    }
}

#[test]
fn comments_that_are_unplaced_repeated_or_no_findings_are_flagged() {
    let on = |body: &str, file: Value, line: Value| json!({"body": body, "file": file, "line": line});
    let comments = [
        on("With no retries one lost packet fails the order.", json!("app.py"), json!(1)),
        on("with NO retries, one lost packet fails the order", json!(null), json!(null)),
        on("With no retries a lost packet fails the whole order.", json!("app.py"), json!("3-1")),
        on("The timeout is never reset.", json!("app.py"), json!(90)),
        on("The pool leaks a connection.", json!("pool.py"), json!(1)),
        on("Zero should be refused.", json!(null), json!(4)),
        on("Looks good, thanks!", json!("app.py"), json!(1)),
        on("Done.", json!("app.py"), json!(null)),
        on("重试次数为零时订单会失败", json!("app.py"), json!(1)),
    ];
    let comments: Vec<Value> = (1..)
        .zip(comments)
        .map(|(id, mut it)| {
            it["id"] = id.into();
            it
        })
        .collect();
    assert_eq!(
        messages(&check(&json!({"format": 2, "comments": comments}), 0)),
        [
            "duplicate_comment: comment 2 has the text of comment 1",
            "duplicate_comment: comment 3 says much the same as comment 1",
            "unplaced_comment: comment 4 is on line 90 of app.py, which is in neither the diff nor a shipped file",
            "unplaced_comment: comment 5 is on pool.py, which is not in the diff",
            "unplaced_comment: comment 6 is on line 4 of no file",
            "not_a_finding: comment 7 reads as praise, not as a finding",
            "not_a_finding: comment 8 reads as a mere remark, not as a finding",
        ]
    );
}

#[test]
fn a_shipped_file_places_a_comment_outside_the_diff() {
    let scratch = Scratch::new();
    scratch.write("data/prs.jsonl", super::lines(&[super::row("shop__1", 1)]));
    scratch.write("data/sources/shop__1/head/pool.py", "open()\nreturn\n");
    for (line, code) in [(2, 0), (3, 1)] {
        let comment = json!({"body": "The pool leaks a connection.", "file": "pool.py", "line": line});
        scratch.write(FILE, json!({"format": 2, "comments": [comment]}).to_string());
        scratch.run("dataset check data --strict").exits(code);
    }
}
