//! The one pass over a dataset's files that checks them, digests them and notes where each task is.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;
use reviewbox_sdk::Diff;

use super::annotation::{self, Annotation, InComment};
use super::location::Layout;
use super::problem::{CommentLines, Kind, Problems};
use super::task_files::TaskFiles;
use super::{Dataset, FROZEN_CONTEXTS, hunks, parse, shipped};
use crate::storage::files;
use crate::storage::input::{self, BadInput, Fields, RowFile, Span};
use crate::values::digest::Digest;
use crate::values::review::{Comment, Standing};
use crate::values::task::{PullRequest, TaskInfo};
use crate::values::words::{one_line, some_of};

/// Where a task's parts are, and what they held.
pub struct Indexed {
    pub position: usize,
    pub span: Span,
    /// Covers the row and its ground truth.
    pub digest: Digest,
    /// None only in a dataset with errors.
    pub annotation: Option<PathBuf>,
    pub frozen: BTreeMap<&'static str, (PathBuf, Digest)>,
    pub shipped: Option<PathBuf>,
}

impl Indexed {
    /// Reads it from disk again.
    pub fn ground_truth(&self) -> Result<Annotation> {
        self.annotation.as_ref().map_or(Ok(Annotation::default()), |path| annotation::read(&input::read_json(path)?))
    }

    /// Gives each comment on code outside the diff its hunk, from the shipped files.
    pub fn fill_hunks(&self, comments: &mut [Comment], diff: &str) {
        if let Some(folder) = &self.shipped {
            hunks::fill(comments, diff, |comment| shipped::file_of(folder, comment));
        }
    }
}

/// The tasks that could be read, and what was wrong.
pub fn read(layout: Layout) -> Result<(Dataset, Problems)> {
    let mut file = RowFile::open(&layout.prs)?;
    let mut problems = Problems::default();
    let rows = read_rows(&layout.prs, &mut file, &mut problems)?;
    let mut reader = Reader::new(&layout, &rows, problems)?;
    let (mut tasks, mut index) = (Vec::new(), BTreeMap::new());
    for (position, (row, span)) in rows.iter().enumerate() {
        let (info, indexed) = reader.task(row, *span, position);
        index.insert(info.id.clone(), indexed);
        tasks.push(info);
    }
    let mut problems = reader.problems;
    // A run would otherwise go on with the `diff` context and not say why.
    if index.values().all(|task| task.frozen.is_empty()) && !files::list(&layout.contexts)?.is_empty() {
        let message = "no task has a frozen context here; they are read from config_{A,B,C}/<task_id>.json";
        problems.add(Kind::MissingContext, (&layout.contexts, 1), None, message);
    }
    let digest = digest(&tasks, &index);
    Ok((Dataset { layout, digest, tasks, index, rows: Mutex::new(file) }, problems))
}

fn digest(tasks: &[TaskInfo], index: &BTreeMap<String, Indexed>) -> Digest {
    let of_task = |task: &Indexed| {
        let frozen: Vec<_> = task.frozen.iter().map(|(context, (_, digest))| (context, digest)).collect();
        Digest::of_json(&(&task.digest, &tasks[task.position].input_digest, frozen))
    };
    Digest::of_json(&index.values().map(of_task).collect::<Vec<_>>())
}

/// The rows without their long texts.
fn read_rows(path: &Path, file: &mut RowFile, problems: &mut Problems) -> Result<Vec<(parse::Row, Span)>> {
    let (mut rows, mut lines) = (Vec::new(), BTreeMap::new());
    for read in file.rows()? {
        let Some(input::Row { value, span }) = problems.keep(Kind::Unreadable, (path, 1), None, read) else { continue };
        let place = (path, span.line);
        let Some(mut row) = problems.keep(Kind::Unreadable, place, None, parse::row(&value)) else { continue };
        let id = &row.id;
        if let Some(first) = lines.get(id) {
            let message = format!("duplicate task id {id}, first on line {first}; give each row its own `task_id`");
            problems.add(Kind::DuplicateId, place, Some(id), message);
            continue;
        }
        lines.insert(id.clone(), span.line);
        for (kind, message) in diff_problems(&row.pull_request.diff) {
            problems.add(kind, place, Some(id), format!("task {id} {message}"));
        }
        row.pull_request = PullRequest { language: row.pull_request.language, ..Default::default() };
        rows.push((row, span));
    }
    if rows.is_empty() && problems.0.is_empty() {
        problems.add(Kind::Unreadable, (path, 1), None, "the file has no tasks");
    }
    Ok(rows)
}

fn diff_problems(text: &str) -> Vec<(Kind, String)> {
    if text.trim().is_empty() {
        return vec![(Kind::EmptyDiff, "has no diff in `diff_patch`".to_owned())];
    }
    let diff = Diff::parse(text);
    if diff.files.is_empty() && diff.problems.is_empty() {
        return vec![(Kind::BadDiff, "has a `diff_patch` that is not a unified diff".to_owned())];
    }
    let unparsed = |problem| (Kind::BadDiff, format!("has a diff that doesn't parse at its {problem}"));
    diff.problems.iter().map(unparsed).collect()
}

/// Reads the files that go with each row.
struct Reader<'a> {
    layout: &'a Layout,
    /// The ids that share each file name on a disk that ignores letter case.
    by_folded_name: BTreeMap<String, Vec<&'a str>>,
    annotations: TaskFiles,
    contexts: Vec<(&'static str, TaskFiles)>,
    sources: TaskFiles,
    problems: Problems,
}

impl<'a> Reader<'a> {
    fn new(layout: &'a Layout, rows: &'a [(parse::Row, Span)], problems: Problems) -> Result<Self> {
        let mut by_folded_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (row, _) in rows {
            by_folded_name.entry(folded_name(&row.id)).or_default().push(row.id.as_str());
        }
        let context_files =
            |context| Ok((context, TaskFiles::list(&layout.contexts.join(format!("config_{context}")), ".json")?));
        Ok(Self {
            layout,
            by_folded_name,
            annotations: TaskFiles::list(&layout.annotations, "_human.json")?,
            contexts: FROZEN_CONTEXTS.into_iter().map(context_files).collect::<Result<_>>()?,
            sources: TaskFiles::list(&layout.sources, "")?,
            problems,
        })
    }

    fn task(&mut self, row: &parse::Row, span: Span, position: usize) -> (TaskInfo, Indexed) {
        let id = &row.id;
        let annotation = self.find(&self.annotations, id);
        let truth = match &annotation {
            Some(path) => self.ground_truth(id, path).unwrap_or_default(),
            None => {
                let expected = self.layout.annotations.join(format!("{}_human.json", files::safe_name(id)));
                let message = format!("task {id} has no ground truth: {} is missing", expected.display());
                self.problems.add(Kind::MissingGroundTruth, (&self.layout.prs, span.line), Some(id), message);
                Annotation::default()
            }
        };
        let found: Vec<_> =
            self.contexts.iter().filter_map(|(context, files)| Some((*context, self.find(files, id)?))).collect();
        let frozen =
            found.into_iter().filter_map(|(context, path)| Some((context, self.frozen(id, context, path)?))).collect();
        let shipped = self.sources.named(id).filter(|path| path.symlink_metadata().is_ok_and(|m| m.is_dir())).cloned();
        let shipped_digest = shipped
            .as_ref()
            .and_then(|path| self.problems.keep(Kind::Unreadable, (path, 1), Some(id), shipped::digest(path)));
        let (info, digest) = (row.info(self.file_stem(id), shipped_digest, &truth), row.digest(&truth));
        (info, Indexed { position, span, digest, annotation, frozen, shipped })
    }

    fn find(&self, files: &TaskFiles, id: &str) -> Option<PathBuf> {
        let is_task = |name: &str| self.by_folded_name.get(&folded_name(name)).is_some_and(|ids| ids.contains(&name));
        files.find(id, is_task).cloned()
    }

    fn file_stem(&self, id: &str) -> String {
        match self.by_folded_name[&folded_name(id)].len() {
            1 => files::safe_name(id),
            _ => format!("{}-{}", files::safe_name(id), Digest::of(id).short()),
        }
    }

    fn ground_truth(&mut self, id: &str, path: &Path) -> Option<Annotation> {
        let lines = LazyCell::new(|| CommentLines::of(path));
        let at_its_line = |error: anyhow::Error| match error.downcast_ref() {
            Some(InComment { id: Some(id), .. }) => BadInput::at(path.display(), lines.line(id), one_line(&error)),
            _ => error,
        };
        let annotation = self.read(id, path, |value| annotation::read(value).map_err(at_its_line))?;
        let mut note = |kind, line, message: String| self.problems.add(kind, (path, line), Some(id), message);
        if !annotation.clean && !annotation.comments.iter().any(|comment| comment.standing == Standing::Expected) {
            let some = if annotation.comments.is_empty() { "ground-truth" } else { "expected" };
            note(Kind::EmptyGroundTruth, 1, format!("task {id} has no {some} comments, so no review can match any"));
        }
        if annotation.lacks_format {
            note(Kind::MissingFormat, 1, "`clean` and `standing` count only in a file with `\"format\": 2`".into());
        }
        if !annotation.unknown_ids.is_empty() {
            let ids = some_of(&annotation.unknown_ids);
            note(Kind::UnknownCommentId, 1, format!("`substantive_comment_ids` lists {ids}, which no comment has"));
        }
        for comment in annotation.comments.iter().filter(|comment| comment.body.trim().is_empty()) {
            note(Kind::EmptyComment, lines.line(&comment.id), format!("comment {} is empty", comment.id));
        }
        Some(annotation)
    }

    fn frozen(&mut self, id: &str, context: &str, path: PathBuf) -> Option<(PathBuf, Digest)> {
        let frozen = self.read(id, &path, |value| parse::frozen(value, context))?;
        if frozen.text.trim().is_empty() {
            self.problems.add(Kind::EmptyContext, (&path, 1), Some(id), "the context's `rendered` text is empty");
        }
        Some((path, Digest::of_json(&frozen)))
    }

    fn read<T>(&mut self, id: &str, path: &Path, parse: impl Fn(&serde_json::Value) -> Result<T>) -> Option<T> {
        let value = self.problems.keep(Kind::Unreadable, (path, 1), Some(id), input::read_json(path))?;
        if let Ok(Some(stated)) = Fields::of(&value).and_then(|fields| fields.word("task_id"))
            && stated != id
        {
            let message = format!("the file is named for task {id}, but its `task_id` is {stated}");
            self.problems.add(Kind::OtherTaskId, (path, 1), Some(id), message);
        }
        self.problems.keep(Kind::Unreadable, (path, 1), Some(id), parse(&value))
    }
}

fn folded_name(id: &str) -> String {
    files::safe_name(id).to_lowercase()
}
