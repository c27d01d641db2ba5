//! The reviewer `llm`: the benchmark's own set-up, in which a model sees the context and answers.

#[cfg(test)]
mod tests;

use reviewbox_plugin_shared::review;
use reviewbox_sdk::{Context, Issue, Result, Reviewer, export_reviewer};

struct Llm;

impl Reviewer for Llm {
    fn review(context: &Context) -> Result<Vec<Issue>> {
        review::ask(review::request(review::PROMPT, context)?)
    }
}

export_reviewer!(Llm);
