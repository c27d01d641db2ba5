use reviewbox_sdk::serde_json::Value;
use reviewbox_sdk::source::{Symbol, SymbolKind};
use reviewbox_sdk::testing::FakeHost;
use reviewbox_sdk::{Revision, json};

use super::*;

const ANSWER: &str = r#"[{"body": "The caller still passes cents."}]"#;

fn granted() -> Context {
    let pull_request = PullRequest::new("")
        .with_file(Revision::Base, "src/pay.py", "def charge(cents):\n    pass\n")
        .with_file(Revision::Head, "src/pay.py", "def charge(euros):\n    pass\n")
        .with_file(Revision::Head, "src/web/cart.py", "charge(total)\n")
        .with_file(Revision::Head, "big.txt", "a line of a long file\n".repeat(9999))
        .with_outline(Revision::Head, "src/pay.py", [Symbol::new(SymbolKind::Function, "charge", "def charge", 1..=2)]);
    Context::new("the context").with_pull_request(pull_request)
}

fn result_of(tool: &str, arguments: Value) -> String {
    let host = FakeHost::new();
    host.reply_with_tool_call(tool, arguments).reply(ANSWER);
    assert_eq!(Agent::review(&granted()).unwrap().len(), 1);
    let messages = &host.requests()[1]["messages"];
    assert_eq!(messages[3]["tool_call_id"], messages[2]["tool_calls"][0]["id"]);
    messages[3]["content"].as_str().unwrap().to_owned()
}

#[test]
fn tools_answer_and_explain_mistakes() {
    for (tool, arguments, expected) in [
        ("read_file", json!({"path": "./src/pay.py", "start_line": "2"}), "2:     pass\n"),
        ("read_file", json!({"path": "src/pay.py", "end_line": 1, "revision": "base"}), "1: def charge(cents):\n"),
        ("list_files", json!({"prefix": "."}), "big.txt\nsrc/\n"),
        ("list_files", json!({"prefix": "src"}), "src/pay.py\nsrc/web/\n"),
        ("search", json!({"pattern": r"^charge\("}), "src/web/cart.py:1: charge(total)\n"),
        ("search", json!({"pattern": "refund"}), "Nothing."),
        ("outline", json!({"path": "src/pay.py"}), "1-2: def charge\n"),
        ("outline", json!({"path": "big.txt"}), "Error: this language has no outline"),
        ("read_file", json!({"path": "gone.py"}), "Error: no such file"),
        ("read_file", json!("not an object"), "Error: `path` is required, as a string"),
        ("run_tests", json!({}), "Error: there is no such tool"),
    ] {
        assert_eq!(result_of(tool, arguments), expected);
    }
}

#[test]
fn a_long_result_says_that_it_was_cut() {
    assert!(result_of("read_file", json!({"path": "big.txt"})).ends_with("Read on with `start_line`.)"));
    assert!(result_of("search", json!({"pattern": "line"})).contains("There is more"));
}

#[test]
fn must_answer_when_the_steps_or_the_reading_run_out() {
    for (path, rounds) in [("src/pay.py", 12), ("big.txt", 8)] {
        let host = FakeHost::new();
        for _ in 0..rounds {
            host.reply_with_tool_call("read_file", json!({"path": path}));
        }
        host.reply(ANSWER);
        assert_eq!(Agent::review(&granted()).unwrap().len(), 1);
        let choices: Vec<_> = host.requests().iter().map(|request| request["tool_choice"] == "none").collect();
        assert_eq!(choices, [vec![false; rounds], vec![true]].concat());
        let has_schema = host.requests().into_iter().map(|request| request.get("response_format").is_some());
        assert!(has_schema.eq(choices));
        let messages = host.requests()[rounds]["messages"].as_array().unwrap().clone();
        assert!(messages.last().unwrap()["content"].as_str().unwrap().ends_with(USED_UP));
        assert!(messages.iter().all(|turn| turn["role"] != "assistant" || turn["tool_calls"].is_array()));
    }
}

#[test]
fn keeps_its_tools_after_an_empty_reply() {
    let host = FakeHost::new();
    host.reply("").reply_with_tool_call("list_files", json!({"prefix": ""})).reply(ANSWER);
    assert_eq!(Agent::review(&granted()).unwrap().len(), 1);
    assert!(host.requests().iter().all(|request| request.get("tool_choice").is_none()));
}

#[test]
fn without_the_grant_it_offers_no_tools() {
    let host = FakeHost::new();
    host.reply(ANSWER);
    assert_eq!(Agent::review(&Context::new("the context")).unwrap().len(), 1);
    assert_eq!(host.requests()[0].get("tools"), None);
    assert!(host.log()[0].contains("--allow source"));
}

#[test]
fn stops_at_a_spent_budget_and_at_missing_sources() {
    let host = FakeHost::new();
    host.reply_with_error(llm::Error::OverBudget("64 calls".into()));
    assert!(Agent::review(&granted()).unwrap_err().to_string().contains("64 calls"));
    host.reply_with_tool_call("list_files", json!({}));
    let context = Context::new("x").with_pull_request(PullRequest::new("").without_sources("no clone"));
    assert!(Agent::review(&context).unwrap_err().to_string().contains("no clone"));
    assert_eq!(host.requests().len(), 2);
}
