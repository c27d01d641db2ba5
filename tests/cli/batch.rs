//! `--batch`, against a mock of OpenAI's and Anthropic's batch APIs.

mod service;

use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::service::{Fate, Service};
use crate::support::provider::{Call, Provider, THREE_TASKS, files, records};
use crate::support::{Output, Scratch};

const PROVIDERS: [&str; 2] = ["openai", "anthropic"];

fn flags(provider: &str) -> String {
    format!("{THREE_TASKS} --model {provider}/m --price {provider}/m=2,10")
}

fn run(service: &Service, scratch: &Scratch, flags: &str) -> Output {
    Output::of(&mut service.command(scratch, flags))
}

fn micro_dollars(scratch: &Scratch) -> i64 {
    let stages =
        records(scratch).into_iter().flat_map(|it| ["reviewer", "judge"].map(|stage| it["usage"][stage].clone()));
    (stages.map(|usage| usage["cost_usd"].as_f64().unwrap()).sum::<f64>() * 1e6).round() as i64
}

fn statuses(scratch: &Scratch) -> Vec<String> {
    let mut statuses: Vec<_> = records(scratch).iter().map(|it| it["status"].as_str().unwrap().to_owned()).collect();
    statuses.sort();
    statuses
}

#[test]
fn a_command_without_a_run_folder_refuses_it() {
    Scratch::new().run("plugin check rules --batch").exits(2).says("only `reviewbox run` takes `--batch`");
}

#[test]
fn gives_the_records_of_a_live_run_at_half_the_price() {
    let answer = |call: &Call| match call.body.get("temperature") {
        Some(_) => call.error(400, "invalid_request_error", "`temperature` is deprecated for this model."),
        None => call.usual(),
    };
    let results = |scratch: &Scratch| -> Vec<Value> {
        let result =
            |it: &Value| json!([it["issues"], it["verdicts"], it["strict"], it["usage"]["reviewer"]["adaptations"]]);
        records(scratch).iter().map(result).collect()
    };
    for provider in PROVIDERS {
        let flags = format!("{} --judge-model {provider}/j --price {provider}/j=2,10", flags(provider));
        let (live, batched, service) = (Scratch::new(), Scratch::new(), Service::start(answer));
        Provider::scripted(answer).run(&live, &flags).exits(0);
        run(&service, &batched, &flags).exits(0).says("waiting for batch");

        assert_eq!(results(&batched), results(&live));
        assert_eq!(service.sizes().iter().sum::<usize>(), 4, "one call to each model is live");
        assert_eq!((micro_dollars(&live), micro_dollars(&batched)), (6 * 4000, 2 * 4000 + 4 * 2000));
        assert!(files(&batched.path("out/store/batches")).is_empty() && service.state().uploads.is_empty());
        batched.run("verify out --embedder lexical").exits(0);
    }
}

#[test]
fn a_tool_loop_takes_a_batch_for_each_round() {
    let service = Service::start(|call| match call.messages().len() {
        2 => call.tool_call("list_files", &json!({"prefix": ""})),
        _ => call.usual(),
    });
    let scratch = Scratch::new();
    run(&service, &scratch, &format!("{} --reviewer agent --allow source", flags("openai"))).exits(0);
    assert_eq!((service.sizes(), statuses(&scratch)), (vec![3, 2], vec!["scored".to_owned(); 3]));
}

#[test]
fn a_kill_at_any_step_submits_nothing_twice() {
    for (provider, is_answered) in PROVIDERS.into_iter().flat_map(|name| [(name, true), (name, false)]) {
        let (scratch, service) = (Scratch::new(), Service::start(Call::usual));
        service.add_a_strangers_batch(2);
        (service.state().is_running, service.state().answers_creation) = (true, is_answered);
        let mut child = service.command(&scratch, &flags(provider)).stderr(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(120);
        while service.sizes().len() < 2 || (is_answered && service.state().polls == 0) {
            assert!(Instant::now() < deadline);
            sleep(Duration::from_millis(10));
        }
        child.kill().unwrap();
        child.wait().unwrap();

        (service.state().is_running, service.state().answers_creation) = (false, true);
        run(&service, &scratch, &format!("{} --max-cost 1", flags(provider))).exits(0);
        assert_eq!((service.sizes(), service.state().live_calls), (vec![2, 2], 1), "{provider} {is_answered}");
        assert_eq!(micro_dollars(&scratch), 4000 + 2 * 2000);
    }
}

#[test]
fn a_creation_whose_answer_was_lost_is_found_and_not_repeated() {
    for provider in PROVIDERS {
        let service = Service::start(Call::usual);
        service.state().fates = vec![Fate::AnswerLost];
        run(&service, &Scratch::new(), &flags(provider)).exits(0);
        assert_eq!(service.sizes(), [2]);
    }
}

#[test]
fn what_expired_or_was_too_much_at_once_is_sent_again() {
    for (provider, fate, sizes) in [
        ("openai", Fate::FirstExpires, vec![2, 1]),
        ("anthropic", Fate::FirstExpires, vec![2, 1]),
        ("openai", Fate::TooManyTokens, vec![2, 1, 1]),
    ] {
        let (scratch, service) = (Scratch::new(), Service::start(Call::usual));
        service.state().fates = vec![fate];
        run(&service, &scratch, &flags(provider)).exits(0);
        assert_eq!((service.sizes(), micro_dollars(&scratch)), (sizes, 4000 + 2 * 2000));
    }
}

#[test]
fn a_batch_that_is_refused_or_cancelled_is_no_score() {
    for (provider, fate, cause) in
        [("openai", Fate::Refused, "without --batch"), ("anthropic", Fate::Cancelled, "cancelled")]
    {
        let (scratch, service) = (Scratch::new(), Service::start(Call::usual));
        service.state().fates = vec![fate];
        run(&service, &scratch, &flags(provider)).exits(1).says(cause);
        assert_eq!(statuses(&scratch), ["scored", "unfinished", "unfinished"]);
        run(&service, &scratch, &flags(provider)).exits(0);
    }
}

#[test]
fn a_request_that_fails_in_the_results_is_blamed_as_it_is_live() {
    for provider in PROVIDERS {
        let service = Service::start(|call| match call.number {
            0 => call.usual(),
            _ => call.error(400, "invalid_request_error", "prompt is too long"),
        });
        let scratch = Scratch::new();
        run(&service, &scratch, &flags(provider)).exits(0);
        assert_eq!(statuses(&scratch), ["failed", "failed", "scored"]);
    }
}

#[test]
fn a_batch_holds_no_more_than_the_ceiling_can_pay_for() {
    // At half the price, a call could cost over 16 cents.
    let (scratch, service) = (Scratch::new(), Service::start(Call::usual));
    run(&service, &scratch, &format!("{} --max-cost 0.25", flags("openai"))).exits(0);
    assert_eq!(service.sizes(), [1, 1]);
}

#[test]
fn another_provider_is_called_as_usual_with_a_warning() {
    let flags = format!("{} --use-openai-batch-agent --use-anthropic-batch-agent", flags("groq"));
    Provider::start().run(&Scratch::new(), &flags).exits(0).says("full price");
}
