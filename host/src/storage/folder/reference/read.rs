//! Reads the reviews and verdicts of an entry that the reference harness made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use super::wire::{self, AgentOutput, JudgeOutput};
use super::{CONFIGS, Part, config_names, stem, write};
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextOrigin, ContextPlan, Manifest, Participant};
use crate::storage::folder::record::{Blame, Record, Status};
use crate::storage::input;
use crate::values::identity::Identity;
use crate::values::review::{Comment, Issue, Label, Verdict};
use crate::values::task::{Task, TaskInfo};

/// Whether a folder has reviews in the reference's layout. Our own entries do too.
pub fn is_entry(folder: &Path) -> bool {
    folder.join(Part::REVIEW.folder).is_dir()
}

/// What the reviewer returned for a record of our own, or nothing if its file is gone.
pub fn raw_response(entry: &Entry, record: &Record) -> Result<String> {
    let path = Part::REVIEW.path(&entry.repeat_path(record.repeat), &stem(&record.task.file_stem, &record.context));
    Ok(read_if_present::<AgentOutput>(&path)?.and_then(|review| review.raw_response).unwrap_or_default())
}

/// An entry known only by the reference's files.
pub struct Foreign {
    pub(super) folder: PathBuf,
    reviewer: String,
    judge: String,
    pub records: Vec<Listed>,
}

pub struct Listed {
    pub task: String,
    pub context: String,
    pub(super) stem: String,
}

impl Foreign {
    /// Reads every file once, so that a bad one stops a command before any work.
    pub fn open(folder: &Path) -> Result<Self> {
        files::check_all_plain(folder)?;
        let stems = Part::REVIEW.stems(folder)?;
        let known: HashSet<&String> = stems.iter().collect();
        for part in [Part::VERDICTS, Part::RESULT] {
            if let Some(orphan) = part.stems(folder)?.into_iter().find(|stem| !known.contains(stem)) {
                let (present, absent) = (part.path(folder, &orphan), Part::REVIEW.path(folder, &orphan));
                bail!("{} has no review: {} is missing", present.display(), absent.display());
            }
        }
        let (mut reviewers, mut judges, mut records) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let mut first_stems = BTreeMap::new();
        for stem in stems {
            let StoredReview { review, judged, .. } = StoredReview::read(folder, &stem)?;
            let by_file_name = CONFIGS.into_iter().find(|[.., in_file_names]| stem.ends_with(in_file_names));
            let [context, ..] = by_file_name.unwrap_or_else(|| config_names(&review.config_name));
            if let Some(first) = first_stems.insert((review.task_id.clone(), context.to_owned()), stem.clone()) {
                let [first, second] = [first, stem].map(|stem| Part::REVIEW.path(folder, &stem));
                bail!(
                    "{} and {} are both of task {} under {context}",
                    first.display(),
                    second.display(),
                    review.task_id
                );
            }
            records.push(Listed { task: review.task_id, context: context.into(), stem });
            reviewers.insert(review.model);
            judges.extend(judged.map(|judged| judged.judge_model));
        }
        ensure!(!records.is_empty(), "{} has no reviews", folder.join(Part::REVIEW.folder).display());
        // A folder that mixes judges must not be ranked with those of one of them.
        let joined = |names: BTreeSet<String>| Vec::from_iter(names).join(" + ");
        let judge = if judges.is_empty() { "unknown".into() } else { joined(judges) };
        Ok(Self { folder: folder.to_owned(), reviewer: joined(reviewers), judge, records })
    }

    pub fn manifest(&self, name: &str, dataset: Identity, embedder: Identity) -> Manifest {
        let mut contexts: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for listed in &self.records {
            contexts.entry(&listed.context).or_default().insert(listed.task.clone());
        }
        let plan = |(name, tasks): (&str, _)| {
            let frozen = CONFIGS.iter().any(|names| names.contains(&name));
            let origin = if frozen { ContextOrigin::Frozen } else { ContextOrigin::External };
            ContextPlan { name: name.into(), origin, tasks }
        };
        let reviewer = Participant::Stored { name: self.reviewer.clone() };
        let outside = Manifest::outside(name.into(), dataset, reviewer, self.judge.clone(), embedder);
        Manifest { revision: 0, contexts: contexts.into_iter().map(plan).collect(), ..outside }
    }

    pub fn read(&self, listed: &Listed) -> Result<StoredReview> {
        StoredReview::read(&self.folder, &listed.stem)
    }
}

/// One record's review and verdicts, as their files have them and in our own types.
pub struct StoredReview {
    pub(super) review: AgentOutput,
    judged: Option<JudgeOutput>,
    issues: Vec<Issue>,
    verdicts: Vec<Verdict>,
}

impl StoredReview {
    fn read(folder: &Path, stem: &str) -> Result<Self> {
        let (review_path, verdicts_path) = (Part::REVIEW.path(folder, stem), Part::VERDICTS.path(folder, stem));
        let review: AgentOutput = read(&review_path)?;
        let judged: Option<JudgeOutput> = read_if_present(&verdicts_path)?;
        let issues = issues(&review).with_context(|| format!("cannot use {}", review_path.display()))?;
        let verdicts = judged.as_ref().map_or(Ok(Vec::new()), |judged| verdicts(&review, &issues, judged));
        let verdicts = verdicts.with_context(|| format!("cannot use {}", verdicts_path.display()))?;
        Ok(Self { review, judged, issues, verdicts })
    }

    /// Whether the judge failed, and the reference put in verdicts of its own.
    pub fn is_fallback(&self) -> bool {
        let marked = |judged: &JudgeOutput| judged.judge_prompt_version.ends_with(wire::FALLBACK_SUFFIX);
        self.review.parse_success && self.judged.as_ref().is_some_and(marked)
    }

    /// How many verdicts are on issues that the review lacks.
    pub fn stray_verdicts(&self) -> usize {
        self.judged.as_ref().map_or(0, |judged| judged.agent_classifications.len() - self.verdicts.len())
    }

    /// The record, still without scores.
    pub fn record(&self, task: TaskInfo, context: &str, comments: usize) -> Record {
        let outside = Record::outside(task, context, self.status(), comments);
        Record { issues: self.issues.clone(), verdicts: self.verdicts.clone(), ..outside }
    }

    fn status(&self) -> Status {
        let unfinished = |cause: &str| Status::Unfinished { cause: cause.into() };
        if !self.review.parse_success {
            return match self.review.parse_error.as_deref().unwrap_or("the review did not parse") {
                cause if cause.starts_with(wire::PIPELINE_ERROR) => unfinished(cause),
                cause => Status::Failed { blame: Blame::Reviewer, cause: cause.into(), fault: <_>::default() },
            };
        }
        match &self.judged {
            None => unfinished("the stored review has no verdicts"),
            Some(_) if self.is_fallback() => unfinished("the judge failed, and the stored verdicts are stand-ins"),
            Some(_) => Status::Scored,
        }
    }

    /// The issues and comments with their lines renumbered for scoring. The reference takes a line
    /// such as -1 as a number like any other, and only distances count.
    pub fn renumbered(&self, comments: &[Comment]) -> (Vec<Issue>, Vec<Comment>) {
        const SHIFT: u32 = 1000;
        let (mut issues, mut comments) = (self.issues.clone(), comments.to_vec());
        for (issue, stored) in issues.iter_mut().zip(&self.review.comments) {
            issue.line = line(stored).and_then(|line| line.checked_add(SHIFT.into())?.try_into().ok());
        }
        for comment in &mut comments {
            comment.line = comment.line.and_then(|line| line.checked_add(SHIFT));
        }
        (issues, comments)
    }

    /// Writes the review and verdicts as they were, and the record's new result.
    pub fn write(&self, entry: &Entry, record: &Record, task: &Task, pipeline_version: &str) -> Result<()> {
        write::write_parts(entry, record, task, pipeline_version, Some(&self.review), self.judged.as_ref())
    }
}

fn line(issue: &wire::AgentComment) -> Option<i64> {
    let number = issue.line_reference.as_ref()?;
    // pandas writes 12 as 12.0 in a column that has gaps.
    number.as_i64().or_else(|| number.as_f64().filter(|line| line.fract() == 0.0).map(|line| line as i64))
}

fn issues(review: &AgentOutput) -> Result<Vec<Issue>> {
    let stored = &review.comments;
    let mut ids = HashSet::new();
    if let Some(repeat) = stored.iter().find(|issue| !ids.insert(&issue.comment_id)) {
        bail!("two issues have the id {}", repeat.comment_id);
    }
    // An id ends with the issue's place in the raw array. Ids of another form give way to positions.
    let places: Option<Vec<usize>> =
        stored.iter().map(|issue| issue.comment_id.rsplit('_').next()?.parse().ok()).collect();
    let places =
        places.filter(|places| places.is_sorted_by(|a, b| a < b)).unwrap_or_else(|| (0..stored.len()).collect());
    let issue = |(issue, index): (&wire::AgentComment, usize)| Issue {
        index,
        body: issue.body.clone(),
        file: issue.file_reference.clone(),
        line: line(issue).and_then(|line| line.try_into().ok()),
        end_line: None,
        severity: issue.severity_claim.as_deref().map(str::to_uppercase),
    };
    Ok(stored.iter().zip(places).map(issue).collect())
}

/// Leaves out a verdict on an issue that doesn't exist, which counts for nothing.
fn verdicts(review: &AgentOutput, issues: &[Issue], judged: &JudgeOutput) -> Result<Vec<Verdict>> {
    ensure!(judged.task_id == review.task_id, "it is of task {}, and its review of {}", judged.task_id, review.task_id);
    let mut verdicts = Vec::new();
    for stored in &judged.agent_classifications {
        let label = match stored.classification.trim().to_uppercase().as_str() {
            "CONFIRMED" => Label::Confirmed,
            "PLAUSIBLE" => Label::Plausible,
            "FABRICATED" => Label::Fabricated,
            other => bail!("{} has the label {other:?}, not CONFIRMED, PLAUSIBLE or FABRICATED", stored.comment_id),
        };
        let position = review.comments.iter().position(|issue| issue.comment_id == stored.comment_id);
        verdicts.extend(position.map(|position| Verdict {
            issue: issues[position].index,
            label,
            comment: stored.matched_human_comment_id.clone(),
            actionability: stored.actionability_score.clamp(1, 5),
            reasoning: stored.reasoning.clone(),
            extra: <_>::default(),
        }));
    }
    Ok(verdicts)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_path_to_error::deserialize(input::read_json(path)?).with_context(|| format!("cannot use {}", path.display()))
}

pub(super) fn read_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read(path)).transpose()
}
