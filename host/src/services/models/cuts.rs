//! Replies that are not the model's own doing, because the prompt was cut or the host's limit ended them.

use super::draft::SetBy;
use super::providers;
use super::reply::{Finish, Received};
use crate::values::identity::ModelIdentity;

pub const WIDEN: &str = "start the server with a larger window: --ctx-size for llama.cpp, --max-model-len for vLLM, \
    OLLAMA_CONTEXT_LENGTH for Ollama";
/// No window leaves so few tokens. Such a count is a placeholder.
const PLACEHOLDER: u64 = 200;
/// A server that is not known to cut prompts is suspected of it only at a size that windows have.
const SMALLEST_WINDOW: u64 = 1024;

pub enum CutPrompt {
    /// By Ollama, which is known to.
    Certain(String),
    /// By a server that may only count in its own way.
    Suspected(String),
}

pub fn of_prompt(model: &ModelIdentity, Received { completion, terms, .. }: &Received) -> Option<CutPrompt> {
    let (id, counted, least) = (&model.id, completion.counts.input?, terms.least_input);
    // Some servers count only what was not in their cache.
    if counted < PLACEHOLDER || counted.saturating_add(completion.counts.cache_read.unwrap_or(0)) >= least {
        return None;
    }
    let evidence = format!("the prompt: it counted {counted} tokens of at least {least} ({WIDEN})");
    if completion.is_from_ollama || model.provider == "ollama" {
        return Some(CutPrompt::Certain(format!("the server of {id} cut {evidence}")));
    }
    (counted >= SMALLEST_WINDOW).then(|| CutPrompt::Suspected(format!("the server of {id} may have cut {evidence}")))
}

/// Why a reply that ended early must not be scored. None where the limit was the plugin's, the operator's or the model's.
pub fn of_reply(model: &ModelIdentity, Received { completion, terms, .. }: &Received) -> Option<String> {
    if completion.finish != Finish::Length {
        return None;
    }
    let (id, limit) = (&model.id, terms.limit.tokens);
    let short_of_limit = completion.counts.output.filter(|&written| written < limit - limit / 10);
    if let Some(written) = short_of_limit {
        if !providers::is_hosted(&model.provider) {
            return Some(format!("the window of {id} was full after {written} tokens of its reply ({WIDEN})"));
        }
        // Unless it was all thought, which not every provider counts, the end was the model's own.
        if !(completion.answer.is_empty() || terms.limit.set_by == SetBy::Budget) {
            return None;
        }
    }
    let (whose, advice) = match terms.limit.set_by {
        SetBy::Plugin | SetBy::Model | SetBy::Cap => return None,
        SetBy::Default => (
            "reviewbox's default limit",
            "choose a limit with `--set reviewer.max_tokens=N` or `judge.max_tokens`, or as max_output_tokens in \
             the models file",
        ),
        SetBy::Window => ("all that its window had left", WIDEN),
        SetBy::RateLimit => ("all that the account's rate limit allows", "ask the provider for more tokens a minute"),
        SetBy::Budget => ("all that the budget had left", "raise --max-cost or --max-cost-per-entry to go on"),
    };
    Some(format!("the reply of {id} was cut off at {limit} tokens, {whose} ({advice})"))
}
