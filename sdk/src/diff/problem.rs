//! The ways in which a diff can be malformed.

use std::fmt;

/// Something malformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The line of the parsed text, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub kind: ProblemKind,
}

/// The ways in which a diff can be malformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The hunk has fewer lines than its header says. They are kept.
    ShortHunk,
    /// The hunk has more lines than its header says. The extra ones are left out.
    LongHunk,
    /// A line begins with `@@ ` but has no ranges. Its hunk is left out.
    BadHunkHeader,
    /// A hunk comes before any file header. It is kept, in a file with no path.
    NoFileHeader,
    /// `---` and `+++` lines have no hunk after them.
    NoHunks,
    /// A merge's combined diff. Its hunks are left out.
    Combined,
    /// Changes are marked inside lines, as by `git diff --word-diff`, or not at all.
    WordDiff,
    /// A file is changed again, as in a series of patches. Both changes are kept, though the second may undo the first.
    ChangedTwice,
    /// Colour codes or lone carriage returns hide a file from the parser. [`plain`](super::plain) takes them out.
    NotPlain,
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::ShortHunk => "the hunk has fewer lines than its header says",
            Self::LongHunk => "the hunk has more lines than its header says",
            Self::BadHunkHeader => "the hunk header is not of the form `@@ -1,2 +1,2 @@`",
            Self::NoFileHeader => "the hunk has no file header before it",
            Self::NoHunks => "the file header has no hunk after it",
            Self::Combined => "a merge's combined diff is not supported",
            Self::WordDiff => "the hunk does not mark whole lines as added or removed, as in a word diff",
            Self::ChangedTwice => "the file is changed a second time, as in a series of patches",
            Self::NotPlain => "the diff has colour codes, or lines that end in a lone carriage return",
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.kind)
    }
}
