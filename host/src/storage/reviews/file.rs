//! One file of every task's review: JSON Lines or CSV, with a row for each task or for each issue.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use super::{Review, keys};
use crate::storage::dataset::Dataset;
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::place;
use crate::values::words::hinted;

pub fn read(path: &Path, dataset: &Dataset) -> Result<BTreeMap<String, Review>> {
    let mut reviews: BTreeMap<String, Review> = BTreeMap::new();
    // A task's first line, and whether that holds its whole review.
    let mut first_rows: BTreeMap<String, (usize, bool)> = BTreeMap::new();
    for row in RowFile::open(path)?.rows_or_table("task_id")? {
        let row = row?;
        let bad = |cause| BadInput::at(path.display(), row.span.line, cause);
        let (id, items, is_whole) = read_row(&row.value).map_err(bad)?;
        if let Some((first, _)) = first_rows.get(&id).filter(|(_, was_whole)| is_whole || *was_whole) {
            let error = bad(anyhow!("task {id} already has a review, on line {first}"));
            return Err(hinted(error, "put all of a task's issues in one row"));
        }
        first_rows.entry(id.clone()).or_insert((row.span.line, is_whole));
        let review = reviews.entry(id).or_default();
        keys::issues(items, &mut review.warnings).and_then(|items| review.extend(&items)).map_err(bad)?;
    }

    let mut unknown: Vec<&String> = first_rows.keys().filter(|id| dataset.task(id).is_none()).collect();
    unknown.sort_by_key(|id| first_rows[*id]);
    if let Some(first) = unknown.first() {
        let error = BadInput::at(path.display(), first_rows[*first].0, dataset.lacks(&unknown));
        return Err(hinted(error, "name the dataset that was reviewed with `--dataset`, or remove those rows"));
    }
    // A run places every path. These can't wait, or the reviews' digest would depend on the tool's machine.
    let is_local = |path: &str| place::is_absolute(path) || path.contains('\\') || path.starts_with("./");
    for (id, review) in &mut reviews {
        if review.read.issues.iter().filter_map(|issue| issue.file.as_deref()).any(is_local) {
            let task = dataset.load(id)?;
            place::place(&mut review.read.issues, &task.pull_request.diff, Some(&task.info));
        }
    }
    Ok(reviews)
}

/// The row's task and issues, and whether those are all that the task has.
fn read_row(row: &Value) -> Result<(String, &[Value], bool)> {
    let fields = Fields::of(row)?;
    ensure!(
        fields.has("task_id") || !["runs", "diagnostics", "message"].iter().any(|key| fields.has(key)),
        "SARIF and rdjson need a file per task, such as DIR/<task_id>.sarif, and `--reviews DIR`"
    );
    let id = fields.word("task_id")?.context("the row has no `task_id`")?;
    if fields.has("issues") {
        return Ok((id, fields.list("issues")?, true));
    }
    ensure!(
        fields.has("body"),
        "the row has no `issues`, nor the `body` of one issue; a review that found nothing has `\"issues\": []`, \
         or an empty `body`"
    );
    Ok((id, if keys::is_blank(fields) { &[] } else { std::slice::from_ref(row) }, false))
}
