//! What the reviewers `llm` and `agent` have in common, so that they differ only in their tools.

use reviewbox_sdk::llm::{self, Reply, Request};
use reviewbox_sdk::{Context, Issue, Result, reply, settings};

use crate::model;

pub const PROMPT: &str = include_str!("review.txt");

/// The instructions, the options and the context's text.
pub fn request(default_prompt: &str, context: &Context) -> Result<Request> {
    // Providers reject an empty message.
    let text = if context.text().trim().is_empty() { "(The change is empty.)" } else { context.text() };
    Ok(model::request(default_prompt)?.user(text))
}

/// Asks for the review, with one more try if its reply can't be used.
pub fn ask(request: Request) -> Result<Vec<Issue>> {
    let request = structured(request)?;
    let reply = llm::chat(&request)?;
    issues(request, &reply)
}

/// The issues in the reply to `request`, or in the reply to one more try.
pub fn issues(request: Request, reply: &Reply) -> Result<Vec<Issue>> {
    model::read_or_ask_again(structured(request)?, reply, |reply| Ok(reply.issues()?))
}

/// The operator's own prompt may ask for another form.
fn structured(request: Request) -> Result<Request> {
    model::structured(request, "review", reply::issues_schema(), settings::get("prompt").is_none())
}
