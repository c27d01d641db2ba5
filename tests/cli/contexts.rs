//! The built-in strategies, their budgets, and `reviewbox context`.

use serde_json::{Value, json};

use crate::support::Scratch;

const STRATEGIES: [&str; 6] = ["diff", "layered-a", "layered-b", "layered-c", "marked", "related"];

/// A dataset `data` of one task `t`, with one comment on line 1 of `a.py`.
pub fn write_task(scratch: &Scratch, diff: &str, more: Value) {
    let mut row = json!({"task_id": "t", "title": "A change", "diff_patch": diff});
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    scratch.write("data/prs.jsonl", row.to_string());
    let comment =
        json!({"comment_id": "c", "body": "Wrong.", "file": "a.py", "line": 1, "is_initiating_comment": true});
    scratch.write("data/annotations/t_human.json", json!({"task_id": "t", "comments": [comment]}).to_string());
}

fn new_file(path: &str, text: &str) -> String {
    let body: String = text.lines().map(|line| format!("+{line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{body}", text.lines().count())
}

#[test]
fn wider_contexts_show_the_commented_lines_that_narrower_ones_lack() {
    let report =
        Scratch::new().run(&format!("context measure --json --context {}", STRATEGIES.join(" "))).exits(0).json();
    let whole = |context: &str, difficulty: usize| {
        let place = STRATEGIES.iter().position(|name| *name == context).unwrap();
        report["contexts"][place]["by_difficulty"][difficulty]["shown_rate"] == 1.0
    };
    assert_eq!(STRATEGIES.map(|context| whole(context, 0)), [true; 6]);
    assert_eq!(STRATEGIES.map(|context| whole(context, 1)), [false, false, true, true, true, true]);
    assert_eq!(["layered-a", "marked", "related"].map(|context| whole(context, 2)), [false, false, true]);
}

#[test]
fn show_prints_the_text_and_says_what_it_lacks() {
    let scratch = Scratch::new();
    let plain =
        scratch.run("context show relay__88 --context layered-a").exits(0).says("not shown: webhook/sender.go:28");
    let shown = scratch.run("context show relay__88 --context layered-a --json").exits(0).json();
    assert_eq!(shown["text"], plain.stdout);
    assert_eq!(shown["tokens"], plain.stdout.chars().count() / 4);
    scratch.run("context show relay__99").exits(2).says("has no task relay__99");
    scratch.run("context show relay__88 --context A").exits(2).says("layered-a");
}

#[test]
fn each_configuration_is_the_one_before_with_filled_layers() {
    let scratch = Scratch::new();
    let [a, b, c] = ["a", "b", "c"]
        .map(|config| scratch.run(&format!("context show nightshift__129 --context layered-{config}")).exits(0).stdout);
    let layers = |text: &str| text.split("## Metadata").next().unwrap().to_owned();
    assert!(b.starts_with(&layers(&a)) && c.starts_with(&layers(&b)));
    assert!(b.contains("nightshift/cleanup.py:8: cutoff =") && c.contains(": def test_"), "{c}");
    assert!(!c.contains("Type3") && !c.contains("None found"), "{c}");
}

#[test]
fn frozen_contexts_are_shown_and_measured() {
    let scratch = Scratch::new();
    write_task(&scratch, &new_file("a.py", "timeout_seconds = 0"), json!({}));
    scratch.write("data/contexts/config_A/t.json", json!({"rendered": "### b.py\n+timeout_seconds = 0"}).to_string());
    scratch.write("data/contexts/config_B/t.json", json!({"rendered": "### a.py\n+timeout_seconds = 0"}).to_string());
    scratch.run("context show t --dataset data").exits(0).prints("### b.py").says("shows 0 of 1 commented line");
    scratch.run("context measure --dataset data").exits(0).prints("0.0% (0 of 1)").prints("100.0% (1 of 1)");
}

#[test]
fn every_budget_holds_on_the_sample() {
    let budgets = [1, 20, 150, 500];
    let contexts = STRATEGIES.iter().flat_map(|name| budgets.map(|budget| format!("{name}@{budget}")));
    let arguments =
        format!("context measure --split quick --json --context {}", contexts.collect::<Vec<_>>().join(" "));
    let report = Scratch::new().run(&arguments).exits(0).json();
    for (context, budget) in report["contexts"].as_array().unwrap().iter().zip(budgets.into_iter().cycle()) {
        assert!(context["tasks"] == 3 && context["max_tokens"].as_u64().unwrap() <= budget, "{context}");
    }
}

#[test]
fn a_diff_of_13_million_characters_fits_within_default_limits() {
    let scratch = Scratch::new();
    let function =
        |n: usize| format!("def handler_{n}(request):\n    return respond(request, {n}, {:?})\n\n", "x".repeat(200));
    let text: String = (0..50).map(function).collect();
    let paths: Vec<String> = (0..1000).map(|n| format!("m{n}.py")).collect();
    let diff: String = paths.iter().map(|path| new_file(path, &text)).collect();
    assert!(diff.len() > 13_000_000);
    write_task(&scratch, &diff, json!({}));
    paths[..20].iter().for_each(|path| scratch.write(&format!("data/sources/t/head/{path}"), &text));
    for context in ["diff@4000", "layered-c@4000", "related@4000"] {
        let shown = scratch.run(&format!("context show t --dataset data --json --context {context}")).exits(0).json();
        let text = shown["text"].as_str().unwrap();
        assert!(text.chars().count() / 4 <= 4000 && text.contains("def handler_0"), "{text}");
        let is_named = |path: &&String| text.contains(&format!("\n{path}")) || text.contains(&format!("b/{path}"));
        let unnamed = paths.len() - paths.iter().filter(is_named).count();
        assert!(unnamed == 0 || text.contains(&format!("and {unnamed} more")), "{unnamed}: {text}");
    }
}

#[test]
fn a_comment_without_a_hunk_is_located_in_the_shipped_files() {
    let scratch = Scratch::new();
    let diff = "--- a/a.py\n+++ b/a.py\n@@ -2 +2 @@\n-    retries = 3\n+    retries = 0\n";
    scratch.write("data/prs.jsonl", json!({"task_id": "t", "diff_patch": diff}).to_string());
    scratch.write("data/sources/t/head/a.py", "def fetch():\n    retries = 0\n    return connect(timeout / retries)\n");
    let comment =
        |line: u32| json!({"body": "Divides by zero.", "file": "a.py", "line": line, "is_initiating_comment": true});
    scratch
        .write("data/annotations/t_human.json", json!({"comments": [comment(2), comment(3), comment(4)]}).to_string());
    let report = scratch.run("context measure --dataset data --context diff marked --json").exits(0).json();
    let counts = |at: usize| ["comments_shown", "comments_located"].map(|key| report["contexts"][at][key].clone());
    assert_eq!([counts(0), counts(1)], [[1, 2], [2, 2]]);
}

#[test]
fn sources_without_any_changed_file_leave_the_record_unfinished() {
    let scratch = Scratch::new();
    write_task(&scratch, &new_file("a.py", "x = 1\n"), json!({}));
    scratch.write("data/sources/t/head/other.py", "y = 2\n");
    let run = scratch.run("run --dataset data --embedder lexical --context layered-c");
    run.exits(1).says("none of the files that its diff changes, such as a.py");
}

#[test]
fn a_path_that_git_quotes_is_measured_like_any_other() {
    let scratch = Scratch::new();
    let diff = "--- /dev/null\n+++ \"b/\\303\\251.py\"\n@@ -0,0 +1 @@\n+total = add_tax(order.net)\n";
    scratch
        .write("data/prs.jsonl", json!({"task_id": "t", "diff_patch": new_file("a.py", "x = 1\n") + diff}).to_string());
    let comment = |line: u32| json!({"body": "b", "file": "é.py", "line": line, "is_initiating_comment": true});
    scratch.write("data/annotations/t_human.json", json!({"comments": [comment(1), comment(9)]}).to_string());
    scratch.run("context show t --dataset data").exits(0).says("shows 1 of 1 commented line; 1 comment not located");
    scratch.run("context measure --dataset data").exits(0).prints("(1 of 1)").prints("1 of 2 comments");
}
