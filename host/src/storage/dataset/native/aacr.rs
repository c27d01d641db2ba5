//! AACR-Bench: a file of right comments and a file of wrong ones, on the same pull requests.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Change, Native, NativeTask, Remote, each_row, name_apart, placed, required, stated, without};
use crate::storage::input::Fields;
use crate::values::review::Standing;

/// A pull request with only wrong comments is not clean: nobody said that nothing else is wrong with it.
pub fn read(positive: &Path) -> Result<Native> {
    let mut tasks: Vec<NativeTask> = Vec::new();
    let mut seen = BTreeMap::new();
    let negative = positive.with_file_name("negative_samples.json");
    if !negative.exists() {
        tracing::warn!("{} is missing, so no comment is known to be wrong", negative.display());
    }
    let parts = [(positive, Standing::Expected), (negative.as_path(), Standing::Wrong)];
    for (path, standing) in parts.into_iter().filter(|(path, _)| path.exists()) {
        each_row(path, |row| {
            let fields = Fields::of(row)?;
            let (repository, number) = Remote::of_pull_request(&required(fields, "githubPrUrl")?)?;
            let commits = (required(fields, "source_commit")?, required(fields, "target_commit")?);
            let (position, first_commits) =
                seen.entry((repository.name.to_lowercase(), number)).or_insert((tasks.len(), commits.clone()));
            ensure!(commits == *first_commits, "an earlier row has this pull request at other commits");
            if *position == tasks.len() {
                let change = Change::Commits { base: commits.0, head: commits.1 };
                let task = NativeTask::new(repository, Some(number), change, without(row, &["comments"]));
                tasks.push(NativeTask { language: fields.word("project_main_language")?, ..task });
            }
            tasks[*position].add_comments(stated(fields, "comments")?, "note", |comment| {
                placed(comment, ["path", "from_line", "to_line", "category"], standing)
            })
        })?;
    }
    name_apart(&mut tasks);
    Ok(Native { tasks, ..Native::default() })
}
