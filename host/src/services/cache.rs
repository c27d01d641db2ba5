//! What the caches hold, and pruning them.
//!
//! A cached file is read whole and made again when it is missing, so it can go at any time. A cached
//! folder is read bit by bit, so it goes only while no process uses that cache.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use regex::Regex;
use walkdir::WalkDir;

use super::hub;
use crate::storage::files;

pub struct Kind {
    pub name: &'static str,
    pub holds: &'static str,
    /// An item's path in it, as a pattern for each part. `#` is a digest, and `%` a short one.
    layout: &'static str,
}

pub const KINDS: &[Kind] = &[
    Kind { name: "compiled", holds: "plugins, as machine code", layout: r"#\.cwasm" },
    Kind { name: "datasets", holds: "imported benchmarks", layout: "%" },
    Kind { name: "digests", holds: "checksums of model weights", layout: "#" },
    Kind { name: "embeddings", holds: "the vector of each embedded text", layout: "%/[0-9a-f]{2}/#" },
    Kind { name: "images", holds: "container images of command reviewers", layout: r"#\.(amd64|arm64|s390x|riscv64)" },
    Kind { name: "oci", holds: "plugins from registries", layout: "#" },
    Kind { name: "pulls", holds: "pull requests of imported benchmarks", layout: r"#\.json" },
    Kind { name: "samples", holds: "the sample dataset", layout: "%" },
    Kind { name: "sources", holds: "fetched commits", layout: r"#\.git" },
];

/// One cached file or folder.
pub struct Item {
    pub kind: &'static str,
    pub path: PathBuf,
    pub bytes: u64,
    /// When a file of it was last written or, as far as the file system notes it, read.
    last_used: SystemTime,
    may_go_in_use: bool,
}

/// The cache folder may be one that other things are in, so an item is ours only if it is named as we name them.
pub fn items(root: &Path, kind: &'static Kind) -> Result<Vec<Item>> {
    let layout = kind.layout.replace('#', "[0-9a-f]{64}").replace('%', "[0-9a-f]{12}");
    let parts = layout.split('/').map(|part| Regex::new(&format!("^{part}$"))).collect::<Result<Vec<_>, _>>()?;
    let is_ours = |entry: &walkdir::DirEntry| {
        let is_named = || parts[entry.depth() - 1].is_match(&entry.file_name().to_string_lossy());
        entry.depth() == 0 || (!entry.path_is_symlink() && (is_named() || files::is_partial(entry.path())))
    };
    let mut items = Vec::new();
    for entry in WalkDir::new(root.join(kind.name)).max_depth(parts.len()).into_iter().filter_entry(is_ours) {
        if let Some(entry) = unless_gone(entry)?.filter(|entry| entry.depth() == parts.len()) {
            let may_go_in_use = entry.file_type().is_file() && !files::is_partial(entry.path());
            items.push(Item { may_go_in_use, ..measure(kind.name, entry.into_path())? });
        }
    }
    Ok(items)
}

/// What reviewbox uses of Hugging Face's cache. That is shared with other programs, and so never pruned.
pub fn hub_items() -> Result<Vec<Item>> {
    hub::folders_used()?.into_iter().map(|folder| measure("hub", folder)).collect()
}

fn measure(kind: &'static str, path: PathBuf) -> Result<Item> {
    let (mut bytes, mut last_used) = (0, SystemTime::UNIX_EPOCH);
    for entry in WalkDir::new(&path) {
        let metadata = unless_gone(entry.and_then(|entry| entry.metadata()))?;
        if let Some(file) = metadata.filter(std::fs::Metadata::is_file) {
            bytes += file.len();
            last_used = [file.modified(), file.accessed()].into_iter().flatten().fold(last_used, Ord::max);
        }
    }
    Ok(Item { kind, path, bytes, last_used, may_go_in_use: false })
}

/// Another process may be at work in the cache.
fn unless_gone<T>(result: walkdir::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.io_error().map(io::Error::kind) == Some(ErrorKind::NotFound) => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// What to remove. With neither bound, everything.
pub struct Pruning {
    pub older_than: Option<Duration>,
    /// The items used longest ago go until the rest fit.
    pub max_bytes: Option<u64>,
    pub dry_run: bool,
}

#[derive(Default)]
pub struct Pruned {
    pub removed: Vec<Item>,
    /// Those that should have gone, and which a running process may be reading.
    pub in_use: Vec<Item>,
}

impl Pruning {
    pub fn apply(&self, root: &Path, mut items: Vec<Item>) -> Result<Pruned> {
        items.sort_by_key(|item| item.last_used);
        let mut left: u64 = items.iter().map(|item| item.bytes).sum();
        let mut pruned = Pruned::default();
        let has_bounds = self.older_than.is_some() || self.max_bytes.is_some();
        for item in items {
            let is_old = self.older_than.is_some_and(|age| item.last_used.elapsed().is_ok_and(|unused| unused >= age));
            let is_surplus = self.max_bytes.is_some_and(|most| left > most);
            if has_bounds && !is_old && !is_surplus {
                continue;
            }
            let lock = if item.may_go_in_use { None } else { files::try_lock(&files::cache_lock(root, item.kind))? };
            if lock.is_none() && !item.may_go_in_use {
                pruned.in_use.push(item);
                continue;
            }
            if !self.dry_run {
                remove(&item.path)?;
            }
            left -= item.bytes;
            pruned.removed.push(item);
        }
        Ok(pruned)
    }
}

/// A folder loses its name first, so that a kill leaves no half of it to be taken for the whole.
fn remove(path: &Path) -> Result<()> {
    let Some(parent) = path.parent().filter(|_| path.is_dir()) else { return files::remove(path) };
    let bin = tempfile::Builder::new().prefix(files::PARTIAL_PREFIX).tempdir_in(parent)?;
    fs_err::rename(path, bin.path().join("pruned"))?;
    files::remove(bin.path())
}
