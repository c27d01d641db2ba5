//! Calls a context strategy, and holds it to its budget.

pub use reviewbox_sdk::tokens;

use super::bindings::context_world::ContextPluginPre;
use super::{Change, Guest, Interruption, Outcome, Tape};
use crate::values::digest::Digest;

impl Guest {
    pub fn build_context(
        &self,
        change: Change,
        budget: Option<u32>,
        tape: Tape,
    ) -> Result<Outcome<String>, Interruption> {
        self.run(tape, &Digest::of(&change.pull_request.diff), async |store| {
            let plugin = ContextPluginPre::new(self.template.clone())?.instantiate_async(&mut *store).await?;
            let change = store.data_mut().table.push(change)?;
            let text = plugin.reviewbox_plugin_strategy().call_build(&mut *store, change, budget).await?;
            Ok(text.map_err(|error| store.data().meter.returned_error(error)).and_then(|text| within(budget, text)))
        })
    }
}

fn within(budget: Option<u32>, text: String) -> Result<String, String> {
    match (budget, tokens(&text)) {
        (Some(budget), used) if used > budget as usize => {
            Err(format!("built {used} tokens, over its budget of {budget}"))
        }
        _ => Ok(text),
    }
}
