//! Scores stored reviews and verdicts again, into a new entry. No plugin runs.
//!
//! An [`Original`] is only ever read. `records` makes the new entry's records from it.

mod records;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::services::embed::Embedder;
use crate::storage::dataset::Dataset;
use crate::storage::files;
use crate::storage::folder;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{Manifest, Participant};
use crate::storage::folder::record::Record;
use crate::storage::folder::reference::{self, Foreign};
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::words::hinted;

/// An entry to rescore.
pub struct Original {
    /// With links resolved, so that two paths to one folder are equal.
    pub path: PathBuf,
    /// The new entry's name, which is at first the folder's.
    pub name: String,
    kind: Kind,
}

enum Kind {
    Own(Box<Entry>),
    Foreign(Foreign),
}

impl Original {
    /// The entry at `path`, or all the entries of the run there.
    pub fn find(path: &Path) -> Result<Vec<Self>> {
        let advice = "name an entry's folder, of reviewbox or of the reference harness, or the run that holds it";
        if !path.is_dir() {
            return Err(hinted(anyhow!("there is no folder {}", path.display()), advice));
        }
        if let Some(entry) = Self::open(path)? {
            return Ok(vec![entry]);
        }
        let children = folder::subfolders(path)?.into_iter();
        let entries: Vec<Self> = children.filter_map(|child| Self::open(&child).transpose()).collect::<Result<_>>()?;
        if entries.is_empty() {
            return Err(hinted(anyhow!("{} has no stored reviews", path.display()), advice));
        }
        Ok(entries)
    }

    /// None when the folder is no entry.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let kind = match Entry::open(path)? {
            Some(entry) if !matches!(entry.manifest.reviewer, Participant::Stored { .. }) => Kind::Own(entry.into()),
            // What was rescored once still has the other harness's files, which say more than its records.
            _ if reference::is_entry(path) => Kind::Foreign(Foreign::open(path)?),
            _ => return Ok(None),
        };
        let resolved = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let name = path.file_name().or(resolved.file_name()).unwrap_or_default().to_string_lossy();
        Ok(Some(Self { name: files::safe_name(&name), path: resolved, kind }))
    }

    /// Fails unless the dataset has all the entry's tasks.
    pub fn check(&self, dataset: &Dataset) -> Result<()> {
        let mut lacking: Vec<&str> = match &self.kind {
            Kind::Own(entry) => entry.manifest.planned().map(|(_, task)| task).collect(),
            Kind::Foreign(foreign) => foreign.records.iter().map(|listed| listed.task.as_str()).collect(),
        };
        lacking.retain(|task| dataset.task(task).is_none());
        lacking.sort_unstable();
        lacking.dedup();
        if lacking.is_empty() {
            return Ok(());
        }
        let error = anyhow!(dataset.lacks(&lacking)).context(format!("cannot score {}", self.path.display()));
        Err(hinted(error, "name the dataset that it was run on with `--dataset`"))
    }

    /// The new entry's manifest.
    pub fn manifest(&self, dataset: Identity, embedder: Identity) -> Manifest {
        let old = match &self.kind {
            Kind::Foreign(foreign) => return foreign.manifest(&self.name, dataset, embedder),
            Kind::Own(entry) => &entry.manifest,
        };
        let judge = match &old.judge {
            // The judge saw other comments or vectors than this manifest names, so its verdicts must
            // not pass for those of a run with these.
            Participant::Plugin(judge)
                if old.dataset.digest != dataset.digest || old.embedder.digest != embedder.digest =>
            {
                let conditions = Digest::of_json(&(judge, &old.dataset.digest, &old.embedder.digest));
                Participant::Stored { name: format!("{}@{}", old.judge.label(), conditions.short()) }
            }
            judge => judge.clone(),
        };
        Manifest { name: self.name.clone(), dataset, embedder, judge, rescored: true, ..old.clone() }
    }

    /// Whether an entry made in the same way has anything that the new one, with `manifest`, would lack.
    pub fn would_lose_work_of(&self, other: &Entry, manifest: &Manifest) -> Result<bool> {
        let planned: HashSet<_> = manifest.planned().map(|(context, task)| (&context.name, task)).collect();
        if other.manifest.repeats > manifest.repeats
            || other.manifest.planned().any(|(context, task)| !planned.contains(&(&context.name, task)))
        {
            return Ok(true);
        }
        let Kind::Own(entry) = &self.kind else { return Ok(false) };
        for theirs in other.records()? {
            let theirs = theirs?;
            let path = entry.record_path(&theirs.task, &theirs.context, theirs.repeat);
            let ours = files::read_json_if_present::<Record>(&path)?;
            let same = ours.is_some_and(|ours| {
                (ours.status, ours.issues, ours.verdicts) == (theirs.status, theirs.issues, theirs.verdicts)
            });
            // A record that a run made can be replayed from its store, and a rescored one can't.
            if theirs.stored.review.is_some() || (theirs.paper.is_some() && !same) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes the new entry at `path`, and its tasks and texts to the store of the run around that.
    /// Returns it with the number of its records that are unfinished.
    pub async fn rescore(&self, dataset: &Dataset, embedder: &Embedder, path: &Path) -> Result<(Entry, usize)> {
        self.check(dataset)?;
        if let Kind::Own(old) = &self.kind
            && old.manifest.dataset.digest != dataset.identity().digest
        {
            tracing::warn!("{} was judged on another version of the dataset", self.path.display());
        }
        let entry = Entry { path: path.to_owned(), manifest: self.manifest(dataset.identity(), embedder.identity()) };
        entry.save_manifest()?;
        let finished = records::write_all(&self.kind, dataset, embedder, &entry).await?;
        reference::write_report(&entry)?;
        let unfinished = entry.planned_records().saturating_sub(finished);
        Ok((entry, unfinished))
    }
}
