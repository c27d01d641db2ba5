//! Finds the files and hunks in a text.
//!
//! A hunk's header says how many lines belong to it. Counting them is what tells a removed line
//! that begins with `--` from the next file's header.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::header::Header;
use super::plain::hides_header;
use super::rows::{Rows, begins_mail};
use super::unseen::Notices;
use super::{Diff, Hunk, LineKind, Problem, ProblemKind, Status};

const MAX_PROBLEMS: usize = 100;

pub(super) fn diff(text: &str) -> Diff<'_> {
    let rows = Rows { rest: text.strip_prefix('\u{feff}').unwrap_or(text), number: 1 };
    let mut parser = Parser { rows, ..Parser::default() };
    while let Some(row) = parser.rows.peek() {
        parser.step(row);
    }
    // A context may show unchanged code as hunks, but only beside a change.
    if let Some(hunk) = parser.unchanged_hunk.filter(|_| !parser.has_change) {
        parser.report(hunk, ProblemKind::WordDiff);
    }
    Diff { unseen: parser.notices.finish(&parser.diff.files), ..parser.diff }
}

#[derive(Default)]
struct Parser<'a> {
    rows: Rows<'a>,
    diff: Diff<'a>,
    /// Where the last file began, and its path, while hunks may still join it.
    file: Option<(Rows<'a>, Arc<str>)>,
    notices: Notices,
    /// The paths that earlier files left behind.
    written: BTreeSet<String>,
    /// In a mail's commit message, which may quote anything.
    in_message: bool,
    /// How much of the text is left at its last `diff` command. Few diffs need it searched for.
    after_last_command: Option<usize>,
    unchanged_hunk: Option<Rows<'a>>,
    has_change: bool,
}

impl<'a> Parser<'a> {
    fn step(&mut self, row: &'a str) {
        let start = self.rows;
        if !self.in_message && start.names().is_some() {
            return self.file_header(start, Header::default());
        }
        self.rows.next();
        let mut header = Header::default();
        if hides_header(row) {
            self.report(start, ProblemKind::NotPlain);
        } else if let Some(names) = row.strip_prefix("diff --git ") {
            self.in_message = false;
            header = Header::git(names);
            while self.rows.peek().is_some_and(|row| header.extend(row)) {
                self.rows.next();
            }
            self.file_header(start, header);
        } else if begins_mail(row) {
            self.in_message = self.rows.leads_to_git_header();
        } else if start.at_hunk() && !self.in_message {
            self.hunk(start, row);
        } else if row.starts_with("@@@") && row.trim_start_matches('@').starts_with(" -") {
            self.report(start, ProblemKind::Combined);
        } else if header.binary(row) {
            self.push_file(start, header);
        } else {
            self.notices.read(row, self.rows.peek().unwrap_or_default());
        }
    }

    fn file_header(&mut self, start: Rows<'a>, mut header: Header) {
        if let Some((old, new, after)) = self.rows.names() {
            let is_bare = start.number == self.rows.number;
            header.names(old, new);
            let at = std::mem::replace(&mut self.rows, after);
            if !after.rest.starts_with("@@") && !after.at_properties() {
                // Before a real header, this is likelier a test's output in a commit message than a file.
                let search = || at.rest.rfind("\ndiff -").map_or(usize::MAX, |found| at.rest.len() - found);
                if is_bare && after.rest.len() + 1 >= *self.after_last_command.get_or_insert_with(search) {
                    return self.notices.name(header.into_file("").path());
                }
                self.report(at, ProblemKind::NoHunks);
            }
        }
        self.push_file(start, header);
    }

    fn push_file(&mut self, start: Rows<'a>, header: Header) {
        let promises_hunks = header.promises_hunks();
        let file = header.into_file(start.text_until(self.rows));
        self.notices.file(file.path(), promises_hunks && !self.rows.rest.starts_with("@@"));
        // A copy leaves its source as it is, and Subversion may repeat a header for the file's properties.
        let is_written = file.old_path.as_ref().is_some_and(|old| self.written.contains(old));
        if is_written && file.status != Status::Copied && !self.rows.at_properties() {
            self.report(start, ProblemKind::ChangedTwice);
        }
        self.written.extend(file.new_path.clone());
        self.file = Some((start, file.path().into()));
        self.diff.files.push(file);
    }

    fn hunk(&mut self, start: Rows<'a>, row: &'a str) {
        let Some([(old_start, old_len), (new_start, new_len)]) = ranges(row) else {
            return self.report(start, ProblemKind::BadHunkHeader);
        };
        if self.file.is_none() {
            self.report(start, ProblemKind::NoFileHeader);
            self.file = Some((start, "".into()));
            self.diff.files.push(Header::default().into_file(""));
        }
        let is_complete = self.hunk_body(old_len, new_len);
        let text = start.text_until(self.rows);
        let has_change = text.contains("\n+") || text.contains("\n-");
        self.has_change |= has_change;
        if self.at_word_diff(text, has_change, is_complete) {
            self.report(start, ProblemKind::WordDiff);
        } else if !is_complete {
            self.report(start, ProblemKind::ShortHunk);
        } else if self.at_stray_change() {
            self.report(start, ProblemKind::LongHunk);
        } else if !has_change && old_len > 0 {
            self.unchanged_hunk.get_or_insert(start);
        }
        if let (Some((file_start, path)), Some(file)) = (&self.file, self.diff.files.last_mut()) {
            let (section, path) = (row.splitn(3, "@@").nth(2).unwrap_or_default().trim(), path.clone());
            file.hunks.push(Hunk { old_start, old_len, new_start, new_len, section, text, is_complete, path });
            file.text = file_start.text_until(self.rows);
        }
    }

    /// Whether the hunk just read has git's marks for words, or ends at the `~` of their porcelain form.
    fn at_word_diff(&self, hunk: &str, has_change: bool, is_complete: bool) -> bool {
        let has_marks = |text: &str| {
            [("[-", "-]"), ("{+", "+}")]
                .iter()
                .any(|(open, close)| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close)))
        };
        let next = self.rows.peek().unwrap_or_default();
        next == "~" || (!has_change && (hunk.lines().any(has_marks) || (!is_complete && has_marks(next))))
    }

    /// Moves past a hunk's lines, and says whether they were all there.
    fn hunk_body(&mut self, mut old: u32, mut new: u32) -> bool {
        // Blank lines and rules after a hunk that was cut off belong to the prose around it.
        let mut last_sure = self.rows;
        loop {
            let mut after = self.rows;
            let Some(row) = after.next() else { break };
            let next_file = (old, new) != (1, 1) && self.rows.names().is_some_and(|(.., rest)| rest.at_hunk());
            match LineKind::of(row) {
                None if row.starts_with("\\ ") => {}
                Some(LineKind::Context) if old > 0 && new > 0 => (old, new) = (old - 1, new - 1),
                Some(LineKind::Removed) if old > 0 && !next_file => old -= 1,
                Some(LineKind::Added) if new > 0 => new -= 1,
                _ => break,
            }
            self.rows = after;
            if !matches!(row, "" | "---") {
                last_sure = after;
            }
        }
        let is_complete = old == 0 && new == 0;
        if !is_complete {
            self.rows = last_sure;
        }
        is_complete
    }

    fn at_stray_change(&self) -> bool {
        // `-- ` begins the signature of `git format-patch`.
        let is_change = |row: &str| row.starts_with(['+', '-', ' ']) && !matches!(row.trim_end(), "" | "--" | "---");
        self.rows.peek().is_some_and(is_change) && self.rows.names().is_none()
    }

    fn report(&mut self, at: Rows, kind: ProblemKind) {
        if self.diff.problems.len() < MAX_PROBLEMS {
            self.diff.problems.push(Problem { line: at.number, kind });
        }
    }
}

/// The old and new start and length in `@@ -1,2 +1 @@`.
fn ranges(row: &str) -> Option<[(u32, u32); 2]> {
    let range = |text: &str| {
        let (start, len) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, len.parse().ok()?))
    };
    let (old, rest) = row.strip_prefix("@@ -")?.split_once(" +")?;
    Some([range(old)?, range(rest.split_once(" @@")?.0)?])
}
