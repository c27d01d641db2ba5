//! A sentence under a table.

use serde::{Deserialize, Serialize};

const ESTIMATES: &str = "Scores are estimates: the `similarity` judge compares embeddings and doesn't reason about \
                             code, so it misses most fabrications. `--judge-model` has a language model judge instead.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Whether it says that something is amiss, and not only how to read the figures.
    pub warning: bool,
    pub text: String,
}

impl Note {
    pub fn warning(text: impl Into<String>) -> Self {
        Self { warning: true, text: text.into() }
    }

    pub fn remark(text: impl Into<String>) -> Self {
        Self { warning: false, text: text.into() }
    }
}

/// The caveat on the `similarity` judge, whose name gains a digest when its verdicts are rescored.
pub fn estimates(judge: &str) -> Option<&'static str> {
    (judge.split('@').next() == Some("similarity")).then_some(ESTIMATES)
}
