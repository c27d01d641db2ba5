//! BC-Bench: made-up changes in AL, each with its diff.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Change, Native, NativeTask, Remote, each_row, placed, required, stated, without};
use crate::storage::input::Fields;
use crate::values::review::Standing;

const PLACE: [&str; 4] = ["file", "line_start", "line_end", "domain"];

/// A row's `description` and `metadata` tell what is wrong, so a task has no title or description.
pub fn read(path: &Path) -> Result<Native> {
    let mut tasks = Vec::new();
    each_row(path, |row| {
        let fields = Fields::of(row)?;
        let diff = fields.text("patch")?.context("`patch` is missing")?;
        let change = Change::Patch { base: fields.word("base_commit")?, diff };
        let source = without(row, &["patch", "expected_comments", "ignored_comments"]);
        let mut task = NativeTask::new(Remote::parse(&required(fields, "repo")?)?, None, change, source);
        (task.id, task.language) = (required(fields, "instance_id")?, Some("AL".into()));
        let expects = fields.flag("expect_findings")?;
        let expected =
            if expects == Some(false) { (fields, "expected_comments") } else { stated(fields, "expected_comments")? };
        task.add_comments(expected, "body", |comment| placed(comment, PLACE, Standing::Expected))?;
        ensure!(
            expects != Some(false) || task.comments.is_empty(),
            "`expect_findings` is false, but comments are expected"
        );
        task.clean = task.comments.is_empty() && expects != Some(true);
        task.add_comments((fields, "ignored_comments"), "body", |comment| placed(comment, PLACE, Standing::Optional))?;
        tasks.push(task);
        Ok(())
    })?;
    Ok(Native { tasks, ..Native::default() })
}
