//! `import.json`: what an import holds, whose it is, and what it lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::services::catalog::benchmark::Benchmark;
use crate::storage::dataset::native::NativeTask;
use crate::storage::files;
use crate::storage::folder::FORMAT;
use crate::values::digest::Digest;
use crate::values::review::Standing;

const RECORD: &str = "import.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub benchmark: String,
    pub title: String,
    pub url: String,
    /// None when it was read from a folder.
    pub commit: Option<String>,
    pub licence: String,
    pub credit: String,
    pub tasks: usize,
    pub clean_tasks: usize,
    pub expected_comments: usize,
    pub optional_comments: usize,
    pub wrong_comments: usize,
    /// The files for `--reviews`, from the dataset's folder.
    pub reviews: Vec<String>,
    /// Why a task's diff could not be had, by its id.
    pub left_out: BTreeMap<String, String>,
    pub(super) task_ids: BTreeSet<String>,
    /// Of all other files, so that a later import can tell whether they were edited.
    files_digest: Option<Digest>,
}

impl Record {
    pub(super) fn of(benchmark: &Benchmark, commit: Option<String>) -> Self {
        Self {
            format: FORMAT,
            benchmark: benchmark.name.into(),
            title: benchmark.title.into(),
            url: benchmark.url(),
            commit,
            licence: benchmark.licence.into(),
            credit: benchmark.credit.into(),
            ..Self::default()
        }
    }

    pub(super) fn count(&mut self, task: &NativeTask) {
        self.task_ids.insert(task.id.clone());
        self.tasks += 1;
        self.clean_tasks += usize::from(task.clean);
        for (comment, _) in &task.comments {
            *match comment.standing {
                Standing::Expected => &mut self.expected_comments,
                Standing::Optional => &mut self.optional_comments,
                Standing::Wrong => &mut self.wrong_comments,
            } += 1;
        }
    }

    /// Writes it beside the files that it describes.
    pub(super) fn save(&mut self, root: &Path) -> Result<()> {
        self.files_digest = Some(files_digest(root)?);
        files::write_json(&root.join(RECORD), self)
    }

    pub fn attribution(&self) -> String {
        let commit = self.commit.as_ref().map(|commit| format!(" at {commit:.7}")).unwrap_or_default();
        format!("{} ({}{commit}), {} licence. {}.", self.title, self.url, self.licence, self.credit)
    }
}

/// The earlier import in a folder, or None if that is empty. Anything else there must not be replaced.
pub(super) fn unedited(out: &Path) -> Result<Option<Record>> {
    if files::list(out)?.is_empty() {
        return Ok(None);
    }
    let record: Option<Record> = files::read_json_if_present(&out.join(RECORD))?;
    let record = record.with_context(|| format!("{} is not empty", out.display()))?;
    ensure!(record.files_digest == Some(files_digest(out)?), "{} was edited after it was imported", out.display());
    Ok(Some(record))
}

fn files_digest(root: &Path) -> Result<Digest> {
    files::digest_all(root, files::list(root)?, |path| path == root.join(RECORD))
}
