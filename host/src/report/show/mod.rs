//! All that a run holds of one task: what each reviewer was shown, asked and said, and what came of it.

mod text;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::{Results, Row, verdict_on};
use crate::services::source::coverage::CommentedLines;
use crate::storage::folder::record::{Record, StageUsage, Status};
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::values::digest::Digest;
use crate::values::review::{Comment, Issue, Standing, Verdict};
use crate::values::score::{Miss, Pair, Score};
use crate::values::task::{Task, TaskInfo};

#[derive(Serialize)]
pub struct Shown {
    entry: String,
    task: TaskInfo,
    title: Option<String>,
    context: String,
    repeat: u32,
    #[serde(flatten)]
    status: Status,
    strict: Option<Score>,
    paper: Option<Score>,
    usage: StageUsage,
    /// What the reviewer was shown. None when the review was made elsewhere.
    context_text: Option<String>,
    stages: Vec<Work>,
    issues: Vec<Judged>,
    comments: Vec<Answered>,
}

/// What one plugin did.
#[derive(Serialize)]
struct Work {
    stage: &'static str,
    /// Each has `call`, `request` and `reply`, as the store keeps them.
    calls: Vec<Value>,
    log: String,
}

#[derive(Serialize)]
struct Judged {
    #[serde(flatten)]
    issue: Issue,
    verdict: Option<Verdict>,
    /// What `strict` made of it. None when the record is unfinished.
    outcome: Option<&'static str>,
    pair: Option<Pair>,
}

#[derive(Serialize)]
struct Answered {
    #[serde(flatten)]
    comment: Comment,
    /// Whether the context had its line. None when it has no line or the context is unknown.
    in_context: Option<bool>,
    /// None for a comment that is not expected, or when the record is unfinished.
    caught: Option<bool>,
    miss: Option<Miss>,
}

impl Shown {
    pub fn read(results: &Results, row: &Row) -> Result<Self> {
        let record = row.record()?;
        let (task, store) = (results.task(&record)?, results.entry.store());
        let context_text = record.stored.text.as_ref().map(|digest| results.text(digest)).transpose()?;
        let stages = [
            ("context", Stage::Context, &record.stored.context),
            ("reviewer", Stage::Review, &record.stored.review),
            ("judge", Stage::Verdicts, &record.stored.verdicts),
        ];
        let stages =
            stages.into_iter().filter_map(|(name, stage, id)| Some(Work::read(&store, name, stage, id.as_ref()?)));
        Ok(Self {
            entry: results.name.clone(),
            title: task.as_ref().map(|task| task.pull_request.title.clone()),
            stages: stages.collect::<Result<_>>()?,
            issues: record.issues.iter().map(|issue| Judged::new(issue, &record)).collect(),
            comments: task.map(|task| Answered::all(task, context_text.as_deref(), &record)).unwrap_or_default(),
            context_text,
            task: record.task,
            context: record.context,
            repeat: record.repeat,
            status: record.status,
            strict: record.strict,
            paper: record.paper,
            usage: record.usage,
        })
    }
}

impl Work {
    fn read(store: &Store, name: &'static str, stage: Stage, id: &StageId) -> Result<Self> {
        #[derive(Deserialize)]
        struct Taped {
            calls: Vec<Digest>,
            log: String,
        }
        let Taped { calls, log } = store.outcome(stage, id)?;
        let calls = calls.iter().map(|digest| Ok(serde_json::from_slice(&store.call(digest)?)?));
        Ok(Self { stage: name, calls: calls.collect::<Result<_>>()?, log })
    }
}

impl Judged {
    fn new(issue: &Issue, record: &Record) -> Self {
        let (outcome, pair) = record.strict.as_ref().map(|score| score.outcome(issue)).unzip();
        let verdict = verdict_on(record, issue);
        Self { issue: issue.clone(), verdict: verdict.cloned(), outcome, pair: pair.flatten().cloned() }
    }
}

impl Answered {
    fn all(task: Task, context: Option<&str>, record: &Record) -> Vec<Self> {
        let shown = context.map(|text| CommentedLines::of(&task).each_shown(text)).unwrap_or_default();
        let answered = |(at, comment): (usize, Comment)| {
            let in_context = shown.get(at).copied().flatten();
            let strict = record.strict.as_ref().filter(|_| comment.standing == Standing::Expected);
            let reviewed = strict.filter(|_| record.status == Status::Scored);
            let miss =
                reviewed.and_then(|score| Miss::of(&comment, in_context, &record.issues, &record.verdicts, score));
            Self { caught: strict.map(|score| score.caught(&comment)), miss, in_context, comment }
        };
        task.comments.into_iter().enumerate().map(answered).collect()
    }
}
