//! One entry's folder: its manifest and its records.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::manifest::Manifest;
use super::record::Record;
use super::store::{self, Store};
use super::{FORMAT, reference};
use crate::storage::files::{self, Flaw};
use crate::values::task::TaskInfo;
use crate::values::words::hinted;

pub(super) const MANIFEST: &str = "manifest.json";
const RECORDS: &str = "records";
const REPEAT: &str = "repeat-";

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
        // The user's own link to an entry is followed, and one in a run folder is not.
        if [store::FOLDER, super::SUMMARY].iter().any(|part| files::parent(path).join(part).exists()) {
            files::check_plain(path.components().as_path())?;
        }
        if has_our_parts(path) {
            files::check_all_plain(path)?;
        }
        let file = path.join(MANIFEST);
        let Some(Versioned { format }) = files::read_json_if_present(&file)? else {
            return Ok(None);
        };
        if format > FORMAT {
            let error = anyhow!("{} has format {format}, and this reviewbox reads up to {FORMAT}", file.display());
            return Err(hinted(error, "upgrade reviewbox"));
        }
        let entry = Self { path: path.to_owned(), manifest: files::read_json(&file)? };
        entry.manifest.check().map_err(|cause| Flaw::of(&file, format!("is damaged: {cause}")))?;
        entry.store().check_folders()?;
        Ok(Some(entry))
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
        if self.manifest.repeats == 1 { self.path.clone() } else { self.path.join(format!("{REPEAT}{repeat}")) }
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

    /// The files of the records written so far, by repeat, context and task. A planned record
    /// without one is unfinished.
    pub fn record_files(&self) -> Result<Vec<PathBuf>> {
        let contexts: BTreeSet<String> = self.manifest.contexts.iter().map(|it| files::safe_name(&it.name)).collect();
        let is_planned =
            |folder: &&PathBuf| folder.file_name().is_some_and(|name| contexts.contains(&*name.to_string_lossy()));
        let mut paths = Vec::new();
        for repeat in 1..=self.manifest.repeats {
            for folder in files::list(&self.repeat_path(repeat).join(RECORDS))?.iter().filter(is_planned) {
                paths.extend(files::list(folder)?);
            }
        }
        Ok(paths)
    }

    /// Reads the records one at a time, and passes over damaged ones.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
        let paths =
            self.record_files().with_context(|| format!("cannot list the records of {}", self.manifest.name))?;
        Ok(paths.into_iter().filter_map(|path| read_record(&path).transpose()))
    }

    /// Names and removes the files that are no longer JSON, so that they are made again.
    pub fn remove_damaged(&self) -> Result<()> {
        files::walk(&self.path, &mut |path| {
            let is_ours = path.extension().is_some_and(|end| end == "json");
            if is_ours && files::unless_flawed(files::read_json::<IgnoredAny>(path), "making it again")?.is_none() {
                files::remove(path)?;
            }
            Ok(())
        })
    }
}

/// None for a damaged record, which is named and counts as unfinished.
pub fn read_record(path: &Path) -> Result<Option<Record>> {
    files::unless_flawed(files::read_json(path), "its record counts as unfinished until its run is resumed")
}

/// Whether a folder has any part of an entry, of ours or of the reference harness.
pub(super) fn has_our_parts(folder: &Path) -> bool {
    let mut children = fs_err::read_dir(folder).into_iter().flatten().flatten();
    children.any(|child| is_part(&child.file_name().to_string_lossy()))
}

/// Whether a folder holds nothing, or only what is left of an entry that reviewbox made.
pub(super) fn is_wreck(folder: &Path) -> bool {
    let Ok(children) = fs_err::read_dir(folder) else { return false };
    let names = children.flatten().filter(|it| !files::is_partial(&it.path())).map(|it| it.file_name());
    let names: Vec<String> = names.map(|name| name.to_string_lossy().into_owned()).collect();
    // Another program's manifest.json is at least JSON.
    let is_ours = |name: &String| match name.as_str() {
        MANIFEST => files::read_json::<IgnoredAny>(&folder.join(name)).is_err(),
        name => name == RECORDS || name.starts_with(REPEAT),
    };
    names.is_empty() || names.iter().all(|name| is_part(name)) && names.iter().any(is_ours)
}

fn is_part(name: &str) -> bool {
    [MANIFEST, RECORDS].contains(&name) || name.starts_with(REPEAT) || reference::is_part(name)
}
