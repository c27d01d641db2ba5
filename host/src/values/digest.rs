//! SHA-256 digests, which name plugins, inputs and stored work.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// Always 64 lower-case hex digits, so one read from a file is safe to use as a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from(Sha256::new_with_prefix(bytes))
    }

    /// The digest of a value's JSON. Stored work is found by such digests, so the JSON of what is
    /// passed here is part of the run folder's format.
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(serde_json::to_vec(value).expect("plain data serialises"))
    }

    /// Enough digits to tell two digests apart in a message.
    pub fn short(&self) -> &str {
        &self.0[..12]
    }

    /// The first 64 bits, as a seed or to pick one of several.
    pub fn number(&self) -> u64 {
        u64::from_str_radix(&self.0[..16], 16).expect("a digest is hex")
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hex::encode(hasher.finalize()))
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() == 64 && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')) {
            Ok(Self(text))
        } else {
            Err(format!("{text:?} is not a SHA-256 digest"))
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
