//! Datasets that are known by name, and are downloaded on first use.
//!
//! The `public` set is in our layout already. Each other `benchmark` is made over into it by an `import`, for which
//! `changes` gets the diffs.

pub mod benchmark;
mod changes;
pub mod import;
pub mod public;

use anyhow::Result;

use self::benchmark::{Benchmark, Pinned};
use self::public::Revision;
use crate::services::source::SourceSpec;
use crate::storage::dataset::{Dataset, DatasetSpec, Layout};
use crate::values::words::hinted;

pub async fn open(spec: &DatasetSpec) -> Result<Dataset> {
    open_with(spec, &SourceSpec::default()).await
}

/// `sources` says where a benchmark's first use may get its commits.
pub async fn open_with(spec: &DatasetSpec, sources: &SourceSpec) -> Result<Dataset> {
    Dataset::open(locate(spec, sources).await?)
}

pub async fn locate(spec: &DatasetSpec, sources: &SourceSpec) -> Result<Layout> {
    let Some(word) = spec.dataset.as_ref().or(spec.prs.as_ref()) else { return Layout::find(spec, None) };
    if let Some(revision) = Revision::named(word)? {
        return Layout::find(spec, Some((public::NAME, revision.download().await?.folder)));
    }
    if let Some(pinned) = Pinned::named(word)? {
        let (folder, record) = import::cached(&pinned, sources, false).await?;
        let mut layout = Layout::find(spec, Some((pinned.benchmark.name, folder)))?;
        layout.is_partial = !record.left_out.is_empty();
        return Ok(layout);
    }
    Layout::find(spec, None).map_err(|error| match Benchmark::recognise(word) {
        Some((benchmark, _)) => {
            let error = anyhow::anyhow!("{} is in the layout of {}", word.display(), benchmark.title);
            hinted(error, format!("`reviewbox dataset import {} --out DIR` makes a dataset of it", word.display()))
        }
        None => error,
    })
}

/// The name and the commit in `NAME@COMMIT`.
fn split_commit(word: &str) -> (&str, Result<Option<String>>) {
    let Some((name, commit)) = word.split_once('@') else { return (word, Ok(None)) };
    let is_commit = commit.len() == 40 && commit.bytes().all(|digit| digit.is_ascii_hexdigit());
    let error = || anyhow::anyhow!("in {word}, the part after `@` should be a commit id of 40 digits");
    (name, is_commit.then(|| Some(commit.to_ascii_lowercase())).ok_or_else(error))
}
