//! What reviewers, people and judges say about a change.

use serde::{Deserialize, Serialize};

use super::is_default;

/// One finding of a reviewer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    /// Its place in the reviewer's raw array, which its id in the reference's files ends with.
    pub index: usize,
    pub body: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    /// `P0`, `P1` or `P2`.
    pub severity: Option<String>,
}

/// One ground-truth comment. Only judges, scoring and reports may see these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: String,
    pub body: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub severity: Option<String>,
    /// The code that was commented on, as a diff hunk.
    pub hunk: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end_line: Option<u32>,
    /// Whether its lines are those of the file before the change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_old_side: bool,
    /// The benchmark's own word for its severity, such as `Critical`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grade: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub category: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub standing: Standing,
}

/// What it means for a reviewer to raise a comment's concern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// A hit, and a miss if it is not raised.
    #[default]
    Expected,
    /// Neither a hit nor a miss.
    Optional,
    /// A false alarm.
    Wrong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Label {
    Confirmed,
    Plausible,
    Fabricated,
}

/// What a judge says of one issue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The issue's `index`.
    pub issue: usize,
    pub label: Label,
    /// The id of the comment that raises the same concern.
    pub comment: Option<String>,
    /// 1 to 5.
    pub actionability: u8,
    pub reasoning: Option<String>,
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub extra: serde_json::Map<String, serde_json::Value>,
}
