//! Makes a record from the outcomes of its stages. This is where blame becomes a status.

use anyhow::{Context, Result};

use super::Trail;
use crate::engine::scoring;
use crate::sandbox::Outcome;
use crate::services::embed::Embedder;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::ledger::Ledger;
use crate::storage::folder::record::{Blame, Record, StageUsage, Status};
use crate::storage::folder::reference::{self, Extras};
use crate::storage::folder::store::Stage;
use crate::values::copying;
use crate::values::task::Task;
use crate::values::usage::Usage;

/// What a record's work has cost besides its outcomes.
#[derive(Default)]
pub struct Unused {
    pub usage: StageUsage,
    /// See [`Record::goes`].
    pub goes: u32,
}

impl Unused {
    pub fn is_nothing(&self) -> bool {
        self.usage == StageUsage::default()
    }

    pub fn of(trail: &Trail, ledger: &Ledger) -> Self {
        let paid = Stage::ALL.map(|stage| trail.works.of(stage).map(|work| ledger.paid(&work.key)).unwrap_or_default());
        let used = used(trail);
        let [context, reviewer, judge] = [0, 1, 2].map(|stage| paid[stage].besides(&used[stage]));
        // A judge's further go is no second roll for the reviewer.
        Self { usage: StageUsage { context, reviewer, judge }, goes: paid[0].ended_goes + paid[1].ended_goes }
    }
}

/// What each stage's outcome spent.
fn used(Trail { texts, .. }: &Trail) -> [Usage; 3] {
    let (context, review, verdicts) = (texts.context.as_ref(), texts.review.as_ref(), texts.verdicts.as_ref());
    [context.map(|it| &it.usage), review.map(|it| &it.usage), verdicts.map(|it| &it.usage)]
        .map(|it| it.cloned().unwrap_or_default())
}

fn fault<T>(outcome: Option<&Outcome<T>>) -> Option<String> {
    outcome?.result().err().map(str::to_owned)
}

/// Blocks while texts are embedded.
pub fn assemble(embedder: &Embedder, task: &Task, trail: &Trail, unused: Unused) -> Result<Record> {
    let Trail { texts, stored, .. } = trail;
    let status = (texts.context.as_ref().and_then(|outcome| outcome.failure(Blame::Strategy)))
        .or(texts.review.as_ref().and_then(|outcome| outcome.failure(Blame::Reviewer)))
        .or(fault(texts.verdicts.as_deref()).map(|cause| Status::Unfinished { cause: format!("the judge {cause}") }))
        .or(trail.interrupted.clone().map(|cause| Status::Unfinished { cause }))
        .unwrap_or(Status::Scored);
    let (issues, unplaced) = trail.issues(task);
    let verdicts = texts.verdicts.as_ref().and_then(|it| it.result().ok().cloned()).unwrap_or_default();
    let (strict, paper) = match status {
        Status::Scored => {
            let scores = scoring::scores(embedder, task, issues, &verdicts);
            Some(tokio::runtime::Handle::current().block_on(scores).context("cannot score a record")?).unzip()
        }
        Status::Failed { .. } => Some(scoring::failed(task)).unzip(),
        Status::Unfinished { .. } => (None, None),
    };
    let mut usage = used(trail);
    usage.iter_mut().zip(unused.usage.all()).for_each(|(usage, unused)| *usage += unused);
    let [context, reviewer, judge] = usage;
    let attempts = [&stored.context, &stored.review].into_iter().flatten().map(|id| id.attempt);
    Ok(Record {
        task: task.info.clone(),
        context: trail.context.clone(),
        repeat: trail.repeat,
        copied_words: copying::longest_copy(issues, &task.comments, &task.pull_request),
        retries: attempts.fold(unused.goes, u32::saturating_add),
        goes: unused.goes,
        comments: task.comments.len(),
        usage: StageUsage { context, reviewer, judge },
        unused: unused.usage,
        issues: issues.to_vec(),
        shown: trail.shown,
        stored: stored.clone(),
        status,
        verdicts,
        strict,
        paper,
        unplaced,
    })
}

/// The record's own file goes last, so where it exists the reference's files do too.
pub fn write_record(entry: &Entry, record: &Record, task: &Task, trail: &Trail) -> Result<()> {
    let built = trail.texts.context.as_ref().and_then(|outcome| outcome.result().ok());
    let extras = Extras {
        raw_response: trail.review().map_or("", |review| &review.raw),
        pipeline_version: built.and_then(|built| built.pipeline_version.as_deref()),
        config_name: built.and_then(|built| built.config_name.as_deref()),
    };
    reference::write_record(entry, record, task, &extras)?;
    entry.save_record(record)
}
