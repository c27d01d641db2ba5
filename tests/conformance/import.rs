//! Parts of the four benchmarks, in their own layouts.

use std::fs;

use serde_json::{Value, json};

use crate::shared;
use crate::support::{Scratch, json_lines};

fn import(scratch: &Scratch, benchmark: &str, code: i32) -> Value {
    fs::create_dir_all(scratch.path("diffs")).unwrap();
    let mut command = scratch.command("dataset import --out data --no-fetch --diffs diffs --json");
    crate::support::Output::of(command.arg(shared("native").join(benchmark))).exits(code).json()
}

fn counts(record: &Value) -> Value {
    json!(["tasks", "clean_tasks", "expected_comments", "wrong_comments"].map(|key| &record[key]))
}

/// The dataset is in `data`, and its published entries are in `data/published`.
pub fn imported_martian() -> Scratch {
    let scratch = Scratch::new();
    for row in json_lines(&fs::read_to_string(shared("martian/prs.jsonl")).unwrap()) {
        scratch.write(&format!("diffs/{}.diff", row["task_id"].as_str().unwrap()), row["diff_patch"].as_str().unwrap());
    }
    assert_eq!(counts(&import(&scratch, "martian", 0)), json!([35, 0, 96, 0]));
    scratch
}

#[test]
fn martian_equals_the_copy_that_was_converted_apart() {
    let scratch = imported_martian();
    let converted = Scratch::copy_of(&shared("martian/annotations"));
    let gist = |annotation: Value| -> Vec<Value> {
        let comments = annotation["comments"].as_array().unwrap().iter();
        comments.map(|it| json!([it["comment_id"], it["body"].as_str().unwrap().trim(), it["severity"]])).collect()
    };
    for name in converted.files(".").keys() {
        assert_eq!(gist(scratch.json(&format!("data/annotations/{name}"))), gist(converted.json(name)), "{name}");
    }
    let issues = |tool: &str| -> Vec<usize> {
        let reviews = json_lines(&scratch.read(&format!("data/reviews/{tool}.jsonl")));
        reviews.iter().map(|review| review["issues"].as_array().unwrap().len()).collect()
    };
    assert_eq!(scratch.files("data/reviews").len(), 12);
    assert_eq!(issues("augment").iter().sum::<usize>(), 142);
    assert_eq!(issues("graphite").iter().filter(|&&issues| issues == 0).count(), 29);
}

#[test]
fn bc_bench_loses_nothing_and_shows_reviewers_only_its_diffs() {
    let scratch = Scratch::new();
    assert_eq!(counts(&import(&scratch, "bc-bench", 0)), json!([100, 26, 168, 0]));
    let native = json_lines(&fs::read_to_string(shared("native/bc-bench/dataset/codereview.jsonl")).unwrap());
    for (row, native) in json_lines(&scratch.read("data/prs.jsonl")).iter().zip(native) {
        assert_eq!(
            [&row["diff_patch"], &row["title"], &row["description"]],
            [&native["patch"], &json!(""), &json!("")]
        );
    }
    assert_eq!(scratch.run("dataset check data --json").exits(0).json()["located_comments"], 168);
}

/// Their repositories are not here, so each task first goes without a diff and then gets a stand-in.
#[test]
fn the_benchmarks_without_diffs_name_their_tasks_and_keep_every_comment() {
    for (benchmark, expected) in [("aacr-bench", [140, 0, 1030, 467]), ("reviewbench", [3, 0, 15, 19])] {
        let scratch = Scratch::new();
        for id in import(&scratch, benchmark, 1)["left_out"].as_object().unwrap().keys() {
            scratch.write(&format!("diffs/{id}.diff"), "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n");
        }
        assert_eq!(counts(&import(&scratch, benchmark, 0)), json!(expected), "{benchmark}");
    }
}
