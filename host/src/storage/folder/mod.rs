//! The run folder, which is reviewbox's only store.
//!
//! A [`RunFolder`] holds entries and one [`store::Store`]. The store has the work: what each plugin
//! was given, asked for and returned. An [`entry::Entry`] has results made from that work, both as
//! [`record::Record`]s and in the reference harness's layout.

pub mod entry;
pub mod manifest;
pub mod merge;
pub mod record;
pub mod reference;
pub mod store;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use self::entry::Entry;
use crate::storage::files;
use crate::values::words::hinted;

/// The version of the folder's format, and of `summary.json`.
pub const FORMAT: u32 = 1;
pub const SUMMARY: &str = "summary.json";

/// A run folder that this process alone may write to.
pub struct RunFolder {
    pub path: PathBuf,
    /// The system lets go of the lock when the process ends, however it ends.
    _lock: File,
}

impl RunFolder {
    pub fn lock(path: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::create(path.join(".lock")))
            .with_context(|| format!("cannot write to {}", path.display()))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(hinted(
                anyhow!("another reviewbox is writing to {}", path.display()),
                "wait for it to end, or choose another folder with `--out`",
            )),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}

/// Whether a name in a run folder is taken by something that is not an entry.
pub fn is_reserved(name: &str) -> bool {
    [store::FOLDER, SUMMARY].iter().any(|taken| taken.eq_ignore_ascii_case(name))
}

/// The entry that a new one at `path` would take the place of. Anything else there is refused, since
/// not even `--replace` may remove what reviewbox didn't make.
pub fn occupant(path: &Path) -> Result<Option<Entry>> {
    let entry = if path.is_dir() { Entry::open(path)? } else { None };
    let is_leftover = |child: fs::DirEntry| files::is_partial(&child.path());
    let is_free = || !path.exists() || fs::read_dir(path).is_ok_and(|mut all| all.all(|it| it.is_ok_and(is_leftover)));
    if entry.is_none() && !is_free() {
        let error = anyhow!("{} is there already, and is not a reviewbox entry", path.display());
        return Err(hinted(error, "move it away, or choose another `--name` or `--out`"));
    }
    Ok(entry)
}

/// The entries of a run that have a manifest, by name.
pub fn entries(run: &Path) -> Result<Vec<Entry>> {
    let folders = files::list(run)?.into_iter().filter(|path| path.is_dir());
    folders.filter_map(|path| Entry::open(&path).transpose()).collect()
}
