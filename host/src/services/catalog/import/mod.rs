//! Writes another benchmark in our layout.

mod record;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use reviewbox_sdk::Diff;
use serde_json::json;
use tokio::task::spawn_blocking;

pub use self::record::Record;
use self::record::unedited;
use super::benchmark::{Benchmark, Pinned};
use super::changes::{Changes, Found};
use crate::services::source::SourceSpec;
use crate::storage::dataset::draft::Draft;
use crate::storage::dataset::native::{Change, Native, NativeTask, Published};
use crate::storage::dataset::{language, shipped};
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::progress::Progress;
use crate::values::words::{count, hinted, one_line, some_of};

const FETCHES_AT_ONCE: usize = 4;
/// The judge whose reading of the tools' comments gets the short path `reviews/TOOL.jsonl`.
const MAIN_JUDGE: &str = "openai_gpt-5.2";

pub enum Source {
    Folder(PathBuf),
    Pinned(Pinned),
}

/// An import that is written, but not yet in its place.
pub struct Import {
    pub draft: Draft,
    pub record: Record,
    pub published: Vec<Published>,
    out: PathBuf,
}

/// The folder of a benchmark in the cache. It stays as it is first made, so that runs on it resume, unless `retry`
/// asks for the tasks that were left out.
pub async fn cached(pinned: &Pinned, sources: &SourceSpec, retry: bool) -> Result<(PathBuf, Record)> {
    let name = pinned.benchmark.name;
    let folder = files::cache_dir("datasets")?.join(Digest::of_json(&(name, &pinned.commit)).short());
    let lock = folder.with_extension("lock");
    let _turn = spawn_blocking(move || files::lock(&lock)).await??;
    let kept = unedited(&folder).ok().flatten();
    if kept.is_none() {
        files::remove(&folder)?;
    }
    let record = match kept.filter(|record| !retry || record.left_out.is_empty()) {
        Some(record) => record,
        None => Import::write(&Source::Pinned(pinned.clone()), &folder, sources, None).await?.finish()?,
    };
    tracing::info!("{}", record.attribution());
    if let Some((first, cause)) = record.left_out.first_key_value().filter(|_| !retry) {
        let (tasks, ids) = (count(record.left_out.len(), "task"), some_of(&Vec::from_iter(record.left_out.keys())));
        let error = anyhow!("{name} lacks {tasks} whose diff could not be had ({ids}); for {first}: {cause}");
        let error = hinted(error, format!("`reviewbox dataset pull {name}` names them all, and tries again"));
        ensure!(record.tasks > 0, error);
        tracing::warn!("{}", one_line(&error));
    }
    Ok((folder, record))
}

impl Import {
    pub async fn write(source: &Source, out: &Path, sources: &SourceSpec, diffs: Option<PathBuf>) -> Result<Self> {
        unedited(out).map_err(choose_another)?;
        let (download, path, commit) = match source {
            Source::Folder(path) => (None, path.clone(), None),
            Source::Pinned(pinned) => {
                let (wanted, sources) = (pinned.clone(), sources.clone());
                let folder = spawn_blocking(move || wanted.download(&sources)).await??;
                let path = folder.path().to_owned();
                (Some(folder), path, Some(pinned.commit.clone()))
            }
        };
        let (benchmark, part) = recognise(&path)?;
        let Native { tasks, splits, published } = (benchmark.read)(&part)?;
        check_ids(&tasks).with_context(|| format!("cannot import {}", part.display()))?;
        let record = Record::of(benchmark, commit);
        let mut import = Self { draft: Draft::new(out)?, record, published, out: out.to_owned() };
        for notice in benchmark.notices(&part) {
            fs_err::copy(&notice, import.draft.root.join(notice.file_name().unwrap_or_default()))?;
        }
        drop(download);
        import.add_tasks(tasks, Changes::new(sources.clone(), diffs)).await?;
        for (name, mut ids) in splits {
            ids.retain(|id| import.record.task_ids.contains(id));
            if !ids.is_empty() {
                files::write_json(&import.draft.root.join(format!("evals/{name}.json")), &json!({"task_ids": ids}))?;
            }
        }
        import.add_reviews()?;
        Ok(import)
    }

    async fn add_tasks(&mut self, tasks: Vec<NativeTask>, changes: Changes) -> Result<()> {
        let (bar, changes) = (Progress::of_items(&self.record.benchmark, tasks.len() as u64), Arc::new(changes));
        let mut found = stream::iter(tasks)
            .map(move |mut task| {
                let changes = changes.clone();
                spawn_blocking(move || (changes.find(&mut task), task))
            })
            .buffered(FETCHES_AT_ONCE)
            .boxed();
        let mut guessed = Vec::new();
        while let Some(next) = found.next().await {
            match next? {
                (Ok(found), task) => {
                    guessed.extend(found.is_guess.then(|| task.id.clone()));
                    self.add_task(&task, found)?;
                }
                (Err(error), task) => drop(self.record.left_out.insert(task.id, one_line(&error))),
            }
            bar.inc(1);
        }
        if !guessed.is_empty() {
            let (pulls, ids) = (count(guessed.len(), "pull request"), some_of(&guessed));
            tracing::warn!("without GitHub's API, the default branch is taken as the base of {pulls} ({ids})");
        }
        Ok(())
    }

    fn add_task(&mut self, task: &NativeTask, Found { diff, origin, .. }: Found) -> Result<()> {
        let (stem, parsed) = (files::safe_name(&task.id), Diff::parse(&diff));
        if matches!(task.change, Change::Patch { .. }) {
            shipped::ship_added(&parsed, &self.draft.root.join("sources").join(&stem))?;
        }
        let row = json!({
            "task_id": task.id,
            "repo": origin.repo,
            "pr_number": task.number,
            "title": task.title,
            "description": task.description,
            "language": task.language.as_deref().or_else(|| language::of_diff(&parsed)),
            "repo_clone_url": origin.clone_url,
            "base_commit": origin.base_commit,
            "head_commit": origin.head_commit,
            "diff_patch": diff,
        });
        self.draft.add(&stem, &row, &task.annotation(&self.record.benchmark))?;
        self.record.count(task);
        Ok(())
    }

    fn add_reviews(&mut self) -> Result<()> {
        for published in &mut self.published {
            published.reviews.retain(|id, _| self.record.task_ids.contains(id));
        }
        self.published.retain(|published| !published.reviews.is_empty());
        let main = self.published.iter().map(|it| it.judge.as_str()).min_by_key(|judge| *judge != MAIN_JUDGE);
        for Published { tool, judge, reviews } in &self.published {
            let folder = if Some(judge.as_str()) == main { String::new() } else { files::safe_name(judge) + "/" };
            let path = format!("reviews/{folder}{}.jsonl", files::safe_name(tool));
            let rows = reviews.iter().map(|(id, (issues, _))| {
                let issues = issues.iter().map(|it| json!({"body": it.body, "file": it.file, "line": it.line}));
                format!("{}\n", json!({"task_id": id, "issues": issues.collect::<Vec<_>>()}))
            });
            files::write(&self.draft.root.join(&path), rows.collect::<String>())?;
            self.record.reviews.push(path);
        }
        Ok(())
    }

    /// Moves the dataset into its place, unless it has no task.
    pub fn finish(mut self) -> Result<Record> {
        if self.record.tasks == 0 {
            return Ok(self.record);
        }
        self.draft.read()?;
        let earlier = unedited(&self.out).map_err(choose_another)?.unwrap_or_default();
        let lost: Vec<_> = earlier.task_ids.difference(&self.record.task_ids).collect();
        let error = || anyhow!("{} has tasks that this import lacks ({})", self.out.display(), some_of(&lost));
        ensure!(lost.is_empty(), choose_another(error()));
        self.record.save(&self.draft.root)?;
        self.draft.publish()?;
        Ok(self.record)
    }
}

fn recognise(path: &Path) -> Result<(&'static Benchmark, PathBuf)> {
    Benchmark::recognise(path).ok_or_else(|| {
        let what = if path.exists() { "is in the layout of no known benchmark" } else { "does not exist" };
        let advice = "name a folder with offline/golden_comments/ (martian), golden/ (reviewbench), \
            dataset/positive_samples.json (aacr-bench) or dataset/codereview.jsonl (bc-bench)";
        hinted(anyhow!("{} {what}", path.display()), advice)
    })
}

/// Letter case aside, as some disks would give two such tasks one file.
fn check_ids(tasks: &[NativeTask]) -> Result<()> {
    ensure!(!tasks.is_empty(), "it has no tasks");
    let mut seen = BTreeSet::new();
    let twice = tasks.iter().find(|task| !seen.insert(task.id.to_lowercase()));
    twice.map_or(Ok(()), |task| Err(anyhow!("it has the task {} twice", task.id)))
}

fn choose_another(error: anyhow::Error) -> anyhow::Error {
    hinted(error, "choose another folder with `--out`")
}
