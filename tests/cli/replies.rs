//! What models really reply, through the built-in components. tests/fixtures/sdk has many more replies.

use serde_json::{Value, json};

use crate::support::provider::{ONE_TASK, Provider, the_record};
use crate::support::{Output, Scratch};

const CHANGE: &str =
    "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -9 +9 @@\n-n = max(len(prices), 1)\n+n = len(prices)\n";

fn case(name: &str) -> String {
    let mut cases = include_str!("../fixtures/sdk/replies.jsonl").lines().map(|line| line.parse::<Value>().unwrap());
    cases.find(|case| case["name"] == name).unwrap()["text"].as_str().unwrap().to_owned()
}

fn gate(scratch: &Scratch, provider: &Provider) -> Output {
    scratch.write("change.diff", CHANGE);
    provider.run(scratch, "review change.diff --model openai/m --embedder lexical --fail-on P1")
}

#[test]
fn a_reply_that_needs_a_guess_is_asked_for_again_and_never_passes() {
    let scratch = Scratch::new();
    for (name, cause) in [
        ("prose-read-as-clean", "says more than its list holds"),
        ("error-beside-empty-list", "says more than its list holds"),
        ("list-in-a-string", "malformed"),
        ("several-arrays", "more than one answer"),
        ("key-twice", "twice"),
    ] {
        let provider = Provider::scripted(move |call| call.reply(&case(name)));
        gate(&scratch, &provider).exits(1).says("the model was asked twice").says(cause);
        assert_eq!(provider.calls().len(), 2, "{name}");
        assert!(provider.calls()[1].messages()[3]["content"].as_str().unwrap().contains(cause), "{name}");
    }
}

#[test]
fn a_reply_with_one_reading_is_read_at_once() {
    let scratch = Scratch::new();
    for (name, code, shown) in [
        ("element-dropped", 1, "divides by zero"),
        ("title-dropped", 1, "divides by zero on an empty cart"),
        ("backslashes-garbled", 1, r"config\rates\table.ini"),
        ("lone-surrogate", 1, "divides by zero"),
        ("harmony-draft", 0, ""),
    ] {
        let provider = Provider::scripted(move |call| call.reply(&case(name)));
        gate(&scratch, &provider).exits(code).prints(shown);
        assert_eq!(provider.calls().len(), 1, "{name}");
    }
}

#[test]
fn a_second_try_passes_the_reasoning_back() {
    let provider = Provider::scripted(|call| match call.number {
        0 => call.completion(json!({"role": "assistant", "content": "Hm.", "reasoning_content": "So."}), "stop"),
        _ => call.usual(),
    });
    let agent = "--model openai/m --reviewer agent --allow source";
    provider.run(&Scratch::new(), &format!("{ONE_TASK} {agent}")).exits(0);
    let calls = provider.calls();
    assert_eq!(calls[1].messages()[2]["reasoning_content"], "So.");
    assert_eq!(
        (calls[0].body.get("response_format"), &calls[1].body["response_format"]["type"]),
        (None, &json!("json_schema"))
    );
}

#[test]
fn a_refusal_is_called_one_and_is_not_asked_again() {
    let refusal = json!({"role": "assistant", "content": null, "refusal": "I can't help with exploits."});
    let (scratch, provider) =
        (Scratch::new(), Provider::scripted(move |call| call.completion(refusal.clone(), "stop")));
    gate(&scratch, &provider).exits(1).says("refused").says("I can't help with exploits.");
    assert_eq!(provider.calls().len(), 1);
}

/// Judges a review of one issue, with a model that always gives a verdict with these fields.
fn judged(fields: &'static str) -> (Output, Scratch, Provider) {
    let verdict = format!(r#"[{{"issue": "I1", "reasoning": "Alike.", {fields}, "actionability": 5}}]"#);
    let (scratch, provider) = (Scratch::new(), Provider::scripted(move |call| call.reply(&verdict)));
    let review = json!({"task_id": "ledger__412", "issues": [{"body": "The search term is put into the SQL."}]});
    scratch.write("review.jsonl", review.to_string());
    let run = "run --tasks ledger__412 --embedder lexical --out out --reviews review.jsonl --judge-model openai/m";
    (provider.run(&scratch, run), scratch, provider)
}

#[test]
fn a_decorated_label_and_a_list_of_comments_are_read() {
    for fields in [r#""label": "**CONFIRMED**", "comment": "C1""#, r#""label": "CONFIRMED", "comment": ["C1", "C2"]"#] {
        let (output, scratch, provider) = judged(fields);
        output.exits(0);
        let verdict = the_record(&scratch)["verdicts"][0].take();
        assert_eq!((&verdict["label"], &verdict["comment"]), (&json!("CONFIRMED"), &json!("c_1")), "{verdict}");

        let schema = &provider.calls()[0].body["response_format"]["json_schema"]["schema"];
        let keys: Vec<_> =
            schema["properties"]["verdicts"]["items"]["properties"].as_object().unwrap().keys().collect();
        assert_eq!(keys[..3], ["issue", "reasoning", "label"], "the model must reason before it labels");
    }
}

#[test]
fn a_verdict_with_two_labels_is_asked_for_again() {
    let (output, _scratch, provider) = judged(r#""label": "FABRICATED", "comment": "C1", "label": "CONFIRMED""#);
    let output = output.exits(1);
    assert!(format!("{}{}", output.stdout, output.stderr).contains("`label` twice"), "{output:?}");
    assert_eq!(provider.calls().len(), 2);
}
