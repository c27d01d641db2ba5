//! The work that a run's entries share. Files here are named by digest and never change.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::record::Stored;
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::task::Task;

pub const FOLDER: &str = "store";
const RECEIPTS: &str = "receipts";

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
    fn folder(self) -> &'static str {
        match self {
            Self::Context => "contexts",
            Self::Review => "reviews",
            Self::Verdicts => "verdicts",
        }
    }
}

/// Says that a call was answered and paid for, so that no later go makes it again.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub call: Digest,
    #[serde(flatten)]
    pub charge: Charge,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub cost_usd: f64,
    /// The tokens in and out, when the model had no price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unpriced_tokens: Option<(u64, u64)>,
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
        self.put("calls", "json", bytes)
    }

    pub fn call(&self, digest: &Digest) -> Result<Vec<u8>> {
        self.get("calls", "json", digest)
    }

    pub fn put_receipt(&self, key: &Digest, receipt: &Receipt) -> Result<()> {
        files::write_json(&self.path(RECEIPTS, key, "json"), receipt)
    }

    pub fn check_receipt(&self, key: &Digest, expected: &Receipt) -> Result<()> {
        let path = self.path(RECEIPTS, key, "json");
        ensure!(files::read_json::<Receipt>(&path)? == *expected, "{} does not agree with its call", path.display());
        Ok(())
    }

    /// The call that was paid for under this key, if there was one.
    pub fn paid_call(&self, key: &Digest) -> Option<(Digest, Vec<u8>)> {
        let read = || -> Result<_> {
            let receipt: Option<Receipt> = files::read_json_if_present(&self.path(RECEIPTS, key, "json"))?;
            receipt.map(|receipt| Ok((receipt.call.clone(), self.call(&receipt.call)?))).transpose()
        };
        read().inspect_err(|error| tracing::warn!("{error:#}; making that call again")).ok()?
    }

    /// What each of the run's paid calls cost.
    pub fn charges(&self) -> Result<Vec<Charge>> {
        let charge = |path: PathBuf| Ok(files::read_json::<Receipt>(&path)?.charge);
        files::list(&self.root.join(RECEIPTS))?.into_iter().map(charge).collect()
    }

    pub fn put_outcome(&self, stage: Stage, id: &StageId, outcome: &impl Serialize) -> Result<()> {
        files::write_json(&self.outcome_path(stage, id), outcome)
    }

    pub fn outcome<T: DeserializeOwned>(&self, stage: Stage, id: &StageId) -> Result<T> {
        files::read_json(&self.outcome_path(stage, id))
    }

    /// The last attempt that has an outcome.
    pub fn last_attempt(&self, stage: Stage, key: &Digest) -> Option<StageId> {
        let attempts = (0..).map(|attempt| StageId { key: key.clone(), attempt });
        attempts.take_while(|id| self.outcome_path(stage, id).exists()).last()
    }

    pub fn outcome_path(&self, stage: Stage, id: &StageId) -> PathBuf {
        self.path(stage.folder(), id, "json")
    }

    /// Fails unless all that a record was made from is here.
    pub fn check_holds(&self, stored: &Stored) -> Result<()> {
        #[derive(Deserialize)]
        struct Taped {
            calls: Vec<Digest>,
        }
        let mut paths = Vec::from_iter(stored.task.iter().map(|task| self.path("tasks", task, "json")));
        paths.extend(stored.text.iter().map(|text| self.path("texts", text, "txt")));
        for (stage, id) in
            [(Stage::Context, &stored.context), (Stage::Review, &stored.review), (Stage::Verdicts, &stored.verdicts)]
        {
            let Some(id) = id else { continue };
            let Taped { calls } = self.outcome(stage, id)?;
            paths.extend(calls.iter().map(|call| self.path("calls", call, "json")));
        }
        match paths.iter().find(|path| !path.exists()) {
            Some(path) => bail!("{} is missing", path.display()),
            None => Ok(()),
        }
    }

    /// The files that don't match their digests, and the receipts without their calls, with causes.
    pub fn damaged_files(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut damaged = Vec::new();
        for kind in ["tasks", "texts", "plugins", "calls"] {
            for path in files::list(&self.root.join(kind))? {
                let digest = std::fs::read(&path).map(|bytes| Digest::of(bytes).to_string());
                if !digest.is_ok_and(|digest| path.file_stem().is_some_and(|stem| *stem == *digest)) {
                    damaged.push((path, "it does not match its digest".to_owned()));
                }
            }
        }
        for path in files::list(&self.root.join(RECEIPTS))? {
            if !files::read_json(&path).is_ok_and(|receipt: Receipt| self.path("calls", &receipt.call, "json").exists())
            {
                damaged.push((path, "it names no stored call".to_owned()));
            }
        }
        Ok(damaged)
    }

    fn put(&self, kind: &str, extension: &str, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        let path = self.path(kind, &digest, extension);
        // A power cut can leave a renamed file short.
        if !path.metadata().is_ok_and(|file| file.len() == bytes.len() as u64) {
            files::write(&path, bytes)?;
        }
        Ok(digest)
    }

    fn get(&self, kind: &str, extension: &str, digest: &Digest) -> Result<Vec<u8>> {
        let path = self.path(kind, digest, extension);
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(Digest::of(&bytes) == *digest, "{} does not match its digest", path.display());
        Ok(bytes)
    }

    fn path(&self, kind: &str, name: &impl fmt::Display, extension: &str) -> PathBuf {
        self.root.join(kind).join(format!("{name}.{extension}"))
    }
}
