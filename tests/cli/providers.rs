//! Choosing models, and what goes to each provider.

mod cost;
mod dialects;
mod reach;
mod recorded;
mod set_up;
mod thought;
mod windows;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::provider::{Call, KEY, ONE_TASK, Provider, THREE_TASKS, records, the_record};
use crate::support::server::Response;
use crate::support::{Output, Scratch, repository};

fn entry_names(summary: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        summary["entries"].as_array().unwrap().iter().map(|e| e["name"].as_str().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn speaks_chat_completions() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let models = "--model openai/small --judge-model openai/wise --price openai/small=2,10";
    provider.run(&scratch, &format!("{ONE_TASK} {models}")).exits(0);

    let [review, verdicts] = &provider.calls()[..] else { panic!("{:?}", provider.counts()) };
    assert_eq!((review.request.method.as_str(), review.request.path.as_str()), ("POST", "/v1/chat/completions"));
    assert_eq!(review.request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(review.request.headers["content-type"], "application/json");
    let messages = json!([
        {"role": "system", "content": review.messages()[0]["content"].as_str().unwrap()},
        {"role": "user", "content": review.prompt()},
    ]);
    let format = &review.body["response_format"];
    let expected = json!({
        "model": "small", "messages": messages, "max_tokens": 32_000, "temperature": 0.0, "response_format": format,
    });
    assert_eq!((&review.body, &format["type"]), (&expected, &json!("json_schema")));
    assert!(review.prompt().contains("\n+"), "no diff in {}", review.prompt());
    assert_eq!((verdicts.model(), verdicts.is_judge()), ("wise", true));

    let record = the_record(&scratch);
    assert_eq!(record["strict"]["labels"], json!(["CONFIRMED", "PLAUSIBLE"]));
    let usage = &record["usage"]["reviewer"];
    assert_eq!([&usage["llm_calls"], &usage["input_tokens"], &usage["output_tokens"]], [1, 1000, 200]);
    assert_eq!((&usage["cost_usd"], &usage["adaptations"]), (&json!(0.004), &json!([])));
    assert!(usage["latency_ms"].as_f64().unwrap() > 0.0);
    assert_eq!(record["usage"]["judge"]["unpriced_calls"], 1);
}

#[test]
fn speaks_anthropic_messages() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    provider.run(&scratch, &format!("{ONE_TASK} --model anthropic/small --judge-model anthropic/wise")).exits(0);

    let review = &provider.calls()[0];
    let headers = &review.request.headers;
    assert_eq!(review.request.path, "/v1/messages");
    assert_eq!([&headers["x-api-key"], &headers["anthropic-version"]], [KEY, "2023-06-01"]);
    assert!(!headers.contains_key("authorization"));
    let expected = json!({
        "model": "small", "max_tokens": 32_000, "temperature": 0.0, "system": review.body["system"].as_str().unwrap(),
        "messages": [{"role": "user", "content": [{"type": "text", "text": review.prompt()}]}],
        "output_config": {"format": {"type": "json_schema", "schema": review.body["output_config"]["format"]["schema"]}},
    });
    assert_eq!(review.body, expected);

    let record = the_record(&scratch);
    assert_eq!(record["strict"]["labels"], json!(["CONFIRMED", "PLAUSIBLE"]));
    assert_eq!(record["usage"]["judge"]["input_tokens"], 1000);
}

/// The second request of an agent whose model first answers with `tool_call`.
fn after_a_tool_call(model: &str, tool_call: fn(&Call) -> Response) -> Call {
    let scratch = Scratch::new();
    let provider = Provider::scripted(move |call| if call.number == 0 { tool_call(call) } else { call.usual() });
    provider.run(&scratch, &format!("{ONE_TASK} --reviewer agent --allow source --model {model}")).exits(0);
    assert_eq!(the_record(&scratch)["status"], "scored");
    provider.calls().remove(1)
}

#[test]
fn a_tool_loop_keeps_geminis_signature() {
    let call = after_a_tool_call("google/flash", |call| {
        let function = json!({"name": "list_files", "arguments": "{\"prefix\":\"\"}"});
        let extra = json!({"google": {"thought_signature": "sig"}});
        let calls = json!([{"id": "c", "type": "function", "function": function, "extra_content": extra}]);
        call.completion(json!({"role": "assistant", "tool_calls": calls}), "tool_calls")
    });
    assert_eq!(call.request.path, "/v1beta/openai/chat/completions");
    assert_eq!(call.body["tools"][0]["function"]["parameters"]["type"], "object");
    let [.., asked, result] = call.messages() else { panic!() };
    assert_eq!(asked["tool_calls"][0]["extra_content"]["google"]["thought_signature"], "sig");
    assert_eq!([&result["role"], &result["tool_call_id"]], ["tool", "c"]);
    assert!(result["content"].as_str().unwrap().contains('/'), "{result}");
}

#[test]
fn a_tool_loop_keeps_anthropics_thinking() {
    fn blocks() -> Value {
        let tool_use = json!({"type": "tool_use", "id": "c", "name": "list_files", "input": {"prefix": ""}});
        json!([{"type": "thinking", "thinking": "Hm.", "signature": "sig"}, tool_use])
    }
    let call = after_a_tool_call("anthropic/small", |call| call.message(blocks(), "tool_use"));
    assert_eq!(call.body["tools"][0]["input_schema"]["type"], "object");
    let [.., asked, result] = call.messages() else { panic!() };
    assert_eq!(*asked, json!({"role": "assistant", "content": blocks()}));
    assert_eq!([&result["content"][0]["type"], &result["content"][0]["tool_use_id"]], ["tool_result", "c"]);
}

/// A reviewer that sends one fixed request. It finds no issues if it gets a reply, and else returns the error.
fn reviewer_asking(request: &Value) -> Vec<u8> {
    let request = request.to_string();
    let (length, data) = (request.len(), request.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>());
    let mut module = wat::parse_str(format!(
        r#"(module
          (import "reviewbox:plugin/llm@1.1.0" "chat" (func $chat (param i32 i32 i32)))
          (import "reviewbox:plugin/review-input@1.1.0" "[resource-drop]context" (func $drop (param i32)))
          (memory (export "memory") 16)
          (data (i32.const 16) "\00\00\00\00\1c\00\00\00\02\00\00\00[]")
          (data (i32.const 32) "{data}")
          (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 524288))
          (func (export "reviewbox:plugin/review@1.1.0#review") (param i32) (result i32)
            (call $drop (local.get 0))
            (call $chat (i32.const 32) (i32.const {length}) (i32.const 0))
            (i64.store (i32.const 4) (i64.load (i32.const 8)))
            (select (i32.const 0) (i32.const 16) (i32.load8_u (i32.const 0)))))"#
    ))
    .unwrap();
    let mut resolve = wit_parser::Resolve::new();
    let (package, _) = resolve.push_dir(repository("wit")).unwrap();
    let world = resolve.select_world(&[package], Some("reviewer-plugin")).unwrap();
    wit_component::embed_component_metadata(&mut module, &resolve, world, wit_component::StringEncoding::UTF8).unwrap();
    wit_component::ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

#[test]
fn a_schema_reaches_each_provider_in_its_own_form_and_the_model_stays_the_operators() {
    let schema = json!({"type": "object", "properties": {"issues": {"type": "array"}}, "additionalProperties": false});
    let format = json!({"type": "json_schema", "json_schema": {"name": "review", "schema": schema, "strict": true}});
    let scratch = Scratch::new();
    let request =
        json!({"model": "dearer", "messages": [{"role": "user", "content": "hi"}], "response_format": format});
    scratch.write("asker.wasm", reviewer_asking(&request));
    let provider = Provider::scripted(|call| match call.body.get("response_format") {
        Some(_) if call.model() == "plain" => call.error(400, "", "This response_format type is unavailable now"),
        _ => call.reply("{}"),
    });
    provider
        .run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --model openai/o anthropic/a deepseek/plain"))
        .exits(0);

    let sent = |model| provider.calls().into_iter().rfind(|call| call.model() == model).unwrap().body;
    assert_eq!(provider.calls().len(), 4);
    assert_eq!(sent("o")["response_format"], format);
    assert_eq!(sent("a")["output_config"], json!({"format": {"type": "json_schema", "schema": schema}}));
    assert!(sent("plain")["messages"][0]["content"].as_str().unwrap().ends_with(&schema.to_string()));
    assert!(records(&scratch).iter().all(|record| record["status"] == "scored"));
}

#[test]
fn a_request_for_more_than_text_never_reaches_the_provider() {
    let provider = Provider::start();
    let text = json!([{"role": "user", "content": "hi"}]);
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": provider.url()}}]}]);
    for (request, named) in [
        (json!({"messages": image}), "image_url"),
        (json!({"messages": text, "tools": [{"type": "web_search"}]}), "web_search"),
    ] {
        let scratch = Scratch::new();
        scratch.write("asker.wasm", reviewer_asking(&request));
        provider.run(&scratch, &format!("{ONE_TASK} --reviewer asker.wasm --model openai/m")).exits(0).says(named);
        assert_eq!(the_record(&scratch)["status"], "failed");
    }
    assert!(provider.calls().is_empty());
}

#[test]
fn a_request_with_too_many_values_is_refused_before_it_is_parsed() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let call = json!({"id": "1", "function": {"name": "f", "arguments": format!("[{}0]", "0,".repeat(30_000))}});
    let nested = (0..70).fold(json!({}), |inner, _| json!({"a": inner}));
    let tools = json!([{"type": "function", "function": {"name": "f", "parameters": nested}}]);
    for (request, cause) in [
        (json!({"messages": [{"role": "user", "content": "hi"}], "tools": tools}), "64 levels"),
        (json!({"messages": [{"role": "assistant", "tool_calls": vec![call; 4]}]}), "too many values"),
    ] {
        scratch.write("asker.wasm", reviewer_asking(&request));
        let run = format!("{ONE_TASK} --reviewer asker.wasm --model anthropic/m --replace");
        provider.run(&scratch, &run).exits(0).says(cause);
    }
    assert!(provider.calls().is_empty());
}

#[test]
fn the_example_models_are_all_priced_and_run_in_one_command() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    scratch.write("models.yaml", std::fs::read(repository("examples/models.yaml")).unwrap());
    let summary =
        provider.run(&scratch, &format!("{ONE_TASK} --models models.yaml --model all --json")).exits(0).json();

    let names = entry_names(&summary);
    assert_eq!((names.len(), names[0]), (8, "claude_haiku_45__judge_gpt_5_2"));
    assert_eq!(provider.counts(), (8, 8));
    let retired = ["deepseek-chat", "llama-3.3-70b-versatile"];
    assert!(provider.calls().iter().all(|call| !retired.contains(&call.model())));
    assert!(provider.calls().iter().all(|call| call.is_judge() == (call.model() == "gpt-5.2")));
    assert!(records(&scratch).iter().all(|record| record["usage"]["reviewer"]["unpriced_calls"] == 0));
}

#[test]
fn the_other_known_providers_need_only_a_key_or_a_server() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let models = "together/a openrouter/b gemini-c llama.cpp/d vllm/e lmstudio/f";
    let mut command = provider.command(&scratch, &format!("{ONE_TASK} --model {models}"));
    command.envs(["LLAMACPP", "VLLM", "LMSTUDIO"].map(|name| (format!("{name}_BASE_URL"), provider.url())));
    Output::of(&mut command).exits(0);

    let calls = provider.calls();
    let path = |model| calls.iter().find(|call| call.model() == model).unwrap().request.path.as_str();
    assert_eq!(["a", "d", "e", "f"].map(path), ["/v1/chat/completions"; 4]);
    assert_eq!(["b", "gemini-c"].map(path), ["/api/v1/chat/completions", "/v1beta/openai/chat/completions"]);
    assert_eq!(calls.iter().filter(|call| call.request.headers.contains_key("authorization")).count(), 3);
}

#[test]
fn takes_the_references_flags_and_models_file() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let task = json!({"task_id": "app__1", "repo": "o/app", "pr_number": 1, "diff_patch": DIFF});
    scratch.write("data/prs.jsonl", format!("{task}\n{}\n", task.to_string().replace("app__1", "app__2")));
    for id in ["app__1", "app__2"] {
        let comments = json!([{"comment_id": "c1", "body": "This drops the error.", "is_initiating_comment": true}]);
        scratch.write(&format!("data/annotations/{id}_human.json"), json!({"comments": comments}).to_string());
        for config in ["config_A", "config_B"] {
            let context = json!({"config_name": config, "rendered": format!("{config} of {id}")});
            scratch.write(&format!("data/contexts/{config}/{id}.json"), context.to_string());
        }
    }
    let file = format!(
        "defaults: {{judge_model: wise, configs: [B], batch_api: false}}
providers:
  openai_compatible: {{base_url: '{0}/first', api_key_env: GROQ_API_KEY}}
models:
  one: {{provider: openai_compatible, model: m1, tier: budget}}
  two: {{provider: openai_compatible, model: m2, base_url: '{0}/second', api_key: written-in-the-file}}
  wise: {{provider: anthropic, model: j, note: the judge}}",
        provider.url()
    );
    scratch.write("models.yaml", file);
    let flags = "run --prs data/prs.jsonl --annotations data/annotations --contexts data/contexts --output out \
        --model-config models.yaml --agent-max-tokens 77 --concurrency 1 -q --embedder lexical --json";

    let summary = provider.run(&scratch, &format!("{flags} --agent-models all --max-prs 1")).exits(0).json();
    assert_eq!(entry_names(&summary), ["one__judge_wise", "two__judge_wise"]);
    let review = |model| provider.calls().into_iter().rfind(|call| call.model() == model).unwrap();
    assert!(review("m1").prompt().contains("config_B of app__1"));
    assert_eq!(
        (review("m1").request.path.as_str(), &review("m1").body["max_tokens"]),
        ("/first/chat/completions", &json!(77))
    );
    assert_eq!(review("m2").request.headers["authorization"], "Bearer written-in-the-file");
    assert!(scratch.path("out/one__judge_wise/eval_report.json").exists());

    provider.run(&scratch, &format!("{flags} --model one --configs A --task-ids app__2")).exits(0);
    assert!(review("m1").prompt().contains("config_A of app__2"));
}

const DIFF: &str = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-save()\n+try_save()\n";

#[test]
fn a_key_may_come_from_dot_env_and_a_local_server_needs_none() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let url = provider.url();
    scratch.write(
        ".env",
        format!("\u{feff}export GROQ_API_KEY=\"from-file\"\r\nGROQ_BASE_URL={url}\r\nOLLAMA_BASE_URL={url}\r\n"),
    );
    scratch.run(&format!("{ONE_TASK} --model groq/meta/llama --judge-model ollama/wise:7b")).exits(0);

    let [review, verdicts] = &provider.calls()[..] else { panic!("{:?}", provider.counts()) };
    assert_eq!((review.model(), review.request.headers["authorization"].as_str()), ("meta/llama", "Bearer from-file"));
    assert_eq!((verdicts.model(), verdicts.request.headers.get("authorization")), ("wise:7b", None));
}

#[test]
fn dot_env_cannot_redirect_the_environments_key() {
    let scratch = Scratch::new();
    scratch.write(".env", "OPENAI_BASE_URL=https://elsewhere.invalid/v1");
    let mut command = scratch.command(&format!("{ONE_TASK} --model openai/m --dry-run"));
    Output::of(command.env("OPENAI_API_KEY", KEY)).exits(2).says("OPENAI_BASE_URL in .env");
}

#[test]
fn bad_choices_are_refused_before_any_work() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    scratch.write("models.yaml", "models:\n  one: {provider: openai, model: m, api_key_env: UNSET_API_KEY}");
    scratch.write("broken.yaml", "models:\n  one: [");
    for (flags, cause) in [
        ("--models models.yaml --model one", "set UNSET_API_KEY"),
        ("--models models.yaml --model won", "models.yaml has one"),
        ("--models broken.yaml --model one", "broken.yaml"),
        ("--models absent.yaml --model one", "absent.yaml"),
        ("--model all", "--models FILE"),
        ("--model small", "provider/name"),
        ("--model acme/small", "ACME_BASE_URL"),
        ("--model openai/m --price openai/n=1,2", "--price names openai/n"),
        ("--model openai/m --price openai/m=NaN,2", "not a price"),
        ("--model openai/m --requests-per-minute opnai=5", "opnai"),
        ("--model openai/m --provider-concurrency 0", "from 1"),
        ("--model openai/m --price openai/m=1", "write it like"),
        ("--model azure/m", "AZURE_OPENAI_ENDPOINT"),
    ] {
        provider.run(&scratch, &format!("{ONE_TASK} {flags}")).exits(2).says(cause);
    }
    assert!(provider.calls().is_empty() && !scratch.path("out").exists());
}

#[test]
fn without_a_limit_every_record_calls_at_once() {
    const CALLS: usize = 128;
    let arrived = (Mutex::new(0), Condvar::new());
    let provider = Provider::scripted(move |call| {
        let mut count = arrived.0.lock().unwrap();
        *count += 1;
        arrived.1.notify_all();
        let wait = arrived.1.wait_timeout_while(count, Duration::from_secs(120), |count| *count < CALLS).unwrap().1;
        if wait.timed_out() { call.error(401, "", "the calls did not come at once") } else { call.reply("[]") }
    });
    let flags = format!("--model openai/m --repeats {CALLS} --concurrency {CALLS}");
    provider.run(&Scratch::new(), &format!("{ONE_TASK} {flags}")).exits(0);
    assert_eq!(provider.calls().len(), CALLS);
}

#[test]
fn a_providers_models_share_its_limit_on_calls_in_flight() {
    let (in_flight, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let provider = Provider::scripted(move |call| {
        seen.fetch_max(in_flight.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        sleep(Duration::from_millis(100));
        in_flight.fetch_sub(1, Ordering::SeqCst);
        call.reply("[]")
    });
    let scratch = Scratch::new();
    scratch.write("models.yaml", "providers:\n  openai: {concurrency: 1}");
    provider
        .run(&scratch, &format!("{THREE_TASKS} --models models.yaml --model openai/a openai/b --concurrency 6"))
        .exits(0);
    assert_eq!((provider.calls().len(), most.load(Ordering::SeqCst)), (6, 1));
}

#[test]
fn requests_keep_to_a_rate_and_the_wait_is_not_the_plugins_time() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let flags = "--model openai/m --requests-per-minute openai=30 --concurrency 3 --timeout 3";
    provider.run(&scratch, &format!("{THREE_TASKS} {flags}")).exits(0);
    let calls = provider.calls();
    // Four seconds, less whatever held up the first request on its way.
    assert!(calls[2].at - calls[0].at > Duration::from_secs(3));
    assert!(records(&scratch).iter().all(|record| record["status"] == "scored"));
}
