//! Checks against real data with known answers, with the real embedding model.

#[path = "../support/mod.rs"]
mod support;

mod contexts;
mod dataset;
mod diffs;
mod embed;
mod import;
mod report;
mod score;
mod similarity;

use std::path::PathBuf;

/// A path in the conformance data, which is not ours to commit.
fn shared(path: &str) -> PathBuf {
    let root =
        std::env::var_os("REVIEWBOX_TEST_DATA").map_or_else(|| support::repository("../shared/data"), PathBuf::from);
    assert!(root.is_dir(), "no conformance data in {}; set REVIEWBOX_TEST_DATA", root.display());
    root.join(path)
}
