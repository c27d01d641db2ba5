//! Gives a comment on code outside the diff its hunk, from the files that the task ships.
//!
//! Without one, no judge would see that code, and no measure could look for it in a context.

use std::cell::LazyCell;

use reviewbox_sdk::Diff;

use crate::services::source::{Revision, SourceSpec, Sources};
use crate::values::task::Task;

/// As GitHub's hunks, these end at the commented line.
const LINES: usize = 4;

pub fn fill(task: &mut Task) {
    if task.origin.shipped.is_none() {
        return;
    }
    let diff = LazyCell::new(|| Diff::parse(&task.pull_request.diff));
    let sources = Sources::new(&task.origin, &SourceSpec::default());
    for comment in task.comments.iter_mut().filter(|comment| comment.hunk.is_none()) {
        let (Some(file), Some(line)) = (&comment.file, comment.line) else { continue };
        if !diff.file(file).is_some_and(|file| file.hunks.iter().any(|hunk| hunk.new_range().contains(&line))) {
            comment.hunk = sources.read(Revision::Head, file).ok().and_then(|text| ending_at(&text, line as usize));
        }
    }
}

fn ending_at(text: &str, line: usize) -> Option<String> {
    let skipped = line.saturating_sub(LINES);
    let lines: Vec<&str> = text.lines().take(line).skip(skipped).collect();
    let range = format!("{},{}", skipped + 1, lines.len());
    (!lines.is_empty() && skipped + lines.len() == line)
        .then(|| format!("@@ -{range} +{range} @@\n {}", lines.join("\n ")))
}
