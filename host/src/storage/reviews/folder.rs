//! A folder with a tool's output for each task, in files named `<task_id>.sarif` and the like.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use reviewbox_sdk::Diff;

use super::{Review, output};
use crate::storage::dataset::Dataset;
use crate::storage::files;
use crate::storage::input::issues::MOST_ISSUES;
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::place::place;
use crate::values::words::{hinted, some_of};

const ENDINGS: [&str; 6] = [".sarif.json", ".sarif", ".rdjson", ".rdjsonl", ".json", ".jsonl"];

pub fn read(folder: &Path, dataset: &Dataset) -> Result<BTreeMap<String, Review>> {
    let by_stem: BTreeMap<&str, &str> = dataset.tasks().iter().map(|task| (&*task.file_stem, &*task.id)).collect();
    let (mut files, mut ignored, mut unknown) = (BTreeMap::new(), Vec::new(), Vec::new());
    for path in files::list(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let Some(ending) = ENDINGS.iter().find(|ending| name.to_ascii_lowercase().ends_with(*ending)) else {
            ignored.push(name);
            continue;
        };
        let stem = &name[..name.len() - ending.len()];
        match dataset.task(stem).map(|task| task.id.as_str()).or_else(|| by_stem.get(stem).copied()) {
            None => unknown.push(stem.to_owned()),
            Some(id) => {
                if let Some(other) = files.insert(id, path) {
                    bail!("task {id} has two reviews, {} and {name}", other.display());
                }
            }
        }
    }
    if !unknown.is_empty() {
        let advice = "a folder is one review, with a file per task; name files of JSON Lines one by one (DIR/*.jsonl)";
        return Err(hinted(anyhow!("{}: {}", folder.display(), dataset.lacks(&unknown)), advice));
    }
    if !ignored.is_empty() {
        tracing::warn!("{}: only SARIF, rdjson and JSON files are read, not {}", folder.display(), some_of(&ignored));
    }
    let read = |(id, path): (&str, std::path::PathBuf)| Ok((id.to_owned(), read_file(&path, id, dataset)?));
    files.into_iter().map(read).collect()
}

fn read_file(path: &Path, id: &str, dataset: &Dataset) -> Result<Review> {
    let mut file = RowFile::open(path)?;
    // A tool that crashed leaves an empty file, which mustn't pass for a clean result.
    let name = path.to_string_lossy().to_ascii_lowercase();
    ensure!(name.ends_with("jsonl") || file.holds_json()?, BadInput::at(path.display(), 1, output::NOT_JSON));
    let task = dataset.load(id)?;
    let diff = Diff::parse(&task.pull_request.diff);
    let (mut review, mut is_hollow) = (Review::default(), true);
    for row in file.rows()? {
        let row = row?;
        let mut read = || {
            let fields = Fields::of(&row.value)?;
            if let Some(stated) = fields.word("task_id")? {
                ensure!(stated == id, "the file is named for task {id}, but its `task_id` is {stated}");
            }
            // One more than is scored shows that there were more.
            let items = output::issues_in(&row.value, &diff, MOST_ISSUES + 1, &mut review.warnings)?;
            is_hollow &= items.is_empty() && !fields.has("runs");
            review.extend(&items)
        };
        read().map_err(|cause| BadInput::at(path.display(), row.span.line, cause))?;
    }
    let is_sarif = name.ends_with(".sarif") || name.ends_with(".sarif.json");
    ensure!(!(is_sarif && is_hollow), BadInput::at(path.display(), 1, "this is not SARIF: it has no `runs`"));
    place(&mut review.read.issues, &task.pull_request.diff, Some(&task.info));
    Ok(review)
}
