//! Read-only access to a task's files at its base and head.
//!
//! [`Sources`] answers a plugin's calls from two [`tree::Tree`]s, which `locate` finds on first use:
//! in the dataset, in a clone, or by a `fetch`. A path is only ever looked up in a tree's list of
//! regular files, so `..`, links and history lead nowhere. Nothing can interrupt a call, so each has
//! limits of its own. `coverage` measures what a context shows, and needs no sources. `change` makes a diff
//! from the same clones and cache.

pub mod change;
pub mod coverage;
mod fetch;
pub mod git;
mod locate;
mod outline;
mod patch;
mod search;
#[cfg(test)]
mod tests;
pub mod tokens;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use reviewbox_sdk::diff::{Diff, FileDiff};
use serde::{Deserialize, Serialize};

use self::locate::Place;
pub use self::outline::FileOutline;
pub use self::search::SearchResult;
use self::tree::Tree;
use crate::storage::dataset::hunks;
use crate::storage::dataset::shipped::{MAX_FILE_BYTES, as_text};
use crate::values::review::Comment;
use crate::values::task::{Origin, PullRequest, Task};
use crate::values::words::{hinted, one_line};

const MAX_COPIED_BYTES: u64 = 64 << 20;
const MAX_LIST_BYTES: usize = 16 << 20;

/// Where to find the files of tasks whose dataset doesn't ship them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    pub repos: Option<PathBuf>,
    pub no_fetch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Revision {
    Base,
    Head,
}

impl Revision {
    fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Head => "head",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadError {
    NotFound,
    NotText,
    TooLarge,
    /// For the operator only: it names repositories, commits and local paths.
    Unavailable(String),
    Other(String),
}

impl From<anyhow::Error> for ReadError {
    fn from(error: anyhow::Error) -> Self {
        Self::Unavailable(one_line(&error))
    }
}

/// One task's files. Every method blocks, and the first for a revision may fetch it.
pub struct Sources {
    place: Place,
    /// The change that the head must be of, when that is to be checked.
    change: Option<Arc<PullRequest>>,
    trees: [OnceLock<Result<Tree, ReadError>>; 2],
}

impl Sources {
    pub fn new(origin: &Origin, spec: &SourceSpec) -> Self {
        let place = Place::Task { origin: origin.clone(), spec: spec.clone() };
        Self { place, change: None, trees: Default::default() }
    }

    /// A head without any of the task's changed files is unavailable, as it could only give empty layers.
    pub fn of_task(task: &Task, spec: &SourceSpec) -> Self {
        Self { change: Some(task.pull_request.clone()), ..Self::new(&task.origin, spec) }
    }

    /// Two revisions of the repository that holds `path`. Without `head`, its working tree.
    pub fn of_repository(path: impl AsRef<Path>, base: &str, head: Option<&str>) -> Self {
        let place = Place::Checkout { path: path.as_ref().into(), base: base.into(), head: head.map(Into::into) };
        Self { place, change: None, trees: Default::default() }
    }

    pub fn read(&self, at: Revision, path: &str) -> Result<String, ReadError> {
        let tree = self.tree(at)?;
        let file = tree.file(relative(path)).ok_or(ReadError::NotFound)?;
        if file.size > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        let bytes = tree.reader()?(file)?;
        as_text(bytes).ok_or(ReadError::NotText)
    }

    pub fn list(&self, at: Revision, prefix: &str) -> Result<Vec<String>, ReadError> {
        let files = self.tree(at)?.under(relative(prefix));
        if files.iter().map(|file| file.path.len()).sum::<usize>() > MAX_LIST_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(files.iter().map(|file| file.path.clone()).collect())
    }

    pub fn search(&self, at: Revision, pattern: &str, prefix: &str, max_hits: u32) -> Result<SearchResult, ReadError> {
        search::search(self.tree(at)?, pattern, relative(prefix), max_hits)
    }

    pub fn outline(&self, at: Revision, path: &str) -> Result<Option<FileOutline>, ReadError> {
        outline::outline(path, &self.read(at, path)?)
    }

    /// Visits every `wanted` file of up to 64 MiB, binary ones too.
    pub fn each_file(
        &self,
        at: Revision,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, &[u8]) -> std::io::Result<()>,
    ) -> Result<(), ReadError> {
        let tree = self.tree(at)?;
        let mut reader = tree.reader()?;
        for file in tree.under("").iter().filter(|file| file.size <= MAX_COPIED_BYTES && wanted(&file.path)) {
            visit(&file.path, &reader(file)?).map_err(anyhow::Error::from)?;
        }
        Ok(())
    }

    /// Gives each comment on code outside the diff its hunk.
    pub fn fill_hunks(&self, comments: &mut [Comment], diff: &str) {
        hunks::fill(comments, diff, |comment| {
            self.read(if comment.on_old_side { Revision::Base } else { Revision::Head }, comment.file.as_deref()?).ok()
        });
    }

    fn tree(&self, at: Revision) -> Result<&Tree, ReadError> {
        let find = || {
            if let (Some(change), Revision::Head, true) = (&self.change, at, self.place.has_only_a_base()) {
                return Ok(self.place.tree(Revision::Base)?.with_diff(&Diff::parse(&change.diff))?);
            }
            let tree = self.place.tree(at)?;
            if let (Some(change), Revision::Head) = (&self.change, at) {
                check_head(&tree, &change.diff)?;
            }
            Ok(tree)
        };
        self.trees[at as usize].get_or_init(find).as_ref().map_err(Clone::clone)
    }
}

/// Gives a task's comments the hunks that the clones of `--repos` have for them. The cache of fetched commits plays
/// no part, so that what a judge sees doesn't depend on what this machine happened to fetch.
pub fn locate_comments(task: &mut Task, spec: &SourceSpec) {
    if spec.repos.is_some() && task.origin.shipped.is_none() {
        let origin = Origin { clone_url: None, ..task.origin.clone() };
        Sources::new(&origin, spec).fill_hunks(&mut task.comments, &task.pull_request.diff);
    }
}

/// Neither is in any tree. Git tells them by their modes.
pub fn is_link_or_submodule(file: &FileDiff) -> bool {
    file.header.lines().any(|line| line.ends_with(" 120000") || line.ends_with(" 160000"))
}

fn check_head(tree: &Tree, diff: &str) -> anyhow::Result<()> {
    let is_text = |file: &&FileDiff| !file.hunks.is_empty() && !is_link_or_submodule(file);
    let diff = Diff::parse(diff);
    let changed: Vec<&str> = diff.files.iter().filter(is_text).filter_map(|file| file.new_path.as_deref()).collect();
    if changed.is_empty() || changed.iter().any(|path| tree.file(path).is_some()) {
        return Ok(());
    }
    let error = anyhow::anyhow!("the task's head has none of the files that its diff changes, such as {}", changed[0]);
    Err(hinted(error, "check its folder in the dataset's sources/, or its head_commit"))
}

fn relative(path: &str) -> &str {
    path.strip_prefix("./").unwrap_or(path)
}

/// At most the first `bytes` bytes, ending on a whole character.
fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
