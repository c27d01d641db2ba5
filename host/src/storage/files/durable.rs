//! Files that must survive a power cut. Their bytes are synced before they get their names, and then their folders are.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::{parent, patiently, write_with};

/// As [`super::write`], and the file and its name are on the disk when this returns.
pub fn write_durably(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_synced(path, bytes.as_ref())?;
    sync_folder(parent(path))
}

fn write_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes).and_then(|()| file.sync_data())?))
}

/// Puts a folder's list of names on the disk. Windows has no such call, and needs none.
pub fn sync_folder(folder: &Path) -> Result<()> {
    let sync = || if cfg!(unix) { patiently(|| File::open(folder))?.sync_all() } else { Ok(()) };
    match sync() {
        // Some network file systems don't take the call.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        other => other.with_context(|| format!("cannot write {}", folder.display())),
    }
}

/// Puts a folder and all that is under it on the disk.
pub fn sync_tree(root: &Path) -> Result<()> {
    for found in WalkDir::new(root) {
        match found? {
            found if found.file_type().is_dir() => sync_folder(found.path())?,
            // Windows syncs only a file that is open for writing.
            found => fs_err::OpenOptions::new().read(true).write(cfg!(windows)).open(found.path())?.sync_data()?,
        }
    }
    Ok(())
}

/// Folders that many threads write to durably. Those who come while the folders are being synced share the next sync.
pub struct DurableFolders {
    folders: Vec<PathBuf>,
    /// How many writes have named their files.
    named: AtomicU64,
    /// How many of those are on the disk.
    synced: Mutex<u64>,
}

impl DurableFolders {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, named: 0.into(), synced: 0.into() }
    }

    /// As [`write_durably`], for files in these folders.
    pub fn write(&self, files: &[(&Path, &[u8])]) -> Result<()> {
        files.iter().try_for_each(|(path, bytes)| write_synced(path, bytes))?;
        let turn = self.named.fetch_add(1, Ordering::SeqCst);
        let mut synced = self.synced.lock();
        if *synced <= turn {
            let named = self.named.load(Ordering::SeqCst);
            self.folders.iter().try_for_each(|folder| sync_folder(folder))?;
            *synced = named;
        }
        Ok(())
    }
}
