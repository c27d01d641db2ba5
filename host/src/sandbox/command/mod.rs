//! Reviewers that are ordinary programs, run under bubblewrap.
//!
//! A [`Manifest`] names the `program`. Loading it checks its mounts for `exposure`. Each record gets a
//! fresh `jail` with the files of the `contract` and perhaps a `checkout`, which `watch` sees through.

#[cfg(target_os = "linux")]
mod checkout;
#[cfg(target_os = "linux")]
mod contract;
#[cfg(target_os = "linux")]
mod exposure;
#[cfg(target_os = "linux")]
mod folder;
#[cfg(target_os = "linux")]
mod jail;
mod manifest;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod program;
#[cfg(target_os = "linux")]
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use self::manifest::Manifest;
pub use self::program::{Command, MOST_FILES, relay};

/// The hidden command that calls [`relay`]. Every executable that runs commands must have it.
pub const RELAY: &str = "internal-relay";

/// What the operator gives one command.
#[derive(Clone, Debug, Default)]
pub struct CommandGrant {
    pub settings: BTreeMap<String, String>,
    pub source: bool,
    pub paths: Vec<PathBuf>,
    pub has_model: bool,
}
