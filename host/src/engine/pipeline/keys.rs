//! What each stage's work is filed under: a digest of everything that affects it.
//!
//! These are part of the run folder's format. A change makes every stored run pay again.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::sandbox::Guest;
use crate::storage::folder::store::StageId;
use crate::values::digest::Digest;
use crate::values::identity::{Identity, PluginUse};
use crate::values::review::Issue;
use crate::values::task::{Task, TaskInfo};

/// Which record a review is for. Two records that happen to have the same text are two samples.
pub struct Place<'a> {
    pub task: &'a TaskInfo,
    pub context: &'a str,
    pub repeat: u32,
}

fn plugin(identity: &PluginUse, guest: Option<&Guest>) -> Value {
    let model = identity.model.as_ref().map(|model| [&model.id, &model.provider, &model.name]);
    let embedder = guest.and_then(Guest::embedder).map(|embedder| embedder.identity().digest);
    json!([
        identity.name,
        identity.digest,
        model,
        identity.settings,
        identity.grants.source,
        identity.grants.hosts,
        embedder
    ])
}

pub fn context(strategy: &Guest, budget: Option<u32>, task: &TaskInfo) -> Digest {
    Digest::of_json(&("context", plugin(&strategy.identity, Some(strategy)), budget, &task.id, &task.input_digest))
}

pub fn review(reviewer: &PluginUse, guest: Option<&Guest>, place: &Place, text: &Digest) -> Digest {
    let source = reviewer.grants.source.then_some(&place.task.input_digest);
    let key = Digest::of_json(&(
        "review",
        plugin(reviewer, guest),
        &place.task.id,
        place.context,
        place.repeat,
        text,
        source,
    ));
    also(key, Some(&reviewer.grants.paths).filter(|paths| !paths.is_empty()))
}

/// `review` is the review's work and attempt, which stand for its issues, its text and its grants. Its
/// [`outcome`] key would do too, but for making other limits pay for the verdicts again. `placed` are the
/// issues, if placing their paths changed them.
pub fn verdicts(judge: &Guest, task: &Task, review: &StageId, placed: Option<&[Issue]>) -> Digest {
    let comments: Vec<_> =
        task.comments.iter().map(|it| (&it.id, &it.body, &it.file, it.line, &it.severity, &it.hunk)).collect();
    let key =
        Digest::of_json(&("verdicts", plugin(&judge.identity, Some(judge)), &task.info.input_digest, comments, review));
    let ranges: Vec<_> = task.comments.iter().map(|it| (it.end_line, it.on_old_side)).collect();
    also(also(key, placed), Some(&ranges).filter(|ranges| ranges.iter().any(|range| *range != (None, false))))
}

/// Covers something that the first release didn't know, and leaves a key as it was without it.
fn also(key: Digest, more: Option<impl Serialize>) -> Digest {
    more.map_or_else(|| key.clone(), |more| Digest::of_json(&(&key, more)))
}

/// Whose a finished review is.
pub fn owner(reviews: &Identity, task: &TaskInfo) -> String {
    json!([reviews.name, task.id]).to_string()
}

/// A frozen context or a finished review goes by its content.
pub fn given(owner: &str, content: &impl Serialize) -> StageId {
    StageId { key: Digest::of_json(&(owner, content)), attempt: 0 }
}

/// Limits can change an outcome but not a reply, so only outcomes are filed under them. A run with
/// other limits plays the paid replies again.
pub fn outcome(work: &Digest, limits_set: &BTreeMap<String, u64>) -> Digest {
    Digest::of_json(&(work, limits_set))
}
