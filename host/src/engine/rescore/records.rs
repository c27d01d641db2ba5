//! Makes a rescored entry's records, many tasks at a time so that the embedder's batches stay full.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;

use anyhow::Result;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Kind;
use crate::engine::scoring;
use crate::services::embed::Embedder;
use crate::services::source::coverage::CommentedLines;
use crate::storage::dataset::{Dataset, Frozen};
use crate::storage::folder::entry::{self, Entry};
use crate::storage::folder::manifest::ContextOrigin;
use crate::storage::folder::record::{Record, Status, Stored};
use crate::storage::folder::reference::{self, Extras, Foreign, Listed};
use crate::values::copying;
use crate::values::progress::Progress;
use crate::values::review::{Issue, Label};
use crate::values::score::Score;
use crate::values::task::{Task, TaskInfo};
use crate::values::words::count;

const TASKS_AT_ONCE: usize = 32;

/// Where one record comes from.
enum Origin<'a> {
    Own { entry: &'a Entry, context: &'a str, repeat: u32 },
    Foreign(&'a Foreign, &'a Listed),
}

struct Rescored {
    record: Record,
    /// What its reviewer was shown, if that is known.
    text: Option<String>,
}

struct Scorer<'a> {
    dataset: &'a Dataset,
    embedder: &'a Embedder,
    entry: &'a Entry,
    /// Verdicts that confirm a comment which the dataset lacks.
    stray_confirmations: Cell<usize>,
    /// Verdicts on an issue which the review lacks.
    stray_verdicts: Cell<usize>,
}

/// Returns how many records have a `strict` score.
pub async fn write_all(original: &Kind, dataset: &Dataset, embedder: &Embedder, entry: &Entry) -> Result<usize> {
    let scorer = Scorer { dataset, embedder, entry, stray_confirmations: Cell::new(0), stray_verdicts: Cell::new(0) };
    let bar = Progress::of_items(&entry.manifest.name, entry.planned_records() as u64);
    let tasks = stream::iter(by_task(original)).map(|(id, origins)| scorer.task(id, origins));
    let add = async |finished, records: Vec<bool>| {
        bar.inc(records.len() as u64);
        Ok(finished + records.into_iter().filter(|&is_finished| is_finished).count())
    };
    let finished = tasks.buffer_unordered(TASKS_AT_ONCE).try_fold(0, add).await;
    scorer.warn_of_strays();
    finished
}

fn by_task(original: &Kind) -> BTreeMap<&str, Vec<Origin<'_>>> {
    let mut tasks: BTreeMap<&str, Vec<Origin>> = BTreeMap::new();
    match original {
        Kind::Own(entry) => entry.manifest.planned().for_each(|(plan, task)| {
            let origin = |repeat| Origin::Own { entry, context: &plan.name, repeat };
            tasks.entry(task).or_default().extend((1..=entry.manifest.repeats).map(origin));
        }),
        Kind::Foreign(foreign) => foreign.records.iter().for_each(|listed| {
            tasks.entry(&listed.task).or_default().push(Origin::Foreign(foreign, listed));
        }),
    }
    tasks
}

impl Scorer<'_> {
    /// Says of each record whether it is finished.
    async fn task(&self, id: &str, origins: Vec<Origin<'_>>) -> Result<Vec<bool>> {
        let task = self.dataset.load(id)?;
        let digest = self.entry.store().put_task(&task)?;
        let commented = LazyCell::new(|| CommentedLines::of(&task));
        let write = async |origin| {
            let rescored = match origin {
                Origin::Own { entry, context, repeat } => self.own(entry, &task, context, repeat).await?,
                Origin::Foreign(foreign, listed) => Some(self.foreign(foreign, listed, &task).await?),
            };
            let Some(Rescored { mut record, text }) = rescored else { return Ok(false) };
            if let Some(text) = text {
                record.shown = Some(commented.shown(&text));
                record.stored.text = Some(self.entry.store().put_text(&text)?);
            }
            let named = record.verdicts.iter().filter(|verdict| verdict.label == Label::Confirmed);
            let strays =
                named.filter(|verdict| !task.comments.iter().any(|it| Some(&it.id) == verdict.comment.as_ref()));
            self.stray_confirmations.update(|count| count + strays.count());
            record.copied_words = copying::longest_copy(&record.issues, &task.comments, &task.pull_request);
            record.stored.task = Some(digest.clone());
            self.entry.save_record(&record)?;
            Ok(record.strict.is_some())
        };
        try_join_all(origins.into_iter().map(write)).await
    }

    async fn foreign(&self, foreign: &Foreign, listed: &Listed, task: &Task) -> Result<Rescored> {
        let stored = foreign.read(listed)?;
        self.stray_verdicts.update(|count| count + stored.stray_verdicts());
        let mut record = stored.record(task.info.clone(), &listed.context, task.comments.len());
        let (issues, comments) = stored.renumbered(&task.comments);
        let renumbered = Task { comments, ..task.clone() };
        if stored.is_fallback() {
            let (_, paper) = scoring::scores(self.embedder, &renumbered, &issues, &record.verdicts).await?;
            record.paper = Some(paper.with_fallback());
        } else {
            (record.strict, record.paper) = self.scores(&record, &issues, &renumbered).await?.unzip();
        }
        let frozen = self.frozen(&task.info, &listed.context)?;
        stored.write(self.entry, &record, task, frozen.as_ref().map_or("", |frozen| &frozen.pipeline_version))?;
        Ok(Rescored { record, text: frozen.map(|frozen| frozen.text) })
    }

    /// None when the run never got to this record, or its file is damaged.
    async fn own(&self, old: &Entry, task: &Task, context: &str, repeat: u32) -> Result<Option<Rescored>> {
        let path = old.record_path(&task.info, context, repeat);
        let Some(before) = path.exists().then(|| entry::read_record(&path)).transpose()?.flatten() else {
            return Ok(None);
        };
        let raw_response = reference::raw_response(old, &before)?;
        let text = before.stored.text.as_ref().map(|digest| old.store().text(digest)).transpose()?;
        let (comments, stored) = (task.comments.len(), Stored::default());
        let mut record =
            Record { task: task.info.clone(), context: context.into(), repeat, comments, stored, ..before };
        (record.strict, record.paper) = self.scores(&record, &record.issues, task).await?.unzip();
        let frozen = self.frozen(&task.info, context)?;
        let extras = Extras {
            raw_response: &raw_response,
            pipeline_version: frozen.as_ref().map(|frozen| frozen.pipeline_version.as_str()),
            config_name: frozen.as_ref().map(|frozen| frozen.config_name.as_str()),
        };
        reference::write_record(self.entry, &record, task, &extras)?;
        Ok(Some(Rescored { record, text }))
    }

    async fn scores(&self, record: &Record, issues: &[Issue], task: &Task) -> Result<Option<(Score, Score)>> {
        Ok(match record.status {
            Status::Scored => Some(scoring::scores(self.embedder, task, issues, &record.verdicts).await?),
            Status::Failed { .. } => Some(scoring::failed(task)),
            Status::Unfinished { .. } => None,
        })
    }

    fn warn_of_strays(&self) {
        let name = &self.entry.manifest.name;
        if let strays @ 1.. = self.stray_confirmations.get() {
            tracing::warn!(
                "{name}: no pair is made for {} of a comment that the dataset lacks; is it the one that was judged?",
                count(strays, "confirmation")
            );
        }
        if let strays @ 1.. = self.stray_verdicts.get() {
            tracing::warn!(
                "{name}: left out {} on an issue that its review lacks; are the two files from one run?",
                count(strays, "verdict")
            );
        }
    }

    fn frozen(&self, task: &TaskInfo, context: &str) -> Result<Option<Frozen>> {
        let plans = &self.entry.manifest.contexts;
        let is_frozen = plans.iter().any(|plan| plan.name == context && plan.origin == ContextOrigin::Frozen);
        (is_frozen && self.dataset.has_frozen(&task.id, context))
            .then(|| self.dataset.frozen(&task.id, context))
            .transpose()
    }
}
