//! Calls a reviewer, and gives it its `context` resource.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::review_input;
use super::bindings::reviewer_world::ReviewerPluginPre;
use super::limits::Limits;
use super::state::State;
use super::{Change, Guest, Interruption, Outcome, Tape};
use crate::storage::input;
use crate::values::digest::Digest;
use crate::values::json;
use crate::values::review::Issue;

/// All that a reviewer can see.
pub struct ReviewInput {
    text: Arc<str>,
    change: Option<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// As the reviewer returned it.
    pub raw: String,
    /// Those that are scored.
    pub issues: Vec<Issue>,
}

impl Guest {
    /// The reviewer gets `change` only under the `source` grant.
    pub fn review(&self, text: Arc<str>, change: &Change, tape: Tape) -> Result<Outcome<Review>, Interruption> {
        let seed = Digest::of(text.as_bytes());
        let input = ReviewInput { text, change: self.grant.source.then(|| change.clone()) };
        self.run(tape, &seed, async |store| {
            let plugin = ReviewerPluginPre::new(self.template.clone())?.instantiate_async(&mut *store).await?;
            let input = store.data_mut().table.push(input)?;
            let raw = plugin.reviewbox_plugin_review().call_review(&mut *store, input).await?;
            Ok(raw
                .map_err(|error| store.data().meter.returned_error(error))
                .and_then(|raw| parse(raw, &self.sandbox.limits)))
        })
    }
}

/// Holds a review, as a JSON array of issues, to its limits.
pub(super) fn parse(raw: String, limits: &Limits) -> Result<Review, String> {
    if raw.len() as u64 > limits.max_output {
        return Err(limits.breach("returned too long a review", "max_output"));
    }
    let value = json::parse(&raw).map_err(|refusal| format!("returned {refusal}"))?;
    let issues = input::issues(&value).map_err(|error| format!("returned an invalid review: {error:#}"))?;
    Ok(Review { raw, issues })
}

impl review_input::Host for State {}

impl review_input::HostContext for State {
    fn text(&mut self, input: Resource<ReviewInput>) -> Result<String> {
        Ok(self.table.get(&input)?.text.to_string())
    }

    fn pull_request(&mut self, input: Resource<ReviewInput>) -> Result<Option<Resource<Change>>> {
        let change = self.table.get(&input)?.change.clone();
        Ok(change.map(|change| self.table.push(change)).transpose()?)
    }

    fn drop(&mut self, input: Resource<ReviewInput>) -> Result<()> {
        self.table.delete(input)?;
        Ok(())
    }
}
