use serde_json::json;

use super::*;

fn reply(message: Value, finish_reason: &str) -> Reply {
    Reply::from_json(&json!({"choices": [{"message": message, "finish_reason": finish_reason}]})).unwrap()
}

fn sent(request: &Request) -> Value {
    serde_json::from_str(&request.to_json()).unwrap()
}

#[test]
fn a_tool_turn_goes_back_with_its_reasoning_and_valid_arguments() {
    let message = |arguments: [Value; 3]| {
        let calls = arguments.map(|arguments| {
            json!({"id": "1", "extra_content": {"signature": "s"}, "function": {"name": "f", "arguments": arguments}})
        });
        json!({"role": "assistant", "content": null, "reasoning_content": "hmm", "tool_calls": calls})
    };
    let reply = reply(message([json!("{\"a\": 1}"), json!("{\"a"), json!({"a": 1})]), "tool_calls");
    let mended = message([json!("{\"a\": 1}"), json!("{}"), json!("{\"a\":1}")]);
    assert_eq!(sent(&Request::new().reply(&reply)), json!({"messages": [mended]}));
}

#[test]
fn reads_null_content_text_parts_and_a_cut() {
    let empty = reply(json!({"content": null}), "stop");
    assert_eq!((empty.whole_text(), Request::new().reply(&empty)), (Ok(""), Request::new()));
    assert_eq!(reply(json!({"content": [{"text": "a"}, {"thinking": "x"}, {"text": "b"}]}), "stop").text, "ab");
    assert_eq!(reply(json!({"content": "[]"}), "length").issues(), Err(crate::reply::Error::CutOff));
    assert_eq!(Reply::from_json(&json!({"choices": [{"message": 3}]})), None);
}

#[test]
fn tells_a_refusal_from_a_cut_and_an_unknown_end_from_a_stop() {
    let refused = |reason: &str| Err(crate::reply::Error::Refused(reason.into()));
    assert_eq!(reply(json!({"refusal": "No."}), "stop").issues(), refused("No."));
    assert_eq!(
        reply(json!({"content": "[]"}), "content_filter").issues(),
        refused("a content filter stopped the reply")
    );
    assert_eq!(reply(json!({"content": "[]", "refusal": null}), "stop").issues(), Ok(vec![]));
    assert!(reply(json!({"content": "[]"}), "MALFORMED_FUNCTION_CALL").is_cut_off);
}

#[test]
fn a_schema_is_written_in_the_order_that_it_requires() {
    let schema = json!({"properties": {"label": {}, "why": {}}, "required": ["why", "label"]});
    let written = Request::new().strict_json_schema("n", schema).to_json();
    assert!(written.contains(r#""properties":{"why":{},"label":{}}"#), "{written}");
}

#[test]
fn several_calls_answer_in_order_and_fail_alone() {
    let (host, down) = (crate::testing::FakeHost::new(), Error::Unavailable("down".into()));
    host.reply("one").reply_with_error(down.clone()).reply("three");
    let answers = chat_all(&["a", "b", "c"].map(|text| Request::new().user(text)));
    let texts: Vec<_> = answers.into_iter().map(|answer| answer.map(|reply| reply.text)).collect();
    assert_eq!(texts, [Ok("one".to_owned()), Err(down), Ok("three".to_owned())]);
    assert_eq!(host.requests()[2]["messages"][0]["content"], "c");
}
