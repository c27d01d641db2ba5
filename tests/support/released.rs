//! What released versions compiled and stored. tests/fixtures/README.md says what is there.

use super::{Scratch, repository};

/// How the entries with a model were run, but for their reviewers.
pub const RUN: &str =
    "run --dataset dataset --embedder lexical --judge similarity.wasm --json --model openai/m --price openai/m=1,2";

/// A scratch copy of the fixtures of each version that has this part, oldest first.
pub fn with(part: &str) -> Vec<Scratch> {
    let folders = std::fs::read_dir(repository("tests/fixtures")).unwrap().map(|child| child.unwrap().path());
    let mut folders: Vec<_> = folders.filter(|folder| folder.join(part).exists()).collect();
    assert!(!folders.is_empty(), "no version has {part}");
    folders.sort();
    folders.iter().map(|folder| Scratch::copy_of(folder)).collect()
}
