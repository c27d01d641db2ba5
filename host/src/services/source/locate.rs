//! Finds a revision's tree: shipped with the dataset, else in a clone, else by a fetch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::git::{self, Repository};
use super::tree::Tree;
use super::{Revision, SourceSpec, fetch};
use crate::storage::dataset::native::Remote;
use crate::values::task::Origin;
use crate::values::words::hinted;

pub enum Place {
    Task { origin: Origin, spec: SourceSpec },
    Checkout { path: PathBuf, base: String, head: Option<String> },
}

impl Place {
    pub fn has_only_a_base(&self) -> bool {
        matches!(self, Self::Task { origin: Origin { shipped: None, base_commit: Some(_), head_commit: None, .. }, .. })
    }

    pub fn tree(&self, at: Revision) -> Result<Tree> {
        match (self, at) {
            (Self::Task { origin: Origin { shipped: Some(folder), .. }, .. }, _) => shipped(folder, at),
            (Self::Task { origin, spec }, _) => committed(origin, spec, at),
            (Self::Checkout { path, base, .. }, Revision::Base) => revision(path, base),
            (Self::Checkout { path, head: Some(head), .. }, Revision::Head) => revision(path, head),
            (Self::Checkout { path, head: None, .. }, Revision::Head) => working_tree(path),
        }
    }
}

fn shipped(folder: &Path, at: Revision) -> Result<Tree> {
    ensure!(!folder.is_symlink(), "{} is a symbolic link, and those are never followed", folder.display());
    let has = |at: Revision| folder.join(at.name()).is_dir();
    ensure!(has(Revision::Base) || has(Revision::Head), "{} has neither base/ nor head/", folder.display());
    Tree::of_folder(&folder.join(at.name()))
}

fn committed(origin: &Origin, spec: &SourceSpec, at: Revision) -> Result<Tree> {
    let commit = task_commit(origin, at)?;
    let name = origin.repo.as_deref().unwrap_or("the task's repository");
    // The commits may be in a mirror of another name.
    let mirror = origin.clone_url.as_deref().and_then(|url| Remote::parse(url).ok());
    let names: Vec<&str> = origin.repo.iter().chain(mirror.iter().map(|it| &it.name)).map(String::as_str).collect();
    for clone in spec.repos.iter().flat_map(|folder| clones(folder, &names)) {
        if let Some(id) = clone.resolve(&commit)? {
            return Tree::of_commit(clone, &id);
        }
    }
    let missing = match &spec.repos {
        Some(folder) => format!("no clone in {} has commit {commit} of {name}", folder.display()),
        None => format!("commit {commit} of {name} is not on this machine"),
    };
    let use_clone = "pass `--repos DIR` with a clone that has the commit";
    let Some(url) = &origin.clone_url else {
        return Err(hinted(anyhow!("{missing}, and the task has no repo_clone_url"), use_clone));
    };
    let unfetchable = |error: anyhow::Error| hinted(error.context(missing.clone()), use_clone);
    let cache = fetch::Cache::of_files(url).map_err(unfetchable)?;
    if !cache.has(&[&commit]).map_err(unfetchable)? {
        if spec.no_fetch {
            return Err(hinted(anyhow!(missing), format!("{use_clone}, or leave out `--no-fetch`")));
        }
        cache.fetch(&[&commit]).map_err(|error| hinted(error, use_clone))?;
    }
    Tree::of_commit(cache.repository, &commit)
}

fn task_commit(origin: &Origin, at: Revision) -> Result<String> {
    let commit = match at {
        Revision::Base => &origin.base_commit,
        Revision::Head => &origin.head_commit,
    };
    let key = format!("{}_commit", at.name());
    let Some(commit) = commit.as_deref().map(str::trim).filter(|commit| !commit.is_empty()) else {
        let error = anyhow!("the dataset ships no files for this task and gives no {key}");
        return Err(hinted(error, "use a context that needs no sources, such as `diff` or `layered-a`"));
    };
    commit_id(&key, commit)
}

/// Only hex digits pass, so a dataset can name no option, branch or relative revision.
pub fn commit_id(key: &str, commit: &str) -> Result<String> {
    let is_id = (7..=64).contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(is_id, "the task's {key} {:?} is not a commit id", super::clip(commit, 100));
    Ok(commit.to_ascii_lowercase())
}

/// The repositories in `folder` that may have one of these names, and last the folder itself.
pub fn clones(folder: &Path, names: &[&str]) -> Vec<Repository> {
    names.iter().flat_map(|name| named_clones(folder, name)).chain(Repository::at(folder)).collect()
}

pub fn named_clones(folder: &Path, repo: &str) -> Vec<Repository> {
    let is_name = |part: &&str| {
        !matches!(*part, "" | "." | "..") && part.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    let parts: Vec<&str> = repo.split('/').collect();
    let names = match parts.last() {
        Some(name) if parts.iter().all(is_name) => vec![parts.join("/"), parts.join("__"), name.to_string()],
        _ => Vec::new(),
    };
    let folders = names.iter().flat_map(|name| [folder.join(name), folder.join(format!("{name}.git"))]);
    folders.filter_map(|folder| Repository::at(&folder)).collect()
}

fn revision(path: &Path, revision: &str) -> Result<Tree> {
    let repository = Repository { git_dir: ask_for_folder(path, "--absolute-git-dir")? };
    let commit =
        repository.resolve(revision)?.with_context(|| format!("{revision} is no commit of {}", path.display()))?;
    Tree::of_commit(repository, &commit)
}

/// Tracked files only: the others, such as a `.env`, are no part of the change.
fn working_tree(path: &Path) -> Result<Tree> {
    let root = ask_for_folder(path, "--show-toplevel")?;
    let listed = git::output(git::command().arg("-C").arg(&root).args(["ls-files", "-z"]))?;
    let paths = listed.split(|&byte| byte == 0).filter_map(|path| String::from_utf8(path.into()).ok());
    Tree::of_paths(&root, paths.collect())
}

fn ask_for_folder(path: &Path, option: &str) -> Result<PathBuf> {
    let printed = git::output(git::command().arg("-C").arg(path).args(["rev-parse", option]))
        .with_context(|| format!("cannot read the repository at {}", path.display()))?;
    Ok(String::from_utf8(printed)?.trim_end_matches(['\r', '\n']).into())
}
