//! How a plugin's go can end.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wasmtime::Trap;

use crate::storage::folder::record::{Blame, Fault, Status};
use crate::values::digest::Digest;
use crate::values::is_default;
use crate::values::usage::Usage;
use crate::values::words::one_line;

/// What became of one instance, when it had a fair go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome<T> {
    #[serde(flatten)]
    pub ending: Ending<T>,
    pub log: String,
    pub refusals: BTreeSet<String>,
    pub usage: Usage,
    /// Its host calls in order, as the store names them.
    pub calls: Vec<Digest>,
    /// Covers what it was made from, where its key can't. None for what no plugin made, and in the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending<T> {
    Returned(T),
    /// The plugin's own fault.
    Failed {
        cause: String,
        /// The first release has this and no `fault`.
        timed_out: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        fault: Fault,
    },
}

impl<T> Ending<T> {
    pub fn failed(fault: Fault, cause: String) -> Self {
        Self::Failed { cause, timed_out: fault == Fault::Time, fault }
    }
}

impl Fault {
    pub(super) fn of_limit(name: &str) -> Self {
        if name == "max_memory" { Self::Memory } else { Self::Other }
    }

    pub(super) fn of_trap(error: &wasmtime::Error) -> Self {
        match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => Self::Fuel,
            Some(Trap::StackOverflow) => Self::Stack,
            Some(_) => Self::Crash,
            None if error.is::<wasmtime_wasi::I32Exit>() => Self::Crash,
            None => Self::Other,
        }
    }
}

/// Why an instance had no fair go.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Interruption {
    /// An outage, a spent budget, a fault of the set-up, missing sources, or a replay that went another way.
    #[error("{0}")]
    Unfinished(String),
    /// No other record would fare better: a full disk, say.
    #[error("{0}")]
    Fatal(String),
    /// It needs a reply that a batch will bring, or that a dry run does not ask for.
    #[error("it is waiting for a reply")]
    Deferred,
    /// The run is ending.
    #[error("the run was stopped")]
    Halted,
}

impl From<anyhow::Error> for Interruption {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(one_line(&error))
    }
}

impl<T> Outcome<T> {
    /// An outcome that no plugin made: a frozen context or a finished review.
    pub fn given(ending: Ending<T>) -> Self {
        Self {
            ending,
            log: String::new(),
            refusals: BTreeSet::new(),
            usage: Usage::default(),
            calls: Vec::new(),
            input: None,
        }
    }

    pub fn result(&self) -> Result<&T, &str> {
        match &self.ending {
            Ending::Returned(value) => Ok(value),
            Ending::Failed { cause, .. } => Err(cause),
        }
    }

    /// What it makes of its record, if it failed.
    pub fn failure(&self, blame: Blame) -> Option<Status> {
        let Ending::Failed { cause, fault, .. } = &self.ending else { return None };
        Some(Status::Failed { blame, cause: cause.clone(), fault: *fault })
    }

    pub fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U>) -> Result<Outcome<U>> {
        let ending = match self.ending {
            Ending::Returned(value) => Ending::Returned(convert(value)?),
            Ending::Failed { cause, timed_out, fault } => Ending::Failed { cause, timed_out, fault },
        };
        Ok(Outcome {
            ending,
            log: self.log,
            refusals: self.refusals,
            usage: self.usage,
            calls: self.calls,
            input: self.input,
        })
    }
}
