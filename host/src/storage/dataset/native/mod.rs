//! Other benchmarks' own files. Each has a module that reads them into one [`Native`] value.

pub mod aacr;
pub mod bc_bench;
pub mod martian;
pub mod reviewbench;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use url::Url;

use super::annotation;
use crate::storage::files;
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::review::{Comment, Issue, Standing, Verdict};

#[derive(Default)]
pub struct Native {
    pub tasks: Vec<NativeTask>,
    /// Task ids by the name of their split.
    pub splits: BTreeMap<&'static str, Vec<String>>,
    pub published: Vec<Published>,
}

pub struct NativeTask {
    pub id: String,
    pub repository: Remote,
    /// A copy of the repository, to be asked first.
    pub mirror: Option<Remote>,
    pub number: Option<u64>,
    /// These two only where the benchmark shows them to its own reviewers.
    pub title: String,
    pub description: String,
    pub language: Option<String>,
    pub change: Change,
    pub clean: bool,
    /// Each with the benchmark's own keys.
    pub comments: Vec<(Comment, Value)>,
    /// The benchmark's own keys, which may hint at the answer and so go with the ground truth.
    pub source: Value,
}

/// What the benchmark says of a task's diff.
pub enum Change {
    Patch {
        base: Option<String>,
        diff: String,
    },
    /// What `head` has changed since it branched from `base`.
    Commits {
        base: String,
        head: String,
    },
    PullRequest(u64),
}

/// One tool's reviews by task, with one judge's verdicts.
pub struct Published {
    pub tool: String,
    pub judge: String,
    pub reviews: BTreeMap<String, (Vec<Issue>, Vec<Verdict>)>,
}

/// A repository on a server.
#[derive(Clone)]
pub struct Remote {
    /// `owner/name`.
    pub name: String,
    pub url: Url,
}

impl Remote {
    /// From `owner/name` on GitHub, or any address in a repository.
    pub fn parse(address: &str) -> Result<Self> {
        let read = || {
            let mut url = Url::parse("https://github.com").ok()?.join(address).ok()?;
            let mut names = url.path_segments()?.filter(|name| !name.is_empty());
            let name = format!("{}/{}", names.next()?, names.next()?.trim_end_matches(".git"));
            url.set_path(&name);
            url.set_query(None);
            url.set_fragment(None);
            Some(Self { name, url })
        };
        read().with_context(|| format!("{address:?} names no repository"))
    }

    /// With the number in an address such as `https://github.com/OWNER/NAME/pull/7`.
    fn of_pull_request(address: &str) -> Result<(Self, u64)> {
        let number =
            address.split_once("/pull/").and_then(|(_, rest)| rest.split(['/', '#', '?']).next()?.parse().ok());
        Ok((Self::parse(address)?, number.with_context(|| format!("{address:?} is not a pull request's address"))?))
    }

    fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

impl NativeTask {
    fn new(repository: Remote, number: Option<u64>, change: Change, source: Value) -> Self {
        Self {
            id: format!("{}__{}", repository.short_name(), number.unwrap_or_default()),
            repository,
            mirror: None,
            number,
            title: String::new(),
            description: String::new(),
            language: None,
            change,
            clean: false,
            comments: Vec::new(),
            source,
        }
    }

    /// Reads the list `key` of comments, which have their text under `body`. `details` reads the rest.
    fn add_comments(
        &mut self,
        (fields, key): (Fields, &str),
        body: &str,
        details: impl Fn(Fields) -> Result<Comment>,
    ) -> Result<()> {
        for (number, item) in (1..).zip(fields.list(key)?) {
            let read = || {
                let item = Fields::of(item)?;
                let grade = item.word("severity")?;
                anyhow::Ok(Comment {
                    id: format!("c_{}", self.comments.len() + 1),
                    body: item.text(body)?.with_context(|| format!("it has no `{body}`"))?,
                    severity: grade.as_deref().map(|grade| severity(grade).to_owned()),
                    grade,
                    ..details(item)?
                })
            };
            let comment = read().with_context(|| format!("item {number} of `{key}`"))?;
            self.comments.push((comment, without(item, &[body])));
        }
        Ok(())
    }

    pub fn annotation(&self, benchmark: &str) -> Value {
        let comments = self.comments.iter().map(|(comment, source)| annotation::write(comment, source.clone()));
        json!({
            "format": annotation::FORMAT,
            "task_id": self.id,
            "benchmark": benchmark,
            "clean": self.clean,
            "comments": comments.collect::<Vec<_>>(),
            "source": self.source,
        })
    }
}

fn severity(grade: &str) -> &'static str {
    match grade.to_lowercase().as_str() {
        "critical" => "P0",
        "high" => "P1",
        _ => "P2",
    }
}

/// A comment's place and category, from the keys for its file, first line, last line and category.
fn placed(fields: Fields, [file, first, last, category]: [&str; 4], standing: Standing) -> Result<Comment> {
    let (line, end_line) = annotation::range(fields, first, last)?;
    Ok(Comment {
        file: fields.word(file)?,
        line,
        end_line,
        on_old_side: annotation::is_on_old_side(fields)?,
        category: fields.word(category)?,
        standing,
        ..Comment::default()
    })
}

/// Puts the owner into the ids of repositories that share a name.
fn name_apart(tasks: &mut [NativeTask]) {
    let mut owners: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for NativeTask { repository, .. } in &*tasks {
        owners.entry(repository.short_name().to_lowercase()).or_default().insert(repository.name.to_lowercase());
    }
    for task in tasks.iter_mut().filter(|task| owners[&task.repository.short_name().to_lowercase()].len() > 1) {
        task.id = format!("{}__{}", task.repository.name.replace('/', "__"), task.number.unwrap_or_default());
    }
}

/// Visits a file's objects. An error gets the file and the line.
fn each_row(path: &Path, mut visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    for row in RowFile::open(path)?.rows()? {
        let row = row?;
        visit(&row.value).map_err(|cause| BadInput::at(path.display(), row.span.line, cause))?;
    }
    Ok(())
}

fn each_row_in(folder: &Path, mut visit: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")));
    paths.iter().try_for_each(|path| each_row(path, &mut visit))
}

fn required(fields: Fields, key: &str) -> Result<String> {
    fields.word(key)?.with_context(|| format!("`{key}` is missing"))
}

/// A list that must be there, since a task without it would pass for one without comments.
fn stated<'a>(fields: Fields<'a>, key: &'a str) -> Result<(Fields<'a>, &'a str)> {
    fields.has(key).then_some((fields, key)).with_context(|| format!("`{key}` is missing"))
}

fn without(object: &Value, keys: &[&str]) -> Value {
    let kept = object.as_object().into_iter().flatten().filter(|(key, _)| !keys.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}
