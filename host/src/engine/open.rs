//! From the paths that a user names to entries' results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use crate::engine::rescore::Original;
use crate::report::results::{Results, Truths, name_apart, without_judge};
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::storage::dataset::{Dataset, DatasetSpec};
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::{self, reference};
use crate::values::words::{hinted, some_of};

/// The results that it returns may have their records in its scratch folder, so it must outlive them.
pub struct Opener {
    /// The dataset and the embedder to rescore the reference harness's entries with.
    reference: Option<(DatasetSpec, String)>,
    /// A run folder for each of the reference harness's entries, made over into one of ours.
    scratch: Vec<TempDir>,
    rescoring: Option<(Dataset, Embedder)>,
    truths: Truths,
    /// Whether an entry was left out as damaged, so that what is reported is not all there is.
    pub met_damage: bool,
}

/// The real path of an entry's folder, and the entry unless it is the reference harness's.
type Found = (PathBuf, Option<Entry>);

impl Opener {
    pub fn new(reference: Option<(DatasetSpec, String)>) -> Self {
        Self { reference, scratch: Vec::new(), rescoring: None, truths: Truths::default(), met_damage: false }
    }

    /// Every entry at these paths, each once and under a name of its own.
    pub async fn all(&mut self, paths: &[PathBuf]) -> Result<Vec<Results>> {
        let mut seen = BTreeSet::new();
        let mut results = Vec::new();
        for path in paths {
            for (folder, entry) in self.find(path)? {
                if seen.insert(folder.clone()) {
                    results.push(self.read(&folder, entry).await?);
                }
            }
        }
        name_apart(&mut results);
        Ok(results)
    }

    /// Whether no entry was left out, and none of these has an unfinished record.
    pub fn found_whole(&self, results: &[Results]) -> bool {
        !self.met_damage && results.iter().all(|entry| entry.unfinished() == 0)
    }

    pub async fn one(&mut self, path: &Path) -> Result<Results> {
        match <[Found; 1]>::try_from(self.find(path)?) {
            Ok([(folder, entry)]) => self.read(&folder, entry).await,
            Err(several) => {
                let error = anyhow!("{} has several entries", path.display());
                Err(hinted(error, format!("name one of its folders: {}", some_of(&names(&several)))))
            }
        }
    }

    async fn read(&mut self, folder: &Path, entry: Option<Entry>) -> Result<Results> {
        if let Some(entry) = entry {
            let store = entry.store();
            return Results::read_with(entry, &store, &mut self.truths);
        }
        let scratch = TempDir::new().context("cannot make a temporary folder")?;
        let place = scratch.path().join("entry");
        self.scratch.push(scratch);
        if self.rescoring.is_none()
            && let Some((dataset, embedder)) = &self.reference
        {
            self.rescoring = Some((catalog::open(dataset).await?, Embedder::open(embedder).await?));
        }
        let entry = match &self.rescoring {
            Some((dataset, embedder)) => {
                let original = Original::open(folder)?.with_context(|| format!("{} is gone", folder.display()))?;
                original.rescore(dataset, embedder, &place).await?.0
            }
            None => reference::import_results(folder, &name(folder), &place)?,
        };
        Ok(Results { folder: folder.to_owned(), paper_only: self.rescoring.is_none(), ..Results::read(entry)? })
    }

    /// What `path` names: an entry, a run's entries, or for RUN/REVIEWER that reviewer's entries. There is at least one.
    fn find(&mut self, path: &Path) -> Result<Vec<Found>> {
        if path.is_dir()
            && let Some(entry) = entry_at(path)?
        {
            return Ok(vec![entry]);
        }
        let run = if path.is_dir() { path } else { path.parent().filter(|run| *run != "").unwrap_or(Path::new(".")) };
        let all = if run.is_dir() { folder::subfolders(run)? } else { Vec::new() };
        let (named, beside): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|folder| run == path || without_judge(&name(folder)) == name(path));
        let mut found = Vec::new();
        for folder in named {
            let entry = files::unless_flawed(entry_at(&folder), "that entry is left out")?;
            self.met_damage |= entry.is_none();
            found.extend(entry.flatten());
        }
        if found.is_empty() {
            let others: Vec<Found> = beside.iter().filter_map(|folder| entry_at(folder).ok()?).collect();
            let advice = match &others[..] {
                [] => "name a folder that `reviewbox run` wrote, such as runs/sample".to_owned(),
                others => format!("that run's entries are {}", some_of(&names(others))),
            };
            return Err(hinted(anyhow!("there is no run or entry at {}", path.display()), advice));
        }
        Ok(found)
    }
}

fn entry_at(folder: &Path) -> Result<Option<Found>> {
    let entry = Entry::open(folder)?;
    if entry.is_none() && !reference::is_entry(folder) {
        return Ok(None);
    }
    let path = fs_err::canonicalize(folder)?;
    Ok(Some((path.clone(), entry.map(|entry| Entry { path, ..entry }))))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn names(found: &[Found]) -> Vec<String> {
    found.iter().map(|(path, _)| name(path)).collect()
}
