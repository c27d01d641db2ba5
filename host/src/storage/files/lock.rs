//! Locks between processes, and the cache folders that they guard.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use parking_lot::Mutex;

use super::{check_plain, parent};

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

/// Waits for a lock that any number of processes may hold at once, and that keeps the other two out.
pub fn lock_shared(path: &Path) -> Result<Option<File>> {
    lock_with(path, |file| file.lock_shared().map_err(TryLockError::Error))
}

fn lock_with(path: &Path, lock: impl FnOnce(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    fs::create_dir_all(parent(path))?;
    check_plain(path)?;
    let file = fs::OpenOptions::new().read(true).append(true).create(true).open(path)?.into_parts().0;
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

/// Nothing under it is the only copy of anything.
pub fn cache_root() -> Result<PathBuf> {
    match std::env::var_os("REVIEWBOX_CACHE_DIR").filter(|root| !root.is_empty()) {
        Some(root) => Ok(root.into()),
        None if cfg!(test) => Ok(std::env::current_exe()?.with_file_name("cache")),
        None => {
            Ok(dirs::cache_dir().context("this system has no cache folder; set REVIEWBOX_CACHE_DIR")?.join("reviewbox"))
        }
    }
}

/// The file that a process holds a shared lock on for as long as it may use that cache.
pub fn cache_lock(root: &Path, kind: &str) -> PathBuf {
    root.join(format!(".{kind}.in-use"))
}

/// The folder for one kind of cached thing. Until this process ends, `cache prune` leaves the folders in it alone.
pub fn cache_dir(kind: &str) -> Result<PathBuf> {
    static IN_USE: Mutex<BTreeMap<PathBuf, Option<File>>> = Mutex::new(BTreeMap::new());
    let root = cache_root()?;
    // A cache that can't be written can't be pruned either.
    let hold = |lock: &PathBuf| lock_shared(lock).ok().flatten();
    IN_USE.lock().entry(cache_lock(&root, kind)).or_insert_with_key(hold);
    Ok(root.join(kind))
}
