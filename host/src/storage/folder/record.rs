//! One task under one context, as an entry stores it.

use serde::{Deserialize, Serialize};

use super::store::{Stage, StageId};
use crate::values::digest::Digest;
use crate::values::is_default;
use crate::values::review::{Issue, Verdict};
use crate::values::score::Score;
use crate::values::task::{Shown, TaskInfo};
use crate::values::usage::Usage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub task: TaskInfo,
    /// The context's name: `A`, `diff`, `marked@4000`, `external`.
    pub context: String,
    /// Counted from 1.
    pub repeat: u32,
    #[serde(flatten)]
    pub status: Status,
    pub issues: Vec<Issue>,
    pub verdicts: Vec<Verdict>,
    /// How many ground-truth comments the task has.
    pub comments: usize,
    /// None when unfinished. A failed record has a score of 0.
    pub strict: Option<Score>,
    /// None when unfinished, but for a stored `+fallback` verdict, which only `paper` accepts.
    pub paper: Option<Score>,
    /// None when the context's text is unknown.
    pub shown: Option<Shown>,
    /// The longest run of words that an issue shares with a comment and not with the diff.
    pub copied_words: usize,
    /// How many issues name a file that is not in the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unplaced: usize,
    /// How many further goes it had: those of `--retry-failed`, and `goes`.
    pub retries: u32,
    /// How often it was left unfinished by a call that was billed and gave nothing, which the plugin may have caused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub goes: u32,
    /// All that it spent, `unused` included.
    pub usage: StageUsage,
    /// What was paid for and is no part of its result: earlier goes, lost replies, and work that was cut short.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unused: StageUsage,
    pub stored: Stored,
}

impl Record {
    /// For a review that was made and judged outside reviewbox. It has no issues or scores yet.
    pub fn outside(task: TaskInfo, context: &str, status: Status, comments: usize) -> Self {
        Self {
            task,
            context: context.into(),
            repeat: 1,
            status,
            issues: Vec::new(),
            verdicts: Vec::new(),
            comments,
            strict: None,
            paper: None,
            shown: None,
            copied_words: 0,
            unplaced: 0,
            retries: 0,
            goes: 0,
            usage: StageUsage::default(),
            unused: StageUsage::default(),
            stored: Stored::default(),
        }
    }

    pub fn is_finished(&self) -> bool {
        !matches!(self.status, Status::Unfinished { .. })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Status {
    Scored,
    /// A plugin's own fault. It scores 0, counts, and is final.
    Failed {
        blame: Blame,
        cause: String,
        #[serde(default, skip_serializing_if = "is_default")]
        fault: Fault,
    },
    /// No fault of the reviewer. It has no score, and the same command finishes it later.
    Unfinished {
        cause: String,
    },
}

impl Status {
    /// Why it is not scored.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Scored => None,
            Self::Failed { cause, .. } | Self::Unfinished { cause } => Some(cause),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Blame {
    Reviewer,
    Strategy,
}

/// The kind of a plugin's failure. Unlike its cause, it holds none of the plugin's words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Time,
    Fuel,
    Memory,
    Stack,
    Crash,
    /// It returned an error.
    Error,
    /// It ended well, with output that can't be used.
    Output,
    /// Any other limit or breach of the interface, and every failure that the first release stored.
    #[default]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageUsage {
    pub context: Usage,
    pub reviewer: Usage,
    pub judge: Usage,
}

impl StageUsage {
    pub fn all(&self) -> [&Usage; 3] {
        [&self.context, &self.reviewer, &self.judge]
    }
}

/// Where the run's store keeps what the record was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub task: Option<Digest>,
    /// The text that the reviewer was shown.
    pub text: Option<Digest>,
    pub context: Option<StageId>,
    pub review: Option<StageId>,
    pub verdicts: Option<StageId>,
}

impl Stored {
    pub fn of(&self, stage: Stage) -> Option<&StageId> {
        [&self.context, &self.review, &self.verdicts][stage as usize].as_ref()
    }

    pub fn set(&mut self, stage: Stage, id: StageId) {
        *[&mut self.context, &mut self.review, &mut self.verdicts][stage as usize] = Some(id);
    }
}
