//! One entry's folder: its manifest and its records.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use super::FORMAT;
use super::manifest::Manifest;
use super::record::Record;
use super::store::Store;
use crate::storage::files;
use crate::values::task::TaskInfo;
use crate::values::words::hinted;

pub(super) const MANIFEST: &str = "manifest.json";
const RECORDS: &str = "records";

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub manifest: Manifest,
}

impl Entry {
    /// None when the folder has no manifest, as the reference harness's folders don't.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let file = path.join(MANIFEST);
        let Some(Versioned { format }) = files::read_json_if_present(&file)? else {
            return Ok(None);
        };
        if format > FORMAT {
            let error = anyhow!("{} has format {format}, and this reviewbox reads up to {FORMAT}", file.display());
            return Err(hinted(error, "upgrade reviewbox"));
        }
        Ok(Some(Self { path: path.to_owned(), manifest: files::read_json(&file)? }))
    }

    pub fn save_manifest(&self) -> Result<()> {
        files::write_json(&self.path.join(MANIFEST), &self.manifest)
    }

    /// The store of the run that this entry is in.
    pub fn store(&self) -> Store {
        // `..` also finds the run from `.` or through a link, but reads badly in a message.
        let is_plain = self.path.file_name().is_some() && !self.path.is_symlink();
        Store::of_run(&self.path.parent().filter(|_| is_plain).map_or_else(|| self.path.join(".."), Path::to_owned))
    }

    /// The folder that holds one repeat's records, in the reference's layout and in ours.
    pub fn repeat_path(&self, repeat: u32) -> PathBuf {
        if self.manifest.repeats == 1 { self.path.clone() } else { self.path.join(format!("repeat-{repeat}")) }
    }

    pub fn record_path(&self, task: &TaskInfo, context: &str, repeat: u32) -> PathBuf {
        let name = format!("{}.json", files::safe_name(&task.file_stem));
        self.repeat_path(repeat).join(RECORDS).join(files::safe_name(context)).join(name)
    }

    pub fn save_record(&self, record: &Record) -> Result<()> {
        files::write_json(&self.record_path(&record.task, &record.context, record.repeat), record)
    }

    /// How many records the entry has when it is complete.
    pub fn planned_records(&self) -> usize {
        self.manifest.planned().count() * self.manifest.repeats as usize
    }

    pub fn is_complete(&self) -> Result<bool> {
        let finished =
            self.records()?.try_fold(0, |count, record| anyhow::Ok(count + usize::from(record?.is_finished())))?;
        Ok(finished == self.planned_records())
    }

    /// The files of the records written so far, by repeat, context and task. A planned record
    /// without one is unfinished.
    pub fn record_files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for repeat in 1..=self.manifest.repeats {
            for context in &self.manifest.contexts {
                paths.extend(files::list(
                    &self.repeat_path(repeat).join(RECORDS).join(files::safe_name(&context.name)),
                )?);
            }
        }
        Ok(paths)
    }

    /// Reads the records one at a time.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
        let paths =
            self.record_files().with_context(|| format!("cannot list the records of {}", self.manifest.name))?;
        Ok(paths.into_iter().map(|path| files::read_json(&path)))
    }
}
