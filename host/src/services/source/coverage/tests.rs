use std::sync::Arc;

use super::*;
use crate::values::digest::Digest;
use crate::values::task::{Origin, PullRequest, TaskInfo};

const DIFF: &str = "\
diff --git a/src/pay.js b/src/pay.js
--- a/src/pay.js
+++ b/src/pay.js
@@ -10,4 +10,5 @@
 function charge(order) {
-  const total = order.net;
+  const total = order.gross;
+
   return gateway.send(total);
 }
@@ -40,3 +41,4 @@
 function refund(order) {
+  const total = -order.gross;
   return gateway.send(total);
 }
";

fn check(file: &str, line: Option<u32>, hunk: Option<&str>, text: &str) -> Option<bool> {
    let comment = Comment {
        id: "c".into(),
        body: String::new(),
        file: Some(file.into()),
        line,
        severity: None,
        hunk: hunk.map(Into::into),
        ..Comment::default()
    };
    let info = TaskInfo {
        id: "t".into(),
        file_stem: "t".into(),
        repo: None,
        pr_number: None,
        difficulty: None,
        language: None,
        input_digest: Digest::of(""),
        clean: false,
        benchmark: None,
    };
    let pull_request = Arc::new(PullRequest { diff: DIFF.into(), ..PullRequest::default() });
    let task = Task { info, pull_request, comments: vec![comment], origin: Origin::default() };
    CommentedLines::of(&task).each_shown(text)[0]
}

fn on_line(line: u32, text: &str) -> Option<bool> {
    check("src/pay.js", Some(line), None, text)
}

#[test]
fn the_whole_diff_shows_each_of_its_lines() {
    for line in (10..=14).chain(41..=44) {
        assert_eq!(on_line(line, DIFF), Some(true), "{line}");
        assert_eq!(on_line(line, &DIFF.replace('\n', "\r\n")), Some(true), "{line}");
        assert_eq!(on_line(line, "### src/pay.js\n"), Some(false), "{line}");
    }
    assert_eq!(on_line(30, DIFF), None);
}

#[test]
fn any_usual_layout_counts() {
    for text in [
        "### src/pay.js\n```\n  11 +   const total = order.gross;\n```",
        "File: `src/pay.js`\n11 | const total = order.gross;",
        "<file path=\"src/pay.js\">\nconst total = order.gross;\n</file>",
        "### lib/other.js\nsrc/pay.js:11:  const total = order.gross;",
        "### lib/other.js\nsrc/pay.js:\n// as in lib/other.js\nconst total = order.gross;",
        "const total = order.gross;",
    ] {
        assert_eq!(on_line(11, text), Some(true), "{text}");
    }
}

#[test]
fn lookalikes_do_not_count() {
    let first_hunk = DIFF.split("@@ -40").next().unwrap();
    for (line, text) in [
        (11, "### src/pay.js\n### lib/other.js\n+  const total = order.gross;"),
        (11, "### src/pay.js\nother.js:3:  const total = order.gross;"),
        (11, "### src/pay.js\n-  const total = order.gross;"),
        (11, "### src/pay.js\n// const total = order.gross;"),
        (14, "### src/pay.js\n if (x) {\n }"),
        (43, first_hunk),
        (44, first_hunk),
    ] {
        assert_eq!(on_line(line, text), Some(false), "{line} in {text}");
    }
}

#[test]
fn a_hunk_locates_a_line_whatever_its_number() {
    let outside = "@@ -1,9 +1,9 @@\n function checkout(cart) {\n   charge(cart.order);";
    let text = "### src/cart.js\n7 function checkout(cart) {\n8   charge(cart.order);";
    for hunk in [outside, "function checkout(cart) {\n  charge(cart.order);"] {
        assert_eq!(check("src/cart.js", None, Some(hunk), text), Some(true));
        assert_eq!(check("src/cart.js", Some(1), Some(hunk), DIFF), Some(false));
    }
    let removed = "@@ -10,4 +10,5 @@\n function charge(order) {\n-  const total = order.net;";
    assert_eq!(check("src/pay.js", None, Some(removed), DIFF), Some(true));
    let edited_since = "@@ -2,4 +2,5 @@\n function bill(order) {\n+  const total = order.gross;";
    assert_eq!(check("src/pay.js", None, Some(edited_since), DIFF), Some(true));
}
