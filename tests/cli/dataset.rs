//! Reading datasets and splits, and `dataset check`.

mod format;
mod import;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Scratch;

pub const DIFF: &str =
    "diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-retries = 3\n+retries = 0\n";

pub fn row(id: impl Into<Value>, number: u64) -> Value {
    json!({"task_id": id.into(), "repo": "acme/shop", "pr_number": number, "title": "Retry\u{2028}less", "description": "",
        "difficulty": "Type1_Direct", "language": "Python", "diff_patch": DIFF})
}

pub fn annotation() -> Value {
    json!({"substantive_comment_ids": ["1"], "comments": [
        {"comment_id": "1", "body": "With no retries one lost packet fails the order.", "file": "app.py", "line": 1, "severity": "P1"},
        {"comment_id": "2", "body": "Thanks!", "is_initiating_comment": true},
    ]})
}

fn context(text: &str) -> Value {
    json!({"config_name": "config_A", "pipeline_version": "v0.4.1", "rendered": text})
}

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// The tasks `shop__1` and `2`, in `data`.
pub fn two_tasks() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("data/prs.jsonl", lines(&[row("shop__1", 1), row("2", 2)]));
    for id in ["shop__1", "2"] {
        scratch.write(&format!("data/annotations/{id}_human.json"), format!("{:#}", annotation()));
        scratch.write(&format!("data/contexts/config_A/{id}.json"), format!("{:#}", context(DIFF)));
    }
    scratch
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn digest(scratch: &Scratch, place: &str) -> Value {
    scratch.run(&format!("dataset check {place} --strict --json")).exits(0).json()["digest"].clone()
}

/// Each problem as `kind file:line`.
fn problems(scratch: &Scratch, code: i32) -> Vec<String> {
    let report = scratch.run("dataset check data --json").exits(code).json();
    let brief = |p: &Value| format!("{} {}:{}", p["kind"], p["file"], p["line"]).replace('"', "").replace("\\\\", "/");
    report["problems"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn the_sample_has_no_problems() {
    Scratch::new().run("dataset check --strict").exits(0).prints("0 errors, 0 warnings").prints("quick 3");
}

#[test]
fn rows_saved_in_any_usual_way_are_the_same_dataset() {
    let scratch = two_tasks();
    let clean = digest(&scratch, "data");
    let text = scratch.read("data/prs.jsonl");
    let respelled = [
        json!({"repo": "acme/shop", "pr_number": "1", "title": "Retry\u{2028}less", "description": null, "extra": [{}],
            "difficulty": "TYPE1_DIRECT", "Language": " Python ", "diff_patch": DIFF}),
        row(2, 2),
    ];
    for saved in [
        format!("\u{feff}{text}").into_bytes(),
        utf16(&text),
        format!("\r\n{}", text.replace('\n', "\r\n\r\n")).into_bytes(),
        text.trim_end().into(),
        text.replace("\"description\":\"\"", "\"description\":NaN").into(),
        format!("{:#}", json!([row("2", 2), row("shop__1", 1)])).into(),
        lines(&respelled).into(),
    ] {
        scratch.write("data/prs.jsonl", &saved);
        assert_eq!(digest(&scratch, "data"), clean, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn ground_truth_saved_in_any_usual_way_is_the_same() {
    let scratch = two_tasks();
    let clean = digest(&scratch, "data");
    let body = &annotation()["comments"][0]["body"];
    let comment = |id: Value| json!({"comment_id": id, "body": body, "file": "app.py", "line": "1", "severity": "p1", "is_initiating_comment": "True"});
    for saved in [
        utf16(&annotation().to_string()),
        json!({"substantive_comment_ids": [1], "comments": [comment(json!("1"))]}).to_string().into(),
        json!({"substantive_comment_ids": ["1"], "comments": [comment(json!(1))]}).to_string().into(),
        json!({"substantive_comment_ids": null, "comments": [comment(json!(1)), {"body": "A reply."}]})
            .to_string()
            .into(),
    ] {
        scratch.write("data/annotations/2_human.json", &saved);
        assert_eq!(digest(&scratch, "data"), clean, "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn the_digest_follows_the_content_and_not_the_place() {
    let scratch = two_tasks();
    let mut digests = vec![digest(&scratch, "data")];
    std::fs::create_dir(scratch.path("moved")).unwrap();
    std::fs::rename(scratch.path("data"), scratch.path("moved/dataset")).unwrap();
    let parts =
        "--prs moved/dataset/prs.jsonl --annotations moved/dataset/annotations --contexts moved/dataset/contexts";
    for place in ["moved", "moved/dataset", parts] {
        assert_eq!(digest(&scratch, place), digests[0]);
    }
    for (file, text) in [
        ("annotations/2_human.json", annotation().to_string().replace("packet", "reply")),
        ("contexts/config_A/2.json", context(&format!("Review:\n{DIFF}")).to_string()),
        ("sources/2/head/app.py", "retries = 0\n".into()),
    ] {
        scratch.write(&format!("moved/dataset/{file}"), text);
        let changed = digest(&scratch, "moved");
        assert!(!digests.contains(&changed), "{file}");
        digests.push(changed);
    }
}

#[test]
fn check_lists_every_problem_with_its_file_and_line() {
    let scratch = two_tasks();
    let mut odd = row("2", 2);
    odd["diff_patch"] = DIFF.replace("+1 @@", "+1,9 @@").into();
    odd["difficulty"] = "easy".into();
    let rows =
        [lines(&[row("shop__1", 1)]), "{\"task_id\": \"cut\n".into(), lines(&[odd, row("shop__1", 4), row("new", 5)])];
    scratch.write("data/prs.jsonl", rows.concat());
    scratch.write("data/annotations/shop__1_human.json", r#"{"comments": []}"#);
    let comments = r#"{"substantive_comment_ids": ["a", "b", "gone"], "comments": [
        {"comment_id": "a", "body": "Unused.", "reviewer": "lint[bot]"},
        {"comment_id": "b", "body": "The caller breaks.", "file": "caller.py"}]}"#;
    scratch.write("data/annotations/2_human.json", comments);
    scratch.write("data/contexts/config_A/2.json", format!("{:#}", context(DIFF)).replace("v0.4.1", "v9"));
    scratch.write("data/evals/old.txt", "2\nretired\n");
    assert_eq!(
        problems(&scratch, 1),
        [
            "unreadable data/prs.jsonl:2",
            "duplicate_id data/prs.jsonl:4",
            "missing_ground_truth data/prs.jsonl:5",
            "unknown_comment_id data/annotations/2_human.json:1",
            "bot_author data/annotations/2_human.json:2",
            "file_not_in_context data/annotations/2_human.json:3",
            "empty_ground_truth data/annotations/shop__1_human.json:1",
            "unknown_pipeline_version data/contexts/config_A/2.json:3",
            "bad_split data/evals/old.txt:2",
            "bad_diff data/prs.jsonl:3",
            "unknown_difficulty data/prs.jsonl:3",
            "missing_context data/prs.jsonl:5",
        ]
    );
    scratch.run("dataset check data").exits(1).prints("prs.jsonl:4: error: duplicate task id shop__1, first on line 1");
}

#[test]
fn warnings_fail_only_a_strict_check() {
    let scratch = two_tasks();
    scratch.write("data/annotations/2_human.json", r#"{"comments": []}"#);
    scratch.run("dataset check data").exits(0).prints("0 errors, 1 warning");
    scratch.run("dataset check data --strict").exits(1);
}

#[test]
fn a_run_warns_of_a_diff_that_does_not_parse() {
    let scratch = two_tasks();
    let run = "run --dataset data --embedder lexical --replace";
    assert!(!scratch.run(run).exits(0).stderr.contains("warning"));
    for (diff, cause) in
        [(DIFF.replace("+1 @@", "+1,9 @@"), "doesn't parse"), ("Looks good".into(), "not a unified diff")]
    {
        let mut odd = row("2", 2);
        odd["diff_patch"] = diff.into();
        scratch.write("data/prs.jsonl", lines(&[row("shop__1", 1), odd]));
        scratch.run(run).exits(0).says("prs.jsonl:2: task 2").says(cause);
    }
}

#[test]
fn contexts_in_the_wrong_place_are_not_passed_over() {
    let scratch = two_tasks();
    std::fs::rename(scratch.path("data/contexts/config_A"), scratch.path("data/contexts/A")).unwrap();
    assert_eq!(problems(&scratch, 0), ["missing_context data/contexts:1"]);
}

#[test]
fn ground_truth_is_never_emptied_in_silence() {
    let scratch = two_tasks();
    for (annotation, cause) in [
        (json!({"substantive_comment_ids": ["c_9"], "comments": [{"body": "b"}]}), "no comment has an id"),
        (json!({"comments": [{"body": "b"}]}), "no comment is marked as ground truth"),
        (json!({"remarks": []}), "no `comments`"),
        (
            json!({"comments": [{"body": "b", "line": "top", "is_initiating_comment": true}]}),
            "comment 1: `line` should be",
        ),
    ] {
        scratch.write("data/annotations/2_human.json", annotation.to_string());
        scratch.run("dataset check data").exits(1).prints("2_human.json:1: error:").prints(cause);
    }
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let scratch = two_tasks();
    scratch.write("data/prs.jsonl", format!("{}{{\"a\": {}", lines(&[row("2", 2)]), "[".repeat(100_000)));
    let huge = std::fs::File::create(scratch.path("data/annotations/2_human.json")).unwrap();
    huge.set_len(257 << 20).unwrap();
    let check = scratch.run("dataset check data").exits(1);
    check.prints("prs.jsonl:2: error: the JSON is nested deeper than the limit of 127").prints("limit of 256 MiB");
}

#[test]
fn a_missing_dataset_is_bad_usage() {
    let scratch = two_tasks();
    scratch.run("dataset check nowhere").exits(2).says("there is no dataset at nowhere").says("hint:");
    scratch.run("dataset check data/annotations").exits(2).says("it has no prs.jsonl");
}

const RUN: &str = "run --dataset data --reviewer generic --embedder lexical";

/// The ids of the tasks that these options choose.
fn chosen(scratch: &Scratch, options: &str) -> Value {
    let _ = std::fs::remove_dir_all(scratch.path("out"));
    scratch.run(&format!("{RUN} --out out {options}")).exits(0);
    scratch.json("out/generic__judge_similarity/manifest.json")["contexts"][0]["tasks"].clone()
}

#[test]
fn a_split_is_read_in_each_of_its_shapes() {
    let scratch = two_tasks();
    for split in [
        br#"{"task_ids": [2]}"#.to_vec(),
        utf16(&format!("{:#}", json!([row("2", 2)]))),
        br#"["2", 2]"#.to_vec(),
        "\u{feff}# the hard ones\r\n\r\n 2 \r\n".into(),
    ] {
        scratch.write("data/evals/hard.json", &split);
        assert_eq!(chosen(&scratch, "--split hard"), json!(["2"]), "{}", String::from_utf8_lossy(&split));
    }
    assert_eq!(chosen(&scratch, "--split data/evals/hard.json --task-ids 2"), json!(["2"]));
    scratch.write("hard.csv", "sep=;\r\nThe hard ones\r\n\r\nNote;Task Id\r\nslow, flaky;2\r\n");
    assert_eq!(chosen(&scratch, "--split hard.csv"), json!(["2"]));
    assert_eq!(chosen(&scratch, "--max-prs 1"), json!(["shop__1"]));
}

#[test]
fn a_wrong_selection_or_a_bad_row_stops_a_run_before_any_work() {
    let scratch = two_tasks();
    scratch.write("data/evals/hard.txt", "2\n");
    scratch.write("typo.txt", "2\nSHOP__1\n");
    for (options, message) in [
        ("--split easy", "its splits are hard"),
        ("--split typo.txt", "typo.txt:2: the dataset data has no task SHOP__1 (did you mean shop__1?)"),
        ("--tasks 2 9", "has no task 9"),
        ("--split hard --tasks shop__1", "the split has no task shop__1"),
    ] {
        scratch.run(&format!("{RUN} {options}")).exits(2).says(message);
    }
    scratch.write("data/prs.jsonl", scratch.read("data/prs.jsonl") + "oops\n{}\n");
    scratch
        .run(RUN)
        .exits(2)
        .says("prs.jsonl:3: not valid JSON")
        .says("`reviewbox dataset check data` lists all 2 errors");
    assert!(!scratch.path("runs").exists());
}

#[test]
fn no_id_escapes_the_run_folder_or_shares_a_file() {
    let scratch = Scratch::new();
    let ids = ["../../../../escaped", "/tmp/absolute", "..", "Shop__1", "shop__1", "a/b", "a-b", "other__1"];
    scratch.write("data/prs.jsonl", lines(&ids.map(|id| row(id, 1))));
    for (number, id) in ids.iter().enumerate() {
        let mut annotation = annotation();
        annotation["task_id"] = json!(id);
        scratch.write(&format!("data/annotations/{number}_human.json"), annotation.to_string());
    }
    scratch.run(&format!("{RUN} --out out")).exits(0);
    for folder in ["eval_results", "records/diff"] {
        let files = std::fs::read_dir(scratch.path(&format!("out/generic__judge_similarity/{folder}"))).unwrap();
        let names: BTreeSet<_> = files.map(|file| file.unwrap().file_name().to_ascii_lowercase()).collect();
        assert_eq!(names.len(), ids.len(), "{names:?}");
    }
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2);
}

#[test]
fn two_files_that_claim_one_task_are_not_chosen_between() {
    let scratch = two_tasks();
    let mut claim = annotation();
    claim["task_id"] = json!("shop__1");
    std::fs::remove_file(scratch.path("data/annotations/shop__1_human.json")).unwrap();
    scratch.write("data/annotations/first_human.json", claim.to_string());
    scratch.run("dataset check data").exits(0);
    scratch.write("data/annotations/second_human.json", claim.to_string());
    scratch.run("dataset check data").exits(1).prints("task shop__1 has no ground truth");
}

#[test]
fn a_bad_value_is_reported_at_its_comments_line() {
    let scratch = two_tasks();
    let comment =
        |id: &str, line: &str| json!({"comment_id": id, "body": "b", "line": line, "is_initiating_comment": true});
    let text = format!("{{\"comments\": [\n{},\n{}\n]}}", comment("a", "1"), comment("b", "top"));
    scratch.write("data/annotations/shop__1_human.json", text);
    scratch.run("dataset check data").exits(1).prints("shop__1_human.json:3: error: comment 2: `line` should be");
}
