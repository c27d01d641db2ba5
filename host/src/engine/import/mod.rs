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
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextOrigin, ContextPlan, Manifest, Participant};
use crate::storage::folder::record::{Record, Status, Stored};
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
    let name = files::safe_name(&format!("{tool}__judge_{judge}"));
    let reviewer = Participant::Reviews(Identity { name: tool.clone(), digest: Digest::of_json(&issues) });
    let mut manifest = Manifest::outside(name, dataset.identity(), reviewer, judge.clone(), embedder.identity());
    manifest.contexts.push(ContextPlan { name: CONTEXT.into(), origin: ContextOrigin::External, tasks });
    let entry = Entry { path: run.join(&manifest.name), manifest };
    entry.save_manifest()?;
    for (id, (issues, verdicts)) in reviews {
        let task = dataset.load(id)?;
        let (strict, paper) = scoring::scores(embedder, &task, issues, verdicts).await?;
        let record = Record {
            issues: issues.clone(),
            verdicts: verdicts.clone(),
            strict: Some(strict),
            paper: Some(paper),
            copied_words: copying::longest_copy(issues, &task.comments, &task.pull_request),
            stored: Stored { task: Some(entry.store().put_task(&task)?), ..Stored::default() },
            ..Record::outside(task.info.clone(), CONTEXT, Status::Scored, task.comments.len())
        };
        entry.save_record(&record)?;
    }
    Ok(())
}
