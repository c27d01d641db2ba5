//! `--reviews`: JSON Lines, CSV, and folders of SARIF and rdjson.

mod cases;
mod spellings;

use serde_json::{Value, json};

use crate::dataset::{annotation, lines, two_tasks, utf16};
use crate::support::{Output, Scratch};

fn run(scratch: &Scratch, reviews: &str) -> Output {
    let _ = std::fs::remove_dir_all(scratch.path("out"));
    scratch.run(&format!("run --dataset data --embedder lexical --out out --json --reviews {reviews}"))
}

fn record(scratch: &Scratch, task: &str) -> Value {
    scratch.json(&format!("out/acme__judge_similarity/records/external/{task}.json"))
}

/// Each issue as `[body, file, line, end_line, severity]`.
fn issues(scratch: &Scratch, task: &str) -> Value {
    let brief = |issue: &Value| json!(["body", "file", "line", "end_line", "severity"].map(|key| &issue[key]));
    record(scratch, task)["issues"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn reviews_saved_in_any_usual_way_score_the_same() {
    let scratch = two_tasks();
    let body = &annotation()["comments"][0]["body"];
    let clean = [
        json!({"task_id": "2", "issues": [{"body": body, "file": "app.py", "line": 1, "severity": "P1"}]}),
        json!({"task_id": "shop__1", "issues": []}),
    ];
    let respelled = json!([
        {"task_id": "shop__1", "issues": null, "model": "m"},
        {"task_id": 2, "issues": [{"body": body, "file": ".\\app.py", "line": "1", "severity": "p1", "rule": 7}]},
    ]);
    let results =
        [lines(&clean).into(), utf16(&lines(&clean).replace('\n', "\r\n\r\n")), format!("{respelled:#}").into()].map(
            |saved| {
                scratch.write("acme.jsonl", saved);
                run(&scratch, "acme.jsonl").exits(0);
                (record(&scratch, "2")["strict"].clone(), scratch.json("out/acme__judge_similarity/manifest.json"))
            },
        );
    assert_eq!(results[0].0["recall"], 1.0);
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_missing_review_is_reported_and_fails_its_record() {
    let scratch = two_tasks();
    scratch.write(
        "acme.jsonl",
        lines(&[json!({"task_id": 2, "issues": vec![json!({"body": "b", "severity": "high"}); 31]})]),
    );
    let output = run(&scratch, "acme.jsonl").says("a missing review counts as failed for 1 task (shop__1)");
    let summary = output.says("only the first 30 issues").says("severities other than").json();
    assert_eq!((&summary["entries"][0]["records"], &summary["entries"][0]["failed"]), (&json!(2), &json!(1)));
}

#[test]
fn a_bad_row_is_an_error_with_its_line() {
    let scratch = two_tasks();
    for (row, cause) in [
        (r#"{"task_id": "shop__9", "issues": []}"#, "the dataset data has no task shop__9"),
        (r#"{"task_id": 2, "issues": []}"#, "task 2 already has a review, on line 1"),
        (r#"{"task_id": "shop__1", "findings": []}"#, "the row has no `issues`"),
        (r#"{"task_id": "shop__1", "issues": [{"text": "t"}]}"#, "no issue has a `body`"),
        (
            r#"{"task_id": "shop__1", "issues": [{"body": "b", "line": "top"}]}"#,
            "issue 1: `line` should be a line number",
        ),
        (r#"{"task_id": "shop__1", "issues": [{"bo"#, "the JSON is cut off"),
        (r#"{"version": "2.1.0", "runs": []}"#, "SARIF and rdjson need a file per task"),
    ] {
        scratch.write("acme.jsonl", format!("{{\"task_id\": \"2\", \"issues\": []}}\n{row}\n"));
        run(&scratch, "acme.jsonl").exits(2).says(&format!("acme.jsonl:2: {cause}"));
    }
}

#[test]
fn sarif_from_a_subfolder_names_the_changed_file() {
    let scratch = two_tasks();
    scratch.write("data/prs.jsonl", scratch.read("data/prs.jsonl").replace("/app.py", "/shop/app.py"));
    let result = |uri| {
        let place = json!({"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "SRC"}}});
        json!({"message": {"text": "Wrong."}, "locations": [place]})
    };
    let results = [result("app.py"), result("shop/app.py")];
    let log = json!({"runs": [{"originalUriBaseIds": {"SRC": {"uri": "file:///w/shop/"}}, "results": results}]});
    scratch.write("acme/2.sarif", log.to_string());
    run(&scratch, "acme").exits(0);
    let found = issues(&scratch, "2");
    assert_eq!([&found[0][1], &found[1][1]], ["shop/app.py"; 2]);
}

#[test]
fn sarif_becomes_issues_at_the_repositorys_paths() {
    let scratch = two_tasks();
    let at = |artifact: Value| json!([{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 1, "endLine": 3}}}]);
    let rule = json!({"id": "R1", "defaultConfiguration": {"level": "note"}, "messageStrings": {"m": {"text": "{0} is {{unset}}"}}});
    let results = json!([
        {"message": {"text": "No {retries}"}, "level": "error", "locations": at(json!({"uri": "file:///C:/my%20work/app.py"}))},
        {"ruleId": "R1", "message": {"id": "m", "arguments": ["x"]}, "locations": at(json!({"index": 0}))},
        {"message": {"text": "Based"}, "locations": at(json!({"uri": "c.py", "uriBaseId": "LIB"}))},
        {"message": {"text": "No place"}},
        {"message": {"text": "Passed"}, "kind": "pass"},
        {"message": {"text": "Waived"}, "suppressions": [{"kind": "inSource"}]},
    ]);
    let artifacts = json!([{"location": {"uri": "file:///C:/my%20work/lib/b.py"}}]);
    let bases = json!({"LIB": {"uri": "lib/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///C:/my%20work/"}});
    let tool = json!({"driver": {"rules": [rule]}});
    let only = json!({"tool": tool, "artifacts": artifacts, "originalUriBaseIds": bases, "results": results});
    let log = json!({"version": "2.1.0", "runs": [only]});
    scratch.write("acme/shop__1.sarif", utf16(&format!("{log:#}")));
    scratch.write("acme/2.sarif.json", r#"{"version": "2.1.0", "runs": [{"results": []}]}"#);
    run(&scratch, "acme").exits(0);
    assert_eq!(
        issues(&scratch, "shop__1"),
        json!([
            ["No {retries}", "app.py", 1, 3, "P0"],
            ["x is {unset}", "lib/b.py", 1, 3, "P2"],
            ["Based", "lib/c.py", 1, 3, "P1"],
            ["No place", null, null, null, "P1"]
        ])
    );
    assert_eq!((issues(&scratch, "2"), &record(&scratch, "2")["status"]), (json!([]), &json!("scored")));
}

#[test]
fn rdjson_and_rdjsonl_become_the_same_issues() {
    let scratch = two_tasks();
    let located =
        json!({"message": "A", "severity": 1, "Location": {"Path": "./app.py", "range": {"start": {"line": 1}}}});
    let whole = json!({"severity": "INFO", "diagnostics": [located, {"message": "B"}]});
    scratch.write("acme/shop__1.rdjson", format!("{whole:#}"));
    scratch.write("acme/2.rdjsonl", lines(&[located, json!({"message": "B", "severity": "INFO"})]));
    run(&scratch, "acme/").exits(0);
    for task in ["shop__1", "2"] {
        assert_eq!(issues(&scratch, task), json!([["A", "app.py", 1, null, "P0"], ["B", null, null, null, "P2"]]));
    }
}

#[test]
fn a_tool_that_failed_is_not_taken_for_one_that_found_nothing() {
    let scratch = two_tasks();
    for (output, cause) in [
        ("", "the file is empty"),
        (r#"{"runs": [{"tool": {}}]}"#, "a run has no `results`"),
        (r#"{"runs": null}"#, "`runs` is null"),
        (
            r#"{"runs": [{"invocations": [{"executionSuccessful": false}], "results": []}]}"#,
            "the tool says that it failed",
        ),
        ("{}", "this is not SARIF"),
        ("[]", "this is not SARIF"),
        (r#"{"error": "no such rule"}"#, "this is neither SARIF"),
        (r#"{"message": "Bad credentials", "status": "401"}"#, "this is neither SARIF"),
        (
            r#"[{"filename": "app.py", "location": {"row": 1}, "message": "m"}]"#,
            "it has `filename` and no `location.path`",
        ),
        (r#"{"task_id": "shop__1", "issues": []}"#, "the file is named for task 2"),
    ] {
        scratch.write("acme/2.sarif", output);
        run(&scratch, "acme").exits(2).says(&format!("2.sarif:1: {cause}"));
    }
    scratch.write("acme/shop__9.sarif", "{}");
    run(&scratch, "acme").exits(2).says("has no task shop__9");
}
