//! The work that a run's entries share. Files here are named by digest and never change.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ledger::Receipt;
use super::record::Stored;
use crate::storage::files::{self, DurableFolders, Flaw};
use crate::values::digest::Digest;
use crate::values::task::Task;

pub const FOLDER: &str = "store";
const CALLS: &str = "calls";
pub(super) const RECEIPTS: &str = "receipts";
pub(super) const BATCHES: &str = "batches";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// One go of one plugin at one input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StageId {
    pub key: Digest,
    /// Counted from 0. `--retry-failed` and a judge's fault lead to the next.
    pub attempt: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Context,
    Review,
    Verdicts,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Context, Self::Review, Self::Verdicts];

    pub(super) fn folder(self) -> &'static str {
        match self {
            Self::Context => "contexts",
            Self::Review => "reviews",
            Self::Verdicts => "verdicts",
        }
    }
}

/// Of an outcome, only its host calls.
#[derive(Deserialize)]
pub(super) struct Taped {
    pub calls: Vec<Digest>,
}

impl fmt::Display for StageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.key, self.attempt)
    }
}

impl Store {
    pub fn of_run(run: &Path) -> Self {
        Self { root: run.join(FOLDER) }
    }

    pub fn exists(&self) -> bool {
        self.root.is_dir()
    }

    /// Keeps a task, so that reports and replays need no dataset.
    pub fn put_task(&self, task: &Task) -> Result<Digest> {
        self.put("tasks", "json", &serde_json::to_vec(task)?)
    }

    pub fn task(&self, digest: &Digest) -> Result<Task> {
        serde_json::from_slice(&self.get("tasks", "json", digest)?)
            .with_context(|| format!("stored task {digest} is damaged"))
    }

    /// Keeps a context's text.
    pub fn put_text(&self, text: &str) -> Result<Digest> {
        self.put("texts", "txt", text.as_bytes())
    }

    pub fn text(&self, digest: &Digest) -> Result<String> {
        String::from_utf8(self.get("texts", "txt", digest)?).with_context(|| format!("stored text {digest} is damaged"))
    }

    /// Keeps a component, so that a replay needs nothing but the run folder.
    pub fn put_plugin(&self, bytes: &[u8]) -> Result<Digest> {
        self.put("plugins", "wasm", bytes)
    }

    pub fn plugin(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.get("plugins", "wasm", digest)
    }

    /// Keeps a host call with its reply.
    pub fn put_call(&self, bytes: &[u8]) -> Result<Digest> {
        self.put(CALLS, "json", bytes)
    }

    pub fn call(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.get(CALLS, "json", digest)
    }

    /// For one that is damaged. A new reply has its own timing, and so another name.
    pub fn remove_call(&self, digest: &Digest) -> Result<()> {
        files::remove(&self.call_path(digest))
    }

    pub(super) fn call_path(&self, digest: &Digest) -> PathBuf {
        self.path(CALLS, digest, "json")
    }

    pub(super) fn receipt_path(&self, key: &Digest) -> PathBuf {
        self.path(RECEIPTS, key, "json")
    }

    pub(super) fn receipt_paths(&self) -> Result<Vec<PathBuf>> {
        files::list(&self.root.join(RECEIPTS))
    }

    /// Where batches that were sent to a provider are noted.
    pub fn batches_path(&self) -> PathBuf {
        self.root.join(BATCHES)
    }

    /// Makes the folders for paid work, and puts the names that lead to them on the disk.
    pub(super) fn prepare_to_pay(&self) -> Result<DurableFolders> {
        let folders = [CALLS, RECEIPTS].map(|kind| self.root.join(kind));
        folders.iter().try_for_each(fs_err::create_dir_all)?;
        // A folder above the run may be one that can be entered and not read.
        let _ = files::sync_folder(files::parent(files::parent(&self.root)));
        files::sync_folder(files::parent(&self.root)).and_then(|()| files::sync_folder(&self.root))?;
        Ok(DurableFolders::new(folders.into()))
    }

    /// Refuses a link among its folders. Each file is checked as it is read.
    pub(super) fn check_folders(&self) -> Result<()> {
        files::check_plain(&self.root)?;
        files::list(&self.root)?.iter().try_for_each(|kind| files::check_plain(kind))
    }

    /// Keeps an outcome that no plugin made, whose id is of its content.
    pub fn put_given(&self, stage: Stage, id: &StageId, outcome: &impl Serialize) -> Result<()> {
        put_whole(&self.outcome_path(stage, id), &files::json_bytes(outcome)?)
    }

    pub fn put_outcome(&self, stage: Stage, id: &StageId, outcome: &impl Serialize) -> Result<()> {
        files::write_json(&self.outcome_path(stage, id), outcome)
    }

    pub fn outcome<T: DeserializeOwned>(&self, stage: Stage, id: &StageId) -> Result<T> {
        files::read_json(&self.outcome_path(stage, id))
    }

    /// The last attempt that has an outcome. Those before `latest` may have been made under another key.
    pub fn last_attempt(&self, stage: Stage, key: &Digest, latest: u32) -> Option<StageId> {
        let mut last = None;
        for attempt in 0.. {
            let id = StageId { key: key.clone(), attempt };
            if self.outcome_path(stage, &id).exists() {
                last = Some(id);
            } else if attempt >= latest {
                break;
            }
        }
        last
    }

    pub fn outcome_path(&self, stage: Stage, id: &StageId) -> PathBuf {
        self.path(stage.folder(), id, "json")
    }

    /// Fails unless all that a record was made from is here.
    pub fn check_holds(&self, stored: &Stored) -> Result<()> {
        let mut paths = Vec::from_iter(stored.task.iter().map(|task| self.path("tasks", task, "json")));
        paths.extend(stored.text.iter().map(|text| self.path("texts", text, "txt")));
        for stage in Stage::ALL {
            let Some(id) = stored.of(stage) else { continue };
            let Taped { calls } = self.outcome(stage, id)?;
            paths.extend(calls.iter().map(|call| self.call_path(call)));
        }
        match paths.iter().find(|path| !path.exists()) {
            Some(path) => bail!("{} is missing", path.display()),
            None => Ok(()),
        }
    }

    /// The files that don't match their digests, and the receipts without their calls, with causes.
    pub fn damaged_files(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut damaged = Vec::new();
        for kind in ["tasks", "texts", "plugins", CALLS] {
            for path in files::list(&self.root.join(kind))? {
                let digest = files::read_if_present(&path)?.map(|bytes| Digest::of(bytes).to_string());
                if digest.is_none_or(|digest| path.file_stem().is_none_or(|stem| *stem != *digest)) {
                    damaged.push((path, "it does not match its digest".to_owned()));
                }
            }
        }
        let is_stored = |call: Digest| self.call_path(&call).exists();
        for path in self.receipt_paths()? {
            if !files::read_json(&path).is_ok_and(|receipt: Receipt| receipt.call.is_none_or(is_stored)) {
                damaged.push((path, "it names no stored call".to_owned()));
            }
        }
        Ok(damaged)
    }

    fn put(&self, kind: &str, extension: &str, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        put_whole(&self.path(kind, &digest, extension), bytes).map(|()| digest)
    }

    fn get(&self, kind: &str, extension: &str, digest: &Digest) -> Result<Vec<u8>> {
        let path = self.path(kind, digest, extension);
        let bytes = files::read_if_present(&path)?.ok_or_else(|| Flaw::of(&path, "is missing"))?;
        ensure!(Digest::of(&bytes) == *digest, Flaw::of(&path, "does not match its digest"));
        Ok(bytes)
    }

    fn path(&self, kind: &str, name: &impl fmt::Display, extension: &str) -> PathBuf {
        self.root.join(kind).join(format!("{name}.{extension}"))
    }
}

/// Writes a file that can have only these bytes, unless it has them. A power cut can leave it short, or all zeros.
fn put_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    match files::read_if_present(path)? {
        Some(there) if there == bytes => return Ok(()),
        Some(_) => tracing::warn!("{} is damaged; making it again", path.display()),
        None => {}
    }
    files::write(path, bytes)
}
