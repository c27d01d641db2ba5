//! The changed files that a context doesn't wholly show, and the room that naming them takes.

use super::{FileKind, length, printable};
use crate::Diff;
use crate::diff::LineKind;

const HEADING: &str = "Changed files left out for lack of room:\n";
const IN_PART: &str = " (in part)";
/// A notice this short names only a few files, and is kept whole if the budget can hold it.
const SHORT_NOTICE: usize = 500;

#[derive(Clone, Copy, Debug)]
struct Progress {
    is_begun: bool,
    /// Added and removed lines that are not shown.
    lines_left: usize,
}

#[derive(Debug)]
pub struct Omitted<'a> {
    diff: &'a Diff<'a>,
    files: Vec<Progress>,
    /// The characters of the notice's lines, as things stand.
    names: usize,
    /// The most room that is kept for the notice, since code is of more use than very many names.
    ration: usize,
}

impl<'a> Omitted<'a> {
    pub fn new(diff: &'a Diff<'a>, capacity: usize) -> Self {
        let changed = diff.files.iter().map(|file| file.lines().filter(|line| line.kind != LineKind::Context).count());
        let files = changed.map(|lines_left| Progress { is_begun: false, lines_left }).collect();
        let mut omitted = Self { diff, files, names: 0, ration: usize::MAX };
        omitted.names = omitted.lines().map(|line| length(&line)).sum();
        // A whole list is worth half of the room, but one that is cut anyway is not.
        if omitted.reserved() > capacity.min(SHORT_NOTICE).max(capacity / 2) {
            omitted.ration = (capacity / 4).max(2 * HEADING.len());
        }
        omitted
    }

    pub fn is_begun(&self, file: usize) -> bool {
        self.files[file].is_begun
    }

    pub fn reserved(&self) -> usize {
        self.room_for(self.names)
    }

    /// What would be reserved with this many more of a file's changed lines shown.
    pub fn reserved_after(&self, file: usize, lines: usize) -> usize {
        self.room_for(self.advanced(file, lines).1)
    }

    pub fn advance(&mut self, file: usize, lines: usize) {
        (self.files[file], self.names) = self.advanced(file, lines);
    }

    pub fn notice(&self, room: usize) -> String {
        if self.names == 0 {
            return String::new();
        }
        if HEADING.len() + self.names <= room {
            return self.lines().fold(HEADING.to_owned(), |notice, line| notice + &line);
        }
        let rest = |files: usize| format!("and {files} more\n");
        let (mut notice, mut unnamed) = (HEADING.to_owned(), self.lines().count());
        let Some(mut room) = room.checked_sub(HEADING.len() + rest(unnamed).len()) else {
            return Some(format!("{unnamed} left out\n")).filter(|short| short.len() <= room).unwrap_or_default();
        };
        let mut by_worth: Vec<usize> = (0..self.files.len()).collect();
        by_worth.sort_by_cached_key(|&file| (!self.is_begun(file), FileKind::of(self.diff.files[file].path())));
        for line in by_worth.into_iter().filter_map(|file| self.line(file, self.files[file])) {
            let Some(left) = room.checked_sub(length(&line)) else { break };
            (room, unnamed) = (left, unnamed - 1);
            notice += &line;
        }
        notice + &rest(unnamed)
    }

    fn room_for(&self, names: usize) -> usize {
        if names == 0 { 0 } else { (HEADING.len() + names).min(self.ration) }
    }

    fn advanced(&self, file: usize, lines: usize) -> (Progress, usize) {
        let before = self.files[file];
        let after = Progress { is_begun: true, lines_left: before.lines_left.saturating_sub(lines) };
        let cost = |progress| self.line(file, progress).map_or(0, |line| length(&line));
        (after, self.names - cost(before) + cost(after))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.files.iter().enumerate().filter_map(|(file, progress)| self.line(file, *progress))
    }

    fn line(&self, file: usize, progress: Progress) -> Option<String> {
        let remark = if progress.is_begun { IN_PART } else { "" };
        let is_whole = progress.is_begun && progress.lines_left == 0;
        (!is_whole).then(|| printable(self.diff.files[file].path()) + remark + "\n")
    }
}
