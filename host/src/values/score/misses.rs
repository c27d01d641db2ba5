//! Why an expected comment has no `strict` pair, which tells a vendor what to mend.

use serde::Serialize;

use super::{Score, benchmarks, lines_apart};
use crate::values::review::{Comment, Issue, Verdict};

/// An issue this near to a comment's lines is taken to be about them.
const NEAR_LINES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    /// Its line was not in the context.
    NotShown,
    ShownNotRaised,
    /// The judge named it for an issue that went to another comment, or an unmatched issue is on its lines.
    RaisedNotMatched,
    /// It was not raised, and it has no line or the context is unknown.
    Unknown,
}

impl Miss {
    /// None when the comment was caught. `shown` says whether the context had its line.
    pub fn of(
        comment: &Comment,
        shown: Option<bool>,
        issues: &[Issue],
        verdicts: &[Verdict],
        strict: &Score,
    ) -> Option<Self> {
        let is_named = || verdicts.iter().any(|verdict| benchmarks::confirms(verdict, comment));
        let is_on_it = |issue: &Issue| {
            lines_apart(issue, comment).is_some_and(|lines| lines <= NEAR_LINES) && strict.outcome(issue).1.is_none()
        };
        (!strict.caught(comment)).then(|| match shown {
            _ if is_named() || issues.iter().any(is_on_it) => Self::RaisedNotMatched,
            Some(true) => Self::ShownNotRaised,
            Some(false) => Self::NotShown,
            None => Self::Unknown,
        })
    }
}
