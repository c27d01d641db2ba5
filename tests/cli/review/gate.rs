//! `--fail-on` sees every issue, and never passes on a part.

use serde_json::{Value, json};

use super::{DIFF, places};
use crate::support::guest::{answering, reviewer};
use crate::support::provider::Provider;
use crate::support::server::Response;
use crate::support::{Output, Scratch, repository};

fn cases() -> Scratch {
    Scratch::copy_of(&repository("tests/fixtures/cases"))
}

/// Reviews `change.diff` with a model that gives this reply.
pub fn with_reply(case: &str, flags: &str) -> Output {
    let scratch = cases();
    let reply = scratch.read(case);
    let arguments = format!("review change.diff --model openai/m --fail-on P1 {flags}");
    Provider::scripted(move |call| call.reply(&reply)).run(&scratch, &arguments)
}

#[test]
fn a_diff_in_an_unusual_form_gives_its_finding_or_is_refused() {
    let scratch = cases();
    let review = |case: &str| scratch.run(&format!("review diff-{case}.diff --fail-on P1 --json"));
    for case in [
        "cr-line-ends-pass",
        "other-prefixes",
        "colour-after-plain-text",
        "commit-message-has-header",
        "svn-properties",
    ] {
        let output = review(case).exits(1);
        assert_eq!(places(&output), [(json!("conf/load.py"), json!(5))], "{case}");
        assert_eq!(output.json()["issues"][0]["severity"], "P0");
    }
    for case in ["word-diff-passes", "patch-series"] {
        review(case).exits(2).says(&format!("diff-{case}.diff:"));
    }
    review("submodule-log-unseen").exits(0).says("vendor/parser").prints("vendor/parser");
    review("unmerged-path-unseen").exits(1).says("conf/load.py").says("reviewed in part");
}

#[test]
fn every_issue_of_a_reply_reaches_the_gate_in_its_place() {
    assert_eq!(places(&with_reply("reply-issue-31-passes-gate.txt", "--json").exits(1)).len(), 31);
    assert_eq!(with_reply("reply-severity-passes-gate.txt", "--json").exits(1).json()["issues"][0]["severity"], "P0");
    let at = |file: &str, line: u32| (json!(file), json!(line));
    let placed = |case| places(&with_reply(case, "--json").exits(1));
    assert_eq!(
        placed("reply-path-not-placed.txt"),
        [at("shop/cart.py", 9), at("shop/tax.py", 4), at("shop/cart.py", 8)]
    );
    assert_eq!(placed("reply-old-name-of-renamed-file.txt"), [at("shop/tax.py", 4)]);
}

#[test]
fn a_severity_that_is_not_known_fails_any_gate() {
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    let gate = |severity: Value| {
        scratch.write("acme.wasm", answering(&json!([{"body": "Leaks.", "severity": severity}]).to_string()));
        scratch.run("review a.diff --reviewer acme.wasm --fail-on P0")
    };
    for unknown in [json!("showstopper"), json!(1), json!({"level": "high"})] {
        gate(unknown).exits(1).says("1 issue with an unknown severity");
    }
    gate(json!("Critical")).exits(1).prints("[P0]");
    gate(json!("low")).exits(0).prints("[P2]");
    gate(json!(null)).exits(0).says("1 issue without a severity");
}

#[test]
fn a_change_reviewed_in_part_passes_only_when_allowed() {
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    scratch.write(
        "removal.diff",
        "--- a/app.py\n+++ b/app.py\n@@ -1,2 +1 @@\n import os\n-require_a_signed_in_user(os.environ)\n",
    );
    scratch.write("clean.wasm", answering("[]"));
    scratch.write("tired.wasm", reviewer("", "(call $log «not read: all after line 1») (call $ok «[]»)"));
    scratch.write(
        "mute.wasm",
        answering(r#"[{"body": "Fine.", "severity": "P2"}, {"problem": "Leaks.", "severity": "P0"}]"#),
    );
    for (arguments, named) in [
        ("a.diff --reviewer clean.wasm --context diff@15", "leaves out added lines of app.py"),
        ("removal.diff --reviewer clean.wasm --context diff@15", "leaves out removed lines of app.py"),
        ("a.diff --reviewer tired.wasm", "tired did not read all after line 1"),
        ("a.diff --reviewer mute.wasm", "mute returned 1 issue without a `body`"),
    ] {
        scratch.run(&format!("review {arguments} --fail-on P1 --quiet")).exits(1).says(named);
        scratch.run(&format!("review {arguments} --fail-on P1 --allow-partial --json")).exits(0).prints(named);
    }
    scratch.write(
        "b.diff",
        format!("{DIFF}diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n"),
    );
    scratch.run("review b.diff --fail-on P1").exits(0).says("not reviewed (logo.png)");
}

#[test]
fn a_prompt_that_the_server_cut_fails_the_gate() {
    let scratch = Scratch::new();
    let code: String = (0..3000).map(|line| format!("+total_{line} = compute_the_total(orders, {line})\n")).collect();
    scratch.write("a.diff", format!("--- /dev/null\n+++ b/app.py\n@@ -0,0 +1,3000 @@\n{code}"));
    let provider = Provider::scripted(|_| {
        let choice = json!({"message": {"role": "assistant", "content": "[]"}, "finish_reason": "stop"});
        Response::json(200, &json!({"choices": [choice], "usage": {"prompt_tokens": 2048, "completion_tokens": 1}}))
    });
    provider.run(&scratch, "review a.diff --model openai/m --fail-on P1").exits(1).says("cut");
}

#[test]
fn a_review_past_a_limit_fails_with_the_cause() {
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    let long = |key: &str, length| json!([{"body": "b", key: "a".repeat(length)}]);
    for (review, cause) in [
        (long("body", 65_537), "`body` has 65537 bytes, more than the limit of 65536"),
        (long("file", 900_000), "`file` has 900000 bytes, more than the limit of 4096"),
        (long("severity", 1025), "`severity` has 1025 bytes, more than the limit of 1024"),
        (json!([{"body": "b", "notes": vec![0; 100_000]}]), "more than the limit of 100000 values"),
    ] {
        let (review, at) = (review.to_string(), "(i32.const 65536)");
        let length = format!("(i32.const {})", review.len());
        let body = format!(
            "(drop (memory.grow (i32.const 16))) (memory.init $review {at} (i32.const 0) {length}) (call $ok {at} {length})"
        );
        scratch.write("acme.wasm", reviewer(&format!("(data $review {review:?})"), &body));
        scratch.run("review a.diff --reviewer acme.wasm").exits(1).says(cause);
    }
}
