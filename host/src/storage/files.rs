//! Reading and writing reviewbox's own files. What people save or type goes through `input`.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

use crate::values::digest::Digest;

/// Begins the name of a file that is still being written.
pub const PARTIAL_PREFIX: &str = ".partial-";

/// Writes the file whole and then renames it into place, so no reader sees half of it.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// As [`write`], for content that is too large to hold in memory.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        // `make_in` keeps the user's usual permissions, where `tempfile_in` would narrow them.
        let create = || tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |name| File::create_new(name));
        let mut file = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
        fill(file.as_file_mut())?;
        file.persist(path).map_err(|failed| failed.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    write(path, bytes)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_json_if_present(path)?.with_context(|| format!("{} is missing", path.display()))
}

pub fn read_json_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", path.display())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// For a file that may be too large to hold in memory.
pub fn read_in_pieces(path: &Path, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    while let piece @ [_, ..] = reader.fill_buf()? {
        take(piece);
        let length = piece.len();
        reader.consume(length);
    }
    Ok(())
}

pub fn digest(path: &Path) -> io::Result<Digest> {
    let mut hasher = Sha256::new();
    read_in_pieces(path, |bytes| hasher.update(bytes))?;
    Ok(hasher.into())
}

/// Covers the bytes, and the path from `root`, of each of these files and of each under these folders.
pub fn digest_all(
    root: &Path,
    parts: impl IntoIterator<Item = PathBuf>,
    is_left_out: impl Fn(&Path) -> bool,
) -> Result<Digest> {
    let mut digests = BTreeMap::new();
    let mut add = |path: &Path| {
        if !path.ends_with(".DS_Store") && !is_left_out(path) {
            let digest = digest(path).with_context(|| format!("cannot read {}", path.display()))?;
            let names: Vec<_> = path.strip_prefix(root)?.iter().map(|name| name.to_string_lossy()).collect();
            digests.insert(names.join("/"), digest);
        }
        Ok(())
    };
    for part in parts {
        if part.is_dir() { walk(&part, &mut add) } else { add(&part) }?;
    }
    Ok(Digest::of_json(&digests))
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// A folder's children by name, without hidden ones. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let children = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.and_then(|children| children.collect::<Result<Vec<_>, _>>()),
    };
    let mut paths: Vec<PathBuf> = children
        .with_context(|| format!("cannot read {}", folder.display()))?
        .into_iter()
        .filter(|child| !child.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|child| child.path())
        .collect();
    paths.sort();
    Ok(paths)
}

/// Calls `visit` with every file under a folder, hidden ones too. Links are not followed.
pub fn walk(folder: &Path, visit: &mut impl FnMut(&Path) -> Result<()>) -> Result<()> {
    let unreadable = || format!("cannot read {}", folder.display());
    for child in fs::read_dir(folder).with_context(unreadable)? {
        let child = child.with_context(unreadable)?;
        if child.file_type().with_context(unreadable)?.is_dir() {
            walk(&child.path(), visit)?;
        } else {
            visit(&child.path())?;
        }
    }
    Ok(())
}

pub fn is_partial(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes()))
}

/// Removes what a killed process was writing.
pub fn remove_partial(folder: &Path) -> Result<()> {
    walk(folder, &mut |path| {
        if is_partial(path) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    })
}

/// Locks a file against other processes until it is dropped, or the process ends. None while another has it.
///
/// Some cluster file systems have no locks. Work goes on there without one, as Cargo's does, because a
/// lock file would outlive a killed job and no other node could tell.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    lock_with(path, File::try_lock)
}

/// As [`try_lock`], but waits its turn.
pub fn lock(path: &Path) -> Result<File> {
    lock_with(path, |file| file.lock().map_err(TryLockError::Error))?.context("the lock is taken")
}

fn lock_with(path: &Path, lock: impl FnOnce(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    let file = fs_err::OpenOptions::new().append(true).create(true).open(path)?.into_parts().0;
    match lock(&file) {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => tracing::warn!(
            "cannot lock {}: {error}; going on without the lock, so run only one reviewbox there at a time",
            path.display()
        ),
    }
    Ok(Some(file))
}

/// The folder for one kind of cached thing. Nothing under it is the only copy of anything.
pub fn cache_dir(kind: &str) -> Result<PathBuf> {
    let root = match std::env::var_os("REVIEWBOX_CACHE_DIR").filter(|root| !root.is_empty()) {
        Some(root) => PathBuf::from(root),
        None => {
            dirs::cache_dir().context("this system has no cache folder; set REVIEWBOX_CACHE_DIR")?.join("reviewbox")
        }
    };
    Ok(root.join(kind))
}

/// A file name for any text: it stays in its folder and is valid on every system. Text that needs
/// a change gets a digest too, so two texts never share a name, letter case aside.
pub fn safe_name(text: &str) -> String {
    const LONGEST: usize = 100;
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-@+".contains(c);
    let name: String = text.chars().map(|c| if allowed(c) { c } else { '-' }).take(LONGEST).collect();
    let name = name.trim_matches('.');
    if name == text && !name.is_empty() { name.to_owned() } else { format!("{name}-{}", Digest::of(text).short()) }
}
