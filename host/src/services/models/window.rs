//! A request that is too long for a model's window, and the limit on output that might make it fit.

use regex::{Regex, regex};
use serde_json::Value;

/// A reply with less room than this is not worth asking for.
const FEWEST_TOKENS: u64 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overflow {
    size: Option<u64>,
    prompt: Option<u64>,
    output_counts: bool,
    /// The error is in the form of a server whose window is set by whoever starts it.
    pub is_self_hosted: bool,
}

impl Overflow {
    /// `message` and `codes` are in lower case.
    pub fn read(error: &Value, message: &str, codes: &[String]) -> Option<Self> {
        let has_code = |names: &[&str]| codes.iter().any(|code| names.contains(&code.as_str()));
        let number =
            |pattern: &Regex| pattern.captures(message)?.iter().skip(1).flatten().next()?.as_str().parse().ok();
        let too_long = regex!(
            "(prompt|input|request|messages?) (is |are )?too long|context (length|window|size|limit)|max_model_len\
             |reduce the length|input token count|max_new_tokens`? must be"
        );
        let size = regex!(
            r"(?:context (?:length|window|size)(?: is| of)?(?: only)? \(?|max_model_len=(?:\w+=)?|must be <= |\d > )(\d+)"
        );
        // vLLM's "at least N input tokens" is no count of the prompt: N is only the window less the limit.
        let prompt =
            regex!(r"\((\d+) (?:in the messages|of text input)|request has (\d+) input|given: (\d+)|limit: (\d+) \+");
        let output = regex!(r"max_(\w+_)?tokens|output tokens|in the (completion|output)|or completion");
        let coded = has_code(&["context_length_exceeded", "exceed_context_size_error", "string_above_max_length"]);
        (coded || too_long.is_match(message)).then(|| Self {
            size: error["n_ctx"].as_u64().or_else(|| number(size)),
            prompt: error["n_prompt_tokens"].as_u64().or_else(|| number(prompt)),
            output_counts: output.is_match(message),
            is_self_hosted: has_code(&["exceed_context_size_error", "badrequesterror"])
                || message.contains("max_model_len"),
        })
    }

    /// The limit to try after `refused`, if a lower one could help.
    pub fn room(&self, refused: u64, likely_input: u64) -> Option<u64> {
        let room = match (self.size, self.prompt) {
            (Some(size), Some(prompt)) => size.saturating_sub(prompt),
            (Some(size), None) => size.saturating_sub(likely_input * 4 / 3).max(size / 8),
            (None, _) => refused / 4,
        };
        Some(if room < refused { room } else { refused / 2 })
            .filter(|&room| self.output_counts && room >= FEWEST_TOKENS)
    }
}

/// The limit to try where an account's tokens a minute count the whole of it, used or not.
pub fn room_in_allowance(complaint: &str, refused: u64) -> Option<u64> {
    let found = regex!(r"(?i)limit:? (\d+), requested:? (\d+)").captures(complaint)?;
    let excess = found[2].parse::<u64>().ok()?.checked_sub(found[1].parse().ok()?)?;
    refused.checked_sub(excess.max(1)).filter(|&room| room >= FEWEST_TOKENS)
}
