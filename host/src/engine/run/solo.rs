//! Plugins outside a run, for commands that show or try one. Nothing is recorded.

use anyhow::{Result, anyhow, ensure};

use super::GrantSpec;
use super::plan::models_for;
use crate::sandbox::limits::Limits;
use crate::sandbox::{Change, Guest, Interruption, Outcome, Sandbox, Tape};
use crate::services::embed::Embedder;
use crate::services::models::ModelSpec;
use crate::services::plugin::Plugin;
use crate::services::plugin::metadata::Capability;

/// What the plugins are given. The default is nothing but the default embedder.
#[derive(Default)]
pub struct Setup {
    pub limits: Limits,
    pub grants: GrantSpec,
    pub models: ModelSpec,
    /// Opened only for a plugin that asks for it.
    pub embedder: Option<String>,
}

impl Setup {
    /// One guest for each plugin.
    pub async fn load(&self, plugins: &[Plugin]) -> Result<Vec<Guest>> {
        let sandbox = Sandbox::new(self.limits.clone())?;
        let models = self.models.resolve()?;
        ensure!(models.reviewers.len() <= 1, "this command takes one model");
        let mut guests = Vec::new();
        for (plugin, mut grant) in plugins.iter().zip(self.grants.resolve(plugins)?) {
            grant.model = models_for(plugin, &models)?.first().cloned();
            grant.model.iter().try_for_each(|model| model.check_key())?;
            if plugin.asks_for(Capability::Embed) {
                grant.embedder = Some(Embedder::open(self.embedder.as_deref().unwrap_or("mpnet")).await?);
            }
            guests.push(sandbox.load(plugin, grant).await?);
        }
        Ok(guests)
    }
}

/// Makes one of a guest's blocking calls from async code.
pub async fn call<T: Send + 'static>(
    guest: &Guest,
    call: impl FnOnce(&Guest, Tape) -> Result<Outcome<T>, Interruption> + Send + 'static,
) -> Result<Outcome<T>> {
    let guest = guest.clone();
    Ok(tokio::task::spawn_blocking(move || call(&guest, Tape::off())).await??)
}

/// A strategy's text. Its failure is an error.
pub async fn build_context(strategy: &Guest, change: Change, budget: Option<u32>) -> Result<String> {
    let outcome = call(strategy, move |guest, tape| guest.build_context(change, budget, tape)).await?;
    outcome.result().cloned().map_err(|cause| anyhow!("the context strategy {} {cause}", strategy.identity.name))
}
