//! Small files that an earlier release misread, on the sample.

use serde_json::{Value, json};

use crate::support::{Output, Scratch, repository};

/// The run, and each issue of `ledger__412` as `[file, line, end_line, severity]`.
fn run(scratch: &Scratch, case: &str) -> (Output, Value) {
    let output = scratch.run(&format!("run --tasks ledger__412 --embedder lexical --out out --reviews {case}"));
    let name = case.split('.').next().unwrap();
    let record = format!("out/{name}__judge_similarity/records/external/ledger__412.json");
    let brief = |issue: &Value| json!(["file", "line", "end_line", "severity"].map(|key| &issue[key]));
    let issues = || scratch.json(&record)["issues"].as_array().unwrap().iter().map(brief).collect();
    let issues = if output.code == Some(0) { issues() } else { Value::Null };
    (output, issues)
}

fn cases() -> Scratch {
    Scratch::copy_of(&repository("tests/fixtures/cases"))
}

#[test]
fn findings_get_their_places_and_levels() {
    let injection = json!(["ledger/invoices.py", 29, null, "P0"]);
    for (case, expected) in [
        ("reviews-csv-refused.csv", json!([injection, ["ledger/handlers.py", 14, null, "P1"]])),
        ("reviews-path-not-placed.jsonl", json!([injection, ["ledger/handlers.py", 14, null, null]])),
        ("reviews-place-keys-ignored.jsonl", json!([injection])),
        ("reviews-range-start-ignored.jsonl", json!([["ledger/invoices.py", 27, 31, null]])),
        ("sarif-base-without-slash", json!([injection])),
        ("sarif-dot-segments", json!([injection])),
        ("sarif-level-overridden", json!([injection])),
        ("sarif-information-as-warning", json!([["ledger/invoices.py", 29, null, "P2"]])),
    ] {
        let (output, issues) = run(&cases(), case);
        assert!(!output.exits(0).stderr.contains("warning"), "{case}");
        assert_eq!(issues, expected, "{case}");
    }
}

#[test]
fn what_a_tool_did_not_do_or_say_is_named() {
    run(&cases(), "sarif-offset-without-line").0.exits(0).says("an offset and no `startLine`");
    run(&cases(), "sarif-partial-scan-unsaid").0.exits(0).says("Out of memory after 1 of 3 files");
    run(&cases(), "sarif-crash-read-as-clean").0.exits(2).says("ledger__412.sarif").says("could not be loaded");
}

#[test]
fn labels_are_read_from_csv_and_every_format_warns_of_those_left_out() {
    let scratch = cases();
    run(&scratch, "review.jsonl").0.exits(0);
    let agreement = |file: &str| scratch.run(&format!("agreement out --labels {file} --format csv")).exits(0);
    let from_lines = agreement("labels-dropped-in-csv.jsonl").says("line 3");
    let sheet = "Task ID;Comment ID;Caught\r\nledger__412;c_1;TRUE\r\nledger__412;c_2;no\r\nledger__412;c_3;\r\n";
    scratch.write("labels-dropped-in-csv.csv", sheet);
    assert_eq!(agreement("labels-dropped-in-csv.csv").says("1 row without a label (line 4)").stdout, from_lines.stdout);
}

#[test]
fn a_list_of_hosts_is_not_granted_as_one() {
    let output =
        cases().run("run --tasks ledger__412 --embedder lexical --out out --config allow-host-comma-list.toml");
    output.exits(2).says("is not one host");
}
