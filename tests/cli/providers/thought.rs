//! Models that think, call tools badly or refuse.

use serde_json::{Value, json};

use super::set_up::is_unfinished;
use super::{after_a_tool_call, reviewer_asking};
use crate::support::Scratch;
use crate::support::provider::{Call, ONE_TASK, Provider, the_record};
use crate::support::server::Response;

type Script = fn(&Call) -> Response;

const AGENT: &str = "--reviewer agent --allow source";

/// A model that answers after this many tokens of thought.
fn thinker(needed: u64) -> Provider {
    Provider::scripted(move |call| {
        let used = call.limit().unwrap().min(needed + 100);
        let details = json!({"reasoning_tokens": used.min(needed)});
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": used, "completion_tokens_details": details});
        if used > needed { call.usual() } else { call.cut_off("") }.with("usage", usage)
    })
}

#[test]
fn default_flags_leave_room_for_thought() {
    let scratch = Scratch::new();
    thinker(25_000).run(&scratch, &format!("{ONE_TASK} --model deepseek/m")).exits(0);
    let record = the_record(&scratch);
    assert_eq!(
        (&record["status"], &record["usage"]["reviewer"]["reasoning_tokens"]),
        (&json!("scored"), &json!(25_000))
    );
}

#[test]
fn only_a_limit_that_the_operator_chose_makes_a_cut_thought_a_score() {
    let (provider, run) = (thinker(50_000), format!("{ONE_TASK} --model openai/m --price openai/m=0,1"));
    let scratch = is_unfinished(&provider, &run, &["default limit", "max_tokens"]);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["cost_usd"], 0.032);

    scratch.write("models.yaml", "models:\n  openai/m: {provider: openai, model: m, max_output_tokens: 60000}");
    provider.run(&scratch, &format!("{run} --models models.yaml")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "scored");

    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{run} --set llm.max_tokens=4000")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "failed");
}

#[test]
fn tools_that_chat_completions_refuse_go_through_the_responses_api() {
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let asked =
        json!({"type": "function_call", "call_id": "c", "name": "list_files", "arguments": "{\"prefix\":\"\"}"});
    let output = json!([thought, asked]);
    let provider = Provider::scripted(move |call| match call.number {
        _ if !call.is_responses() => {
            let message = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions.";
            Response::json(400, &json!({"error": {"message": message, "param": "reasoning_effort"}}))
        }
        1 => call.response(output.clone()),
        _ => call.usual(),
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} {AGENT} --model openai/m")).exits(0);
    assert_eq!(the_record(&scratch)["issues"].as_array().unwrap().len(), 2);

    let [_, _, last] = &provider.calls()[..] else { panic!("{}", provider.calls().len()) };
    assert_eq!((last.request.path.as_str(), &last.body["store"]), ("/v1/responses", &json!(false)));
    assert_eq!(last.body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!((&last.body["tools"][0]["type"], last.body["tools"][0]["name"].is_string()), (&json!("function"), true));
    let [.., first, second, result] = last.messages() else { panic!() };
    assert_eq!([first, second], [&thought, &asked]);
    assert_eq!([&result["type"], &result["call_id"]], ["function_call_output", "c"]);
}

#[test]
fn the_responses_api_can_be_chosen_and_takes_a_schema_and_an_effort() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let schema = json!({"name": "review", "schema": {"type": "object"}, "strict": true});
    let request = json!({
        "messages": [{"role": "user", "content": "hi"}], "reasoning_effort": "high", "seed": 1, "max_tokens": 5,
        "response_format": {"type": "json_schema", "json_schema": schema},
    });
    scratch.write("asker.wasm", reviewer_asking(&request));
    scratch.write("models.yaml", "providers:\n  openai: {api: responses}");
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --models models.yaml --model openai/m")).exits(0);
    let expected = json!({
        "model": "m", "input": request["messages"], "max_output_tokens": 16, "reasoning": {"effort": "high"},
        "store": false, "include": ["reasoning.encrypted_content"],
        "text": {"format": {"type": "json_schema", "name": "review", "schema": {"type": "object"}, "strict": true}},
    });
    assert_eq!(provider.calls()[0].body, expected);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], json!(["seed left out"]));
}

#[test]
fn deepseek_gets_thought_back_on_every_turn_of_a_tool_loop() {
    let call = after_a_tool_call("deepseek/m", |call| {
        call.completion(json!({"role": "assistant", "content": "Let me see.", "reasoning_content": "Hm."}), "stop")
    });
    assert_eq!(call.messages().iter().rfind(|turn| turn["role"] == "assistant").unwrap()["reasoning_content"], "Hm.");

    let (scratch, provider) = (Scratch::new(), Provider::start());
    let turns = ["user", "assistant", "user"].map(|role| json!({"role": role, "content": "made up"}));
    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    scratch.write("asker.wasm", reviewer_asking(&json!({"messages": turns, "tools": tools})));
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --model deepseek/m")).exits(0);
    assert!(provider.calls()[0].messages()[1]["reasoning_content"].is_string());
}

#[test]
fn openrouters_and_ollamas_thought_goes_back_unchanged() {
    fn turn() -> Value {
        let function = json!({"name": "list_files", "arguments": "{\"prefix\":\"\"}"});
        json!({
            "role": "assistant", "content": null, "tool_calls": [{"id": "c", "type": "function", "function": function}],
            "reasoning": "Hm.",
            "reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed", "id": "c", "format": "f", "index": 0}],
        })
    }
    let call = after_a_tool_call("openrouter/m", |call| call.completion(turn(), "tool_calls"));
    assert_eq!(call.messages()[2], turn());
}

#[test]
fn a_bad_tool_call_is_asked_for_again_and_fails_the_record_only_if_it_lasts() {
    let slips: [(Script, &str); 2] = [
        (
            |_| {
                let error =
                    json!({"message": "Failed.", "code": "tool_use_failed", "failed_generation": "<function=ls"});
                Response::json(400, &json!({"error": error}))
            },
            "<function=ls",
        ),
        (
            |call| call.completion(json!({"role": "assistant"}), "function_call_filter: MALFORMED_FUNCTION_CALL"),
            "MALFORMED",
        ),
    ];
    for (slip, cause) in slips {
        let run = format!("{ONE_TASK} {AGENT} --model groq/m --price groq/m=1,1");
        let (scratch, provider) =
            (Scratch::new(), Provider::scripted(move |call| if call.number < 2 { slip(call) } else { call.usual() }));
        provider.run(&scratch, &run).exits(0);
        let record = the_record(&scratch);
        assert_eq!((&record["status"], &provider.calls()[2].body), (&json!("scored"), &provider.calls()[0].body));
        assert!(record["usage"]["reviewer"]["cost_usd"].as_f64() > Some(0.002), "the slips are paid for too");

        let scratch = Scratch::new();
        Provider::scripted(slip).run(&scratch, &run).exits(0);
        let record = the_record(&scratch);
        assert!(record["status"] == "failed" && record["cause"].as_str().unwrap().contains(cause), "{record}");
    }
}

#[test]
fn an_unknown_finish_reason_is_noted() {
    let provider = Provider::scripted(|call| call.completion(json!({"content": call.usual_text()}), "tired"));
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{ONE_TASK} --model openai/m")).exits(0);
    let notes = json!(["an unknown finish_reason was read as stop"]);
    assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], notes);
}

#[test]
fn a_refusal_is_called_a_refusal_and_counted() {
    let refusals: [(&str, Script, &str); 5] = [
        (
            "anthropic/m",
            |call| call.message(json!([]), "refusal").with("stop_details", json!({"category": "cyber"})),
            "cyber",
        ),
        (
            "openai/m",
            |call| call.completion(json!({"content": null, "refusal": "Not this one."}), "stop"),
            "Not this one",
        ),
        ("openai/m", |call| call.error(400, "content_filter", "The prompt met our policy."), "our policy"),
        (
            "new",
            |call| call.response(json!([{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}])),
            "No.",
        ),
        ("new", |call| call.cut_off("").with("incomplete_details", json!({"reason": "content_filter"})), "filter"),
    ];
    for (model, refusal, why) in refusals {
        let scratch = Scratch::new();
        scratch.write("models.yaml", "models:\n  new: {provider: openai, model: m, api: responses}");
        Provider::scripted(refusal).run(&scratch, &format!("{ONE_TASK} --models models.yaml --model {model}")).exits(0);
        let record = the_record(&scratch);
        assert!(["refused", why].iter().all(|word| record["cause"].as_str().unwrap().contains(word)), "{record}");
        assert_eq!(record["usage"]["reviewer"]["refused_calls"], 1);
    }
}
