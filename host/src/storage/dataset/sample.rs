//! The embedded sample, unpacked to the cache so that it is read as any other dataset.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::storage::files;
use crate::values::digest::Digest;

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
    let _lock = fs::create_dir_all(&root)
        .and_then(|()| File::create(root.join(".lock")))
        .and_then(|lock| lock.lock().map(|()| lock))
        .with_context(|| format!("cannot write to {}; set REVIEWBOX_CACHE_DIR to another folder", root.display()))?;
    for file in embedded {
        let path = root.join(file.path());
        if !fs::read(&path).is_ok_and(|bytes| bytes == file.contents()) {
            files::write(&path, file.contents())?;
        }
    }
    Ok(root)
}
