//! Which commented lines a context's text holds: the ceiling on what its reviewer can find.
//!
//! A comment's line, with its neighbours, comes from its hunk or else from the diff. It counts as
//! shown where the text has it under that file's name, among enough of the same neighbours to tell
//! it from a mere `}` and from its twins elsewhere in the file.

#[cfg(test)]
mod tests;
mod text;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use reviewbox_sdk::Diff;
use reviewbox_sdk::diff::{FileDiff, Hunk, Line, LineKind};

use self::text::{Row, split_gutter};
use crate::values::review::Comment;
use crate::values::task::{Shown, Task};

/// How many neighbours on each side are compared.
const REACH: usize = 8;
/// A run of lines with fewer letters and digits could be anywhere.
const SUBSTANCE: usize = 12;

/// A task's commented lines, found once for all its contexts.
pub struct CommentedLines {
    /// One for each comment. None when it can't be located.
    targets: Vec<Option<Target>>,
    /// The changed files, and then the commented ones.
    paths: Vec<String>,
}

impl CommentedLines {
    pub fn of(task: &Task) -> Self {
        let commented = || task.comments.iter().filter_map(|comment| comment.file.as_deref());
        let diff = if commented().next().is_some() { Diff::parse(&task.pull_request.diff) } else { Diff::default() };
        let mut sides = Sides::new();
        Self {
            targets: task.comments.iter().map(|comment| Target::of(comment, &diff, &mut sides)).collect(),
            paths: diff.files.iter().map(FileDiff::path).chain(commented()).map(str::to_owned).collect(),
        }
    }

    pub fn shown(&self, text: &str) -> Shown {
        let found: Vec<bool> = self.each_shown(text).into_iter().flatten().collect();
        let shown = found.iter().filter(|&&is| is).count();
        Shown { tokens: reviewbox_sdk::tokens(text), located: found.len(), shown }
    }

    /// For each comment, whether the text shows its line. None when it can't be located.
    pub fn each_shown(&self, text: &str) -> Vec<Option<bool>> {
        let rows = LazyCell::new(|| text::rows(text, self.paths.iter().map(String::as_str)));
        self.targets.iter().map(|target| Some(target.as_ref()?.is_in(&rows))).collect()
    }
}

/// The changed files with lines of this kind which a context's text lacks.
pub fn files_lacking(diff: &Diff, kind: LineKind, text: &str) -> Vec<String> {
    let shown: HashSet<&str> = text.lines().map(|line| split_gutter(line).1).collect();
    let is_lacking =
        |line: Line| Some(split_gutter(line.text).1).is_some_and(|key| !key.is_empty() && !shown.contains(key));
    diff.files
        .iter()
        .filter(|file| file.lines().filter(|line| line.kind == kind).any(is_lacking))
        .map(|file| file.path().to_owned())
        .collect()
}

/// A line of code that isn't blank, as the diff or a comment's hunk has it.
#[derive(Clone, Copy)]
struct Code<'a> {
    key: &'a str,
    /// It begins with a dash of its own, as an item of a list does.
    dashed: bool,
    kind: LineKind,
    number: u32,
}

/// A hunk as the old file has it, or as the new one does.
fn side<'a>(hunk: &'a Hunk, old: bool) -> Vec<Code<'a>> {
    let code = hunk.lines().filter_map(|line| {
        let (gutter, key) = split_gutter(line.text);
        let number = if old { line.old_number } else { line.new_number }?;
        Some(Code { key, dashed: gutter.contains('-'), kind: line.kind, number })
    });
    code.filter(|code| !code.key.is_empty()).collect()
}

/// The [`side`] of each of a file's hunks, by the file's path and whether it is the old side.
type Sides<'a> = BTreeMap<(&'a str, bool), Vec<Vec<Code<'a>>>>;

/// How many lines agree, going up and going down.
type Run = (usize, usize);

struct Target {
    path: String,
    key: String,
    dashed: bool,
    removed: bool,
    /// Nearest first.
    above: Vec<String>,
    below: Vec<String>,
    /// How far each other line of the diff with the same text agrees with this one.
    twins: Vec<Run>,
}

impl Target {
    fn of<'a>(comment: &'a Comment, diff: &'a Diff, sides: &mut Sides<'a>) -> Option<Self> {
        let file = comment.file.as_deref()?;
        let changed = diff.file(file);
        let path = changed.map_or(file, FileDiff::path);
        let hunks = changed.map_or(&[][..], |file| &file.hunks);
        let quoted = comment.hunk.as_deref().map(with_header).unwrap_or_default();
        let quoted = Diff::parse(&quoted);
        let quoted = quoted.files.last().and_then(|file| file.hunks.last());
        let (removed, number) = match quoted {
            // GitHub ends a comment's hunk at its line, and may renumber the comment after a push.
            Some(hunk) => {
                let numbered = hunk.lines().find(|line| line.new_number.is_some() && line.new_number == comment.line);
                let line = numbered.filter(|_| hunk.is_complete).or_else(|| hunk.lines().last())?;
                (line.kind == LineKind::Removed, line.new_number.or(line.old_number)?)
            }
            None => (comment.on_old_side, comment.line?),
        };
        let in_diff =
            &*sides.entry((path, removed)).or_insert_with(|| hunks.iter().map(|hunk| side(hunk, removed)).collect());
        let quoted = quoted.map(|hunk| side(hunk, removed));
        let has_line = |hunk: &Hunk| {
            let range = if removed { hunk.old_range() } else { hunk.new_range() };
            range.contains(&number)
                && hunk.lines().any(|line| Some(number) == if removed { line.old_number } else { line.new_number })
        };
        let lines = quoted.as_ref().or_else(|| in_diff.get(hunks.iter().position(has_line)?))?;
        // A comment on a blank line is taken to be on the code above it, or else below.
        let index = lines.partition_point(|code| code.number <= number).saturating_sub(1);
        let code = *lines.get(index)?;
        let mut target = Self {
            path: path.into(),
            key: code.key.into(),
            dashed: code.dashed,
            removed: code.kind == LineKind::Removed,
            above: lines[..index].iter().rev().take(REACH).map(|code| code.key.into()).collect(),
            below: lines[index + 1..].iter().take(REACH).map(|code| code.key.into()).collect(),
            twins: Vec::new(),
        };
        target.twins = target.twins(code, in_diff);
        Some(target)
    }

    fn twins(&self, own: Code, hunks: &[Vec<Code>]) -> Vec<Run> {
        let (mut twins, mut met_itself) = (Vec::new(), false);
        for lines in hunks {
            for (index, code) in lines.iter().enumerate().filter(|(_, code)| code.key == self.key) {
                let (above, below) = (&lines[..index], &lines[index + 1..]);
                let up = agreeing(&self.above, above.iter().rev().map(|code| code.key));
                let down = agreeing(&self.below, below.iter().map(|code| code.key));
                let differs = up < self.above.len().min(above.len()) || down < self.below.len().min(below.len());
                if code.number == own.number || !differs {
                    met_itself = true;
                } else {
                    twins.push((up, down));
                }
            }
        }
        twins.sort_by_key(|&(up, down)| (up + down, up));
        // A changed line is in the diff if anywhere, so the closest is itself, edited around since.
        if !met_itself && own.kind != LineKind::Context {
            twins.pop();
        }
        twins.dedup();
        twins
    }

    fn is_in(&self, rows: &[Row]) -> bool {
        rows.iter().enumerate().any(|(index, row)| {
            let is_candidate = row.key == self.key
                && row.file.is_none_or(|file| file == self.path)
                && (self.removed || self.dashed || !row.gutter.contains('-'));
            is_candidate
                && self.is_told_by((
                    self.agreeing_rows(&self.above, rows[..index].iter().rev()),
                    self.agreeing_rows(&self.below, rows[index + 1..].iter()),
                ))
        })
    }

    /// Like [`agreeing`], but passes over the other side's lines, which a diff puts in between.
    fn agreeing_rows<'a>(&self, expected: &[String], rows: impl Iterator<Item = &'a Row<'a>>) -> usize {
        const MOST_PASSED: usize = 200;
        let other_side = if self.removed { '+' } else { '-' };
        let mut agreed = 0;
        for row in rows.take(MOST_PASSED) {
            match expected.get(agreed) {
                Some(key) if key == row.key => agreed += 1,
                Some(_) if row.gutter.contains(other_side) => {}
                _ => break,
            }
        }
        agreed
    }

    fn is_told_by(&self, (up, down): Run) -> bool {
        let run = self.above[..up].iter().chain([&self.key]).chain(&self.below[..down]);
        let substance = run.flat_map(|key| key.chars()).filter(|c| c.is_alphanumeric()).take(SUBSTANCE).count();
        let is_all_known = (up, down) == (self.above.len(), self.below.len());
        (substance == SUBSTANCE || is_all_known) && self.twins.iter().all(|twin| up > twin.0 || down > twin.1)
    }
}

fn agreeing<'a>(expected: &[String], keys: impl Iterator<Item = &'a str>) -> usize {
    expected.iter().zip(keys).take_while(|(expected, key)| expected == key).count()
}

/// The hunk under a header that the parser takes. Some datasets give bare lines of code.
fn with_header(hunk: &str) -> String {
    if hunk.lines().any(|line| line.starts_with("@@ -")) {
        return hunk.into();
    }
    let lines = hunk.lines().filter(|line| !line.starts_with("@@"));
    let is_marked = lines.clone().all(|line| line.is_empty() || line.starts_with([' ', '+', '-']));
    let body: String = lines.map(|line| format!("{}{line}\n", if is_marked { "" } else { " " })).collect();
    // Counts that are never reached make it a hunk that ends at the commented line.
    if body.trim().is_empty() { String::new() } else { format!("@@ -1,{0} +1,{0} @@\n{body}", body.len() + 1) }
}
