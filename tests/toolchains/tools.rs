//! The presets in examples/reviewers, each with its real tool against a scripted model.
//!
//! A tool is looked for in `$REVIEWBOX_TEST_TOOLS/PRESET`, installed by the lines at the top of its preset.
#![cfg(target_os = "linux")]

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::provider::{Call, ONE_TASK, Provider, the_record};
use crate::support::server::Response;
use crate::support::{Output, Scratch, repository};

const FILE: &str = "ledger/invoices.py";
const LINE: u32 = 29;
const PROBLEM: &str = "The search term is put into the SQL unescaped.";
/// In the checkout, and not in the diff.
const UNCHANGED_CODE: &str = "class Invoice";

/// Runs a preset on one task, and checks that the model's finding became its one issue.
fn review(preset: &str, model: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Vec<Call> {
    let tools = PathBuf::from(std::env::var_os("REVIEWBOX_TEST_TOOLS").expect("REVIEWBOX_TEST_TOOLS is set"));
    let (scratch, provider) = (Scratch::new(), Provider::scripted(model));
    let mut command = provider.command(&scratch, &format!("{ONE_TASK} --model openai/gpt-test --allow source"));
    command.arg("--reviewer").arg(repository("examples/reviewers").join(preset));
    Output::of(command.arg("--allow-path").arg(tools.join(preset)).args(["--max-llm-calls", "20"])).exits(0);

    let record = the_record(&scratch);
    let [issue] = &record["issues"].as_array().unwrap()[..] else { panic!("{record:#}") };
    assert!(issue["body"].as_str().unwrap().contains(PROBLEM), "{issue}");
    assert_eq!(json!([issue["file"], issue["line"]]), json!([FILE, LINE]));
    assert_eq!(record["usage"]["reviewer"]["llm_calls"], provider.calls().len());
    provider.calls()
}

fn results(call: &Call) -> Vec<&str> {
    call.messages().iter().filter(|it| it["role"] == "tool").filter_map(|it| it["content"].as_str()).collect()
}

/// With an id of its own, which agents rely on.
fn use_tool(call: &Call, name: &str, arguments: Value) -> Response {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let calls = json!([{"id": format!("call_{}", call.number), "type": "function", "function": function}]);
    call.completion(json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls")
}

#[track_caller]
fn assert_read_the_checkout(calls: &[Call]) {
    let results: Vec<&str> = calls.iter().flat_map(results).collect();
    assert!(results.iter().any(|result| result.contains(UNCHANGED_CODE)), "{results:#?}");
}

#[test]
fn open_code_review() {
    let calls = review("open-code-review", |call| match results(call).len() {
        _ if call.body["tools"].is_null() => call.reply("[]"),
        0 => use_tool(call, "file_read", json!({"file_path": FILE})),
        1 if call.number == 1 => {
            let code = r#"f" WHERE account_id = ? AND customer LIKE '%{term}%'""#;
            let comment = json!({
                "path": FILE, "content": PROBLEM, "existing_code": code, "category": "security", "severity": "high",
            });
            use_tool(call, "code_comment", json!({"comments": [comment]}))
        }
        _ => use_tool(call, "task_done", json!({"state": "DONE"})),
    });
    assert_read_the_checkout(&calls);
}

#[test]
fn codex() {
    let calls = review("codex", |call| {
        if results(call).is_empty() {
            return use_tool(call, "exec_command", json!({"cmd": format!("cat {FILE}")}));
        }
        let lines = json!({"start": LINE, "end": LINE});
        let finding = json!({
            "title": "[P1] Bind the term", "body": format!("{PROBLEM}\n\nBind it."), "confidence_score": 0.9, "priority": 1,
            "code_location": {"absolute_file_path": format!("/work/repo/{FILE}"), "line_range": lines},
        });
        let review = json!({
            "findings": [finding], "overall_correctness": "patch is incorrect",
            "overall_explanation": "It can be injected.", "overall_confidence_score": 0.9,
        });
        call.reply(&review.to_string())
    });
    assert_read_the_checkout(&calls);
}

#[test]
#[ignore = "its tool is not open source, so .ci/run does not install it"]
fn claude_code() {
    let finding = json!({"file": FILE, "start_line": LINE, "end_line": LINE, "message": PROBLEM, "severity": "P0"});
    let calls = review("claude-code", move |call| match results(call).len() {
        0 => use_tool(call, "Read", json!({"file_path": format!("/work/repo/{FILE}")})),
        1 => use_tool(call, "StructuredOutput", json!({"findings": [finding]})),
        _ => call.reply("Done."),
    });
    assert_read_the_checkout(&calls);
}

#[test]
#[ignore = "its tool is slow to install, so .ci/run does not"]
fn gito() {
    let issue = json!({
        "title": "SQL injection", "details": PROBLEM, "tags": ["security"], "severity": 1, "confidence": 1,
        "affected_lines": [{"start_line": LINE, "end_line": LINE}],
    });
    review("gito", move |call| {
        let has_defect = call.prompt().contains("LIKE '%{term}%'");
        call.reply(&json!(Vec::from_iter(has_defect.then_some(&issue))).to_string())
    });
}

#[test]
#[ignore = "its tool is slow to install, so .ci/run does not"]
fn pr_agent() {
    let issue = json!({
        "relevant_file": FILE, "issue_header": "SQL injection", "issue_content": PROBLEM,
        "start_line": LINE, "end_line": LINE,
    });
    review("pr-agent", move |call| call.reply(&format!("review:\n  key_issues_to_review:\n    - {issue}\n")));
}
