//! A task, split by who may see it.
//!
//! Reviewers and strategies are started from a [`PullRequest`] or a context's text, and neither
//! type has a path to a comment, a difficulty or an id.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::values::digest::Digest;
use crate::values::is_default;
use crate::values::review::Comment;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub info: TaskInfo,
    pub pull_request: Arc<PullRequest>,
    pub comments: Vec<Comment>,
    /// Paths of one machine, so not stored with a run.
    #[serde(skip)]
    pub origin: Origin,
}

/// What names and groups a task. Small enough to keep for every task of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskInfo {
    pub id: String,
    /// The id as a file name: safe, and unique in its dataset whatever the letter case.
    pub file_stem: String,
    pub repo: Option<String>,
    pub pr_number: Option<u64>,
    /// `Type1_Direct`, `Type2_Contextual`, `Type3_Latent_Candidate` (also `Type3_Latent`), or the dataset's own word.
    pub difficulty: Option<String>,
    pub language: Option<String>,
    /// Covers all that a strategy can read: the pull request, its commits and its shipped files.
    pub input_digest: Digest,
    /// Whether the dataset says that nothing is wrong with the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clean: bool,
    /// The benchmark that it was imported from, whose own formula reports give too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub benchmark: Option<String>,
}

/// All of a task that a strategy, or a reviewer with the `source` grant, may see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub title: String,
    pub description: String,
    pub language: String,
    pub diff: String,
}

/// Where the host can find a task's files. Unchecked words of the dataset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// A folder with `base/` and `head/`, when the dataset ships the task's files.
    pub shipped: Option<PathBuf>,
    /// `owner/name`.
    pub repo: Option<String>,
    pub clone_url: Option<String>,
    pub base_commit: Option<String>,
    pub head_commit: Option<String>,
}

/// What a context's text holds of the code that people commented on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub tokens: usize,
    /// Comments whose line of code the host could identify.
    pub located: usize,
    /// Those of them whose line is in the text.
    pub shown: usize,
}

pub const DIFFICULTIES: [&str; 3] = ["Type1_Direct", "Type2_Contextual", "Type3_Latent_Candidate"];
