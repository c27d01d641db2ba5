//! Choosing some of a dataset's tasks: `--split`, `--tasks` and `--limit`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Dataset, parse};
use crate::storage::files;
use crate::storage::input::{self, BadInput, Fields, RowFile, as_id, is_same_key};
use crate::values::task::TaskInfo;
use crate::values::words::{hinted, some_of};

const HEADING: &str = "task_id";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub split: Option<PathBuf>,
    pub tasks: Vec<String>,
    pub limit: Option<NonZeroUsize>,
}

impl Dataset {
    /// The chosen tasks, each once, in the order in which they were named.
    pub fn select(&self, selection: &Selection) -> Result<Vec<TaskInfo>> {
        let mut ids = match &selection.split {
            Some(split) => self.read_split(&self.find_split(split)?)?,
            None => self.tasks.iter().map(|task| task.id.clone()).collect(),
        };
        if !selection.tasks.is_empty() {
            let named: Vec<String> =
                selection.tasks.iter().map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()).collect();
            let unknown: Vec<_> = named.iter().filter(|id| self.task(id).is_none()).collect();
            ensure!(unknown.is_empty(), "`--tasks`: {}", self.lacks(&unknown));
            ensure!(!named.is_empty(), "`--tasks` names no task");
            let split = BTreeSet::from_iter(&ids);
            let outside: Vec<_> = named.iter().filter(|id| !split.contains(id)).collect();
            ensure!(outside.is_empty(), "`--tasks`: the split has no task {}", some_of(&outside));
            ids = named;
        }
        let mut seen = BTreeSet::new();
        let tasks = ids.iter().filter(|id| seen.insert(*id)).filter_map(|id| self.task(id));
        Ok(tasks.take(selection.limit.map_or(usize::MAX, NonZeroUsize::get)).cloned().collect())
    }

    /// The files of the dataset's own splits.
    pub(super) fn splits(&self) -> Result<Vec<PathBuf>> {
        let is_split =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "json" || end == "jsonl" || end == "txt");
        Ok(files::list(&self.layout.evals)?.into_iter().filter(is_split).collect())
    }

    fn find_split(&self, split: &Path) -> Result<PathBuf> {
        let splits = self.splits()?;
        let named = |name: Option<&std::ffi::OsStr>| name == Some(split.as_os_str());
        let own = splits.iter().find(|path| named(path.file_stem())).cloned();
        let given = || Some(split.to_owned()).filter(|path| path.exists());
        own.or_else(given).or_else(|| splits.iter().find(|path| named(path.file_name())).cloned()).ok_or_else(|| {
            let error =
                anyhow!("{} is neither a file nor a split of the dataset {}", split.display(), self.layout.name);
            let names: Vec<_> = splits.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
            match names[..] {
                [] => hinted(error, "this dataset has no splits; name a file with a task id on each line"),
                _ => hinted(error, format!("its splits are {}", names.join(", "))),
            }
        })
    }

    /// A split's ids, all of them known.
    pub(super) fn read_split(&self, path: &Path) -> Result<Vec<String>> {
        let ids = split_ids(path)?;
        ensure!(!ids.is_empty(), "the split {} names no tasks", path.display());
        let (unknown, lines): (Vec<&String>, Vec<usize>) =
            ids.iter().filter(|(id, _)| self.task(id).is_none()).map(|(id, line)| (id, line)).unzip();
        match lines.first() {
            Some(&line) => Err(BadInput::at(path.display(), line, self.lacks(&unknown))),
            None => Ok(ids.into_iter().map(|(id, _)| id).collect()),
        }
    }
}

/// The ids in a file, with their lines: JSON ids, whole rows, `{"task_ids": [...]}`, a table, or plain text.
fn split_ids(path: &Path) -> Result<Vec<(String, usize)>> {
    let mut file = RowFile::open(path)?;
    if !file.holds_json()? {
        let text = file.text()?;
        // JSON under a comment or a fence gets JSON's error.
        if !text.lines().any(|line| line.starts_with(['{', '['])) && !is_table(&text) {
            return Ok(plain_ids(&text));
        }
    }
    let mut ids = Vec::new();
    for row in file.rows_or_table(HEADING)? {
        let input::Row { value, span } = row?;
        let listed = ids_in(&value).map_err(|cause| BadInput::at(path.display(), span.line, cause))?;
        ids.extend(listed.into_iter().map(|id| (id, span.line)));
    }
    Ok(ids)
}

fn ids_in(row: &Value) -> Result<Vec<String>> {
    let id = |item: &Value| as_id(item).map_or_else(|| parse::task_id(Fields::of(item)?), Ok);
    match Fields::of(row) {
        Ok(fields) if fields.has("task_ids") => {
            fields.list("task_ids")?.iter().map(id).collect::<Result<_>>().context("`task_ids`")
        }
        _ => Ok(vec![id(row)?]),
    }
}

/// Ids on lines of their own or between commas. `#` begins a comment, and `task_id` is a heading.
fn plain_ids(text: &str) -> Vec<(String, usize)> {
    words(text).filter(|(word, _)| !is_same_key(word, HEADING)).map(|(id, line)| (id.to_owned(), line)).collect()
}

/// Whether the heading has a title above it or other headings beside it, which must not be taken for ids.
fn is_table(text: &str) -> bool {
    let heading = words(text).find(|(word, _)| is_same_key(word, HEADING));
    heading.is_some_and(|(_, at)| {
        words(text).take_while(|(_, line)| *line <= at).count() > 1 && words(text).any(|(_, line)| line > at)
    })
}

/// Each with its line.
fn words(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|(line, number)| line.split([',', ';', '\t', '\r']).map(move |word| (word, number)));
    words.map(|(word, number)| (word.trim().trim_matches('"'), number)).filter(|(word, _)| !word.is_empty())
}
