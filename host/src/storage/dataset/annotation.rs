//! The keys of a file in `annotations/`, which holds a task's ground truth.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::storage::input::{Fields, as_id};
use crate::values::review::{Comment, Standing};
use crate::values::words::some_of;

/// The `format` from which ranges, sides, grades, categories, standings and clean tasks are read. Older
/// files may have such keys with meanings of their own, and must keep their digests.
pub const FORMAT: u32 = 2;

#[derive(Default)]
pub struct Annotation {
    /// The ground truth.
    pub comments: Vec<Comment>,
    /// Who wrote each of those.
    pub authors: Vec<Option<String>>,
    /// Listed as substantive, but no comment's id.
    pub unknown_ids: Vec<String>,
    pub clean: bool,
    pub benchmark: Option<String>,
    /// It has `clean` or `standing`, but not the format in which those count.
    pub lacks_format: bool,
}

/// Which comment an error is in.
#[derive(Debug, thiserror::Error)]
#[error("comment {number}")]
pub struct InComment {
    number: usize,
    pub id: Option<String>,
}

fn stated_id(comment: Fields) -> Result<Option<String>> {
    comment.word(comment.first_of(&["comment_id", "id"]))
}

pub fn read(value: &Value) -> Result<Annotation> {
    let fields = Fields::of(value)?;
    let extended = fields.number("format").is_ok_and(|format| format == Some(FORMAT.into()));
    let mut annotation = Annotation::default();
    if extended {
        (annotation.clean, annotation.benchmark) = (fields.flag("clean")? == Some(true), fields.word("benchmark")?);
    }
    ensure!(fields.has("comments") || annotation.clean, "the file has no `comments`");
    let listed: Option<BTreeSet<String>> = fields.list("substantive_comment_ids")?.iter().map(as_id).collect();
    let listed = listed.context("`substantive_comment_ids` should hold only strings or numbers")?;

    let (mut ids, mut marked) = (BTreeSet::new(), false);
    let all = fields.list("comments")?;
    for (number, item) in (1..).zip(all) {
        let mut read = || {
            let item = Fields::of(item)?;
            let id = stated_id(item)?.unwrap_or_else(|| format!("c_{number}"));
            marked |= item.has("is_initiating_comment");
            let counts = match listed.is_empty() {
                true => item.flag("is_initiating_comment")?.unwrap_or(extended),
                false => listed.contains(&id),
            };
            if counts {
                ensure!(ids.insert(id.clone()), "an earlier comment has the id {id} too");
                let comment = if extended { extended_comment(id, item) } else { comment(id, item) }?;
                ensure!(
                    !annotation.clean || comment.standing != Standing::Expected,
                    "the task is `clean`, so a comment's `standing` must be `optional` or `wrong`"
                );
                annotation.comments.push(comment);
                annotation.authors.push(item.word(item.first_of(&["reviewer", "author"])).unwrap_or_default());
            }
            Ok(())
        };
        read().with_context(|| InComment { number, id: Fields::of(item).and_then(stated_id).unwrap_or_default() })?;
    }
    annotation.unknown_ids = listed.difference(&ids).cloned().collect();
    if ids.is_empty() && !all.is_empty() {
        ensure!(
            listed.is_empty(),
            "no comment has an id of `substantive_comment_ids` ({})",
            some_of(&annotation.unknown_ids)
        );
        ensure!(marked, "no comment is marked as ground truth by `substantive_comment_ids` or `is_initiating_comment`");
    }
    let has_standing = |item: &Value| Fields::of(item).is_ok_and(|item| item.has("standing"));
    annotation.lacks_format = !extended && (fields.has("clean") || all.iter().any(has_standing));
    Ok(annotation)
}

fn comment(id: String, fields: Fields) -> Result<Comment> {
    ensure!(fields.has("body"), "it has no `body`");
    Ok(Comment {
        id,
        body: fields.text("body")?.unwrap_or_default(),
        file: fields.word(fields.first_of(&["file", "path"]))?,
        line: fields.lines("line")?.map(|(line, _)| line),
        severity: fields.word("severity")?.map(|word| word.to_uppercase()),
        hunk: fields.text("diff_hunk")?,
        ..Comment::default()
    })
}

fn extended_comment(id: String, fields: Fields) -> Result<Comment> {
    let (line, end_line) = range(fields, "line", "end_line")?;
    let standing = match fields.word("standing")?.map(|word| word.to_lowercase()).as_deref() {
        None | Some("expected") => Standing::Expected,
        Some("optional") => Standing::Optional,
        Some("wrong") => Standing::Wrong,
        Some(other) => bail!("`standing` should be expected, optional or wrong, not {other:?}"),
    };
    Ok(Comment {
        line,
        end_line,
        on_old_side: is_on_old_side(fields)?,
        grade: fields.word("grade")?,
        category: fields.word("category")?,
        standing,
        ..comment(id, fields)?
    })
}

/// A comment in format 2. `source` holds what else is known of it.
pub fn write(comment: &Comment, source: Value) -> Value {
    json!({
        "comment_id": comment.id,
        "body": comment.body,
        "file": comment.file,
        "line": comment.line,
        "end_line": comment.end_line,
        "side": if comment.on_old_side { "left" } else { "right" },
        "severity": comment.severity,
        "grade": comment.grade,
        "category": comment.category,
        "standing": comment.standing,
        "diff_hunk": comment.hunk,
        "is_initiating_comment": true,
        "source": source,
    })
}

/// A first line, and a last one where it is another. A range that runs backwards is turned round.
pub fn range(fields: Fields, first: &str, last: &str) -> Result<(Option<u32>, Option<u32>)> {
    let stated = [fields.lines(first)?, fields.lines(last)?].into_iter().flatten();
    let lines: Vec<u32> = stated.flat_map(|(line, end)| [line, end.unwrap_or(line)]).filter(|&line| line > 0).collect();
    let (line, end) = (lines.iter().min().copied(), lines.iter().max().copied());
    Ok((line, end.filter(|_| end != line)))
}

pub fn is_on_old_side(fields: Fields) -> Result<bool> {
    match fields.word("side")?.map(|word| word.to_lowercase()).as_deref() {
        None | Some("right" | "new") => Ok(false),
        Some("left" | "old") => Ok(true),
        Some(other) => bail!("`side` should be left or right, not {other:?}"),
    }
}
