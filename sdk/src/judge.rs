//! The judge's role.

use serde_json::{Map, Value};

use crate::{Issue, Location, PullRequest, Result, Severity};

/// Labels a review against the ground truth. Export it with [`export_judge!`](crate::export_judge).
pub trait Judge {
    /// Returns one verdict per issue, in order. It is called once per review, so one model call
    /// can label them all. An error or a panic leaves the record unfinished.
    fn judge(issues: &[Issue], truth: &GroundTruth) -> Result<Vec<Verdict>>;
}

/// What a judge knows beside the review.
#[derive(Debug)]
pub struct GroundTruth {
    pub(crate) comments: Vec<Comment>,
    pub(crate) pull_request: PullRequest,
    pub(crate) context: String,
    pub(crate) saw_only_context: bool,
}

impl GroundTruth {
    /// What the pull request's own reviewers said.
    pub fn comments(&self) -> &[Comment] {
        &self.comments
    }

    /// The change that was reviewed.
    pub fn pull_request(&self) -> &PullRequest {
        &self.pull_request
    }

    /// The text that the reviewer was shown. Empty for a review made outside reviewbox.
    pub fn context(&self) -> &str {
        &self.context
    }

    /// Whether [`context`](Self::context) is all that the reviewer was given. False for a review
    /// made outside reviewbox, and under a `source` grant.
    pub fn saw_only_context(&self) -> bool {
        self.saw_only_context
    }
}

/// One ground-truth comment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comment {
    /// Opaque.
    pub id: String,
    /// What was said.
    pub body: String,
    /// The path from the repository's root.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Most datasets give none.
    pub severity: Option<Severity>,
    /// The code that was commented on, as a diff hunk.
    pub hunk: Option<String>,
}

impl Comment {
    /// A comment with no location.
    pub fn new(id: impl Into<String>, body: impl Into<String>) -> Self {
        Self { id: id.into(), body: body.into(), file: None, line: None, severity: None, hunk: None }
    }

    /// Places the comment, as [`Issue::at`] does.
    #[must_use]
    pub fn at(self, location: impl Into<Location>) -> Self {
        let Location { file, line } = location.into();
        Self { file: Some(file), line, ..self }
    }
}

/// The benchmark has only these three, so a `match` needs no other arm.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Label {
    /// Raises the same concern as the comment with this id.
    Confirmed(String),
    /// Right about the code, but no comment raises it.
    Plausible,
    /// Wrong about the code, or about code that isn't there.
    Fabricated,
}

impl Label {
    /// Reads a label in any letter case and with any decoration, as in `**Confirmed** (C1)`. `None` for an
    /// unknown one, for one that another word qualifies, and for `CONFIRMED` with no comment.
    pub fn parse(label: &str, comment_id: Option<&str>) -> Option<Self> {
        let label = label.to_ascii_lowercase();
        let says_something =
            |word: &&str| !matches!(*word, "" | "label" | "verdict") && !word.contains(char::is_numeric);
        match label.split(|c: char| !c.is_alphanumeric()).filter(says_something).collect::<Vec<_>>()[..] {
            ["confirmed"] => Some(Self::Confirmed(comment_id?.to_owned())),
            ["plausible"] => Some(Self::Plausible),
            ["fabricated"] => Some(Self::Fabricated),
            _ => None,
        }
    }
}

/// What a judge says of one issue.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the issue is in the ground truth, and whether it is true.
    pub label: Label,
    /// From 1 (nothing to act on) to 5 (says where, why and what to do).
    pub actionability: u8,
    /// Shown in reports.
    pub reasoning: String,
    /// Stored with the verdict.
    pub extra: Map<String, Value>,
}

impl Verdict {
    /// A verdict with no reasoning.
    pub fn new(label: Label, actionability: u8) -> Self {
        Self { label, actionability, reasoning: String::new(), extra: Map::new() }
    }

    /// Gives the reasoning.
    #[must_use]
    pub fn because(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: reasoning.into(), ..self }
    }

    /// Stores a value of the judge's own with the verdict.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.insert(key.to_owned(), value.into());
        self
    }
}

/// Makes a [`Judge`] the component's export.
#[macro_export]
macro_rules! export_judge {
    ($plugin:ty) => {
        const _: () = {
            let _ = <$plugin as $crate::Judge>::judge;
            #[cfg(target_arch = "wasm32")]
            type __Export = $crate::wasm::Export<$plugin>;
            #[cfg(target_arch = "wasm32")]
    $crate::wasm::judge::export!(__Export with_types_in $crate::wasm::judge);
        };
    };
}
