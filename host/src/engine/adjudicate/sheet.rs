//! The sheet in which a person decides. It holds all that a new comment needs, so the runs may be gone by then.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::regex;
use reviewbox_sdk::Diff;
use serde_json::{Value, json};

use super::agreed::{self, Agreed, Rule};
use crate::report::csv;
use crate::report::document::excerpt;
use crate::report::results::Results;
use crate::services::embed::Embedder;
use crate::storage::dataset::{Dataset, annotation};
use crate::storage::files;
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::digest::Digest;
use crate::values::review::{Comment, Issue, Standing};
use crate::values::task::{Task, TaskInfo};
use crate::values::words::hinted;

pub const CHOICES: &str = "expected, optional or wrong";
const COLUMNS: &str = "task_id decision severity category body file line end_line code reviewers other_wordings nearest_comment raised_by key";
const OTHER_WORDINGS: usize = 3;
const LONGEST_EXCERPT: usize = 500;

/// Gives the number of rows, and writes no sheet without any.
pub async fn write(results: &[Results], embedder: &Embedder, rule: Rule, path: &Path) -> Result<usize> {
    let taken = anyhow!("{} is there already, and may hold decisions", path.display());
    ensure!(!path.exists(), hinted(taken, "choose another file with `--sheet`"));
    let mut rows = Vec::new();
    agreed::find(results, embedder, rule, |task, agreed| rows.push(row(task, &agreed))).await?;
    rows.sort_by_key(|row| Reverse(row["reviewers"].as_u64()));
    let written = rows.len();
    if written > 0 {
        // Without the mark, Excel takes the text for that of a code page.
        files::write(path, format!("\u{feff}{}", csv::write(COLUMNS, rows)?))?;
    }
    Ok(written)
}

fn row(task: &Task, Agreed { issues, reviewers, nearest }: &Agreed) -> Value {
    let first = &issues[0];
    let placed = issues.iter().find(|issue| issue.file.is_some() && issue.line.is_some()).unwrap_or(first);
    let others = issues.iter().filter(|issue| issue.body != first.body).take(OTHER_WORDINGS);
    json!({
        "task_id": task.info.id,
        "severity": first.severity,
        "body": first.body,
        "file": placed.file,
        "line": placed.line,
        "end_line": placed.end_line,
        "code": code(&task.pull_request.diff, placed),
        "reviewers": reviewers.len(),
        "other_wordings": others.map(|issue| excerpt(&issue.body, LONGEST_EXCERPT)).collect::<Vec<_>>().join(" ¶ "),
        "nearest_comment": nearest.as_ref().map(|comment| excerpt(&comment.body, LONGEST_EXCERPT)),
        "raised_by": reviewers.join(", "),
        "key": key(&task.info),
    })
}

fn code(diff: &str, issue: &Issue) -> Option<String> {
    let (path, lines) = (issue.file.as_deref()?, issue.line?..=issue.end_line.or(issue.line)?);
    let diff = Diff::parse(diff);
    let shown = diff.file(path)?.lines().filter(|line| line.new_number.is_some_and(|number| lines.contains(&number)));
    Some(excerpt(&shown.map(|line| line.text.trim()).collect::<Vec<_>>().join(" ¶ "), LONGEST_EXCERPT))
}

/// Names a task's change in a way that no spreadsheet takes for a number or a date, as it may an id.
fn key(task: &TaskInfo) -> String {
    format!("k{}", Digest::of_json(&(&task.id, &task.input_digest)).short())
}

/// The new comments by task, and the number of rows that give none.
pub fn read(path: &Path, dataset: &Dataset) -> Result<(BTreeMap<String, Vec<Comment>>, usize)> {
    let by_key: BTreeMap<String, &TaskInfo> = dataset.tasks().iter().map(|task| (key(task), task)).collect();
    let (mut decided, mut skipped) = (BTreeMap::<String, Vec<Comment>>::new(), 0);
    for row in RowFile::open(path)?.rows_or_table("decision")? {
        let row = row?;
        let mut add = || {
            let fields = Fields::of(&row.value)?;
            let Some(comment) = comment(fields)? else { return Ok(false) };
            let comments = decided.entry(task(fields, &by_key, dataset)?.id.clone()).or_default();
            if let Some(earlier) = comments.iter().find(|earlier| earlier.id == comment.id) {
                ensure!(earlier.standing == comment.standing, "an earlier row decides otherwise on the same issue");
                return Ok(false);
            }
            comments.push(comment);
            Ok(true)
        };
        skipped += usize::from(!add().map_err(|cause| BadInput::at(path.display(), row.span.line, cause))?);
    }
    Ok((decided, skipped))
}

/// A row that somebody added has no key.
fn task<'a>(fields: Fields, by_key: &BTreeMap<String, &'a TaskInfo>, dataset: &'a Dataset) -> Result<&'a TaskInfo> {
    let id = text(fields, "task_id")?.unwrap_or_default();
    let named = dataset.task(&id);
    let Some(key) = fields.word("key")? else { return named.with_context(|| dataset.lacks(&[&id])) };
    let other = "name the dataset that the entries were run on with `--dataset`";
    let task = by_key
        .get(&key.to_lowercase())
        .with_context(|| format!("task {id} is not the one of this dataset; {other}"))?;
    ensure!(
        named.is_none_or(|named| named.id == task.id),
        "its `key` is that of task {}; clear it in a row of your own",
        task.id
    );
    Ok(task)
}

fn comment(fields: Fields) -> Result<Option<Comment>> {
    let standing = match fields.word("decision")?.map(|word| word.to_lowercase()).as_deref() {
        None | Some("skip") => return Ok(None),
        Some("expected" | "yes") => Standing::Expected,
        Some("optional") => Standing::Optional,
        Some("wrong" | "no") => Standing::Wrong,
        Some(other) => bail!("`decision` should be {CHOICES}, or empty, not {other:?}"),
    };
    let severity = fields.word("severity")?.map(|word| word.to_uppercase());
    ensure!(
        severity.as_deref().is_none_or(|word| ["P0", "P1", "P2"].contains(&word)),
        "`severity` should be P0, P1 or P2, or empty"
    );
    let (body, file) = (text(fields, "body")?.context("`body` is empty")?, text(fields, "file")?);
    let (line, end_line) = annotation::range(fields, "line", "end_line")?;
    let id = format!("a_{}", Digest::of_json(&(&body, &file, line)).short());
    let category = text(fields, "category")?;
    Ok(Some(Comment { id, body, file, line, end_line, severity, category, standing, ..Comment::default() }))
}

/// Without the apostrophes that kept it from being a formula. Some spreadsheets save them, and some don't.
fn text(fields: Fields, column: &str) -> Result<Option<String>> {
    let guard = regex!(r#"(^|;)'([ "]*[-=+@＝＋－＠])"#);
    Ok(fields.word(column)?.map(|text| guard.replace_all(&text, "$1$2").into_owned()))
}
