//! A unified-diff parser.
//!
//! [`Diff::parse`] never fails. It finds the diffs in any text, between prose and inside fences,
//! keeps what there is of one that was cut off, and lists what was wrong in [`Diff::problems`].
//! What the text names and doesn't show, such as a submodule, is in [`Diff::unseen`].
//! It takes linear time, borrows the text and stores nothing per line.
//!
//! ```
//! use reviewbox_sdk::Diff;
//!
//! let diff = Diff::parse("--- a/app.py\n+++ b/app.py\n@@ -7 +7 @@\n-retries = 3\n+retries = 0\n");
//! let line = diff.added_lines().next().unwrap();
//! assert_eq!((line.path, line.number, line.text), ("app.py", 7, "retries = 0"));
//! ```

mod header;
mod parse;
mod plain;
mod problem;
mod rows;
#[cfg(test)]
mod tests;
mod unseen;

use std::ops::Range;
use std::sync::Arc;

pub use self::plain::plain;
pub use self::problem::{Problem, ProblemKind};
pub use self::unseen::{Unseen, UnseenKind};

/// The files that a diff changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff<'a> {
    /// In the diff's order.
    pub files: Vec<FileDiff<'a>>,
    /// What was malformed, up to the first hundred. Text between files is not a problem.
    pub problems: Vec<Problem>,
    /// The changes that the text names and doesn't show, each path once.
    pub unseen: Vec<Unseen>,
}

impl<'a> Diff<'a> {
    /// Reads every diff in `text`.
    pub fn parse(text: &'a str) -> Self {
        parse::diff(text)
    }

    /// The file with this path, after the change or else before it.
    pub fn file(&self, path: &str) -> Option<&FileDiff<'a>> {
        let renamed = || self.files.iter().find(|file| file.old_path.as_deref() == Some(path));
        self.files.iter().find(|file| file.path() == path).or_else(renamed)
    }

    /// Every line of every hunk.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.files.iter().flat_map(FileDiff::lines)
    }

    /// The lines that the change adds.
    pub fn added_lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.files.iter().flat_map(FileDiff::added_lines)
    }
}

/// The change to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileDiff<'a> {
    /// Unquoted, and without a prefix such as git's `a/`. `None` for an added file.
    pub old_path: Option<String>,
    /// Unquoted, and without a prefix such as git's `b/`. `None` for a deleted file.
    pub new_path: Option<String>,
    /// What happened to the file.
    pub status: Status,
    /// A binary file has no hunks.
    pub is_binary: bool,
    /// In the diff's order.
    pub hunks: Vec<Hunk<'a>>,
    /// The lines before the first hunk, as written.
    pub header: &'a str,
    /// From the header to the end of the last hunk, as written.
    pub text: &'a str,
}

impl FileDiff<'_> {
    /// The new path, or the old one of a deleted file. Empty for hunks that had no file header.
    pub fn path(&self) -> &str {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or_default()
    }

    /// Every line of every hunk.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }

    /// The lines that the change adds.
    pub fn added_lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines().filter(|line| line.kind == LineKind::Added)
    }
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is new.
    Added,
    /// It is gone.
    Deleted,
    /// Its content or mode changed.
    Modified,
    /// It moved, and may have changed too.
    Renamed,
    /// It began as a copy of the old path.
    Copied,
}

/// One `@@` block. The starts and lengths are its header's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk<'a> {
    /// The first line in the old file or, when `old_len` is 0, the line before.
    pub old_start: u32,
    /// How many lines it covers in the old file.
    pub old_len: u32,
    /// The first line in the new file or, when `new_len` is 0, the line before.
    pub new_start: u32,
    /// How many lines it covers in the new file.
    pub new_len: u32,
    /// What follows the second `@@`, which is usually the enclosing declaration.
    pub section: &'a str,
    /// The `@@` line and the lines under it, as written.
    pub text: &'a str,
    /// False when it has fewer lines than its header says.
    pub is_complete: bool,
    path: Arc<str>,
}

impl Hunk<'_> {
    /// The lines that it covers in the old file.
    pub fn old_range(&self) -> Range<u32> {
        self.old_start..self.old_start.saturating_add(self.old_len)
    }

    /// The lines that it covers in the new file.
    pub fn new_range(&self) -> Range<u32> {
        self.new_start..self.new_start.saturating_add(self.new_len)
    }

    /// Its lines, numbered.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let (mut old, mut new) = (self.old_start, self.new_start);
        let mut rest = &self.text[rows::first(self.text).map_or(0, str::len)..];
        std::iter::from_fn(move || {
            let row = loop {
                let row = rows::first(rest)?;
                rest = &rest[row.len()..];
                if !row.starts_with('\\') {
                    break rows::without_ending(row);
                }
            };
            let kind = LineKind::of(row)?;
            let line = Line {
                path: &self.path,
                kind,
                text: row.get(1..).unwrap_or_default(),
                number: new.max(1),
                old_number: (kind != LineKind::Added).then_some(old),
                new_number: (kind != LineKind::Removed).then_some(new),
                lacks_newline: rest.starts_with('\\'),
            };
            old = old.saturating_add(line.old_number.is_some().into());
            new = new.saturating_add(line.new_number.is_some().into());
            Some(line)
        })
    }
}

/// One line of a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line<'a> {
    /// Its file's [`FileDiff::path`].
    pub path: &'a str,
    /// Whether it was added, removed or left.
    pub kind: LineKind,
    /// Without the leading `+`, `-` or space, and without the line ending.
    pub text: &'a str,
    /// Where to point in the new file: the line itself, or the place that it was removed from.
    pub number: u32,
    /// `None` for an added line.
    pub old_number: Option<u32>,
    /// `None` for a removed line.
    pub new_number: Option<u32>,
    /// It is the last of a file that doesn't end in a newline.
    pub lacks_newline: bool,
}

impl Line<'_> {
    /// The line without the `12| ` that a numbered context such as `marked` puts before its code.
    #[must_use]
    pub fn without_number(self) -> Self {
        let is_own = |gutter: &str| match self.kind {
            LineKind::Removed => !gutter.is_empty() && gutter.trim_start_matches(' ').is_empty(),
            _ => gutter.parse() == Ok(self.number),
        };
        match self.text.split_once('|') {
            Some((gutter, code)) if is_own(gutter) => Self { text: code.strip_prefix(' ').unwrap_or(code), ..self },
            _ => self,
        }
    }
}

/// The format has only these three, so a `match` needs no other arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Unchanged.
    Context,
    /// Only in the new file.
    Added,
    /// Only in the old file.
    Removed,
}

impl LineKind {
    fn of(row: &str) -> Option<Self> {
        match row.bytes().next() {
            // Editors and mailers strip the space from an empty context line.
            Some(b' ') | None => Some(Self::Context),
            Some(b'+') => Some(Self::Added),
            Some(b'-') => Some(Self::Removed),
            Some(_) => None,
        }
    }
}
