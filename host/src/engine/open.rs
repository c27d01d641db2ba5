//! From the paths that a user names to entries' results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use tempfile::TempDir;

use crate::engine::rescore::Original;
use crate::report::results::{Results, name_apart, without_judge};
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::storage::dataset::{Dataset, DatasetSpec};
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::reference;
use crate::values::words::{hinted, some_of};

/// The results that it returns may have their records in its scratch folder, so it must outlive them.
pub struct Opener {
    /// The dataset and the embedder to rescore the reference harness's entries with.
    reference: Option<(DatasetSpec, String)>,
    /// A run folder for each of the reference harness's entries, made over into one of ours.
    scratch: Vec<TempDir>,
    rescoring: Option<(Dataset, Embedder)>,
}

impl Opener {
    pub fn new(reference: Option<(DatasetSpec, String)>) -> Self {
        Self { reference, scratch: Vec::new(), rescoring: None }
    }

    /// Every entry at these paths, each once and under a name of its own.
    pub async fn all(&mut self, paths: &[PathBuf]) -> Result<Vec<Results>> {
        let mut seen = BTreeSet::new();
        let mut results = Vec::new();
        for path in paths {
            for folder in entry_folders(path)? {
                if seen.insert(folder.clone()) {
                    results.push(self.read(&folder).await?);
                }
            }
        }
        name_apart(&mut results);
        Ok(results)
    }

    pub async fn one(&mut self, path: &Path) -> Result<Results> {
        match &entry_folders(path)?[..] {
            [only] => self.read(only).await,
            several => {
                let error = anyhow!("{} has several entries", path.display());
                Err(hinted(error, format!("name one of its folders: {}", some_of(&names(several)))))
            }
        }
    }

    async fn read(&mut self, folder: &Path) -> Result<Results> {
        if let Some(entry) = Entry::open(folder)? {
            return Results::read(entry);
        }
        let scratch = TempDir::new().context("cannot make a temporary folder")?;
        let place = scratch.path().join("entry");
        self.scratch.push(scratch);
        let entry = match self.rescoring().await? {
            Some((dataset, embedder)) => {
                let original = Original::open(folder)?.with_context(|| format!("{} is gone", folder.display()))?;
                original.rescore(dataset, embedder, &place).await?.0
            }
            None => reference::import_results(folder, &name(folder), &place)?,
        };
        Ok(Results { folder: folder.to_owned(), paper_only: self.rescoring.is_none(), ..Results::read(entry)? })
    }

    async fn rescoring(&mut self) -> Result<Option<&(Dataset, Embedder)>> {
        if self.rescoring.is_none()
            && let Some((dataset, embedder)) = &self.reference
        {
            self.rescoring = Some((catalog::open(dataset).await?, Embedder::open(embedder).await?));
        }
        Ok(self.rescoring.as_ref())
    }
}

/// The real paths of what `path` names: an entry, a run's entries, or for RUN/REVIEWER that
/// reviewer's entries. There is at least one.
fn entry_folders(path: &Path) -> Result<Vec<PathBuf>> {
    let (folders, beside) = if is_entry(path)? {
        (vec![path.to_owned()], Vec::new())
    } else if path.is_dir() {
        (entries_in(path)?, Vec::new())
    } else {
        let run = path.parent().filter(|run| *run != "").unwrap_or(Path::new("."));
        let all = if run.is_dir() { entries_in(run)? } else { Vec::new() };
        all.into_iter().partition(|folder| without_judge(&name(folder)) == name(path))
    };
    if folders.is_empty() {
        let advice = match &beside[..] {
            [] => "name a folder that `reviewbox run` wrote, such as runs/sample".to_owned(),
            others => format!("that run's entries are {}", some_of(&names(others))),
        };
        return Err(hinted(anyhow!("there is no run or entry at {}", path.display()), advice));
    }
    folders.iter().map(|it| it.canonicalize().with_context(|| format!("cannot read {}", it.display()))).collect()
}

fn entries_in(run: &Path) -> Result<Vec<PathBuf>> {
    let children = files::list(run)?.into_iter();
    children.filter_map(|child| is_entry(&child).map(|is| is.then_some(child)).transpose()).collect()
}

fn is_entry(path: &Path) -> Result<bool> {
    Ok(path.is_dir() && (Entry::open(path)?.is_some() || reference::is_entry(path)))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| name(path)).collect()
}
