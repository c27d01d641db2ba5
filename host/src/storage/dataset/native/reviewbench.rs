//! ReviewBench: a file of right and wrong findings for each pull request, and a manifest with their titles.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::{Change, Native, NativeTask, Remote, each_row, each_row_in, placed, required, stated, without};
use crate::storage::input::Fields;
use crate::values::review::Standing;
use crate::values::words::{count, some_of};

/// The names of the splits, and the lists that they are made from.
const LISTS: [(&str, &str); 2] = [("full", "corpus/manifest.json"), ("test", "corpus/test/test.json")];

pub fn read(golden: &Path) -> Result<Native> {
    let mut native = Native::default();
    let mut positions = BTreeMap::new();
    each_row_in(golden, |file| {
        let (key, task) = task(file)?;
        positions.insert(key.to_lowercase(), native.tasks.len());
        native.tasks.push(task);
        Ok(())
    })?;
    for (split, list) in LISTS {
        let (path, mut lacking) = (golden.with_file_name(list), Vec::new());
        if !path.exists() {
            continue;
        }
        each_row(&path, |row| {
            let fields = Fields::of(row)?;
            let key = key(fields)?;
            let Some(&position) = positions.get(&key.to_lowercase()) else {
                lacking.push(key);
                return Ok(());
            };
            let task = &mut native.tasks[position];
            native.splits.entry(split).or_default().push(task.id.clone());
            // The benchmark's own reviewers are given these.
            if task.title.is_empty() {
                task.title = fields.text("title")?.unwrap_or_default();
                task.description = fields.text("body")?.unwrap_or_default();
                task.source["manifest"] = without(row, &["title", "body"]);
            }
            Ok(())
        })?;
        if !lacking.is_empty() {
            let pulls = count(lacking.len(), "pull request");
            tracing::warn!("{list} lists {pulls} with no findings in golden/ ({})", some_of(&lacking));
        }
    }
    Ok(native)
}

/// What the benchmark calls a pull request at one commit.
fn key(pull: Fields) -> Result<String> {
    let repository = Remote::parse(&required(pull, "repo")?)?.name.replace('/', "_");
    let head: String = required(pull, "head")?.chars().take(8).collect();
    Ok(format!("{repository}_{}-{head}", pull.number("pr_number")?.context("`pr_number` is missing")?))
}

fn task(file: &Value) -> Result<(String, NativeTask)> {
    let fields = Fields::of(file)?;
    let pull = Fields::of(fields.get("pr").context("`pr` is missing")?)?;
    let repository = Remote::parse(&required(pull, "repo")?)?;
    let mirror = repository.url.join(&format!("/review-bench/{}", repository.name.replace('/', "_")))?;
    let change = Change::Commits { base: required(pull, "base")?, head: required(pull, "head")? };
    let mut task = NativeTask::new(repository, pull.number("pr_number")?, change, without(file, &["findings"]));
    let key = key(pull)?;
    task.id = fields.word("pr_key")?.unwrap_or_else(|| key.clone());
    task.mirror = Some(Remote::parse(mirror.as_str())?);
    task.add_comments(stated(fields, "findings")?, "message", |finding| {
        let standing = match required(finding, "tp_fp")?.to_lowercase().as_str() {
            "tp" => Standing::Expected,
            "fp" => Standing::Wrong,
            other => bail!("`tp_fp` should be tp or fp, not {other:?}"),
        };
        placed(finding, ["file", "start_line", "end_line", "category"], standing)
    })?;
    Ok((key, task))
}
