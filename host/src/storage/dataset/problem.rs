//! What can be wrong with a dataset.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use anyhow::{Result, anyhow};
use regex::regex;
use serde::Serialize;

use crate::storage::input::{self, BadInput};
use crate::values::words::{count, hinted, one_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Unreadable,
    DuplicateId,
    MissingGroundTruth,
    EmptyGroundTruth,
    UnknownCommentId,
    EmptyComment,
    EmptyDiff,
    EmptyContext,
    MissingContext,
    BadDiff,
    BadSplit,
    BotAuthor,
    FileNotInContext,
    UnknownDifficulty,
    UnknownPipelineVersion,
    OtherTaskId,
    RvsMismatch,
    MissingFormat,
    UnplacedComment,
    DuplicateComment,
    NotAFinding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The dataset can't be run.
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub level: Level,
    pub kind: Kind,
    pub file: String,
    pub line: usize,
    pub task_id: Option<String>,
    pub message: String,
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, kind: Kind, (file, line): (&Path, usize), task_id: Option<&str>, message: impl Display) {
        let fatal = matches!(kind, Kind::Unreadable | Kind::DuplicateId | Kind::MissingGroundTruth);
        self.0.push(Problem {
            level: if fatal { Level::Error } else { Level::Warning },
            kind,
            file: file.display().to_string(),
            line,
            task_id: task_id.map(str::to_owned),
            message: message.to_string(),
        });
    }

    /// Notes a failure to read, at its own line if it has one.
    pub fn keep<T>(&mut self, kind: Kind, place: (&Path, usize), task_id: Option<&str>, read: Result<T>) -> Option<T> {
        read.map_err(|error| match error.chain().find_map(|cause| cause.downcast_ref::<BadInput>()) {
            Some(bad) => self.add(kind, (place.0, bad.line), task_id, &bad.cause),
            None => self.add(kind, place, task_id, one_line(&error)),
        })
        .ok()
    }

    /// Fails with the first error.
    pub fn refuse(&self, check_command: &str) -> Result<()> {
        let errors: Vec<&Problem> = self.0.iter().filter(|problem| problem.level == Level::Error).collect();
        match errors[..] {
            [] => Ok(()),
            [only] => Err(anyhow!("{only}")),
            [first, ..] => {
                Err(hinted(anyhow!("{first}"), format!("`{check_command}` lists all {} errors", errors.len())))
            }
        }
    }

    /// Once of each kind of problem.
    pub fn warn(&self, check_command: &str) {
        let mut by_kind: BTreeMap<Kind, Vec<&Problem>> = BTreeMap::new();
        for problem in &self.0 {
            by_kind.entry(problem.kind).or_default().push(problem);
        }
        for problems in by_kind.values() {
            match problems.len() - 1 {
                0 => tracing::warn!("{}", problems[0]),
                more => tracing::warn!("{} (`{check_command}` lists {})", problems[0], count(more, "other")),
            }
        }
    }
}

/// Where an annotation file has its comments, for messages. Parsed JSON no longer knows.
pub struct CommentLines(BTreeMap<String, usize>);

impl CommentLines {
    pub fn of(path: &Path) -> Self {
        let key = regex!(r#""(?:comment_)?id" *: *"?([^",} ]+)"#);
        let text = input::read_text(path).unwrap_or_default();
        let lines = text.lines().zip(1..);
        let ids = lines.flat_map(|(line, number)| key.captures_iter(line).map(move |id| (id[1].to_owned(), number)));
        Self(ids.collect())
    }

    pub fn line(&self, comment_id: &str) -> usize {
        self.0.get(comment_id).copied().unwrap_or(1)
    }
}
