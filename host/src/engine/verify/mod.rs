//! Checks a run folder by making it again from its store, with no network.
//!
//! A `replayer` runs each plugin against its recorded host calls. The records are then scored, costed from
//! the `receipts` and written into a scratch folder, which `compare` holds against the real one.

mod compare;
mod receipts;
mod replayer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::{StreamExt, stream};
use serde::Serialize;

use self::compare::Folders;
use self::receipts::Receipts;
use self::replayer::Replayer;
use super::Engine;
use super::pipeline::{Replayed, Seen};
use crate::report;
use crate::services::embed::Embedder;
use crate::storage::dataset::Dataset;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::record::Record;
use crate::storage::folder::store::Store;
use crate::storage::folder::{self, SUMMARY, reference};
use crate::values::progress::Progress;
use crate::values::words::one_line;

/// Enough records at once to fill the embedder's batches.
const WIDTH: usize = 16;

#[derive(Default, Serialize)]
pub struct Findings {
    pub records: usize,
    /// Entries that have unfinished records. What they have is checked all the same.
    pub incomplete_entries: usize,
    /// Plugin runs that were done again.
    pub replayed: usize,
    /// Plugin runs that ended at `--timeout`, which no replay can be sure to repeat.
    pub timed_out: usize,
    /// Reviews by commands, which can't be replayed. What follows from them is checked.
    pub commands: usize,
    pub differences: Vec<Difference>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difference {
    /// Relative to the run folder.
    pub file: PathBuf,
    pub cause: String,
}

pub struct Verifier<'a> {
    engine: &'a Engine,
    run: PathBuf,
    entries: Vec<Entry>,
    model: String,
}

/// Which records to replay. None matches all.
pub struct Filter {
    pub task: String,
    pub entry: Option<String>,
    pub context: Option<String>,
    pub repeat: Option<u32>,
}

impl<'a> Verifier<'a> {
    /// `model` is the embedder to use for entries that were not scored with `lexical`.
    pub fn open(engine: &'a Engine, run: &Path, model: &str) -> Result<Self> {
        Ok(Self { engine, run: run.to_owned(), entries: folder::whole_entries(run)?, model: model.to_owned() })
    }

    /// With a dataset, also checks that the stored tasks and frozen contexts are really its own.
    pub async fn verify(&self, dataset: Option<Arc<Dataset>>) -> Result<Findings> {
        let scratch = tempfile::tempdir()?;
        let mut findings = Findings::default();
        let (seen, receipts) = (Seen::new(false), Arc::new(Receipts::read(Store::of_run(&self.run))?));
        for entry in &self.entries {
            let name = PathBuf::from(entry.path.file_name().unwrap_or_default());
            let copy = Entry { path: scratch.path().join(&name), manifest: entry.manifest.clone() };
            copy.save_manifest()?;
            // An embedder that can't be had is no fault of the folder.
            let embedder = self.embedder(entry).await?;
            match Replayer::load(self.engine, entry, embedder, dataset.clone(), seen.clone()).await {
                Ok(replayer) => self.remake(Arc::new(replayer), &receipts, copy, &mut findings).await?,
                Err(error) => findings.differences.push(Difference { file: name, cause: one_line(&error) }),
            }
        }
        findings.incomplete_entries =
            self.entries.len().saturating_sub(report::finish_replay(scratch.path(), &self.run)?.len());
        let whole = findings.differences.is_empty();
        for name in files::list(scratch.path())?.iter().filter_map(|path| path.file_name()) {
            let is_in = |entry: &&Entry| name == SUMMARY || entry.path.ends_with(name);
            let older = self.entries.iter().filter(is_in).any(|entry| entry.manifest.revision == 0);
            let folders = Folders { stored: &self.run, remade: scratch.path(), whole, older };
            folders.compare(Path::new(name), &mut findings.differences);
        }
        let is_ours = |path: &PathBuf| self.entries.iter().any(|entry| entry.path == *path);
        for path in files::list(&self.run)?.iter().filter(|path| reference::is_entry(path) && !is_ours(path)) {
            let cause = "it has no manifest.json, so there is nothing to replay".to_owned();
            findings.differences.push(Difference { file: self.relative(path), cause });
        }
        for (file, cause) in Store::of_run(&self.run).damaged_files()? {
            findings.differences.push(Difference { file: self.relative(&file), cause });
        }
        [findings.replayed, findings.timed_out, findings.commands] = seen.counts();
        findings.differences.sort();
        // A summary differs because of its parts, so those come first.
        findings.differences.sort_by_key(|difference| difference.file == Path::new(SUMMARY));
        Ok(findings)
    }

    /// Replays the matching records' plugins, for their logs.
    pub async fn replay(&self, filter: &Filter) -> Result<Vec<(PathBuf, Result<Vec<Replayed>>)>> {
        let mut replays = Vec::new();
        for entry in
            self.entries.iter().filter(|entry| filter.entry.as_ref().is_none_or(|name| *name == entry.manifest.name))
        {
            let embedder = self.embedder(entry).await?;
            let replayer = Arc::new(Replayer::load(self.engine, entry, embedder, None, Seen::new(true)).await?);
            for path in entry.record_files()? {
                let record: Record = files::read_json(&path)?;
                if filter.matches(&record) {
                    let replayer = replayer.clone();
                    let replayed = tokio::task::spawn_blocking(move || replayer.replay(&record)).await?;
                    replays.push((self.relative(&path), replayed.map(|(_, trail)| trail.replays)));
                }
            }
        }
        ensure!(!replays.is_empty(), "{} has no such record of the task {}", self.run.display(), filter.task);
        Ok(replays)
    }

    async fn remake(
        &self,
        replayer: Arc<Replayer>,
        receipts: &Arc<Receipts>,
        copy: Entry,
        findings: &mut Findings,
    ) -> Result<()> {
        let paths = replayer.entry.record_files()?;
        let bar = Progress::of_items(&copy.manifest.name, paths.len() as u64);
        let copy = Arc::new(copy);
        let remake = |path: PathBuf| {
            let (replayer, receipts, copy) = (replayer.clone(), receipts.clone(), copy.clone());
            tokio::task::spawn_blocking(move || {
                (files::read_json(&path).and_then(|record| replayer.remake(&record, &receipts, &copy)), path)
            })
        };
        let mut results = stream::iter(paths).map(remake).buffer_unordered(WIDTH);
        while let Some((result, path)) = results.next().await.transpose()? {
            findings.records += 1;
            bar.inc(1);
            if let Err(error) = result {
                findings.differences.push(Difference { file: self.relative(&path), cause: one_line(&error) });
            }
        }
        reference::write_report(&copy)
    }

    async fn embedder(&self, entry: &Entry) -> Result<Embedder> {
        let name = &entry.manifest.embedder.name;
        self.engine.embedder(if name == "lexical" { name } else { &self.model }).await
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.run).unwrap_or(path).to_owned()
    }
}

impl Filter {
    fn matches(&self, record: &Record) -> bool {
        record.task.id == self.task
            && self.context.as_ref().is_none_or(|context| *context == record.context)
            && self.repeat.is_none_or(|repeat| repeat == record.repeat)
    }
}
