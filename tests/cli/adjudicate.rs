//! `adjudicate`: from unmatched issues to a sheet, and from the sheet to a new dataset.

use serde_json::{Value, json};

use crate::dataset::{lines, two_tasks, utf16};
use crate::support::Scratch;

const MATCHED: &str = "With no retries one lost packet fails the order.";
const FORMULA: &str = "=SUM(A1) is logged with the customer's card number; -1 hides it, é";
const ALONE: &str = "Prefer tabs.";
const APPLY: &str = "adjudicate --decisions sheet.csv --dataset data --out new";

/// Task `2` is clean. Two reviewers share an unmatched issue on each task.
fn proposed() -> Scratch {
    let scratch = two_tasks();
    scratch.write("data/annotations/2_human.json", json!({"format": 2, "clean": true}).to_string());
    scratch.write("data/sources/2/head/app.py", "retries = 0\n");
    scratch.write("data/evals/one.txt", "2\n");
    let issue = |body: &str| json!({"body": body, "file": "app.py", "line": 1});
    for (name, shared, more) in [("first", "", vec![issue(ALONE)]), ("second", " That is unsafe.", vec![])] {
        let issues = [vec![issue(MATCHED), issue(&format!("{FORMULA}{shared}"))], more].concat();
        let zero = issue(&format!("Zero retries disables the backoff timer entirely.{shared}"));
        let reviews = [json!({"task_id": "shop__1", "issues": issues}), json!({"task_id": "2", "issues": [zero]})];
        scratch.write(&format!("{name}.jsonl"), lines(&reviews));
    }
    scratch
        .run("run --dataset data --reviews first.jsonl --reviews second.jsonl --embedder lexical --out run")
        .exits(0);
    scratch.run("adjudicate run --sheet sheet.csv --embedder lexical").exits(0).says("wrote 2 issues");
    scratch
}

fn cells(scratch: &Scratch) -> Vec<Vec<String>> {
    let text = scratch.read("sheet.csv");
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).from_reader(text.trim_start_matches('\u{feff}').as_bytes());
    reader.records().map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect()
}

fn saved(rows: &[Vec<String>], separator: u8) -> String {
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn decisions_make_a_new_version_however_the_sheet_is_saved() {
    let scratch = proposed();
    let (before, mut rows) = (scratch.files("data"), cells(&scratch));
    assert_eq!([&rows[1][0], &rows[2][0], &rows[2][8], &rows[2][12]], ["2", "shop__1", "retries = 0", "first, second"]);
    assert!(rows[2][4].starts_with("'=SUM") && !scratch.read("sheet.csv").contains(ALONE), "{rows:?}");
    scratch.run(APPLY).exits(2).says("adds nothing");

    // A spreadsheet may show an id as it likes.
    (rows[1][0], rows[1][1], rows[1][2], rows[2][1]) = ("2,00".into(), "Expected ".into(), "p1".into(), "WRONG".into());
    let mut digests = Vec::new();
    for sheet in [
        saved(&rows, b',').into_bytes(),
        format!("Decided on Monday\r\n\r\n{}\r\n;;;\r\n", saved(&rows, b';')).into_bytes(),
        utf16(&saved(&rows, b'\t').replace("'=", "=")),
    ] {
        let _ = std::fs::remove_dir_all(scratch.path("new"));
        scratch.write("sheet.csv", sheet);
        scratch.run(APPLY).exits(0).prints("1 expected, 0 optional, 1 known to be wrong").prints("not clean   2");
        digests.push(scratch.json("new/adjudication.json")["dataset"]["digest"].clone());
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
    assert_eq!(scratch.json("new/annotations/shop__1_human.json")["comments"][2]["body"], FORMULA);
    let report = scratch.run("dataset check new --strict --json").exits(0).json();
    let facts: Value = ["digest", "comments", "clean_tasks", "tasks_with_sources", "contexts", "splits"]
        .map(|key| report[key].clone())
        .into();
    assert_eq!(facts, json!([digests[0], 3, 0, 1, {"A": 2}, {"one": 1}]));
    assert_eq!(scratch.files("data"), before);

    // What was decided is matched now, so nobody is asked twice.
    scratch
        .run("run --dataset new --reviews first.jsonl --reviews second.jsonl --embedder lexical --out again")
        .exits(0);
    scratch.run("adjudicate again --embedder lexical").exits(0).says("no sheet was written");
    scratch.run("adjudicate --decisions sheet.csv --dataset new --out newer").exits(2).says("adds nothing");
    scratch.run("adjudicate run again --embedder lexical").exits(2).says("different datasets");
}

#[test]
fn nothing_is_overwritten_or_guessed() {
    let scratch = proposed();
    let rows = cells(&scratch);
    scratch.run("adjudicate run --sheet sheet.csv --embedder lexical").exits(2).says("may hold decisions");
    scratch.run("adjudicate run/first --embedder lexical").exits(2).says("among 1 reviewer");
    for (column, value, message) in [
        (1, "maybe", "sheet.csv:2: `decision` should be expected, optional or wrong"),
        (2, "urgent", "`severity` should be"),
        (4, "", "`body` is empty"),
        (0, "shop__1", "its `key` is that of task 2"),
        (13, "k0", "is not the one of this dataset"),
    ] {
        let mut rows = rows.clone();
        rows[1][1] = "yes".into();
        rows[1][column] = value.into();
        scratch.write("sheet.csv", saved(&rows, b','));
        scratch.run(APPLY).exits(2).says(message);
    }
    scratch.write("sheet.csv", "task_id,decision,body\n2,optional,A row of my own.\n");
    scratch.run("adjudicate --decisions sheet.csv --dataset data --out data").exits(2).says("data is not empty");
    scratch.run(APPLY).exits(0).prints("1 optional");
    assert_eq!(scratch.json("new/annotations/2_human.json")["clean"], true);
}

#[test]
fn an_entry_that_is_left_out_as_damaged_leaves_the_sheet_incomplete() {
    let scratch = proposed();
    scratch.write("run/second__judge_similarity/manifest.json", "{");
    scratch.run("adjudicate run --sheet other.csv --embedder lexical --min-reviewers 1").exits(1).says("is left out");
}
