//! The regular files of one revision, in a folder or in git.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use reviewbox_sdk::diff::{Diff, Status};
use walkdir::{DirEntry, WalkDir};

use super::git::Repository;
use super::patch;
use crate::storage::dataset::shipped::plain_size;

const MAX_FILES: usize = 1_000_000;

pub struct Tree {
    /// Sorted by path.
    files: Vec<File>,
    store: Store,
    /// The texts that a diff has put in the place of the store's.
    patched: BTreeMap<String, String>,
}

pub struct File {
    pub path: String,
    pub size: u64,
    /// Git's id for the content. Empty in a folder.
    pub blob: String,
}

enum Store {
    Folder(PathBuf),
    Git(Repository),
}

impl Tree {
    pub fn of_commit(repository: Repository, commit: &str) -> Result<Self> {
        Self::new(repository.files(commit, MAX_FILES + 1)?, Store::Git(repository))
    }

    /// A missing folder is an empty tree, as the base of a change that only adds files is.
    pub fn of_folder(root: &Path) -> Result<Self> {
        ensure!(!root.is_symlink(), "{} is a symbolic link, and those are never followed", root.display());
        if !root.exists() {
            return Self::new(Vec::new(), Store::Folder(root.into()));
        }
        let is_listed =
            |entry: &DirEntry| entry.file_name().to_str().is_some_and(|name| !name.eq_ignore_ascii_case(".git"));
        let mut files = Vec::new();
        for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_listed) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let names: Vec<_> =
                    entry.path().strip_prefix(root)?.iter().map(|name| name.to_string_lossy()).collect();
                files.push(File { path: names.join("/"), size: entry.metadata()?.len(), blob: String::new() });
            }
            if files.len() > MAX_FILES {
                break;
            }
        }
        Self::new(files, Store::Folder(root.into()))
    }

    /// Those of `paths` that are regular files under `root`, with no link on the way.
    pub fn of_paths(root: &Path, paths: Vec<String>) -> Result<Self> {
        let file = |path: String| Some(File { size: plain_size(root, path.as_ref())?, path, blob: String::new() });
        Self::new(paths.into_iter().filter_map(file).collect(), Store::Folder(root.into()))
    }

    /// The tree after a diff of its text files.
    pub fn with_diff(mut self, diff: &Diff) -> Result<Self> {
        let (mut reader, mut patched) = (self.reader()?, BTreeMap::new());
        let changed = || diff.files.iter().filter(|file| !file.is_binary && !super::is_link_or_submodule(file));
        for file in changed() {
            let Some(path) = &file.new_path else { continue };
            let read = |old: &String| reader(self.file(old).with_context(|| format!("the base has no {old}"))?);
            let before = file.old_path.as_ref().map(read).transpose()?.unwrap_or_default();
            patched.insert(path.clone(), patch::apply(file, &String::from_utf8_lossy(&before))?);
        }
        drop(reader);
        let moved: BTreeSet<&String> =
            changed().filter(|file| file.status != Status::Copied).filter_map(|file| file.old_path.as_ref()).collect();
        self.files.retain(|file| !patched.contains_key(&file.path) && !moved.contains(&file.path));
        let written = patched.iter().map(|(path, text)| File {
            path: path.clone(),
            size: text.len() as u64,
            blob: String::new(),
        });
        self.files.extend(written);
        Ok(Self { patched, ..Self::new(self.files, self.store)? })
    }

    fn new(mut files: Vec<File>, store: Store) -> Result<Self> {
        ensure!(files.len() <= MAX_FILES, "the task's sources have more than {MAX_FILES} files");
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        Ok(Self { files, store, patched: BTreeMap::new() })
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }

    pub fn under(&self, prefix: &str) -> &[File] {
        let rest = &self.files[self.files.partition_point(|file| file.path.as_str() < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(prefix))]
    }

    /// A function that reads any number of the files, with one git process for them all.
    pub fn reader(&self) -> Result<impl FnMut(&File) -> Result<Vec<u8>>> {
        let mut stored: Box<dyn FnMut(&File) -> _> = match &self.store {
            Store::Folder(root) => Box::new(|file| {
                let mut bytes = Vec::new();
                fs_err::File::open(root.join(&file.path))?.take(file.size).read_to_end(&mut bytes)?;
                Ok(bytes)
            }),
            Store::Git(repository) => {
                let mut blobs = repository.blobs()?;
                Box::new(move |file| blobs.read(file))
            }
        };
        Ok(move |file: &File| self.patched.get(&file.path).map_or_else(|| stored(file), |text| Ok(text.clone().into())))
    }
}
