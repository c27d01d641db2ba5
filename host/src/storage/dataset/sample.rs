//! The embedded sample, unpacked to the cache so that it is read as any other dataset.

use std::path::PathBuf;

use anyhow::Result;
use include_dir::{Dir, include_dir};

use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::words::hinted;

pub const NAME: &str = "sample";
static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples/sample");

/// Also mends a copy that was damaged or edited.
pub fn unpack() -> Result<PathBuf> {
    let mut embedded = Vec::new();
    let mut folders = vec![&SAMPLE];
    while let Some(folder) = folders.pop() {
        embedded.extend(folder.files());
        folders.extend(folder.dirs());
    }
    let listing: Vec<_> =
        embedded.iter().map(|file| (file.path().to_string_lossy(), Digest::of(file.contents()))).collect();
    let root = files::cache_dir("samples")?.join(Digest::of_json(&listing).short());

    // Without the lock, another process could take a half-written file for one of the sample's.
    let _lock =
        files::lock(&root.join(".lock")).map_err(|error| hinted(error, "set REVIEWBOX_CACHE_DIR to another folder"))?;
    for file in embedded {
        let path = root.join(file.path());
        if !fs_err::read(&path).is_ok_and(|bytes| bytes == file.contents()) {
            files::write(&path, file.contents())?;
        }
    }
    Ok(root)
}
