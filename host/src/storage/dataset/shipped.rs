//! The source files that a dataset ships with a task.

use std::path::Path;

use anyhow::Result;

use crate::storage::files;
use crate::values::digest::Digest;

/// Covers the path and bytes of each plain file. Links are not followed.
pub fn digest(root: &Path) -> Result<Digest> {
    let is_special = |path: &Path| path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    files::digest_all(root, [root.to_owned()], |path| files::is_partial(path) || is_special(path))
}
