//! Datasets that are known by name, and are downloaded on first use.

pub mod public;

use anyhow::Result;

use self::public::Revision;
use crate::storage::dataset::{Dataset, DatasetSpec, Layout};

pub async fn open(spec: &DatasetSpec) -> Result<Dataset> {
    Dataset::open(locate(spec).await?)
}

pub async fn locate(spec: &DatasetSpec) -> Result<Layout> {
    let revision = spec.dataset.as_ref().or(spec.prs.as_ref()).map(|word| Revision::named(word)).transpose()?;
    let pulled = match revision.flatten() {
        Some(revision) => Some((public::NAME, revision.download().await?.folder)),
        None => None,
    };
    Layout::find(spec, pulled)
}
