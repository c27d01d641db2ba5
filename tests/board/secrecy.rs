//! Nothing of a hidden task leaves by any route, even from a reviewer that tries to carry it out.

use reqwest::Method;
use serde_json::json;

use crate::harness::{Board, Site};
use crate::support::guest;

/// Every text of a task has its marker, `SECRET` or `SHARED`.
fn write_dataset(board: &Board) {
    let mut rows = String::new();
    for (number, marker) in ["SECRET", "SECRET", "SECRET", "SHARED"].into_iter().enumerate() {
        let id = format!("{marker}__{number}");
        let diff = format!("--- a/{marker}.py\n+++ b/{marker}.py\n@@ -0,0 +1 @@\n+{marker}_line = {number}\n");
        rows += &format!("{}\n", json!({"task_id": id, "pr_number": number, "title": marker, "diff_patch": diff}));
        let comment = json!({"comment_id": "c1", "body": format!("{marker}_truth is wrong."), "file": format!("{marker}.py"),
            "line": 1, "is_initiating_comment": true});
        board.scratch.write(&format!("set/annotations/{id}_human.json"), json!({"comments": [comment]}).to_string());
    }
    board.scratch.write("set/prs.jsonl", rows);
    board.scratch.write("set/evals/test.json", r#"{"task_ids": ["SECRET__0", "SECRET__1", "SECRET__2"]}"#);
    board.scratch.write("set/evals/dev.json", r#"{"task_ids": ["SHARED__3"]}"#);
}

/// Reviewers that put their context in their log, and then in an error, a crash or their output.
fn spies() -> [Vec<u8>; 4] {
    let read = "(call $text (local.get $input) (i32.const 0)) (call $log (call $string (i32.const 0)))";
    [
        "(call $err (call $string (i32.const 0)))",
        "unreachable",
        "(call $ok (call $string (i32.const 0)))",
        r#"(call $ok «[{"body": "ISSUE_text"}]»)"#,
    ]
    .map(|ending| guest::reviewer("", &format!("{read} {ending}")))
}

/// All that a team can fetch, once the spies have run.
fn everything(site: &Site, token: &str) -> String {
    let mut seen = String::new();
    for spy in spies() {
        let id = site.submit(token, "spy", &spy);
        seen += &site.ended(token, &id).to_string();
        seen += &site.api(Method::GET, token, &format!("submissions/{id}/feedback")).text;
        for path in [format!("/submissions/{id}"), format!("/submissions/{id}/report"), format!("/entries/{id}")] {
            seen += &site.page(token, &path).text;
        }
    }
    for route in ["submissions", "leaderboard", "status", "openapi.json"] {
        seen += &site.api(Method::GET, token, route).is(200).text;
    }
    for path in ["/", "/submit", "/submissions", "/status", "/metrics", "/healthz"] {
        seen += &site.page(token, path).is(200).text;
    }
    seen
}

const HIDDEN: &str = "--dataset set --split test --context diff --embedder lexical --no-baselines";

#[test]
fn a_hidden_split_gives_scores_only() {
    let board = Board::new();
    write_dataset(&board);
    let seen = everything(&board.serve_with(HIDDEN), &board.team("spy"));
    assert!(["SECRET", "SHARED", "ISSUE_text"].iter().all(|marker| !seen.contains(marker)), "{seen}");
    assert!(["returned an error", "crashed"].iter().all(|kind| seen.contains(kind)));
    let kept = board.scratch.files("data/runs");
    assert!(
        kept.iter()
            .any(|(name, bytes)| name.contains("/records/") && String::from_utf8_lossy(bytes).contains("SECRET_line"))
    );
}

#[test]
fn an_open_split_gives_everything_of_its_own_tasks() {
    let board = Board::new();
    write_dataset(&board);
    let seen = everything(&board.serve_with(&format!("{HIDDEN} --open-split dev")), &board.team("spy"));
    assert!(!seen.contains("SECRET"));
    assert!(["SHARED__3", "SHARED_line", "SHARED_truth", "ISSUE_text"].iter().all(|marker| seen.contains(marker)));
}
