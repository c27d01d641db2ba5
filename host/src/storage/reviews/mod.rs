//! Finished reviews, given with `--reviews` in place of a reviewer.
//!
//! They come as one `file` of JSON Lines or CSV, or as a `folder` of a tool's own `output`. `sarif`,
//! `rdjson` and `keys` turn what other tools write into issues with our keys.

mod file;
mod folder;
mod keys;
mod output;
mod rdjson;
mod sarif;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

pub use self::output::{UNFINISHED, tool_output};
use crate::storage::dataset::Dataset;
use crate::storage::input::issues::{self, MOST_ISSUES};
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::review::Issue;
use crate::values::task::TaskInfo;
use crate::values::words::{count, some_of};

pub struct Reviews {
    identity: Identity,
    by_task: BTreeMap<String, Vec<Issue>>,
}

impl Reviews {
    /// Reads every review, and warns of those of `tasks` that have none.
    pub fn open(path: &Path, dataset: &Dataset, tasks: &[TaskInfo]) -> Result<Self> {
        let (reviews, name) = if path.is_dir() {
            let whole = fs_err::canonicalize(path)?;
            (folder::read(path, dataset)?, path.file_name().or(whole.file_name()).map(ToOwned::to_owned))
        } else {
            (file::read(path, dataset)?, path.file_stem().map(ToOwned::to_owned))
        };
        ensure!(!reviews.is_empty(), "{} holds no reviews", path.display());
        warn_of_losses(path, &reviews, tasks);
        let by_task: BTreeMap<_, _> = reviews.into_iter().map(|(id, review)| (id, review.read.issues)).collect();
        let name = name.unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { identity: Identity { name, digest: Digest::of_json(&by_task) }, by_task })
    }

    pub fn identity(&self) -> Identity {
        self.identity.clone()
    }

    /// None when the task has no review, which is not the same as a review without issues.
    pub fn issues(&self, task_id: &str) -> Option<&[Issue]> {
        self.by_task.get(task_id).map(Vec::as_slice)
    }
}

/// What a tool said that its issues don't show.
type Warnings = BTreeSet<String>;

/// One task's review, while it is read.
#[derive(Default)]
struct Review {
    read: issues::Review,
    warnings: Warnings,
}

impl Review {
    /// Unlike a model's reply, a file can be corrected, so a place that can't be read is an error.
    fn extend(&mut self, items: &[Value]) -> Result<()> {
        items.iter().try_for_each(|item| self.read.push(item))?;
        self.read.unreadable_place.take().map_or(Ok(()), Err)
    }

    fn losses(&self) -> impl Iterator<Item = String> {
        let counted = [
            (self.read.surplus, format!("only the first {MOST_ISSUES} issues are scored")),
            (self.read.empty, "issues with an empty `body` are skipped".to_owned()),
            (self.read.unknown_severities, "severities other than P0, P1 and P2 are ignored".to_owned()),
        ];
        counted.into_iter().filter(|(number, _)| *number > 0).map(|(_, loss)| loss).chain(self.warnings.clone())
    }
}

fn warn_of_losses(path: &Path, reviews: &BTreeMap<String, Review>, tasks: &[TaskInfo]) {
    let mut affected: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for task in tasks {
        let missing = || vec!["a missing review counts as failed".to_owned()];
        for loss in reviews.get(&task.id).map_or_else(missing, |review| review.losses().collect()) {
            affected.entry(loss).or_default().push(&task.id);
        }
    }
    for (loss, ids) in affected {
        tracing::warn!("{}: {loss} for {} ({})", path.display(), count(ids.len(), "task"), some_of(&ids));
    }
}
