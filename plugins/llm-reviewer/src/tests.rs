use reviewbox_sdk::testing::FakeHost;
use reviewbox_sdk::{Severity, json, llm, reply};

use super::*;

const ANSWER: &str = r#"[{"body": "The lock is never released.", "file": "a.go", "line": 7, "severity": "p1"}]"#;

fn review() -> Result<Vec<Issue>> {
    Llm::review(&Context::new("the context"))
}

#[test]
fn asks_once_for_structured_output_and_leaves_the_limit_to_the_host() {
    let host = FakeHost::new();
    host.reply(ANSWER);
    assert_eq!(review().unwrap(), [Issue::new("The lock is never released.").at(("a.go", 7)).severity(Severity::P1)]);
    let messages = json!([{"role": "system", "content": review::PROMPT}, {"role": "user", "content": "the context"}]);
    let schema = json!({"name": "review", "strict": true, "schema": reply::issues_schema()});
    let format = json!({"type": "json_schema", "json_schema": schema});
    assert_eq!(host.requests(), [json!({"messages": messages, "response_format": format, "temperature": 0.0})]);
}

#[test]
fn settings_replace_the_prompt_and_options() {
    let host = FakeHost::new();
    host.set("prompt", "Be harsh.").set("max_tokens", "99").set("temperature", "0.5").reply("[]");
    assert_eq!(review().unwrap(), []);
    let request = &host.requests()[0];
    assert_eq!(request["messages"][0]["content"], "Be harsh.");
    assert_eq!((&request["max_tokens"], &request["temperature"]), (&json!(99), &json!(0.5)));
    assert_eq!(request.get("response_format"), None);
}

#[test]
fn a_bad_setting_is_named_before_any_call() {
    for (key, value) in [
        ("max_tokens", "lots"),
        ("max_tokens", "0"),
        ("temperature", "NaN"),
        ("prompt", " "),
        ("structured_output", "maybe"),
    ] {
        let host = FakeHost::new();
        host.set(key, value);
        assert!(review().unwrap_err().to_string().contains(key), "{key}={value}");
        assert!(host.requests().is_empty());
    }
}

#[test]
fn asks_again_with_the_reason() {
    let host = FakeHost::new();
    host.reply_with_reasoning("Looks good to me!", "hmm").reply(ANSWER);
    assert_eq!(review().unwrap().len(), 1);
    let messages = &host.requests()[1]["messages"];
    assert_eq!(messages[2], json!({"role": "assistant", "content": "Looks good to me!", "reasoning_content": "hmm"}));
    assert!(messages[3]["content"].as_str().unwrap().contains("no JSON array"));
}

#[test]
fn a_cut_off_reply_is_never_taken_even_if_it_parses() {
    let host = FakeHost::new();
    host.reply_cut_off(ANSWER).reply_cut_off(ANSWER).reply(ANSWER);
    assert_eq!(
        review().unwrap_err().to_string(),
        "the model was asked twice, and the reply was cut off before its end"
    );
    assert_eq!(host.requests().len(), 2);
    assert_eq!(host.requests()[1]["messages"].as_array().unwrap().len(), 2, "no turn of the model's is made up");
}

#[test]
fn a_refusal_is_called_one_and_is_not_asked_again() {
    let host = FakeHost::new();
    host.reply_with_refusal("cyber");
    assert_eq!(review().unwrap_err().to_string(), "the model refused: cyber");
    assert_eq!(host.requests().len(), 1);
}

#[test]
fn a_failed_call_is_not_repeated() {
    let host = FakeHost::new();
    host.reply_with_error(llm::Error::Unavailable("down".into()));
    assert!(review().unwrap_err().to_string().contains("down"));
    assert_eq!(host.requests().len(), 1);
}
