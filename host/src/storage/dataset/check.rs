//! `dataset check`: all that opening a dataset finds, and the doubts that take longer to raise.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use reviewbox_sdk::Diff;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::annotation::Annotation;
use super::index::{self, Indexed};
use super::location::Layout;
use super::parse::{self, Frozen, difficulty_group};
use super::problem::{CommentLines, Kind, Problems};
pub use super::problem::{Level, Problem};
use super::rvs::Rvs;
use super::{Dataset, OWN_PIPELINE, authors, doubts};
use crate::storage::folder::FORMAT;
use crate::storage::input;
use crate::values::digest::Digest;
use crate::values::review::{Comment, Standing};
use crate::values::task::DIFFICULTIES;

/// The reference harness that the `paper` protocol was checked against.
const REFERENCE_PIPELINE: &str = "v0.4.1";
/// A row's score and its parts are each rounded to three places.
const RVS_TOLERANCE: f64 = 0.0015;

/// What `--json` prints.
#[derive(Serialize)]
pub struct Report {
    pub format: u32,
    pub name: String,
    /// None when there are errors.
    pub digest: Option<Digest>,
    #[serde(flatten)]
    pub counts: Counts,
    pub errors: usize,
    pub warnings: usize,
    pub problems: Vec<Problem>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub tasks: usize,
    pub comments: usize,
    /// Comments with a file and a line.
    pub located_comments: usize,
    pub optional_comments: usize,
    pub wrong_comments: usize,
    pub clean_tasks: usize,
    pub tasks_with_sources: usize,
    // Each of these counts tasks by name.
    pub repositories: BTreeMap<String, usize>,
    pub difficulties: BTreeMap<String, usize>,
    pub languages: BTreeMap<String, usize>,
    pub contexts: BTreeMap<String, usize>,
    pub splits: BTreeMap<String, usize>,
}

pub fn check(layout: Layout) -> Result<Report> {
    let (dataset, problems) = index::read(layout)?;
    let contexts = dataset.frozen_contexts();
    let mut checker = Checker { dataset: &dataset, contexts, counts: Counts::default(), problems };
    for (id, indexed) in &dataset.index {
        checker.task(id, indexed)?;
    }
    checker.splits()?;
    let Checker { counts, problems: Problems(mut problems), .. } = checker;
    problems.sort_by(|a, b| (a.level, &a.file, a.line).cmp(&(b.level, &b.file, b.line)));
    let errors = problems.iter().filter(|problem| problem.level == Level::Error).count();
    let digest = (errors == 0).then_some(dataset.digest);
    let warnings = problems.len() - errors;
    Ok(Report { format: FORMAT, name: dataset.layout.name, digest, counts, errors, warnings, problems })
}

struct Checker<'a> {
    dataset: &'a Dataset,
    /// The frozen contexts that any task has.
    contexts: Vec<String>,
    counts: Counts,
    problems: Problems,
}

impl Checker<'_> {
    fn task(&mut self, id: &str, indexed: &Indexed) -> Result<()> {
        let raw = self.dataset.raw_row(indexed)?;
        let row = parse::row(&raw)?;
        // The index has reported a file that can't be read.
        let mut annotation = indexed.ground_truth().unwrap_or_default();
        indexed.fill_hunks(&mut annotation.comments, &row.pull_request.diff);
        self.counts.add(&row, indexed, &annotation);

        let missing = self.contexts.iter().filter(|context| !indexed.frozen.contains_key(context.as_str()));
        let missing = missing.map(|context| (Kind::MissingContext, format!("has no frozen context {context}")));
        let place = (self.dataset.layout.prs.as_path(), indexed.span.line);
        for (kind, message) in row_problems(&row, &raw).into_iter().chain(missing) {
            self.problems.add(kind, place, Some(id), format!("task {id} {message}"));
        }
        let mut frozen = Vec::new();
        for (context, (path, _)) in &indexed.frozen {
            let text = self.dataset.frozen(id, context)?;
            self.pipeline_version(id, path, &text.pipeline_version);
            frozen.push((*context, text));
        }
        if let Some(path) = &indexed.annotation {
            self.comments(id, path, &annotation, &Diff::parse(&row.pull_request.diff), &frozen);
        }
        Ok(())
    }

    fn pipeline_version(&mut self, id: &str, path: &Path, version: &str) {
        if version != REFERENCE_PIPELINE && !version.starts_with(OWN_PIPELINE) {
            let text = input::read_text(path).unwrap_or_default();
            let line = text.lines().position(|line| line.contains("\"pipeline_version\"")).unwrap_or(0) + 1;
            let message = format!("unknown pipeline version {version:?}; the public set's is {REFERENCE_PIPELINE}");
            self.problems.add(Kind::UnknownPipelineVersion, (path, line), Some(id), message);
        }
    }

    fn comments(&mut self, id: &str, path: &Path, annotation: &Annotation, diff: &Diff, frozen: &[(&str, Frozen)]) {
        let lines = LazyCell::new(|| CommentLines::of(path));
        let shown: Vec<_> = frozen.iter().map(|(context, frozen)| (*context, files_shown(&frozen.text))).collect();
        let lacking =
            |file: &String| Vec::from_iter(shown.iter().filter(|(_, files)| !files.contains(file)).map(|it| it.0));
        let mut note = |comment: &Comment, kind, message: &str| {
            let place = (path, lines.line(&comment.id));
            self.problems.add(kind, place, Some(id), format!("comment {} {message}", comment.id));
        };
        for (comment, kind, message) in doubts::of(&annotation.comments, diff) {
            // A file that the contexts lack gets a warning of its own below.
            if kind != Kind::UnplacedComment || comment.file.as_ref().is_none_or(|file| lacking(file).is_empty()) {
                note(comment, kind, &message);
            }
        }
        for (comment, author) in annotation.comments.iter().zip(&annotation.authors) {
            if let Some(bot) = author.as_ref().filter(|author| authors::is_bot(author)) {
                note(comment, Kind::BotAuthor, &format!("is by the bot {bot}"));
            } else if authors::is_signed_by_ai(&comment.body) {
                note(comment, Kind::BotAuthor, "says that a model wrote it");
            }
            let Some(file) = &comment.file else { continue };
            let contexts = lacking(file).join(", ");
            if !contexts.is_empty() {
                note(
                    comment,
                    Kind::FileNotInContext,
                    &format!("is on {file}, which is left out of context {contexts}"),
                );
            }
        }
    }

    fn splits(&mut self) -> Result<()> {
        for path in self.dataset.splits()? {
            if let Some(ids) = self.problems.keep(Kind::BadSplit, (&path, 1), None, self.dataset.read_split(&path)) {
                self.counts.splits.insert(path.file_stem().unwrap_or_default().to_string_lossy().into(), ids.len());
            }
        }
        Ok(())
    }
}

/// The files of which a context has code, in a diff or under a heading. A mere mention is not enough.
fn files_shown(text: &str) -> HashSet<String> {
    let diffed = Diff::parse(text).files.into_iter().filter(|file| !file.hunks.is_empty());
    let mut files: HashSet<String> = diffed.flat_map(|file| [file.old_path, file.new_path]).flatten().collect();
    let mut heading = None;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("```")) {
        if line.starts_with("##") || (line.starts_with('#') && heading.is_none()) {
            heading = Some(line.trim_matches(['#', ' ', '`']));
        } else if let Some(heading) = heading.take() {
            files.extend(heading.split([' ', '`', ':']).chain([heading]).map(str::to_owned));
        }
    }
    files
}

fn row_problems(row: &parse::Row, raw: &Value) -> Vec<(Kind, String)> {
    let mut problems = Vec::new();
    if let Some(word) = row.difficulty.as_deref().filter(|word| !DIFFICULTIES.contains(&difficulty_group(word))) {
        problems
            .push((Kind::UnknownDifficulty, format!("has the difficulty {word:?}, which is none of the three types")));
    }
    if let (Some(stated), Ok(parts)) = (raw["rvs_score"].as_f64(), Rvs::deserialize(&raw["rvs_breakdown"]))
        && (stated - parts.score()).abs() > RVS_TOLERANCE
    {
        problems
            .push((Kind::RvsMismatch, format!("has an `rvs_score` of {stated}, but its parts give {}", parts.score())));
    }
    problems
}

impl Counts {
    fn add(&mut self, row: &parse::Row, indexed: &Indexed, annotation: &Annotation) {
        let tally = |counts: &mut BTreeMap<String, usize>, name: Option<&str>| {
            if let Some(name) = name.filter(|name| !name.is_empty()) {
                *counts.entry(name.to_owned()).or_default() += 1;
            }
        };
        self.tasks += 1;
        self.comments += annotation.comments.len();
        self.located_comments += annotation.comments.iter().filter(|c| c.file.is_some() && c.line.is_some()).count();
        let standing = |wanted| annotation.comments.iter().filter(|comment| comment.standing == wanted).count();
        self.optional_comments += standing(Standing::Optional);
        self.wrong_comments += standing(Standing::Wrong);
        self.clean_tasks += usize::from(annotation.clean);
        self.tasks_with_sources += usize::from(indexed.shipped.is_some());
        tally(&mut self.repositories, row.origin.repo.as_deref());
        tally(&mut self.difficulties, row.difficulty.as_deref().map(difficulty_group));
        tally(&mut self.languages, Some(&row.pull_request.language));
        for context in indexed.frozen.keys() {
            tally(&mut self.contexts, Some(context));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_shown_only_with_some_code() {
        let text = "### empty.py\n```\n```\n### a b.py\n# note\ncode\ndiff --git a/bare.py b/bare.py\n\
            diff --git a/c.py b/c.py\n--- a/c.py\n+++ b/c.py\n@@ -1 +1 @@\n-a\n+b\nLeft out: named.py\n";
        let shown = files_shown(text);
        let expected = [("empty.py", false), ("a b.py", true), ("bare.py", false), ("c.py", true), ("named.py", false)];
        assert_eq!(expected.map(|(file, _)| (file, shown.contains(file))), expected);
    }
}
