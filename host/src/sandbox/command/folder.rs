//! A reviewer's own folder, which the sandbox shows at /plugin.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::jail;
use crate::storage::files;
use crate::values::digest::Digest;

pub struct Folder {
    pub path: PathBuf,
    /// Of every file's path and bytes, and of where each link points.
    pub digest: Digest,
    _copy: Option<TempDir>,
}

impl Folder {
    pub fn open(folder: &Path) -> Result<Self> {
        let (mut digests, mut is_private) = (BTreeMap::new(), false);
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            let (path, mode) = (entry.path(), entry.metadata()?.permissions().mode());
            is_private |= opened(mode) != mode;
            let digest = if entry.path_is_symlink() {
                Digest::of(fs_err::read_link(path)?.as_os_str().as_encoded_bytes())
            } else if entry.file_type().is_file() {
                files::digest(path).with_context(|| format!("cannot read {}", path.display()))?
            } else {
                continue;
            };
            digests.insert(path.strip_prefix(folder)?.to_string_lossy().into_owned(), digest);
        }
        let digest = Digest::of_json(&digests);
        // Root's reviewer runs as another user, who could not read root's private files.
        if !(is_private && jail::is_root()) {
            return Ok(Self { path: folder.to_owned(), digest, _copy: None });
        }
        let copy =
            tempfile::Builder::new().prefix("reviewbox-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let path = copy.path().join("plugin");
        copy_opened(folder, &path)?;
        Ok(Self { path, digest, _copy: Some(copy) })
    }
}

/// With the owner's rights to read and run given to all.
fn opened(mode: u32) -> u32 {
    mode | ((mode >> 6) & 0o5)
}

fn copy_opened(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.path_is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, copy)?;
            continue;
        }
        if entry.file_type().is_dir() {
            fs_err::create_dir(&copy)
        } else {
            fs_err::copy(entry.path(), &copy).map(drop)
        }?;
        fs_err::set_permissions(copy, Permissions::from_mode(opened(entry.metadata()?.permissions().mode())))?;
    }
    Ok(())
}
