//! The output folder. A dataset is made aside and then moved in, so a build that stops leaves the
//! one before it as it was.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use fs_err::File;
use serde_json::Value;

use super::bots;
use crate::storage::dataset::draft::ROWS;
use crate::storage::dataset::{Dataset, DatasetSpec, Layout};
use crate::storage::files::{self, remove};
use crate::values::digest::Digest;
use crate::values::words::hinted;

pub const LEDGER: &str = "build.json";
const WORK: &str = ".build";
/// Other tools make a `.build` too.
const OWN_MARK: &str = ".build/reviewbox";
/// There while the old dataset is being exchanged for the new one.
const PUBLISHING_MARK: &str = ".build/publishing";
const FOLDERS: [&str; 3] = ["annotations", "contexts", "sources"];

pub struct Staging {
    out: PathBuf,
    /// Where the new dataset grows.
    pub root: PathBuf,
    /// Where the server's answers are kept.
    pub answers: PathBuf,
    rows: File,
    _lock: std::fs::File,
}

impl Staging {
    pub fn open(out: &Path, refresh: bool) -> Result<Self> {
        refuse_to_overwrite(out).map_err(|error| hinted(error, "choose another folder with `--out`"))?;
        let work = out.join(WORK);
        let lock = files::try_lock(&work.join(".lock"))?.ok_or_else(|| {
            let error = anyhow!("another reviewbox is writing to {}", out.display());
            hinted(error, "wait for it to end, or choose another folder with `--out`")
        })?;
        files::write(&out.join(OWN_MARK), "")?;
        files::write(&work.join(".gitignore"), "*\n")?;
        let (root, answers) = (work.join("next"), work.join("answers"));
        remove(&root)?;
        if refresh {
            remove(&answers)?;
        }
        fs_err::create_dir_all(&root)?;
        let rows = File::create(root.join(ROWS))?;
        Ok(Self { out: out.to_owned(), root, answers, rows, _lock: lock })
    }

    pub fn add_row(&mut self, row: &Value) -> Result<()> {
        Ok(self.rows.write_all(format!("{row}\n").as_bytes())?)
    }

    /// The new dataset, read as a run would read it.
    pub fn dataset(&self) -> Result<Dataset> {
        Dataset::open(Layout::find(&DatasetSpec::named(&self.root), None)?)
    }

    /// A folder without `prs.jsonl` is no dataset, so that goes first and comes last.
    pub fn publish(self) -> Result<()> {
        let Self { out, root, rows, _lock, .. } = self;
        drop(rows);
        refuse_to_overwrite(&out)?;
        let own_files = |folder: &Path| {
            files::read_json_if_present(&folder.join(LEDGER)).map(|it| loose_files(&it.unwrap_or_default()))
        };
        let (earlier, loose) = (own_files(&out)?, own_files(&root)?);
        for file in &loose {
            let is_own = earlier.contains(file) || out.join(PUBLISHING_MARK).exists();
            if !is_own && out.join(file).exists() {
                let error = anyhow!("{} is in the way of a new file", out.join(file).display());
                return Err(hinted(error, "rename it, and run the same command again"));
            }
        }
        files::write(&out.join(PUBLISHING_MARK), "")?;
        for part in [ROWS].into_iter().chain(FOLDERS).chain(earlier.iter().map(String::as_str)) {
            remove(&out.join(part))?;
        }
        let parts = FOLDERS.into_iter().chain(loose.iter().map(String::as_str)).chain([LEDGER, ROWS]);
        for (part, place) in parts.map(|part| (root.join(part), out.join(part))).filter(|(part, _)| part.exists()) {
            fs_err::create_dir_all(files::parent(&place))?;
            fs_err::rename(&part, &place)?;
        }
        remove(&out.join(PUBLISHING_MARK))?;
        remove(&root)
    }

    pub fn has_earlier_dataset(&self) -> bool {
        self.out.join(ROWS).exists()
    }
}

/// Only a build's own unedited output is ever replaced.
fn refuse_to_overwrite(out: &Path) -> Result<()> {
    if out.join(PUBLISHING_MARK).exists() && !out.join(ROWS).exists() {
        return Ok(());
    }
    if FOLDERS.iter().chain([&ROWS]).any(|part| out.join(part).exists()) {
        let ledger: Value = files::read_json_if_present(&out.join(LEDGER))?.unwrap_or_default();
        let digest = ledger["files_digest"].as_str();
        let digest = digest.with_context(|| format!("{} holds files that no build wrote", out.display()))?;
        let is_unedited = files_digest(out, &ledger)?.to_string() == digest;
        ensure!(is_unedited, "the dataset in {} was edited after it was built", out.display());
    } else {
        ensure!(out.join(OWN_MARK).exists() || files::list(out)?.is_empty(), "{} is not empty", out.display());
    }
    Ok(())
}

/// A build's own files in the folders that it shares with the user.
fn loose_files(ledger: &Value) -> Vec<String> {
    let split = ledger["split"].as_str().map(|name| format!("evals/{}.json", files::safe_name(name)));
    let bots = ledger["bots"].as_array().into_iter().flatten().filter_map(|bot| bot["name"].as_str());
    bots.flat_map(bots::files_of).chain(split).collect()
}

/// Covers all that a later build would remove.
pub fn files_digest(root: &Path, ledger: &Value) -> Result<Digest> {
    let loose = loose_files(ledger);
    let parts = FOLDERS.into_iter().chain([ROWS]).chain(loose.iter().map(String::as_str)).map(|part| root.join(part));
    files::digest_all(root, parts.filter(|part| part.exists()), |_| false)
}
