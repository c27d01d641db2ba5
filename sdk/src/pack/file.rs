//! A file after the change, with the diff's marks and its outline.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::excerpt::{Position, Row};
use crate::diff::{FileDiff, LineKind};
use crate::source::{ReadError, Symbol, SymbolKind};
use crate::{Diff, PullRequest, Revision};

/// A file at the head revision, ready to be [shown](super::Pack::show).
#[derive(Debug)]
pub struct SourceFile<'a> {
    path: String,
    /// Its place in the diff, if it changed.
    pub(super) change: Option<usize>,
    rows: Vec<Row<'a>>,
    symbols: Vec<Symbol>,
}

impl<'a> SourceFile<'a> {
    /// Reads and outlines a file. `None`, with the reason in the log, when it is missing, binary, too
    /// large, or not what the diff says that it became.
    ///
    /// # Errors
    /// When the host has no sources for the task.
    pub fn read(pull_request: &PullRequest, diff: &'a Diff<'a>, path: &str) -> Result<Option<Self>, ReadError> {
        let passed_over = |reason: &dyn std::fmt::Display| {
            crate::log::write(format!("{path}: {reason}"));
            Ok(None)
        };
        let text = match pull_request.read(Revision::Head, path) {
            Ok(text) => text,
            Err(error @ ReadError::Unavailable(_)) => return Err(error),
            Err(error) => return passed_over(&error),
        };
        let change = diff.files.iter().position(|file| file.new_path.as_deref() == Some(path));
        let Some(rows) = merge(&text, change.map(|index| &diff.files[index])) else {
            return passed_over(&"the file at the head revision doesn't match the diff");
        };
        let symbols = match pull_request.outline(Revision::Head, path) {
            Err(error @ ReadError::Unavailable(_)) => return Err(error),
            outline => outline.ok().flatten().map(|outline| outline.symbols).unwrap_or_default(),
        };
        Ok(Some(Self { path: path.to_owned(), change, rows, symbols }))
    }

    /// Its path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// How many lines it has.
    pub fn line_count(&self) -> u32 {
        self.rows.last().map_or(0, |row| row.at.after(row.kind).new.saturating_sub(1))
    }

    /// The text of these lines.
    pub fn lines(&self, lines: RangeInclusive<u32>) -> impl Iterator<Item = &str> {
        self.rows(lines).iter().filter(|row| row.kind != LineKind::Removed).map(|row| &*row.text)
    }

    /// Its outline, which is empty when the host has no grammar for it or finds it too large.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The innermost function or class around a line.
    pub fn symbol_at(&self, line: u32) -> Option<&Symbol> {
        self.index_at(line).map(|index| &self.symbols[index])
    }

    /// The innermost function or class around each changed line, once each and in source order.
    pub fn changed_symbols(&self) -> Vec<&Symbol> {
        let lines = self.rows.iter().filter(|row| !row.text.trim().is_empty()).filter_map(|row| match row.kind {
            LineKind::Added => Some(row.at.new),
            // An indented line was removed from whatever holds the line above it.
            LineKind::Removed if row.text.starts_with([' ', '\t']) => row.at.new.checked_sub(1),
            _ => None,
        });
        let indices: BTreeSet<usize> = lines.filter_map(|line| self.index_at(line)).collect();
        indices.into_iter().map(|index| &self.symbols[index]).collect()
    }

    fn index_at(&self, line: u32) -> Option<usize> {
        let begun = &self.symbols[..self.symbols.partition_point(|symbol| symbol.start_line <= line)];
        let holds = |symbol: &Symbol| symbol.kind != SymbolKind::Import && line <= symbol.end_line;
        begun.iter().rposition(|symbol| holds(symbol) || symbol.depth == 0).filter(|&index| holds(&begun[index]))
    }

    pub(super) fn rows(&self, lines: RangeInclusive<u32>) -> &[Row<'a>] {
        let rest = &self.rows[self.rows.partition_point(|row| row.at.new < *lines.start())..];
        &rest[..rest.partition_point(|row| row.at.new <= *lines.end())]
    }
}

/// The file's lines with the hunks' in their places. Old lines are numbered from the hunks, never from
/// the base revision, which may have moved on since the branch began.
fn merge<'a>(text: &str, change: Option<&'a FileDiff<'a>>) -> Option<Vec<Row<'a>>> {
    let (mut lines, mut rows, mut at) = (text.lines(), Vec::new(), Position { new: 1, old: 1 });
    for row in change.iter().flat_map(|file| &file.hunks).flat_map(Row::of_hunk) {
        while at.new < row.at.new {
            rows.push(Row::unchanged(at, lines.next()?.to_owned()));
            at = at.after(LineKind::Context);
        }
        let is_same = |line| bare(line) == bare(&row.text);
        if at.new != row.at.new || (row.kind != LineKind::Removed && !lines.next().is_some_and(is_same)) {
            return None;
        }
        at = row.at.after(row.kind);
        rows.push(row);
    }
    for line in lines {
        rows.push(Row::unchanged(at, line.to_owned()));
        at = at.after(LineKind::Context);
    }
    Some(rows)
}

fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end()
}
