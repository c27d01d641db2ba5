//! How many tokens a request has, without the model's tokenizer.

use super::message::Message;
use super::request::ChatRequest;

/// What a provider's own instructions about tools or a format can add to a prompt.
const HIDDEN_PROMPT: u64 = 1024;
/// What a chat template can add.
const TEMPLATE: u64 = 64;

/// No tokenizer makes more than one token of a byte.
pub fn at_most(request: &ChatRequest, body: &[u8]) -> u64 {
    let is_plain = request.tools.is_empty() && request.response_format.is_none();
    body.len() as u64 + if is_plain { TEMPLATE } else { HIDDEN_PROMPT }
}

pub fn likely(body: &[u8]) -> u64 {
    body.len().div_ceil(4) as u64
}

/// A count that an honest server exceeds. Tokenizers part words, and runs of signs, before anything else, though
/// they may keep one sign with the word after it.
pub fn at_least(request: &ChatRequest) -> u64 {
    let pieces = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count();
        let signs = text.split_whitespace().filter(|run| !run.ends_with(char::is_alphanumeric)).count();
        (words + signs).min(text.len() / 5) as u64
    };
    request.messages.iter().map(Message::text).map(pieces).sum::<u64>() * 4 / 5
}
