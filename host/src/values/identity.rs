//! What names the things that a result depends on.

use std::collections::{BTreeMap, BTreeSet};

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
}
