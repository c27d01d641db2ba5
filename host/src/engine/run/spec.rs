//! What to run, as one plain value. Flags, `--config` and the service each make one.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::engine::cast::CastSpec;
use crate::services::source::SourceSpec;
use crate::storage::dataset::{DatasetSpec, Selection};
use crate::storage::folder::manifest::{MOST_REPEATS, Shard};
use crate::storage::{files, folder};

pub const MOST_CONCURRENCY: u16 = 1024;

/// Each field means what the flag of its name does. An empty list stands for that flag's default.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSpec {
    pub out: Option<PathBuf>,
    pub dataset: DatasetSpec,
    pub selection: Selection,
    pub shard: Option<Shard>,
    pub sources: SourceSpec,
    pub cast: CastSpec,
    /// Finished reviews, in place of the cast's reviewers and contexts.
    pub reviews: Vec<PathBuf>,
    pub name: Option<String>,
    pub repeats: u32,
    pub concurrency: u16,
    pub replace: bool,
    pub retry_failed: bool,
    pub reuse_replies: bool,
    pub max_cost: Option<f64>,
    pub max_cost_per_entry: Option<f64>,
}

impl Default for RunSpec {
    fn default() -> Self {
        let (out, dataset, selection, shard, sources, cast, reviews, name) = Default::default();
        let (replace, retry_failed, reuse_replies, max_cost, max_cost_per_entry) = Default::default();
        Self {
            out,
            dataset,
            selection,
            shard,
            sources,
            cast,
            reviews,
            name,
            repeats: 1,
            concurrency: 8,
            replace,
            retry_failed,
            reuse_replies,
            max_cost,
            max_cost_per_entry,
        }
    }
}

impl RunSpec {
    /// What can be told without opening a file.
    pub(super) fn check(&self) -> Result<()> {
        ensure!((1..=MOST_REPEATS).contains(&self.repeats), "--repeats is a number from 1 to {MOST_REPEATS}");
        ensure!(
            (1..=MOST_CONCURRENCY).contains(&self.concurrency),
            "--concurrency is a number from 1 to {MOST_CONCURRENCY}"
        );
        ensure!(self.shard.is_none_or(Shard::is_valid), "--shard is I/N with I from 1 to N");
        for (flag, dollars) in self.ceilings() {
            ensure!(dollars.is_finite() && dollars >= 0.0, "{flag} is an amount of dollars, from 0");
        }
        let CastSpec { reviewers, contexts, models, .. } = &self.cast;
        let reviews_alone = reviewers.is_empty() && contexts.is_empty() && models.model.is_empty() && self.repeats == 1;
        ensure!(
            self.reviews.is_empty() || reviews_alone,
            "--reviews can't go with --reviewer, --context, --model or --repeats"
        );
        if let Some(name) = &self.name {
            let usable = files::safe_name(name) == *name && !folder::is_reserved(name);
            ensure!(usable, "--name {name:?} can't be an entry's folder; use another name, of letters, digits and ._-");
        }
        Ok(())
    }

    /// The ceilings on money that are set, by their flags.
    pub(super) fn ceilings(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let all = [("--max-cost", self.max_cost), ("--max-cost-per-entry", self.max_cost_per_entry)];
        all.into_iter().filter_map(|(flag, dollars)| Some((flag, dollars?)))
    }
}
