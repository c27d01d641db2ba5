//! Finished reviews, given with `--reviews` in place of a reviewer.
//!
//! They come as one file of JSON Lines, or as a `folder` of a tool's own output. `sarif` and
//! `rdjson` turn that into plain issues, and `paths` makes its paths the repository's.

mod folder;
mod paths;
mod rdjson;
mod sarif;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use reviewbox_sdk::Diff;
use serde_json::Value;

use crate::storage::dataset::Dataset;
use crate::storage::input::issues::{self, MOST_ISSUES, Review};
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::review::Issue;
use crate::values::task::TaskInfo;
use crate::values::words::{count, hinted, some_of};

pub struct Reviews {
    identity: Identity,
    by_task: BTreeMap<String, Vec<Issue>>,
}

impl Reviews {
    /// Reads every review, and warns of those of `tasks` that have none.
    pub fn open(path: &Path, dataset: &Dataset, tasks: &[TaskInfo]) -> Result<Self> {
        let (reviews, name) = if path.is_dir() {
            let whole = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
            (folder::read(path, dataset)?, path.file_name().or(whole.file_name()).map(ToOwned::to_owned))
        } else {
            (read_lines(path, dataset)?, path.file_stem().map(ToOwned::to_owned))
        };
        ensure!(!reviews.is_empty(), "{} holds no reviews", path.display());
        warn_of_losses(path, &reviews, tasks);
        let by_task: BTreeMap<_, _> = reviews.into_iter().map(|(id, review)| (id, review.issues)).collect();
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

fn read_lines(path: &Path, dataset: &Dataset) -> Result<BTreeMap<String, Review>> {
    let mut reviews = BTreeMap::new();
    let mut lines = BTreeMap::new();
    let mut unknown = Vec::new();
    for row in RowFile::open(path)?.rows()? {
        let row = row?;
        let bad = |cause| BadInput::at(path.display(), row.span.line, cause);
        let (id, mut review) = read_row(&row.value).map_err(bad)?;
        if let Some(first) = lines.insert(id.clone(), row.span.line) {
            let error = bad(anyhow!("task {id} already has a review, on line {first}"));
            return Err(hinted(error, "put all of a task's issues in one row"));
        }
        if dataset.task(&id).is_none() {
            unknown.push(id.clone());
        } else if review.issues.iter().filter_map(|issue| issue.file.as_deref()).any(paths::is_unusual) {
            let task = dataset.load(&id)?;
            place_files(&mut review, path, &task.info, &Diff::parse(&task.pull_request.diff));
        }
        reviews.insert(id, review);
    }
    match unknown.first() {
        None => Ok(reviews),
        Some(first) => {
            let error = BadInput::at(path.display(), lines[first], dataset.lacks(&unknown));
            Err(hinted(error, "name the dataset that was reviewed with `--dataset`, or remove those rows"))
        }
    }
}

fn place_files(review: &mut Review, path: &Path, task: &TaskInfo, diff: &Diff) {
    let unplaced = paths::make_relative(&mut review.issues, task, diff);
    if !unplaced.is_empty() {
        tracing::warn!("{}: cannot tell where in the repository to find {}", path.display(), some_of(&unplaced));
    }
}

fn read_row(row: &Value) -> Result<(String, Review)> {
    let fields = Fields::of(row)?;
    ensure!(
        fields.has("task_id") || !["runs", "diagnostics", "message"].iter().any(|key| fields.has(key)),
        "SARIF and rdjson need a file per task, such as DIR/<task_id>.sarif, and `--reviews DIR`"
    );
    let id = fields.word("task_id")?.context("the row has no `task_id`")?;
    ensure!(fields.has("issues"), "the row has no `issues`; a review that found nothing has `\"issues\": []`");
    Ok((id, read_issues(fields.list("issues")?)?))
}

/// Unlike a model's reply, a file can be corrected, so a place that can't be read is an error.
fn read_issues(items: &[Value]) -> Result<Review> {
    let mut review = issues::read(items)?;
    review.unreadable_place.take().map_or(Ok(review), Err)
}

fn warn_of_losses(path: &Path, reviews: &BTreeMap<String, Review>, tasks: &[TaskInfo]) {
    let warn = |what: &str, affects: fn(Option<&Review>) -> bool| {
        let ids: Vec<&str> = tasks.iter().map(|task| task.id.as_str()).filter(|id| affects(reviews.get(*id))).collect();
        if !ids.is_empty() {
            tracing::warn!("{}: {what} for {} ({})", path.display(), count(ids.len(), "task"), some_of(&ids));
        }
    };
    warn("a missing review counts as failed", |review| review.is_none());
    warn(&format!("only the first {MOST_ISSUES} issues are scored"), |review| review.is_some_and(|r| r.surplus > 0));
    warn("issues with an empty `body` are skipped", |review| review.is_some_and(|r| r.empty > 0));
    warn("severities other than P0, P1 and P2 are ignored", |review| review.is_some_and(|r| r.unknown_severities > 0));
}
