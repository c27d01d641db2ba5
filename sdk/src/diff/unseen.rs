//! The changes that a diff names and doesn't show.

use std::collections::BTreeSet;
use std::fmt;

use super::FileDiff;
use super::header::{split_names, unquote, without_prefixes};

/// A change that a reader of the hunks would miss.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unseen {
    /// As the diff names it.
    pub path: String,
    /// Why it has no lines to read.
    pub kind: UnseenKind,
}

/// Why a change is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnseenKind {
    /// A binary file.
    Binary,
    /// A submodule, of which only commits are named.
    Submodule,
    /// A path with a merge conflict.
    Unmerged,
    /// `diff -r` found it in one folder only.
    OneSided,
    /// Git LFS holds the content, and the diff only its pointer.
    LargeFile,
    /// A header or a summary names it, and no hunk follows.
    Named,
}

impl fmt::Display for UnseenKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Binary => "a binary file",
            Self::Submodule => "a submodule",
            Self::Unmerged => "an unmerged path",
            Self::OneSided => "on one side only",
            Self::LargeFile => "kept in Git LFS",
            Self::Named => "named without its lines",
        })
    }
}

impl fmt::Display for Unseen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.path, self.kind)
    }
}

/// What the lines between files have said.
#[derive(Default)]
pub(super) struct Notices {
    unseen: Vec<Unseen>,
    /// From a line such as `Index: x`, until that file's header comes.
    announced: Option<String>,
    /// From summaries such as `git diff --stat`, which may shorten a path's folders.
    listed: Vec<String>,
}

impl Notices {
    /// Takes in a line that is part of no file.
    pub fn read(&mut self, row: &str, next: &str) {
        if let Some(path) = announced(row, next) {
            self.close_announced(UnseenKind::Named);
            self.announced = Some(unquote(path));
        } else if row.starts_with("Cannot display: ") || row.starts_with("Binary file") {
            self.close_announced(UnseenKind::Binary);
        } else if let Some((path, kind)) = notice(row, next) {
            self.unseen.push(Unseen { path, kind });
        } else if let Some(path) = listed(row) {
            self.listed.push(unquote(path));
        }
    }

    /// Takes in a file's header, which answers an announcement of that file.
    pub fn file(&mut self, path: &str, lacks_hunks: bool) {
        self.announced.take_if(|announced| last_word(announced) == last_word(path));
        self.close_announced(UnseenKind::Named);
        if lacks_hunks {
            self.name(path);
        }
    }

    pub fn name(&mut self, path: &str) {
        self.unseen.push(Unseen { path: path.to_owned(), kind: UnseenKind::Named });
    }

    pub fn finish(mut self, files: &[FileDiff]) -> Vec<Unseen> {
        self.close_announced(UnseenKind::Named);
        let mut all = self.unseen;
        all.extend(files.iter().filter_map(|file| Some(Unseen { kind: stand_in(file)?, path: file.path().into() })));
        let paths = files.iter().map(FileDiff::path).chain(all.iter().map(|unseen| unseen.path.as_str()));
        let known: BTreeSet<&str> = paths.map(last_word).collect();
        self.listed.retain(|path| !known.contains(last_word(path)));
        all.extend(self.listed.into_iter().map(|path| Unseen { path, kind: UnseenKind::Named }));
        let mut seen = BTreeSet::new();
        all.retain(|unseen| seen.insert(unseen.path.clone()));
        all
    }

    fn close_announced(&mut self, kind: UnseenKind) {
        self.unseen.extend(self.announced.take().map(|path| Unseen { path, kind }));
    }
}

/// The end of a path, which prefixes, shortened folders and splitting at spaces all leave alone.
fn last_word(path: &str) -> &str {
    path.trim_end_matches('"').rsplit(['/', ' ']).next().unwrap_or_default()
}

/// The file that Subversion's `Index:` or a `diff` command is about.
fn announced<'a>(row: &'a str, next: &str) -> Option<&'a str> {
    if row.starts_with("diff -") {
        return row.rsplit(' ').next();
    }
    let path = row.strip_prefix("Index: ").filter(|_| next.starts_with("===="))?;
    Some(path.trim_end_matches(" (deleted)").trim_end_matches(" (added)"))
}

fn notice(row: &str, next: &str) -> Option<(String, UnseenKind)> {
    let second = |names, separator| {
        let (old, new) = split_names(names, separator);
        without_prefixes(Some(old), Some(new), false).1.map(unquote)
    };
    if let Some(path) = row.strip_prefix("* Unmerged path ") {
        Some((unquote(path), UnseenKind::Unmerged))
    } else if let Some(rest) = row.strip_prefix("Only in ") {
        let (folder, name) = rest.split_once(": ")?;
        Some((format!("{}/{name}", folder.trim_end_matches('/')), UnseenKind::OneSided))
    } else if let Some(rest) = row.strip_prefix("Submodule ") {
        // Under `--submodule=diff` its files follow.
        let path = submodule(rest)?;
        let is_shown = next.starts_with("diff --git ") && next.contains(&format!("/{path}/"));
        (!is_shown).then(|| (path.to_owned(), UnseenKind::Submodule))
    } else if let Some(names) = row.strip_prefix("Common subdirectories: ") {
        Some((second(names, " and ")?, UnseenKind::Named))
    } else if let Some(rest) = row.strip_prefix("File ") {
        Some((rest.split_once(" while file ")?.1.rsplit_once(" is a ")?.0.to_owned(), UnseenKind::Named))
    } else {
        let names = row.strip_prefix("Files ").or_else(|| row.strip_prefix("Symbolic links "))?;
        Some((second(names.strip_suffix(" differ")?, " and ")?, UnseenKind::Named))
    }
}

/// The path in `x 1a2b3c4..5d6e7f8:` or `x contains modified content`.
fn submodule(rest: &str) -> Option<&str> {
    if let Some((path, _)) = rest.strip_suffix(" content").and_then(|rest| rest.rsplit_once(" contains ")) {
        return Some(path);
    }
    let (path, commit) = rest.rsplit_once("..")?.0.trim_end_matches('.').rsplit_once(' ')?;
    commit.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(path)
}

/// The path in a row of `--stat`, `--numstat`, `--raw` or `--name-status`.
fn listed(row: &str) -> Option<&str> {
    let is_count = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let path = if let Some((start, rest)) = row.split_once('\t') {
        let is_status =
            start.starts_with(['A', 'C', 'D', 'M', 'R', 'T', 'U']) && (start.len() == 1 || is_count(&start[1..]));
        let is_raw = start.strip_prefix(':').and_then(|rest| rest.get(..6)).is_some_and(is_count);
        let is_numstat = rest.split_once('\t').is_some_and(|(second, _)| [start, second].into_iter().all(is_count));
        rest.rsplit('\t').next().filter(|_| is_status || is_raw || is_numstat)?
    } else {
        let (path, change) = row.strip_prefix(' ').filter(|rest| !rest.starts_with(' '))?.rsplit_once(" | ")?;
        let size = change.trim_start().trim_end_matches(['+', '-', ' ']);
        Some(path.trim_end()).filter(|_| is_count(size) || size.starts_with("Bin") || size == "Unmerged")?
    };
    // A rename, or a name that was itself shortened, can't be looked for among the files.
    Some(path).filter(|path| !path.contains(" => ") && !last_word(path).starts_with("..."))
}

/// Why a file's hunks, if it has any, are not its content.
fn stand_in(file: &FileDiff) -> Option<UnseenKind> {
    let first = file.hunks.first().filter(|hunk| hunk.new_start <= 1).and_then(|hunk| hunk.lines().next());
    match first.map_or("", |line| line.text) {
        _ if file.is_binary => Some(UnseenKind::Binary),
        text if text.starts_with("Subproject commit ") => Some(UnseenKind::Submodule),
        text if text.starts_with("version https://git-lfs.github.com/spec/") => Some(UnseenKind::LargeFile),
        _ => None,
    }
}
