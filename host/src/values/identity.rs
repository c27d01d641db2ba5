//! What names the things that a result depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::digest::Digest;

/// A dataset or an embedder. Two are the same when their digests are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub digest: Digest,
}

/// A plugin with all that the operator gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginUse {
    pub name: String,
    pub version: Option<String>,
    pub digest: Digest,
    pub model: Option<ModelIdentity>,
    pub settings: BTreeMap<String, String>,
    pub grants: Grants,
}

/// Which model answers. It holds no key, price or address, since those may change within a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelIdentity {
    /// What the user calls it: an id of the models file, or `provider/name`.
    pub id: String,
    pub provider: String,
    /// What the provider calls it.
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grants {
    pub source: bool,
    /// An entry with any is `open`, the others `sealed`.
    pub hosts: BTreeSet<String>,
    /// The host's folders that a command may read.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub paths: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Reviewer,
    Judge,
    Context,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Reviewer, Self::Judge, Self::Context];

    /// The interface of `reviewbox:plugin` that a plugin of this role exports.
    pub fn interface(self) -> &'static str {
        match self {
            Self::Reviewer => "review",
            Self::Judge => "judge",
            Self::Context => "strategy",
        }
    }

    /// The role in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Reviewer => "reviewer",
            Self::Judge => "judge",
            Self::Context => "context strategy",
        }
    }
}

/// The role as flags and files spell it.
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Context { "context" } else { self.noun() })
    }
}
