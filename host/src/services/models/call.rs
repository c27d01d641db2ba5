//! Who makes a call to a model, and how it can end.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::activity::Activity;
use super::batch::Batches;
use super::budget::Budget;
use super::reply::Reply;
use crate::values::digest::Digest;
use crate::values::usage::Usage;

#[derive(Clone)]
pub struct Caller {
    pub activity: Arc<Activity>,
    /// Once it is cancelled no try starts, but one under way still gives its reply.
    pub stop: CancellationToken,
    /// Each try must fit in all of them.
    pub budgets: Vec<Arc<Budget>>,
    pub batches: Option<Arc<Batches>>,
    /// Names this very call, and is the same on every resume.
    pub key: Digest,
}

pub struct Answered {
    pub result: Result<Reply, CallError>,
    /// All that was or may have been billed besides the reply.
    pub lost: Usage,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// The plugin's own request brought this end about.
    #[error("{0}")]
    Invalid(String),
    /// An outage, a spent budget or a limit of the host's, which leaves the record unfinished.
    #[error("{0}")]
    Unavailable(String),
    /// A fault of the operator's set-up. The message says what to change.
    #[error("{0}")]
    SetUp(String),
    #[error("the call is waiting for its batch")]
    Deferred,
    #[error("the run was stopped")]
    Halted,
}
