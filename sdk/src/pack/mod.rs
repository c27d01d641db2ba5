//! Packs a context into a token budget.
//!
//! Offer a [`Pack`] things, most valuable first. It takes each whole or not at all, shows no line
//! twice, and ends the text with the names of the changed files that it had to leave out.
//!
//! ```
//! use reviewbox_sdk::pack::{Pack, SourceFile, Style};
//! use reviewbox_sdk::{Diff, PullRequest, Result, tokens};
//!
//! fn build(pull_request: &PullRequest, budget: usize) -> Result<String> {
//!     let diff = Diff::parse(pull_request.diff());
//!     let mut pack = Pack::new(&diff, budget);
//!     let code = pack.section("## The change", Style::Marked);
//!     pack.show_changes(code);
//!     for change in pack.shown_changes() {
//!         let Some(file) = SourceFile::read(pull_request, &diff, change.path())? else { continue };
//!         for function in file.changed_symbols() {
//!             pack.show(code, &file, function.start_line..=function.end_line);
//!         }
//!     }
//!     Ok(pack.finish())
//! }
//!
//! let pull_request = PullRequest::new("--- a/x.py\n+++ b/x.py\n@@ -7 +7 @@\n-retries = 3\n+retries = 0\n");
//! assert!(build(&pull_request, 100).unwrap().contains("+7| retries = 0"));
//! let tight = build(&pull_request, 15).unwrap();
//! assert!(tokens(&tight) <= 15 && tight.contains("x.py"));
//! ```

mod excerpt;
mod file;
mod omitted;
mod rank;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use self::excerpt::{Excerpt, Row};
pub use self::file::SourceFile;
use self::omitted::Omitted;
pub use self::rank::FileKind;
use crate::Diff;
use crate::diff::{FileDiff, Hunk, LineKind};

/// How a section shows code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// A unified diff.
    Diff,
    /// A unified diff with each line's number after its mark, as in `+12| code`.
    Marked,
    /// Numbered lines as they are after the change, under `### path`. Unchanged files always look so.
    Listing,
}

/// A part of a [`Pack`]'s text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section(usize);

#[derive(Debug)]
struct Part {
    heading: String,
    style: Style,
    prose: String,
    excerpts: BTreeMap<Subject, Excerpt>,
}

impl Part {
    fn is_empty(&self) -> bool {
        self.prose.is_empty() && self.excerpts.is_empty()
    }

    /// What its first content costs besides itself: the heading, and a blank line after the section.
    fn opening_cost(&self) -> usize {
        if self.is_empty() { length(&self.heading) + 1 } else { 0 }
    }
}

/// What an excerpt is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    /// A file of the diff, by its place there.
    Change(usize),
    Listing(String),
}

/// A context that is being filled. Its text never goes over the budget.
#[derive(Debug)]
pub struct Pack<'a> {
    diff: &'a Diff<'a>,
    /// These three are in characters.
    capacity: usize,
    used: usize,
    held_back: usize,
    parts: Vec<Part>,
    omitted: Omitted<'a>,
}

impl<'a> Pack<'a> {
    /// An empty context of at most `budget` tokens, for this change.
    pub fn new(diff: &'a Diff<'a>, budget: usize) -> Self {
        let capacity = budget.saturating_mul(4);
        Self { diff, capacity, used: 0, held_back: 0, parts: Vec::new(), omitted: Omitted::new(diff, capacity) }
    }

    /// Adds a section after the others. It can be filled at any time, and if it never is, its heading
    /// is left out. The heading may be empty.
    pub fn section(&mut self, heading: &str, style: Style) -> Section {
        let heading = if heading.is_empty() { String::new() } else { format!("{heading}\n") };
        self.parts.push(Part { heading, style, prose: String::new(), excerpts: BTreeMap::new() });
        Section(self.parts.len() - 1)
    }

    /// Raises the budget. What is packed so far is the same as it would be under the old one alone.
    pub fn raise_budget(&mut self, budget: usize) {
        self.capacity = self.capacity.max(budget.saturating_mul(4));
    }

    /// Keeps this many tokens free for later, until it is called again.
    pub fn hold_back(&mut self, tokens: usize) {
        self.held_back = tokens.saturating_mul(4);
    }

    /// Adds a line or paragraph, above the section's code. Returns whether it fitted.
    pub fn write(&mut self, section: Section, text: &str) -> bool {
        let cost = self.parts[section.0].opening_cost() + length(text) + 1;
        let fits = cost + self.omitted.reserved() <= self.room();
        if fits {
            self.used += cost;
            self.parts[section.0].prose.extend([text, "\n"]);
        }
        fits
    }

    /// Adds as many of the diff's hunks as fit: by [`FileKind`], and then those that change the most
    /// code for their size. One that is over a quarter of the budget may be cut between declarations.
    pub fn show_changes(&mut self, section: Section) {
        let diff = self.diff;
        for group in rank::hunks(diff).chunk_by(|a, b| a.kind == b.kind) {
            let mut large = Vec::new();
            for ranked in group {
                let rows = ranked.hunk.into_iter().flat_map(Row::of_hunk);
                if !self.add(section, Subject::Change(ranked.file), rows) {
                    large.extend(ranked.hunk.filter(|hunk| hunk.text.len() > self.capacity / 4).zip(Some(ranked.file)));
                }
            }
            for (hunk, file) in large {
                self.show_declarations(section, file, hunk);
            }
        }
    }

    /// Adds those of a file's lines that aren't shown yet. Returns whether they fitted.
    pub fn show(&mut self, section: Section, file: &SourceFile, lines: RangeInclusive<u32>) -> bool {
        let rows = file.rows(lines).iter().map(Row::borrowed);
        match file.change {
            Some(index) if self.parts[section.0].style != Style::Listing => {
                rows.len() == 0 || self.add(section, Subject::Change(index), rows)
            }
            change => {
                let subjects = [change.map(Subject::Change), Some(Subject::Listing(file.path().to_owned()))];
                let earlier: Vec<&Excerpt> = (self.parts.iter())
                    .flat_map(|part| subjects.iter().flatten().filter_map(|subject| part.excerpts.get(subject)))
                    .collect();
                let is_new = |row: &Row| row.kind != LineKind::Removed && !earlier.iter().any(|shown| shown.has(row));
                let rows: Vec<Row> = rows.filter(is_new).collect();
                rows.iter().all(|row| row.text.trim().is_empty())
                    || self.add(section, Subject::Listing(file.path().to_owned()), rows.into_iter())
            }
        }
    }

    /// Whether nothing has been added to a section yet.
    pub fn is_empty(&self, section: Section) -> bool {
        self.parts[section.0].is_empty()
    }

    /// The changed files that are shown so far, whole or in part, in the diff's order.
    pub fn shown_changes(&self) -> Vec<&'a FileDiff<'a>> {
        self.diff
            .files
            .iter()
            .enumerate()
            .filter(|(index, _)| self.omitted.is_begun(*index))
            .map(|(_, file)| file)
            .collect()
    }

    /// The text: the sections, and then the changed files that are not wholly in them. Names that would
    /// take over half of the budget get a quarter and what else is left, and the rest are counted.
    pub fn finish(self) -> String {
        let mut text = String::new();
        for part in self.parts.iter().filter(|part| !part.is_empty()) {
            text.extend([part.heading.as_str(), &part.prose]);
            part.excerpts.values().for_each(|excerpt| excerpt.render(&mut text));
            text.push('\n');
        }
        text += &self.omitted.notice(self.capacity.saturating_sub(length(&text)));
        text.truncate(text.strip_suffix("\n\n").map_or(text.len(), |rest| rest.len() + 1));
        text
    }

    fn room(&self) -> usize {
        self.capacity.saturating_sub(self.used).saturating_sub(self.held_back)
    }

    fn show_declarations(&mut self, section: Section, file: usize, hunk: &'a Hunk<'a>) {
        let (mut rows, mut declaration) = (Row::of_hunk(hunk).peekable(), Vec::new());
        while let Some(row) = rows.next() {
            let ends =
                rows.peek().is_none_or(|next| row.text.trim().is_empty() && rank::begins_declaration(&next.text));
            // A row takes at least a character, so any more of them couldn't fit either.
            if declaration.len() <= self.capacity {
                declaration.push(row);
            }
            if ends {
                if declaration.iter().any(|row| row.kind != LineKind::Context) {
                    self.add(section, Subject::Change(file), declaration.drain(..));
                }
                declaration.clear();
            }
        }
    }

    fn add<'r>(&mut self, section: Section, subject: Subject, rows: impl Iterator<Item = Row<'r>>) -> bool {
        let (part, room) = (&self.parts[section.0], self.room());
        let opened = (!part.excerpts.contains_key(&subject)).then(|| match &subject {
            Subject::Change(index) => Excerpt::of_change(&self.diff.files[*index], part.style, self.capacity),
            Subject::Listing(path) => Excerpt::listing(path),
        });
        let excerpt = opened.as_ref().unwrap_or_else(|| &part.excerpts[&subject]);
        let Some((rows, cost)) = excerpt.price(rows, room) else { return false };
        let cost = cost + part.opening_cost() + opened.as_ref().map_or(0, Excerpt::opening_cost);
        let progress = match subject {
            Subject::Change(index) => {
                let elsewhere = || self.parts.iter().filter_map(|part| part.excerpts.get(&subject));
                let is_news = |row: &&Row| row.kind != LineKind::Context && !elsewhere().any(|shown| shown.has(row));
                Some((index, rows.iter().filter(is_news).count()))
            }
            Subject::Listing(_) => None,
        };
        let reserved =
            progress.map_or(self.omitted.reserved(), |(file, lines)| self.omitted.reserved_after(file, lines));
        if cost + reserved > room {
            return false;
        }
        self.used += cost;
        if let Some((file, lines)) = progress {
            self.omitted.advance(file, lines);
        }
        let excerpts = &mut self.parts[section.0].excerpts;
        excerpts.extend(opened.map(|excerpt| (subject.clone(), excerpt)));
        excerpts.entry(subject).and_modify(|excerpt| excerpt.insert(rows));
        true
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// A path that stays on its line.
fn printable(path: &str) -> String {
    if path.contains(char::is_control) { format!("{path:?}") } else { path.to_owned() }
}
