//! Gives a comment on code outside the diff its hunk, from the task's files.
//!
//! Without one, no judge would see that code, and no measure could look for it in a context.

use std::cell::LazyCell;

use reviewbox_sdk::Diff;
use reviewbox_sdk::diff::Hunk;

use crate::values::review::Comment;

/// As GitHub's hunks, these end at the commented line.
const LINES: usize = 4;

/// `file_of` gives the text of a comment's file, on the comment's side of the change.
pub fn fill(comments: &mut [Comment], diff: &str, file_of: impl Fn(&Comment) -> Option<String>) {
    let diff = LazyCell::new(|| Diff::parse(diff));
    for comment in comments.iter_mut().filter(|comment| comment.hunk.is_none() && comment.file.is_some()) {
        if let Some(line) = comment.line.filter(|&line| !shows(&diff, comment, line, line)) {
            comment.hunk = file_of(comment).and_then(|text| ending_at(&text, line as usize));
        }
    }
}

/// Whether the diff has any line from `first` to `last` of a comment's file, on the comment's side.
pub fn shows(diff: &Diff, comment: &Comment, first: u32, last: u32) -> bool {
    let lines = |hunk: &Hunk| if comment.on_old_side { hunk.old_range() } else { hunk.new_range() };
    let file = comment.file.as_deref().and_then(|path| diff.file(path));
    file.is_some_and(|file| file.hunks.iter().map(lines).any(|it| !it.is_empty() && it.start <= last && first < it.end))
}

fn ending_at(text: &str, line: usize) -> Option<String> {
    let skipped = line.saturating_sub(LINES);
    let lines: Vec<&str> = text.lines().take(line).skip(skipped).collect();
    let range = format!("{},{}", skipped + 1, lines.len());
    (!lines.is_empty() && skipped + lines.len() == line)
        .then(|| format!("@@ -{range} +{range} @@\n {}", lines.join("\n ")))
}
