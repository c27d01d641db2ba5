//! What each stage's work is filed under: a digest of everything that affects it.
//!
//! These are part of the run folder's format. A change makes every stored run pay again.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::sandbox::Guest;
use crate::storage::folder::store::StageId;
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::task::{Task, TaskInfo};

/// Which record a review is for. Two records that happen to have the same text are two samples.
pub struct Place<'a> {
    pub task: &'a TaskInfo,
    pub context: &'a str,
    pub repeat: u32,
}

fn plugin(guest: &Guest) -> Value {
    let identity = &guest.identity;
    let model = identity.model.as_ref().map(|model| [&model.id, &model.provider, &model.name]);
    let embedder = guest.embedder().map(|embedder| embedder.identity().digest);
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
    Digest::of_json(&("context", plugin(strategy), budget, &task.id, &task.input_digest))
}

pub fn review(reviewer: &Guest, place: &Place, text: &Digest) -> Digest {
    let source = reviewer.identity.grants.source.then_some(&place.task.input_digest);
    Digest::of_json(&("review", plugin(reviewer), &place.task.id, place.context, place.repeat, text, source))
}

/// `review` is the review's work and attempt, which stand for its issues, its text and its grants. Its
/// [`outcome`] key would do too, but for making other limits pay for the verdicts again.
pub fn verdicts(judge: &Guest, task: &Task, review: &StageId) -> Digest {
    let comments: Vec<_> =
        task.comments.iter().map(|it| (&it.id, &it.body, &it.file, it.line, &it.severity, &it.hunk)).collect();
    Digest::of_json(&("verdicts", plugin(judge), &task.info.input_digest, comments, review))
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
