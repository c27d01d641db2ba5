//! Servers whose window is too small for a request's limit, or for its prompt.

use serde_json::{Value, json};

use super::set_up::is_unfinished;
use crate::support::provider::{Call, ONE_TASK, Provider, the_record};
use crate::support::server::Response;
use crate::support::{Output, Scratch};

fn vllm_error(message: String) -> Response {
    Response::json(400, &json!({"error": {"message": message, "type": "BadRequestError", "code": 400}}))
}

/// How releases of vLLM word a request of this prompt and limit that is over this window.
const WORDINGS: [fn(u64, u64, u64) -> String; 3] = [
    |_, limit, window| {
        format!(
            "This model's maximum context length is {window} tokens. However, you requested {limit} output tokens \
             and your prompt contains at least {} input tokens",
            window - limit + 1
        )
    },
    |prompt, limit, window| {
        format!(
            "This model's maximum context length is {window} tokens. However, you requested {} tokens ({prompt} in \
             the messages, {limit} in the completion).",
            prompt + limit
        )
    },
    |prompt, limit, window| {
        format!(
            "'max_tokens' is too large: {limit}. This model's maximum context length is {window} tokens and your \
             request has {prompt} input tokens ({limit} > {window} - {prompt})."
        )
    },
];

fn vllm(prompt: u64, window: u64, wording: usize) -> Provider {
    Provider::scripted(move |call| match call.limit().unwrap() {
        limit if limit > window => {
            let alias = if wording == 0 { "max_total_tokens=" } else { "" };
            vllm_error(format!("max_tokens={limit} cannot be greater than max_model_len={alias}{window}."))
        }
        limit if prompt + limit > window => vllm_error(WORDINGS[wording](prompt, limit, window)),
        _ => call.usual(),
    })
}

#[test]
fn the_limit_is_lowered_to_what_the_window_leaves_in_few_tries() {
    for wording in 0..WORDINGS.len() {
        let (scratch, provider) = (Scratch::new(), vllm(6000, 8192, wording));
        provider.run(&scratch, &format!("{ONE_TASK} --model openai/m")).exits(0);
        let limits: Vec<u64> = provider.calls().iter().map(|call| call.limit().unwrap()).collect();
        assert!(limits.len() <= 5 && *limits.last().unwrap() > 1000, "{limits:?}");
        let notes = json!(["max_tokens lowered to fit the window"]);
        assert_eq!(the_record(&scratch)["usage"]["reviewer"]["adaptations"], notes);
    }
}

#[test]
fn a_prompt_over_a_window_that_the_operator_chose_is_unfinished() {
    let run = format!("{ONE_TASK} --model openai/m");
    is_unfinished(&vllm(9000, 8192, 0), &run, &["8192", "--max-model-len"]);
    is_unfinished(&vllm(9000, 8192, 1), &run, &["8192", "9000"]);
    let error =
        json!({"type": "exceed_context_size_error", "message": "No room", "n_prompt_tokens": 1407, "n_ctx": 512});
    let llama_cpp = Provider::scripted(move |_| Response::json(400, &json!({"error": error})));
    is_unfinished(&llama_cpp, &run, &["1407", "512", "--ctx-size"]);
}

#[test]
fn a_limit_that_an_accounts_rate_counts_is_lowered_to_fit_it() {
    let provider = Provider::scripted(|call| match call.limit().unwrap() + 1500 {
        ..=8000 => call.usual(),
        asked => {
            call.error(413, "rate_limit_exceeded", &format!("Request too large for m: Limit 8000, Requested {asked}"))
        }
    });
    provider.run(&Scratch::new(), &format!("{ONE_TASK} --model groq/m")).exits(0);
    assert_eq!(provider.calls().iter().map(Call::limit).collect::<Vec<_>>(), [Some(32_000), Some(6500)]);
}

/// Reviews a prompt of about 12,000 tokens on a server that reports this usage.
fn counted_as(provider_name: &str, usage: Value) -> (Output, Value) {
    let (scratch, provider) =
        (Scratch::new(), Provider::scripted(move |call| call.usual().with("usage", usage.clone())));
    scratch.write("prompt.txt", "Look at each changed line, and say what breaks. ".repeat(1000));
    let run = format!("{ONE_TASK} --model {provider_name}/m --set llm.prompt=@prompt.txt");
    (Output::of(provider.command(&scratch, &run).env("OLLAMA_BASE_URL", provider.url())), the_record(&scratch))
}

#[test]
fn a_prompt_that_the_server_cut_is_reported() {
    let cut = json!({"prompt_tokens": 2050, "completion_tokens": 20});
    let (output, record) = counted_as("ollama", cut.clone());
    output.exits(1).says("OLLAMA_CONTEXT_LENGTH");
    assert_eq!(record["status"], "unfinished");

    let (output, record) = counted_as("openai", cut);
    output.exits(0).says("may have cut the prompt");
    assert_eq!(record["usage"]["reviewer"]["cut_prompts"], 1);
}

#[test]
fn an_honest_cached_or_missing_count_raises_no_alarm() {
    for usage in [
        json!({"prompt_tokens": 11_000, "completion_tokens": 20}),
        json!({"prompt_tokens": 1500, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 10_000}}),
        json!({"prompt_tokens": 1, "completion_tokens": 1}),
        Value::Null,
    ] {
        let (output, record) = counted_as("ollama", usage);
        assert!(!output.exits(0).stderr.contains("cut") && record["usage"]["reviewer"]["cut_prompts"].is_null());
    }
}
