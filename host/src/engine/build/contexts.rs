//! The frozen contexts, made by the built-in strategies in the sandbox, as a run would make them.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use crate::engine::Engine;
use crate::engine::cast::CastSpec;
use crate::engine::cast::contexts::Context;
use crate::engine::pipeline::{Pipeline, Subject};
use crate::sandbox::Change;
use crate::services::source::{SourceSpec, Sources};
use crate::storage::dataset::parse;
use crate::values::task::Origin;

/// Each context's strategy and the paper's budget for it.
const RECIPES: [(&str, &str); 3] = [("A", "layered-a@2000"), ("B", "layered-b@2200"), ("C", "layered-c@2500")];

pub async fn strategies() -> Result<Vec<Context>> {
    let contexts = RECIPES.map(|(_, strategy)| strategy.to_owned()).into();
    Ok(Engine::new()?.solo(&CastSpec { contexts, ..CastSpec::default() }).await?.contexts)
}

/// Each context's name and text.
pub async fn freeze(
    strategies: &[Context],
    row: &Value,
    shipped: Option<PathBuf>,
    sources: &SourceSpec,
) -> Result<Vec<(&'static str, String)>> {
    let row = parse::row(row)?;
    // No later try would get a file that is too large or not text, so the contexts say that they lack it.
    let sources = Sources::new(&Origin { shipped, ..row.origin }, sources).into();
    let subject = Subject::of_change(Change { sources, pull_request: row.pull_request.into() }).into();
    let mut texts = Vec::new();
    for (context, (name, _)) in strategies.iter().zip(RECIPES) {
        texts.push((name, Pipeline::try_out(context, None, &subject).await?.text()?.to_string()));
    }
    Ok(texts)
}
