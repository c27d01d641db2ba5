//! What `serve` was started with. It is stored in the database, so workers need no flags and can't disagree.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::data::Data;
use super::db::now;
use crate::engine::run::RunSpec;
use crate::sandbox::command::Manifest;
use crate::sandbox::limits::Limits;
use crate::services::models::{ModelSpec, Providers};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::{Plugin, Role};
use crate::storage::dataset::Selection;

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub title: String,
    /// Where the paths in `run` start from.
    pub working_folder: PathBuf,
    /// How the ranked tasks are run, but for the reviewer and its budget.
    pub run: RunSpec,
    pub open: Option<Open>,
    pub quotas: Quotas,
    pub deadline: Option<i64>,
    /// Each is `HOST` or `HOST/PATH`.
    pub registries: Vec<String>,
    pub allows_commands: bool,
    pub lease_seconds: u32,
    pub max_cache_bytes: u64,
}

/// The tasks that teams get full feedback on.
#[derive(Clone, Serialize, Deserialize)]
pub enum Open {
    Ranked,
    Split(PathBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Quotas {
    pub per_day: Option<u32>,
    pub team_cost: Option<f64>,
    pub total_cost: Option<f64>,
}

/// A stored reviewer, and what it takes of all that the board offers.
pub struct Entrant {
    path: PathBuf,
    takes_model: bool,
    /// None when it doesn't say, and so takes any.
    settings: Option<BTreeMap<String, String>>,
}

impl Entrant {
    pub fn open(data: &Data, digest: &str) -> Result<Self> {
        if data.command(digest).is_dir() {
            let manifest = Manifest::read(&data.command(digest))?;
            return Ok(Self { path: manifest.path, takes_model: true, settings: manifest.settings });
        }
        let path = data.component(digest);
        let plugin = Plugin::from_bytes(digest, fs_err::read(&path)?, Some(Role::Reviewer))?;
        Ok(Self {
            path,
            takes_model: plugin.asks_for(Capability::Llm),
            settings: plugin.metadata.map(|it| it.settings),
        })
    }
}

impl Settings {
    pub fn is_closed(&self) -> bool {
        self.deadline.is_some_and(|deadline| now() >= deadline)
    }

    pub fn limits(&self) -> Limits {
        Limits::from_map(&self.run.cast.limits)
    }

    pub fn max_upload_bytes(&self) -> u64 {
        self.limits().max_plugin_size
    }

    pub fn has_model(&self) -> bool {
        !self.run.cast.models.model.is_empty()
    }

    /// The run of one reviewer on the ranked tasks. `run` would refuse a model or a setting that the reviewer
    /// doesn't take, but here they are on offer to all.
    pub fn ranked_run(&self, entrant: &Entrant, entry: &str) -> RunSpec {
        let mut run = self.run.clone();
        (run.cast.reviewers, run.name) = (vec![entrant.path.to_string_lossy().into_owned()], Some(entry.to_owned()));
        // An unfinished entry that was begun under other flags is made again, from the stored work that still fits.
        run.replace = true;
        if !entrant.takes_model {
            run.cast.models = without_reviewers_model(run.cast.models);
        }
        let takes = |key: &str| entrant.settings.as_ref().is_none_or(|settings| settings.contains_key(key));
        run.cast
            .grants
            .set
            .retain(|set| set.strip_prefix("reviewer.").and_then(|it| it.split('=').next()).is_none_or(takes));
        run.cast.grants.agent_max_tokens.take_if(|_| !takes("max_tokens"));
        run
    }

    /// The same on the open split, if that has tasks of its own. It is a second entry in the same folder.
    pub fn open_run(&self, ranked: &RunSpec) -> Option<RunSpec> {
        let Some(Open::Split(split)) = &self.open else { return None };
        let selection = Selection { split: Some(split.clone()), ..Selection::default() };
        Some(RunSpec { name: ranked.name.as_ref().map(|name| format!("{name}.open")), selection, ..ranked.clone() })
    }
}

/// Its price goes too, unless the judge or a strategy has the same model: a price for no model is an error.
fn without_reviewers_model(models: ModelSpec) -> ModelSpec {
    let mut rest = ModelSpec { model: Vec::new(), ..models };
    let alone = rest.clone();
    rest.price.retain(|price| {
        ModelSpec { price: vec![price.clone()], ..alone.clone() }.resolve_with(&Providers::default()).is_ok()
    });
    rest
}
