//! The settings of a plugin that calls a model, and its one second try.

use reviewbox_sdk::llm::{self, Reply, Request};
use reviewbox_sdk::serde_json::Value;
use reviewbox_sdk::{Result, log, settings};

/// A request that holds the instructions and the options, as the operator set them. Unless they set a
/// limit on tokens the host chooses one, as it knows how much room the model needs to think.
pub fn request(default_prompt: &str) -> Result<Request> {
    let prompt = settings::get("prompt").unwrap_or_else(|| default_prompt.to_owned());
    let max_tokens: Option<u32> = settings::parse("max_tokens")?;
    let temperature = settings::parse("temperature")?.unwrap_or(0.0);
    if prompt.trim().is_empty() {
        return Err("the setting `prompt` is empty".into());
    }
    if max_tokens == Some(0) {
        return Err("the setting `max_tokens` must be 1 or more".into());
    }
    if !(0.0..=2.0).contains(&temperature) {
        return Err("the setting `temperature` must be from 0 to 2".into());
    }
    Ok(max_tokens.into_iter().fold(Request::new().system(prompt).temperature(temperature), Request::max_tokens))
}

/// Asks for an answer that fits `schema`, if the operator wants that. The host leaves it to words where a
/// provider can't enforce it.
pub fn structured(request: Request, name: &str, schema: Value, by_default: bool) -> Result<Request> {
    let is_wanted = settings::parse("structured_output")?.unwrap_or(by_default);
    Ok(if is_wanted { request.strict_json_schema(name, schema) } else { request })
}

/// Reads the reply to `request`. If `read` can't, tells the model why and asks once more: at
/// temperature 0 the same request would only get the same reply.
pub fn read_or_ask_again<T>(request: Request, reply: &Reply, read: impl Fn(&Reply) -> Result<T>) -> Result<T> {
    let fault = match read(reply) {
        Err(fault) if reply.refusal.is_none() => fault,
        answer_or_refusal => return answer_or_refusal,
    };
    log::write(format!("asking again: {fault}"));
    // A cut-off reply may be a long loop, and a tool call would need its result.
    let request = if reply.is_cut_off || !reply.tool_calls.is_empty() { request } else { request.reply(reply) };
    let request = request.follow_up(format!(
        "Your last reply could not be used: {fault}. Give the whole answer again, as JSON only, in the form that \
         the instructions ask for. Keep it short enough to finish."
    ));
    read(&llm::chat(&request)?).map_err(|fault| format!("the model was asked twice, and {fault}").into())
}
