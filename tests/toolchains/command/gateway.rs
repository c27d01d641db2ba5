//! The gateway, called by a program that sends the test's requests and reports the answers.

use std::time::Duration;

use serde_json::{Value, json};

use super::{acme, assert_failed, run_acme, said};
use crate::support::provider::{Call, INPUT_TOKENS, KEY, Provider, records, the_record};
use crate::support::server::Response;
use crate::support::{Scratch, repository, under};

const MODEL: &str = "--model openai/gpt-test";
const CLIENT: &str = r#"python3 -c '
import http.client, json, os
answers = []
for path, body in json.load(open("/plugin/requests.json")):
    gateway = http.client.HTTPConnection(os.environ["RB_MODEL_BASE_URL"].split("/")[2])
    gateway.request("POST", path, json.dumps(body))
    response = gateway.getresponse()
    answers.append([response.status, response.read().decode()])
json.dump([{"body": json.dumps(answers)}], open(os.environ["RB_OUT"], "w"))'"#;

fn client(requests: &[(&str, &Value)]) -> Scratch {
    let scratch = acme(CLIENT);
    scratch.write("acme/requests.json", json!(requests).to_string());
    scratch
}

/// The record, and each answer's status and body.
fn exchange(provider: &Provider, flags: &str, requests: &[(&str, &Value)]) -> (Value, Vec<(u16, String)>) {
    let scratch = client(requests);
    provider.run(&scratch, &run_acme(flags)).exits(0);
    let record = the_record(&scratch);
    let answers = serde_json::from_str(said(&record)).unwrap();
    (record, answers)
}

#[test]
fn a_command_is_not_batched() {
    let refused = client(&[]).run(&run_acme("--model openai/m --batch --dry-run"));
    refused.exits(2).says("`--batch` can't serve a command reviewer");
}

#[test]
fn the_budget_of_open_files_counts_the_gateways_connections() {
    let scratch = client(&[]);
    let plain = scratch.command(&run_acme("--concurrency 8"));
    under("-n 400", &plain).exits(0).says("reviewing 2 records at once, not 8");
}

fn parsed(answer: &(u16, String)) -> Value {
    assert_eq!(answer.0, 200, "{}", answer.1);
    serde_json::from_str(&answer.1).unwrap()
}

fn events(answer: &(u16, String)) -> Vec<Value> {
    let data = answer.1.lines().filter_map(|line| line.strip_prefix("data: ")).filter(|data| *data != "[DONE]");
    data.map(|data| serde_json::from_str(data).unwrap()).collect()
}

fn streamed(request: &Value) -> Value {
    let mut request = request.clone();
    request["stream"] = json!(true);
    request
}

fn hello() -> Value {
    json!({"model": "dearer", "messages": [{"role": "user", "content": "Hello"}]})
}

/// One conversation in each dialect, with a tool and a picture that would reach the network.
fn conversations() -> [(&'static str, Value); 3] {
    let (schema, url, arguments) = (json!({"type": "object"}), "https://example.test/a.png", r#"{"path":"a"}"#);
    let chat = json!({
        "model": "dearer", "max_tokens": 99, "web_search_options": {},
        "tools": [{"type": "function", "function": {"name": "read", "parameters": schema}}, {"type": "web_search"}],
        "messages": [
            {"role": "system", "content": "Be brief"},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]},
            {"role": "assistant", "tool_calls": [{"id": "c0", "function": {"name": "read", "arguments": arguments}}]},
            {"role": "tool", "tool_call_id": "c0", "content": "Text"},
        ],
    });
    let responses = json!({
        "model": "dearer", "max_output_tokens": 99, "instructions": "Be brief", "store": false,
        "tools": [{"type": "function", "name": "read", "parameters": schema}, {"type": "mcp", "server_url": url}],
        "input": [
            {"role": "user", "content": [{"type": "input_image", "image_url": url}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "call_id": "c0", "name": "read", "arguments": arguments},
            {"type": "function_call_output", "call_id": "c0", "output": "Text"},
        ],
    });
    let messages = json!({
        "model": "dearer", "max_tokens": 99, "system": [{"type": "text", "text": "Be brief", "cache_control": {}}],
        "tools": [{"name": "read", "input_schema": schema}, {"type": "web_search_20250305", "name": "web_search"}],
        "messages": [
            {"role": "user", "content": [{"type": "image", "source": {"type": "url", "url": url}}]},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c0", "name": "read", "input": {"path": "a"}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c0", "content": "Text"}]},
        ],
    });
    [("/v1/chat/completions", chat), ("/v1/responses", responses), ("/v1/messages?beta=true", messages)]
}

fn says_and_reads(call: &Call) -> Response {
    let read = json!({"id": "c1", "type": "function", "function": {"name": "read", "arguments": r#"{"path":"b"}"#}});
    call.completion(json!({"role": "assistant", "content": "Next", "tool_calls": [read]}), "tool_calls")
}

#[test]
fn every_dialect_makes_the_same_call_and_none_reaches_the_network() {
    let (provider, asked) = (Provider::scripted(says_and_reads), conversations());
    let (record, answers) = exchange(&provider, MODEL, &asked.each_ref().map(|(path, body)| (*path, body)));
    let calls = provider.calls();
    assert!(calls.len() == 3 && calls.iter().all(|call| call.body == calls[0].body), "{calls:#?}");
    let sent = &calls[0].body;
    let roles: Vec<&Value> = calls[0].messages().iter().map(|message| &message["role"]).collect();
    assert_eq!(json!([sent["model"], roles]), json!(["gpt-test", ["system", "user", "assistant", "tool"]]));
    assert_eq!(sent["tools"].as_array().unwrap().len(), 1);
    assert!(!sent.to_string().contains("example.test") && !sent.to_string().contains("web_search"), "{sent}");
    assert_eq!(record["usage"]["reviewer"]["input_tokens"], 3 * INPUT_TOKENS);

    let [chat, responses, messages] = [0, 1, 2].map(|at| parsed(&answers[at]));
    assert_eq!(chat["choices"][0]["message"]["tool_calls"][0]["id"], "c1");
    let output = &responses["output"];
    assert_eq!(json!([output[0]["content"][0]["text"], output[1]["call_id"]]), json!(["Next", "c1"]));
    let read = json!({"type": "tool_use", "id": "c1", "name": "read", "input": {"path": "b"}});
    assert_eq!(json!([messages["content"][1], messages["stop_reason"]]), json!([read, "tool_use"]));
}

#[test]
fn a_stream_plays_the_whole_reply() {
    let asked = conversations().map(|(path, body)| (path, streamed(&body)));
    let provider = Provider::scripted(says_and_reads);
    let (_, answers) = exchange(&provider, MODEL, &asked.each_ref().map(|(path, body)| (*path, body)));
    let joined = |at: usize, pointer: &str| -> String {
        events(&answers[at]).iter().filter_map(|event| event.pointer(pointer)?.as_str()).collect()
    };
    assert_eq!(joined(0, "/choices/0/delta/content"), "Next");
    assert_eq!(joined(0, "/choices/0/delta/tool_calls/0/function/arguments"), r#"{"path":"b"}"#);
    assert!(joined(0, "/choices/0/finish_reason") == "tool_calls" && answers[0].1.ends_with("data: [DONE]\n\n"));
    assert_eq!(joined(1, "/delta"), r#"Next{"path":"b"}"#);
    let last = events(&answers[1]).pop().unwrap();
    assert_eq!(json!([last["type"], last["response"]["usage"]["input_tokens"]]), json!(["response.completed", 1000]));
    assert_eq!(joined(2, "/delta/text") + &joined(2, "/delta/partial_json"), r#"Next{"path":"b"}"#);
    assert!(joined(2, "/type").starts_with("message_start") && joined(2, "/type").ends_with("message_stop"));
}

#[test]
fn a_providers_signed_reasoning_goes_back_with_its_tool_call() {
    let thinking = json!({"type": "thinking", "thinking": "Hm", "signature": "signed"});
    let blocks = json!([thinking, {"type": "tool_use", "id": "c0", "name": "read", "input": {"path": "a"}}]);
    let provider = Provider::scripted(move |call| call.message(blocks.clone(), "tool_use"));
    let [_, (path, second), _] = conversations();
    exchange(&provider, "--model anthropic/claude-test", &[("/v1/chat/completions", &hello()), (path, &second)]);
    assert_eq!(provider.calls()[1].messages()[1]["content"][0], thinking);
}

#[test]
fn a_free_text_tool_is_a_function_to_the_model() {
    let provider = Provider::scripted(|call| call.tool_call("files__patch", &json!({"input": "+line"})));
    let tools = json!([{"type": "namespace", "name": "files", "tools": [{"type": "custom", "name": "patch"}]}]);
    let (_, answers) = exchange(&provider, MODEL, &[("/v1/responses", &json!({"input": "Go", "tools": tools}))]);
    assert_eq!(provider.calls()[0].body["tools"][0]["function"]["name"], "files__patch");
    let item = &parsed(&answers[0])["output"][0];
    let call = json!([item["type"], item["namespace"], item["name"], item["input"]]);
    assert_eq!(call, json!(["custom_tool_call", "files", "patch", "+line"]));
}

#[test]
fn a_bad_request_gets_an_error_and_costs_nothing() {
    let provider = Provider::start();
    let odd = json!({"messages": [7, {"role": [], "tool_calls": [3]}], "input": [null], "tools": [1], "text": 2});
    let stateful = json!({"input": "More", "previous_response_id": "resp_0"});
    let mut requests = vec![("/v1/responses", &stateful), ("/v1/files", &odd), ("/v1/messages", &Value::Null)];
    requests.extend(["/v1/chat/completions", "/v1/responses", "/v1/messages"].map(|path| (path, &odd)));
    let (_, answers) = exchange(&provider, MODEL, &requests);
    assert_eq!(answers.iter().map(|answer| answer.0).collect::<Vec<_>>(), [400, 404, 400, 400, 400, 400]);
    assert!(answers[0].1.contains("previous_response_id") && provider.calls().is_empty());

    let (_, answers) = exchange(&provider, "", &[("/v1/messages", &hello())]);
    assert!(answers[0].0 == 403 && answers[0].1.contains("no model"), "{answers:?}");
}

#[test]
fn it_is_told_once_that_its_calls_are_spent_and_then_ended() {
    let (provider, hello) = (Provider::start(), hello());
    let flags = format!("{MODEL} --max-llm-calls 1");
    let (_, answers) = exchange(&provider, &flags, &[("/v1/messages", &hello); 2]);
    assert!(answers[1].0 == 403 && answers[1].1.contains("--max-llm-calls 1"), "{answers:?}");
    let scratch = client(&[("/v1/messages", &hello); 3]);
    provider.run(&scratch, &run_acme(&flags)).exits(0);
    assert_failed(&the_record(&scratch), "--max-llm-calls 1");
}

#[test]
fn an_outage_leaves_the_record_unfinished_whatever_the_program_makes_of_it() {
    let scratch = client(&[("/v1/chat/completions", &hello())]);
    let down = Provider::scripted(|call| call.error(503, "overloaded", "Down").header("retry-after", "0"));
    down.run(&scratch, &run_acme(&format!("{MODEL} --retries 0"))).exits(1);
    assert_eq!(the_record(&scratch)["status"], "unfinished");
    Provider::start().run(&scratch, &run_acme(MODEL)).exits(0);
    assert_eq!(the_record(&scratch)["status"], "scored");
    assert!(scratch.files("out").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(KEY)));
}

#[test]
fn waiting_for_the_model_is_not_its_own_time() {
    let slow = Provider::scripted(|call| {
        std::thread::sleep(Duration::from_secs(11));
        call.reply("At last")
    });
    let (_, answers) = exchange(&slow, &format!("{MODEL} --timeout 8"), &[("/v1/messages", &streamed(&hello()))]);
    assert!(answers[0].1.contains("At last"));
}

#[test]
fn the_manuals_example_is_scored() {
    let finding = json!({"file": "ledger/invoices.py", "start_line": 29, "end_line": 29, "message": "SQL injection"});
    let provider = Provider::scripted(move |call| call.reply(&json!({"findings": [finding]}).to_string()));
    let scratch = Scratch::new();
    let mut command = provider.command(&scratch, &format!("run --split quick --embedder lexical --out out {MODEL}"));
    crate::support::Output::of(command.arg("--reviewer").arg(repository("examples/reviewers/one-call"))).exits(0);
    assert_eq!(records(&scratch).iter().map(said).collect::<Vec<_>>(), ["SQL injection"; 3]);
}
