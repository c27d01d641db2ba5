//! `build.json`: what was kept, and why the rest was dropped.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Settings;
use super::bots::BotOutcome;
use super::quality::Rqs;
use super::rubric::Exclusion;
use crate::values::digest::Digest;

/// The filters, in the order in which they are applied: those that cost no request come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NotFound,
    Private,
    LowRqs,
    NotMerged,
    TooRecent,
    DependencyBump,
    RepositoryFull,
    TooFewComments,
    TooManyAiComments,
    BaseUnreachable,
    DiffTooLarge,
    BadDiff,
    OnlyDocumentation,
    OnlyTests,
    LowRvs,
    /// No verdict on the pull request: the same command tries it again.
    Unfinished,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Self::NotFound => "not found",
            Self::Private => "private",
            Self::LowRqs => "RQS too low",
            Self::NotMerged => "not merged",
            Self::TooRecent => "merged too recently",
            Self::DependencyBump => "dependency bump",
            Self::RepositoryFull => "repository has enough",
            Self::TooFewComments => "too few substantive comments",
            Self::TooManyAiComments => "too many comments by bots or AI",
            Self::BaseUnreachable => "commit unreachable",
            Self::DiffTooLarge => "diff too large",
            Self::BadDiff => "diff doesn't parse",
            Self::OnlyDocumentation => "only documentation",
            Self::OnlyTests => "only tests",
            Self::LowRvs => "RVS too low",
            Self::Unfinished => "unfinished",
        }
    }

    pub(super) fn because(self, detail: impl Into<String>) -> Dropped {
        Dropped { reason: self, detail: detail.into() }
    }
}

/// An error, so that `?` carries it out of the filters.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{}: {detail}", reason.describe())]
pub struct Dropped {
    pub reason: Reason,
    pub detail: String,
}

#[derive(Serialize)]
pub struct Ledger {
    pub format: u32,
    /// False when a pull request is unfinished.
    pub complete: bool,
    /// None when no task was kept.
    pub digest: Option<Digest>,
    /// Of the written files' bytes, so that a later build can tell whether they were edited.
    pub files_digest: Option<Digest>,
    pub tasks: usize,
    pub split: Option<String>,
    /// The review bots whose comments were kept.
    pub bots: Vec<BotOutcome>,
    pub settings: Settings,
    /// How many pull requests each filter dropped.
    pub funnel: BTreeMap<Reason, usize>,
    pub repositories: Vec<RepositoryOutcome>,
}

#[derive(Default, Serialize)]
pub struct RepositoryOutcome {
    pub repo: String,
    pub rqs: Option<f64>,
    pub rqs_breakdown: Option<Rqs>,
    pub dropped: Option<Dropped>,
    pub pull_requests: Vec<PullOutcome>,
}

#[derive(Default, Serialize)]
pub struct PullOutcome {
    pub pr_number: u64,
    pub task_id: Option<String>,
    pub dropped: Option<Dropped>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub excluded_comments: BTreeMap<Exclusion, usize>,
}

impl RepositoryOutcome {
    pub fn tasks(&self) -> usize {
        self.pull_requests.iter().filter(|pull| pull.task_id.is_some()).count()
    }
}
