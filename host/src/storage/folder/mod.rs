//! The run folder, which is reviewbox's only store.
//!
//! A [`RunFolder`] holds entries and one [`store::Store`]. The store has the work: what each plugin
//! was given, asked for and returned, and in its [`ledger`] what was paid. An [`entry::Entry`] has results
//! made from that work, both as [`record::Record`]s and in the reference harness's layout.
//!
//! Folders come from strangers, so whatever opens one first refuses links and special files in it.

pub mod entry;
pub mod ledger;
pub mod manifest;
pub mod merge;
pub mod record;
pub mod reference;
pub mod store;

use std::fs::File;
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
    /// Also clears away what a killed process left half done.
    pub fn lock(path: &Path) -> Result<Self> {
        let lock =
            files::try_lock(&path.join(".lock")).with_context(|| format!("cannot write to {}", path.display()))?;
        let lock = lock.ok_or_else(|| {
            let error = anyhow!("another reviewbox is writing to {}", path.display());
            hinted(error, "wait for it to end, or choose another folder with `--out`")
        })?;
        check_plain(path)?;
        files::remove_partial(path)?;
        Ok(Self { path: path.to_owned(), _lock: lock })
    }

    /// Takes an entry out of the folder in one step, so that a kill leaves all of it or nothing.
    pub fn discard(&self, entry: &Path) -> Result<()> {
        let bin = self.path.join(format!("{}discarded", files::PARTIAL_PREFIX));
        if entry.exists() {
            fs_err::rename(entry, &bin)?;
        }
        files::remove(&bin)
    }
}

/// Refuses a run with a link or a special file in its entries or its store.
pub fn check_plain(run: &Path) -> Result<()> {
    let is_ours = |path: &&PathBuf| path.ends_with(store::FOLDER) || entry::has_our_parts(path);
    subfolders(run)?.iter().filter(is_ours).try_for_each(|folder| files::check_all_plain(folder))
}

/// The folders in a run, any of which may be an entry.
pub fn subfolders(run: &Path) -> Result<Vec<PathBuf>> {
    let mut children = files::list(run)?;
    children.iter().try_for_each(|child| files::check_plain(child))?;
    children.retain(|child| child.is_dir());
    Ok(children)
}

/// Whether a name in a run folder is taken by something that is not an entry.
pub fn is_reserved(name: &str) -> bool {
    [store::FOLDER, SUMMARY].iter().any(|taken| taken.eq_ignore_ascii_case(name))
}

/// The entry that a new one at `path` would take the place of, or None if there is at most the wreck of
/// one. Anything else there is refused, since not even `--replace` may remove what reviewbox didn't make.
pub fn occupant(path: &Path) -> Result<Option<Entry>> {
    match if path.is_dir() { Entry::open(path) } else { Ok(None) } {
        Ok(Some(entry)) => Ok(Some(entry)),
        Err(error) if !error.is::<files::Flaw>() => Err(error),
        _ if !path.exists() || entry::is_wreck(path) => Ok(None),
        _ => {
            let error = anyhow!("{} is there already, and is not a reviewbox entry", path.display());
            Err(hinted(error, "move it away, or choose another `--name` or `--out`"))
        }
    }
}

/// The entries of a run that have a manifest, by name. One whose manifest is damaged is named and left out.
pub fn entries(run: &Path) -> Result<Vec<Entry>> {
    let open =
        |path: &PathBuf| files::unless_flawed(Entry::open(path), "the command that made that entry makes it again");
    subfolders(run)?.iter().filter_map(|path| open(path).map(Option::flatten).transpose()).collect()
}

/// As [`entries`], for a command that takes a whole run as it is.
pub fn whole_entries(run: &Path) -> Result<Vec<Entry>> {
    check_plain(run)?;
    let entries: Vec<Entry> =
        subfolders(run)?.iter().filter_map(|path| Entry::open(path).transpose()).collect::<Result<_>>()?;
    anyhow::ensure!(!entries.is_empty(), "{} is not a run folder: it has no entry with a manifest.json", run.display());
    Ok(entries)
}
