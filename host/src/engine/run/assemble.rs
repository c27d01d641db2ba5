//! Makes a record from the stored outcomes of its stages. This is where blame becomes a status.

use anyhow::{Context, Result};

use super::stages::Built;
use crate::engine::scoring;
use crate::sandbox::{Outcome, Review};
use crate::services::embed::Embedder;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::record::{Blame, Record, StageUsage, Status, Stored};
use crate::storage::folder::reference::{self, Extras};
use crate::storage::folder::store::{Stage, Store};
use crate::values::copying;
use crate::values::review::Verdict;
use crate::values::task::Shown;
use crate::values::task::Task;
use crate::values::usage::Usage;

/// How far a record got. It holds no text, so any number can wait to be scored.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    pub context: String,
    pub repeat: u32,
    pub stored: Stored,
    pub shown: Option<Shown>,
    /// Why it got no further, when that was no plugin's fault.
    pub interrupted: Option<String>,
}

pub struct Assembled {
    pub record: Record,
    built: Option<Built>,
    raw_review: String,
}

/// The outcomes of the stages that a record has reached.
pub struct Outcomes {
    context: Option<Outcome<Built>>,
    pub review: Option<Outcome<Review>>,
    pub verdicts: Option<Outcome<Vec<Verdict>>>,
}

impl Outcomes {
    pub fn read(store: &Store, stored: &Stored) -> Result<Self> {
        Ok(Self {
            context: stored.context.as_ref().map(|id| store.outcome(Stage::Context, id)).transpose()?,
            review: stored.review.as_ref().map(|id| store.outcome(Stage::Review, id)).transpose()?,
            verdicts: stored.verdicts.as_ref().map(|id| store.outcome(Stage::Verdicts, id)).transpose()?,
        })
    }
}

fn fault<T>(outcome: Option<&Outcome<T>>) -> Option<String> {
    outcome?.result().err().map(str::to_owned)
}

/// What a stage returned and spent. One that didn't run did neither.
fn parts<T>(outcome: Option<Outcome<T>>) -> (Option<T>, Usage) {
    outcome.map(|outcome| (outcome.ending.returned(), outcome.usage)).unwrap_or_default()
}

/// Blocks while texts are embedded.
pub fn assemble(embedder: &Embedder, task: &Task, trail: Trail, outcomes: Outcomes) -> Result<Assembled> {
    let Trail { context: context_name, repeat, stored, shown, interrupted } = trail;
    let Outcomes { context, review, verdicts } = outcomes;

    let failed = |blame, cause| Status::Failed { blame, cause };
    let status = (fault(context.as_ref()).map(|cause| failed(Blame::Strategy, cause)))
        .or(fault(review.as_ref()).map(|cause| failed(Blame::Reviewer, cause)))
        .or(fault(verdicts.as_ref()).map(|cause| Status::Unfinished { cause: format!("the judge {cause}") }))
        .or(interrupted.map(|cause| Status::Unfinished { cause }))
        .unwrap_or(Status::Scored);

    let ((built, context), (review, reviewer), (verdicts, judge)) = (parts(context), parts(review), parts(verdicts));
    let (raw_review, issues) = review.map(|review| (review.raw, review.issues)).unwrap_or_default();
    let verdicts = verdicts.unwrap_or_default();
    let comments = &task.comments;
    let (strict, paper) = match status {
        Status::Scored => {
            let scores = scoring::scores(embedder, task, &issues, &verdicts);
            Some(tokio::runtime::Handle::current().block_on(scores).context("cannot score a record")?).unzip()
        }
        Status::Failed { .. } => Some(scoring::failed(task)).unzip(),
        Status::Unfinished { .. } => (None, None),
    };
    let record = Record {
        task: task.info.clone(),
        context: context_name,
        copied_words: copying::longest_copy(&issues, comments, &task.pull_request),
        retries: [&stored.context, &stored.review]
            .into_iter()
            .flatten()
            .fold(0, |sum, id| sum.saturating_add(id.attempt)),
        comments: comments.len(),
        usage: StageUsage { context, reviewer, judge },
        repeat,
        status,
        issues,
        verdicts,
        strict,
        paper,
        shown,
        stored,
    };
    Ok(Assembled { record, built, raw_review })
}

impl Assembled {
    /// The record's own file goes last, so where it exists the reference's files do too.
    pub fn write(&self, entry: &Entry, task: &Task) -> Result<()> {
        let extras = Extras {
            raw_response: &self.raw_review,
            pipeline_version: self.built.as_ref().and_then(|built| built.pipeline_version.as_deref()),
            config_name: self.built.as_ref().and_then(|built| built.config_name.as_deref()),
        };
        reference::write_record(entry, &self.record, task, &extras)?;
        entry.save_record(&self.record)
    }
}
