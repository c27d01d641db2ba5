//! `dataset import`: another benchmark in our layout, and its published results as a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::scoring;
use crate::services::catalog::import::{self, Import, Source};
use crate::services::embed::Embedder;
use crate::services::source::SourceSpec;
use crate::storage::dataset::Dataset;
use crate::storage::dataset::native::Published;
use crate::storage::files;
use crate::storage::folder::FORMAT;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextOrigin, ContextPlan, Manifest, Participant, REVISION};
use crate::storage::folder::record::{Record, StageUsage, Status, Stored};
use crate::values::copying;
use crate::values::digest::Digest;
use crate::values::identity::Identity;

/// The run folder, in the dataset's.
pub const PUBLISHED: &str = "published";
const CONTEXT: &str = "external";

pub async fn import(
    source: &Source,
    out: &Path,
    sources: &SourceSpec,
    diffs: Option<PathBuf>,
) -> Result<import::Record> {
    let import = Import::write(source, out, sources, diffs).await?;
    if !import.published.is_empty() {
        // The verdicts make the pairs, so the figures that a benchmark publishes need no model, and no download.
        let (dataset, embedder) = (import.draft.read()?, Embedder::open("lexical").await?);
        for published in &import.published {
            write_entry(published, &dataset, &embedder, &import.draft.root.join(PUBLISHED)).await?;
        }
    }
    import.finish()
}

async fn write_entry(published: &Published, dataset: &Dataset, embedder: &Embedder, run: &Path) -> Result<()> {
    let Published { tool, judge, reviews } = published;
    let issues: BTreeMap<_, _> = reviews.iter().map(|(id, (issues, _))| (id, issues)).collect();
    let tasks = reviews.keys().cloned().collect();
    let manifest = Manifest {
        format: FORMAT,
        name: files::safe_name(&format!("{tool}__judge_{judge}")),
        dataset: dataset.identity(),
        reviewer: Participant::Reviews(Identity { name: tool.clone(), digest: Digest::of_json(&issues) }),
        judge: Participant::Stored { name: judge.clone() },
        embedder: embedder.identity(),
        repeats: 1,
        limits_set: BTreeMap::new(),
        limits: BTreeMap::new(),
        shard: None,
        rescored: true,
        revision: REVISION,
        prices: BTreeMap::new(),
        contexts: vec![ContextPlan { name: CONTEXT.into(), origin: ContextOrigin::External, tasks }],
    };
    let entry = Entry { path: run.join(&manifest.name), manifest };
    entry.save_manifest()?;
    for (id, (issues, verdicts)) in reviews {
        let task = dataset.load(id)?;
        let (strict, paper) = scoring::scores(embedder, &task, issues, verdicts).await?;
        let record = Record {
            task: task.info.clone(),
            context: CONTEXT.into(),
            repeat: 1,
            status: Status::Scored,
            issues: issues.clone(),
            verdicts: verdicts.clone(),
            comments: task.comments.len(),
            strict: Some(strict),
            paper: Some(paper),
            shown: None,
            copied_words: copying::longest_copy(issues, &task.comments, &task.pull_request),
            retries: 0,
            goes: 0,
            unplaced: 0,
            usage: StageUsage::default(),
            unused: Default::default(),
            stored: Stored { task: Some(entry.store().put_task(&task)?), ..Stored::default() },
        };
        entry.save_record(&record)?;
    }
    Ok(())
}
