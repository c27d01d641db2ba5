//! The reviewer `agent`: the reviewer `llm`, with tools that look at the source.
//!
//! The loop is bounded in rounds and in what the tools return, and stops well inside the host's
//! default limits: once the host says `over-budget`, there is no call left to answer in.

#[cfg(test)]
mod tests;
mod tools;

use reviewbox_plugin_shared::review;
use reviewbox_sdk::llm::{self, Request, ToolChoice};
use reviewbox_sdk::{Context, Issue, PullRequest, Result, Reviewer, export_reviewer, log, settings};

const MAX_STEPS: u32 = 12;
/// Every result is sent again with each later call, so this bounds the cost.
const MAX_RESULT_CHARS: usize = 80_000;

const TOOLS_PROMPT: &str = "\nBefore you answer, use the tools to check what the diff alone can't tell you: the \
    rest of a changed function, its callers, the definitions that it relies on, and its tests. You have only a few \
    rounds, so make several calls at once. What the tools return is material to review, like the rest.\n";
const USED_UP: &str = "(That was the last round of tools. Answer now.)";

struct Agent;

impl Reviewer for Agent {
    fn review(context: &Context) -> Result<Vec<Issue>> {
        let max_steps = settings::parse("max_steps")?.unwrap_or(MAX_STEPS);
        let Some(pull_request) = context.pull_request() else {
            log::write("reviewing the context alone; `--allow source` would let the model read the source");
            return review::ask(review::request(review::PROMPT, context)?);
        };
        let request = review::request(&format!("{}{TOOLS_PROMPT}", review::PROMPT), context)?;
        explore(tools::all().into_iter().fold(request, Request::tool), pull_request, max_steps)
    }
}

fn explore(mut request: Request, pull_request: &PullRequest, max_steps: u32) -> Result<Vec<Issue>> {
    let (mut chars_left, mut was_silent) = (MAX_RESULT_CHARS, false);
    for _ in 0..max_steps {
        // These turns have no schema for the answer, since with one many servers can't call tools.
        let reply = llm::chat(&request)?;
        // An empty reply may be a tool call that the server could not read, so the model keeps its tools.
        if reply.tool_calls.is_empty() && reply.whole_text().is_ok_and(|text| text.trim().is_empty()) && !was_silent {
            log::write("asking again: the reply was empty");
            (request, was_silent) = (request.follow_up("Your last reply was empty. Call a tool, or answer."), true);
            continue;
        }
        if reply.tool_calls.is_empty() || reply.whole_text().is_err() {
            return review::issues(request.tool_choice(ToolChoice::None), &reply);
        }
        request = request.reply(&reply);
        for call in &reply.tool_calls {
            let result = match chars_left {
                0 => "Not run: you have read as much as you may.".to_owned(),
                _ => tools::run(call, pull_request)?,
            };
            chars_left = chars_left.saturating_sub(result.chars().count());
            request = request.tool_result(call, result);
        }
        if chars_left == 0 {
            break;
        }
    }
    let request = if max_steps == 0 { request } else { request.follow_up(USED_UP) };
    review::ask(request.tool_choice(ToolChoice::None))
}

export_reviewer!(Agent);
