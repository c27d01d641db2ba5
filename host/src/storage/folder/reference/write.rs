//! Writes one record as the reference harness would have.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use super::wire::{self, AgentComment, AgentOutput, Classification, CommentId, EvalResult, HumanStatus, JudgeOutput};
use super::{CONFIGS, Part, config_names, stem};
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::record::{Record, Status};
use crate::values::review::{Comment, Label, Verdict};
use crate::values::score::{self, Score, share};
use crate::values::task::Task;

/// What the reference's files hold and a record doesn't.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras<'a> {
    /// What the reviewer returned.
    pub raw_response: &'a str,
    /// These two are a frozen context file's own.
    pub pipeline_version: Option<&'a str>,
    pub config_name: Option<&'a str>,
}

/// Writes the files that the record has got far enough to have, and removes the others.
pub fn write_record(entry: &Entry, record: &Record, task: &Task, extras: &Extras) -> Result<()> {
    let review = agent_output(entry, record, task, extras);
    let verdicts = record.paper.as_ref().map(|score| judge_output(entry, record, task, &review, score));
    let reviewed = record.paper.is_some() || !record.issues.is_empty();
    let version = extras.pipeline_version.unwrap_or_default();
    write_parts(entry, record, task, version, reviewed.then_some(&review), verdicts.as_ref())
}

/// `review` has the record's issues, in their order.
pub(super) fn write_parts(
    entry: &Entry,
    record: &Record,
    task: &Task,
    pipeline_version: &str,
    review: Option<&AgentOutput>,
    verdicts: Option<&JudgeOutput>,
) -> Result<()> {
    let (folder, stem) = (entry.repeat_path(record.repeat), stem(&record.task.file_stem, &record.context));
    let result = review.zip(record.paper.as_ref()).map(|(review, score)| {
        let judge = verdicts.map_or_else(|| entry.manifest.judge.label(), |file| file.judge_model.clone());
        eval_result(record, task, pipeline_version, review, &judge, score)
    });
    write_or_remove(&Part::REVIEW.path(&folder, &stem), review)?;
    write_or_remove(&Part::VERDICTS.path(&folder, &stem), verdicts)?;
    write_or_remove(&Part::RESULT.path(&folder, &stem), result.as_ref())
}

fn write_or_remove(path: &Path, value: Option<&impl serde::Serialize>) -> Result<()> {
    match value {
        Some(value) => files::write_json(path, value),
        None => match std::fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot remove {}", path.display())),
        },
    }
}

fn agent_output(entry: &Entry, record: &Record, task: &Task, extras: &Extras) -> AgentOutput {
    let [_, usual_name, _] = config_names(&record.context);
    let config_name = extras.config_name.unwrap_or(usual_name);
    let mut outside: HashSet<u32> = record.issues.iter().filter_map(|issue| issue.line).collect();
    remove_added_lines(&mut outside, &task.pull_request.diff);
    let comments = record.issues.iter().map(|issue| AgentComment {
        comment_id: format!("{}_{config_name}_{}", record.task.id, issue.index),
        body: issue.body.clone(),
        file_reference: issue.file.clone(),
        line_reference: issue.line.map(Into::into),
        severity_claim: issue.severity.clone(),
        is_outside_diff: issue.line.is_some_and(|line| outside.contains(&line)),
    });
    let parse_error = match &record.status {
        Status::Failed { cause, .. } => Some(cause.clone()),
        Status::Scored | Status::Unfinished { .. } => None,
    };
    AgentOutput {
        task_id: record.task.id.clone(),
        config_name: config_name.into(),
        model: entry.manifest.reviewer.label(),
        raw_response: Some(extras.raw_response.into()),
        comments: comments.collect(),
        parse_success: parse_error.is_none(),
        parse_error,
    }
}

/// Counts lines by their first characters alone, as the reference does, and not as a diff parser would.
fn remove_added_lines(numbers: &mut HashSet<u32>, diff: &str) {
    let hunk_start = |line: &str| line.strip_prefix("@@ -")?.split_once(" +")?.1.split([',', ' ']).next()?.parse().ok();
    let mut next: Option<u32> = None;
    for line in diff.lines() {
        if numbers.is_empty() {
            return;
        }
        if let Some(start) = hunk_start(line) {
            next = Some(start);
        } else if let Some(number) = next.filter(|_| !line.starts_with('-') || line.starts_with("---")) {
            if line.starts_with('+') && !line.starts_with("+++") {
                numbers.remove(&number);
            }
            next = number.checked_add(1);
        }
    }
}

fn issue_id(record: &Record, review: &AgentOutput, index: usize) -> Option<String> {
    let position = record.issues.iter().position(|issue| issue.index == index)?;
    Some(review.comments.get(position)?.comment_id.clone())
}

fn judge_output(entry: &Entry, record: &Record, task: &Task, review: &AgentOutput, score: &Score) -> JudgeOutput {
    let classification = |verdict: &Verdict| {
        Some(Classification {
            comment_id: issue_id(record, review, verdict.issue)?,
            classification: format!("{:?}", verdict.label).to_uppercase(),
            matched_human_comment_id: verdict.comment.clone(),
            actionability_score: verdict.actionability,
            reasoning: verdict.reasoning.clone(),
        })
    };
    let status = |comment: &Comment| {
        let confirms = |v: &&Verdict| v.label == Label::Confirmed && v.comment.as_ref() == Some(&comment.id);
        let issue = record.verdicts.iter().find(confirms).and_then(|verdict| issue_id(record, review, verdict.issue));
        HumanStatus {
            comment_id: comment.id.clone(),
            status: if issue.is_some() { "CAUGHT" } else { "MISSED" }.into(),
            matched_agent_comment_id: issue,
        }
    };
    let suffix = match (review.parse_success, score.fallback) {
        (false, _) => wire::FAILED_SUFFIX,
        (true, true) => wire::FALLBACK_SUFFIX,
        (true, false) => "",
    };
    JudgeOutput {
        task_id: review.task_id.clone(),
        config_name: review.config_name.clone(),
        agent_classifications: record.verdicts.iter().filter_map(classification).collect(),
        human_comment_statuses: score::expected(&task.comments).map(status).collect(),
        judge_model: entry.manifest.judge.label(),
        judge_prompt_version: format!("{}{suffix}", wire::PROMPT_VERSION),
    }
}

fn eval_result(
    record: &Record,
    task: &Task,
    pipeline_version: &str,
    review: &AgentOutput,
    judge: &str,
    score: &Score,
) -> EvalResult {
    let (issues, comments, pairs) = (score.labels.len(), score::expected(&task.comments).count(), score.pairs.len());
    let labelled = |label| review.comments.iter().zip(&score.labels).filter(move |(_, given)| **given == label);
    let matched_pairs = score.pairs.iter().map(|pair| wire::MatchedPair {
        agent_comment_id: issue_id(record, review, pair.issue).unwrap_or_default(),
        human_comment_id: pair.comment.clone(),
        actionability: pair.actionability,
    });
    let mut listed: HashSet<&String> = score.pairs.iter().map(|pair| &pair.comment).collect();
    let missed = score::expected(&task.comments).filter(|comment| listed.insert(&comment.id));
    let aligned = score::worded_similarities(&score.pairs, &task.comments).filter(|&similarity| similarity >= 0.12);
    let difficulty = task.info.difficulty.as_deref().unwrap_or_default();
    let (precision, recall) = (score.precision, score.recall);
    EvalResult {
        task_id: record.task.id.clone(),
        pr_number: record.task.pr_number.unwrap_or(0),
        config_name: review.config_name.clone(),
        model: format!("{}{}{judge}", review.model, wire::JUDGE_SEPARATOR),
        pipeline_version: pipeline_version.into(),
        difficulty: difficulty.into(),
        language: task.info.language.clone().unwrap_or_default(),
        detection_rate: recall,
        false_positive_rate: score.hallucination,
        severity_accuracy: severity_accuracy(record, task, score),
        actionability_score: score.actionability,
        semantic_alignment: score.alignment,
        adjacent_detection_rate: adjacent_detection_rate(difficulty, review),
        overall_score: score.overall,
        total_agent_comments: issues,
        confirmed_count: pairs,
        plausible_count: labelled(Label::Plausible).count(),
        fabricated_count: labelled(Label::Fabricated).count(),
        caught_human_comments: pairs,
        missed_human_comments: comments.saturating_sub(pairs),
        total_human_comments: comments,
        matched_pairs: matched_pairs.collect(),
        missed_comments: missed.map(|comment| CommentId { comment_id: comment.id.clone() }).collect(),
        fabricated_comments: labelled(Label::Fabricated)
            .map(|(issue, _)| CommentId { comment_id: issue.comment_id.clone() })
            .collect(),
        precision,
        recall,
        f1_score: if pairs == 0 { 0.0 } else { 2.0 * precision * recall / (precision + recall) },
        hallucination_rate: score.hallucination,
        redundancy_penalty: score.redundancy,
        plausible_penalty: score.excess_plausible,
        fallback_penalty: if score.fallback { 0.5 } else { 0.0 },
        judge_alignment_agreement: share(aligned.count(), pairs),
        attempt_rate: f64::from(issues > 0),
        coverage: f64::from(pairs > 0),
        difficulty_weight: score.weight,
        failure_type: (issues == 0).then(|| "no_attempt".into()),
        pr_difficulty_tag: match comments {
            0..=8 => "easy",
            9..=15 => "medium",
            _ => "hard",
        }
        .into(),
        agent_parse_success: review.parse_success,
        agent_parse_error: review.parse_error.clone(),
        judge_parse_fallback_used: score.fallback,
    }
}

/// The share of pairs that agree on severity, among those where both sides give one; else -1.
fn severity_accuracy(record: &Record, task: &Task, score: &Score) -> f64 {
    let agreements = score.pairs.iter().filter_map(|pair| {
        let claimed = record.issues.iter().find(|issue| issue.index == pair.issue)?.severity.as_ref()?;
        let actual = task.comments.iter().rfind(|comment| comment.id == pair.comment)?.severity.as_ref()?;
        (!claimed.is_empty() && !actual.is_empty()).then(|| claimed.eq_ignore_ascii_case(actual))
    });
    let (agreed, rated) = agreements.fold((0, 0), |(agreed, rated), agrees| (agreed + usize::from(agrees), rated + 1));
    if rated == 0 { -1.0 } else { share(agreed, rated) }
}

/// The reference tests for C's long name, which the published context files don't use.
fn adjacent_detection_rate(difficulty: &str, review: &AgentOutput) -> f64 {
    let [.., [.., full_context]] = CONFIGS;
    if review.config_name != full_context || !matches!(difficulty, "Type2_Contextual" | "Type3_Latent_Candidate") {
        return 0.0;
    }
    share(review.comments.iter().filter(|issue| issue.is_outside_diff).count(), review.comments.len())
}
