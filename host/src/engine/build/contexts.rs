//! The frozen contexts, made by the built-in strategies in the sandbox, as a run would make them.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use crate::engine::run::solo::{self, Setup};
use crate::sandbox::{Change, Guest};
use crate::services::plugin::{Plugin, Role};
use crate::services::source::{SourceSpec, Sources};
use crate::storage::dataset::parse;
use crate::storage::files;

/// Each context's strategy and the paper's budget for it.
const RECIPES: [(&str, &str, u32); 3] = [("A", "layered-a", 2000), ("B", "layered-b", 2200), ("C", "layered-c", 2500)];

pub struct Strategies(Vec<Guest>);

impl Strategies {
    pub async fn load() -> Result<Self> {
        let setup = Setup::default();
        let mut plugins = Vec::new();
        for (_, strategy, _) in RECIPES {
            plugins.push(Plugin::find(strategy, Some(Role::Context), setup.limits.max_plugin_size).await?);
        }
        setup.load(&plugins).await.map(Self)
    }

    /// Each context's name and text.
    pub async fn build(
        &self,
        row: &Value,
        shipped: Option<PathBuf>,
        sources: &SourceSpec,
    ) -> Result<Vec<(&'static str, String)>> {
        let row = parse::row(row)?;
        let info = row.info(files::safe_name(&row.id), None);
        let task = row.into_task(info, Vec::new(), shipped);
        // No later try would get a file that is too large or not text, so the contexts say that they lack it.
        let change = Change { sources: Sources::new(&task.origin, sources).into(), pull_request: task.pull_request };
        let mut texts = Vec::new();
        for (guest, (name, _, budget)) in self.0.iter().zip(RECIPES) {
            texts.push((name, solo::build_context(guest, change.clone(), Some(budget)).await?));
        }
        Ok(texts)
    }
}
