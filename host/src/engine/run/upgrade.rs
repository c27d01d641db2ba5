//! Lets a run that another release began go on with the built-in plugins that it began with.

use std::path::Path;

use anyhow::Result;

use crate::engine::cast::contexts::Choice;
use crate::engine::cast::{Cast, CastSpec};
use crate::services::plugin::{Plugin, Role, builtin};
use crate::storage::folder::entry::Entry;
use crate::storage::folder::store::Store;
use crate::storage::{files, folder};

/// The folder's own builds of the built-ins that `spec` names, where they are not today's.
///
/// The entries called `names` are resumed, so theirs come first. Another entry's reviewer or strategy counts too,
/// since its work was paid for. Its judge doesn't: a new entry gets today's.
pub fn stand_ins(run: &Path, spec: &CastSpec, cast: &Cast, names: &[String]) -> Result<Vec<(String, Plugin)>> {
    let (resumed, others): (Vec<Entry>, Vec<Entry>) = folder::entries(run)?
        .into_iter()
        .filter(|entry| !entry.manifest.rescored)
        .partition(|entry| names.contains(&entry.manifest.name));
    let mut stand_ins = Vec::new();
    for today in cast.plugins.iter().filter(|plugin| is_named_as_builtin(plugin, spec, cast)) {
        let builds = |entries: &[Entry]| -> Vec<_> {
            let plugins = entries.iter().flat_map(|entry| entry.manifest.plugins());
            plugins
                .filter(|(role, used)| (*role, &used.name) == (today.role, &today.name))
                .map(|(_, used)| used.digest.clone())
                .collect()
        };
        let mut builds_used = builds(&resumed);
        if builds_used.is_empty() && today.role != Role::Judge {
            builds_used = builds(&others);
        }
        let Some(digest) = builds_used.first().filter(|_| !builds_used.contains(&today.digest)) else { continue };
        let stored = files::unless_flawed(Store::of_run(run).plugin(digest), "its entries can't go on as they were")?;
        let older = stored.and_then(|bytes| Plugin::from_bytes(&today.name, bytes, Some(today.role)).ok());
        // A user's own file may have a built-in's name.
        if let Some(older) = older.filter(|older| older.metadata.as_ref().is_some_and(|it| it.name == today.name)) {
            tracing::warn!(
                "going on with the built-in {} {} that {} stores ({}), since this release has another; `--replace` moves to the new one",
                today.role.noun(),
                today.name,
                run.display(),
                older.digest.short(),
            );
            stand_ins.push((today.name.clone(), older));
        }
    }
    Ok(stand_ins)
}

fn is_named_as_builtin(plugin: &Plugin, spec: &CastSpec, cast: &Cast) -> bool {
    let is_strategy = |text: &String| matches!(Choice::parse(text), Ok(Choice::Strategy { reference, .. }) if reference == plugin.name);
    let is_named = match plugin.role {
        Role::Reviewer => spec.reviewers.contains(&plugin.name),
        Role::Judge => spec.judges.contains(&plugin.name),
        Role::Context => spec.contexts.iter().any(is_strategy) || plugin.name == "diff" && cast.has_command(),
    };
    is_named && builtin::names(Some(plugin.role)).contains(&plugin.name.as_str())
}
