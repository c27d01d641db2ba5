//! Whole folders: listing, checking, digesting and removing them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;
use walkdir::WalkDir;

use super::{PARTIAL_PREFIX, digest};
use crate::values::digest::Digest;

/// Refuses a link, a pipe, a socket or a device at `path`. Nothing at all is fine.
pub fn check_plain(path: &Path) -> Result<()> {
    path.symlink_metadata().map_or(Ok(()), |found| check_kind(path, found.file_type()))
}

/// As [`check_plain`], for all that is under a folder.
pub fn check_all_plain(folder: &Path) -> Result<()> {
    let mut inside = WalkDir::new(folder).min_depth(1).into_iter();
    inside.try_for_each(|found| found.map_err(Into::into).and_then(|it| check_kind(it.path(), it.file_type())))
}

fn check_kind(path: &Path, kind: std::fs::FileType) -> Result<()> {
    match () {
        () if kind.is_file() || kind.is_dir() => Ok(()),
        () if kind.is_symlink() => bail!("{} is a link, and none is followed inside a run folder", path.display()),
        () => bail!("{} is not a plain file", path.display()),
    }
}

/// Covers the bytes, and the path from `root`, of each of these files and of each under these folders.
pub fn digest_all(
    root: &Path,
    parts: impl IntoIterator<Item = PathBuf>,
    is_left_out: impl Fn(&Path) -> bool,
) -> Result<Digest> {
    let mut digests = BTreeMap::new();
    for part in parts {
        walk(&part, &mut |path| {
            if !path.ends_with(".DS_Store") && !is_left_out(path) {
                let names: Vec<_> = path.strip_prefix(root)?.iter().map(|name| name.to_string_lossy()).collect();
                digests.insert(names.join("/"), digest(path)?);
            }
            Ok(())
        })?;
    }
    Ok(Digest::of_json(&digests))
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => Ok(other?),
    }
}

/// A folder's children by name, without hidden ones. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let children = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?.collect::<Result<Vec<_>, _>>()?,
    };
    let shown = children.iter().filter(|child| !child.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = shown.map(|child| child.path()).collect();
    paths.sort();
    Ok(paths)
}

/// Calls `visit` with a file, or with every file under a folder, hidden ones too. Links in it are not followed.
pub fn walk(root: &Path, visit: &mut impl FnMut(&Path) -> Result<()>) -> Result<()> {
    for found in WalkDir::new(root).min_depth(usize::from(root.is_dir())) {
        let found = found?;
        if !found.file_type().is_dir() {
            visit(found.path())?;
        }
    }
    Ok(())
}

pub fn is_partial(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes()))
}

/// Removes what a killed process was writing or removing.
pub fn remove_partial(folder: &Path) -> Result<()> {
    for found in WalkDir::new(folder).min_depth(1).contents_first(true) {
        let found = found?;
        if is_partial(found.path()) {
            remove(found.path())?;
        }
    }
    Ok(())
}
