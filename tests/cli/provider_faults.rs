//! What each fault of a provider does to a record and to the run.

use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::provider::{Call, KEY, ONE_TASK, Provider, THREE_TASKS, files, records, the_record};
use crate::support::server::Response;
use crate::support::{Output, Scratch};

type Script = fn(&Call) -> Response;

const PROTOCOLS: [&str; 2] = ["openai/m", "anthropic/m"];

#[test]
fn a_passing_fault_is_retried() {
    let faults: [Script; 8] = [
        |call| call.error(500, "api_error", "Oops"),
        |call| call.error(529, "overloaded_error", "Overloaded"),
        |call| call.error(429, "rate_limit_error", "Slow down"),
        |call| call.error(200, "overloaded_error", "An error inside a success"),
        |_| Response::new(200, "<html>A proxy's page</html>"),
        |_| Response::json(200, &json!({"choices": []})),
        |call| call.usual().cut_after(20),
        |_| Response::new(502, [0xff, 0xfe]),
    ];
    for model in PROTOCOLS {
        // Each record's first try meets a different fault.
        let scratch = Scratch::new();
        let seen = Mutex::new(Vec::new());
        let provider = Provider::scripted(move |call| {
            let mut seen = seen.lock().unwrap();
            if seen.contains(&call.prompt().to_owned()) {
                return call.usual();
            }
            seen.push(call.prompt().to_owned());
            faults[seen.len() - 1](call)
        });
        let run = format!("run --limit 8 --context diff --embedder lexical --out out --concurrency 8 --model {model}");
        provider.run(&scratch, &run).exits(0).says("retrying");

        let records = records(&scratch);
        assert_eq!((records.len(), provider.calls().len()), (8, 16));
        assert!(records.iter().all(|r| r["status"] == "scored" && r["usage"]["reviewer"]["llm_calls"] == 1));
    }
}

#[test]
fn retry_after_is_honoured() {
    let provider = Provider::scripted(|call| match call.number {
        0 => call.error(429, "rate_limit_exceeded", "Slow down").header("retry-after", "2"),
        _ => call.usual(),
    });
    provider.run(&Scratch::new(), &format!("{ONE_TASK} --model openai/m")).exits(0).says("rate limited");
    let calls = provider.calls();
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(2));
}

#[test]
fn a_rate_limit_uses_up_no_retry_while_other_calls_get_through() {
    // The first record is refused twice, and before each refusal another gets its reply.
    let (tell, served) = mpsc::channel();
    let (allow, allowed) = mpsc::channel();
    let (served, allowed, first, refusals) =
        (Mutex::new(served), Mutex::new(allowed), OnceLock::new(), AtomicUsize::new(0));
    let provider = Provider::scripted(move |call| {
        if first.get_or_init(|| call.prompt().to_owned()) != call.prompt() {
            // This call shows that the one before it has had its reply.
            tell.send(()).unwrap();
            allowed.lock().unwrap().recv().unwrap();
            return call.usual();
        }
        let refusal = refusals.fetch_add(1, Ordering::SeqCst);
        let served = served.lock().unwrap();
        if refusal == 0 {
            served.recv().unwrap();
        }
        allow.send(()).unwrap();
        if refusal == 2 {
            return call.usual();
        }
        served.recv().unwrap();
        call.error(429, "rate_limit_exceeded", "Slow down")
    });
    let run = "run --limit 4 --context diff --embedder lexical --out out --concurrency 2 --model openai/m --retries 0";
    provider.run(&Scratch::new(), run).exits(0);
    assert_eq!(provider.calls().len(), 4 + 2);
}

#[test]
fn a_fault_that_lasts_leaves_the_record_unfinished() {
    let faults: [(Script, &str); 3] = [
        (|call| call.error(429, "", "Later").header("retry-after", "86400"), "86400 seconds"),
        (|call| call.error(200, "", "The upstream died"), "The upstream died"),
        (|call| call.error(413, "rate_limit_exceeded", "Request too large for this plan"), "this plan"),
    ];
    for (fault, cause) in faults {
        let scratch = Scratch::new();
        Provider::scripted(fault).run(&scratch, &format!("{ONE_TASK} --model openai/m --retries 0")).exits(1);
        let record = the_record(&scratch);
        assert!(record["cause"].as_str().unwrap().contains(cause), "{record}");
        assert_eq!((&record["status"], &record["strict"]), (&json!("unfinished"), &Value::Null));
    }
}

#[test]
fn a_silent_or_absent_server_leaves_records_unfinished() {
    let provider = Provider::scripted(|call| {
        sleep(Duration::from_secs(60));
        call.usual()
    });
    let flags = format!("{THREE_TASKS} --model openai/m --retries 0 --concurrency 1 --json");
    provider.run(&Scratch::new(), &format!("{flags} --request-timeout 0.3")).exits(1).prints("did not answer in time");

    let hangs_up = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", hangs_up.local_addr().unwrap());
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    Output::of(Scratch::new().command(&flags).env("OPENAI_BASE_URL", &address)).exits(1).prints(&address);
}

#[test]
fn only_the_first_call_to_a_dead_provider_sits_through_the_retries() {
    let (scratch, provider) = (Scratch::new(), Provider::scripted(|call| call.error(503, "", "Down")));
    provider.run(&scratch, &format!("{THREE_TASKS} --model openai/m --retries 2 --concurrency 1")).exits(1);
    assert_eq!(provider.calls().len(), 3 + 1 + 1);
    assert!(records(&scratch).iter().all(|record| record["status"] == "unfinished"));
}

#[test]
fn a_task_that_the_provider_cannot_take_holds_up_no_other() {
    let first = OnceLock::new();
    let provider = Provider::scripted(move |call| match first.get_or_init(|| call.prompt().to_owned()) {
        prompt if prompt == call.prompt() => call.error(503, "", "Too hard").header("retry-after", "1"),
        _ => call.usual(),
    });
    let run = format!("{THREE_TASKS} --model openai/m --retries 0 --concurrency 1 --json");
    let entry = &provider.run(&Scratch::new(), &run).exits(1).json()["entries"][0];
    assert_eq!([&entry["strict"]["scored"], &entry["unfinished"]], [2, 1]);
}

#[test]
fn a_bad_key_a_spent_quota_or_an_unknown_model_is_met_only_once() {
    let faults: [(&str, Script, &str); 5] = [
        ("openai/m", |call| call.error(401, "invalid_api_key", "Incorrect key"), "check OPENAI_API_KEY"),
        ("anthropic/m", |call| call.error(401, "authentication_error", "Bad"), "check ANTHROPIC_API_KEY"),
        ("openai/m", |call| call.error(429, "insufficient_quota", "See your plan"), "quota for openai/m is spent"),
        ("anthropic/m", |call| call.error(400, "invalid_request_error", "Your credit balance is too low"), "credit"),
        ("openai/m", |call| call.error(404, "model_not_found", "No such model"), "No such model"),
    ];
    for (model, fault, cause) in faults {
        let (scratch, provider) = (Scratch::new(), Provider::scripted(fault));
        let run = format!("{THREE_TASKS} --model {model} --concurrency 1");
        provider.run(&scratch, &run).exits(1).says(cause);
        assert_eq!(provider.calls().len(), 1);
        assert!(records(&scratch).iter().all(|record| record["status"] == "unfinished"));

        let mended = Provider::start();
        mended.run(&scratch, &run).exits(0);
        assert_eq!(mended.counts(), (3, 0));
    }
}

#[test]
fn a_request_that_the_provider_rejects_fails_the_record_for_good() {
    for model in PROTOCOLS {
        let scratch = Scratch::new();
        let provider = Provider::scripted(|call| call.error(400, "invalid_request_error", "prompt is too long"));
        for _ in 0..2 {
            provider.run(&scratch, &format!("{ONE_TASK} --model {model}")).exits(0);
        }
        let record = the_record(&scratch);
        assert_eq!([&record["status"], &record["blame"]], ["failed", "reviewer"]);
        assert!(record["cause"].as_str().unwrap().contains("prompt is too long"), "{record}");
        assert_eq!((record["strict"]["overall"].as_f64(), provider.calls().len()), (Some(0.0), 1));
    }
}

#[test]
fn an_empty_or_cut_off_reply_is_no_review() {
    let replies: [(&str, Script); 4] = [
        ("openai/m", |call| call.completion(json!({"role": "assistant", "content": null}), "stop")),
        ("anthropic/m", |call| call.message(json!([]), "end_turn")),
        ("openai/m", |call| call.cut_off(&call.usual_text())),
        ("anthropic/m", |call| call.cut_off(&call.usual_text())),
    ];
    for (model, reply) in replies {
        let (scratch, provider) = (Scratch::new(), Provider::scripted(reply));
        provider.run(&scratch, &format!("{ONE_TASK} --model {model}")).exits(0);
        let record = the_record(&scratch);
        assert_eq!((&record["status"], &record["issues"]), (&json!("failed"), &json!([])));
        assert_eq!(record["usage"]["reviewer"]["llm_calls"], 2, "it is asked once more, and both are paid for");
    }
}

#[test]
fn a_refused_option_is_adapted_once_and_recorded_every_time() {
    let provider = Provider::scripted(|call| {
        if call.body.get("max_tokens").is_some() {
            call.error(400, "unsupported_parameter", "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        } else if call.body.get("temperature").is_some() {
            call.error(400, "unsupported_value", "'temperature' does not support 0 with this model.")
        } else {
            call.usual()
        }
    });
    let scratch = Scratch::new();
    provider.run(&scratch, &format!("{THREE_TASKS} --model openai/m --concurrency 1")).exits(0);

    let calls = provider.calls();
    assert_eq!((calls.len(), &calls[4].body["max_completion_tokens"]), (2 + 3, &json!(32_000)));
    let adaptations = json!(["max_tokens sent as max_completion_tokens", "temperature left out"]);
    for record in records(&scratch) {
        assert_eq!(record["usage"]["reviewer"]["adaptations"], adaptations);
    }
}

#[test]
fn a_key_that_the_server_echoes_is_in_no_file_and_no_output() {
    let echoes: [Script; 5] = [
        |call| call.reply(&json!([{"body": format!("Your key is {KEY}.")}]).to_string()),
        |call| call.error(400, "", &format!("Bad request from {KEY}")),
        |call| call.error(401, "", &format!("Incorrect key {KEY}")),
        |_| Response::new(500, format!(r#"{{"headers": ["{}"]}}"#, KEY.replace('-', "\\u002d"))),
        |_| Response::new(200, format!("{}{KEY}", "x".repeat(460))),
    ];
    for echo in echoes {
        let scratch = Scratch::new();
        let output = Provider::scripted(echo).run(&scratch, &format!("{ONE_TASK} --model openai/m --retries 0"));
        let stored: String = files(&scratch.path("out")).into_values().collect();
        let everything = output.stdout + &output.stderr + &stored;
        assert!(everything.contains("[key]"), "{}", output.stderr);
        assert!(!everything.contains(&KEY[..10]) && !everything.contains(&KEY[10..]));
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Provider::start();
    let target = format!("{}/v1/messages", elsewhere.url());
    let provider = Provider::scripted(move |_| Response::new(307, "").header("location", &target));
    provider.run(&Scratch::new(), &format!("{ONE_TASK} --model anthropic/m")).exits(1).says("HTTP 307");
    assert!(elsewhere.calls().is_empty());
}
