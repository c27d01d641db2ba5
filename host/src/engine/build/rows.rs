//! A kept pull request in the public set's keys.

use std::collections::BTreeMap;

use reviewbox_sdk::Diff;
use serde_json::{Value, json};

use super::discussion::{self, Reach};
use super::filters::Candidate;
use super::forge::wire::login;
use super::rubric::Exclusion;
use crate::storage::dataset::{OWN_PIPELINE, annotation, language};

pub fn row(id: &str, candidate: &Candidate, diff: &Diff) -> Value {
    let Candidate { repository, pull, discussion, change, facts, rvs } = candidate;
    let comments = discussion.ground_truth().map(|comment| {
        json!({
            "author": login(comment.user.as_ref()),
            "body": comment.body,
            "path": comment.path,
            "line": discussion::line(comment),
            "diffHunk": comment.diff_hunk,
            "replyTo": null,
        })
    });
    json!({
        "task_id": id,
        "repo": repository.full_name,
        "repo_name": repository.full_name.rsplit('/').next(),
        "repo_clone_url": repository.clone_url,
        "repo_url": repository.html_url,
        "pr_number": pull.number,
        "pr_url": pull.html_url,
        "title": pull.title,
        "description": pull.body.as_deref().unwrap_or_default(),
        "language": language::of_diff(diff).or(repository.language.as_deref()),
        "pr_type": if facts.fixes_bug { "bug_fix" } else { "feature" },
        "difficulty": discussion.difficulty(diff),
        "rvs_score": rvs.score(),
        "rvs_breakdown": rvs,
        "lines_added": facts.lines_added,
        "lines_removed": facts.lines_removed,
        "files_changed": facts.files,
        "changed_files": diff.files.iter().map(|file| file.path()).collect::<Vec<_>>(),
        "merged_at": pull.merged_at,
        "base_commit": change.base,
        "head_commit": change.head,
        "num_substantive_comments": facts.comments,
        "num_unique_reviewers": facts.reviewers,
        "has_requested_changes": facts.changes_requested,
        "ai_comments_removed": discussion.excluded(Exclusion::BotOrAi),
        "human_review_comments": comments.collect::<Vec<_>>(),
        "diff_patch": change.diff,
    })
}

/// Holds the comments that were left out too, each with its reason, so that the rubric can be audited.
pub fn annotation(id: &str, candidate: &Candidate, diff: &Diff) -> Value {
    let comments = &candidate.discussion.comments;
    let names: BTreeMap<u64, String> =
        comments.iter().zip(1..).map(|((c, _), number)| (c.id, format!("c_{number}"))).collect();
    let substantive: Vec<&String> = candidate.discussion.ground_truth().map(|comment| &names[&comment.id]).collect();
    let comments = comments.iter().map(|(comment, exclusion)| {
        json!({
            "comment_id": names[&comment.id],
            "body": comment.body,
            "file": comment.path,
            "line": discussion::line(comment),
            "side": if discussion::is_on_old_side(comment) { "left" } else { "right" },
            "diff_hunk": comment.diff_hunk,
            "severity": null,
            "reviewer": login(comment.user.as_ref()),
            "is_initiating_comment": comment.in_reply_to_id.is_none(),
            "is_reply": comment.in_reply_to_id.is_some(),
            "reply_to": comment.in_reply_to_id.and_then(|id| names.get(&id)),
            "is_in_diff": exclusion.is_none().then(|| discussion::reach(comment, diff) == Reach::Hunk),
            "excluded": exclusion,
        })
    });
    json!({
        "format": annotation::FORMAT,
        "task_id": id,
        "pr_number": candidate.pull.number,
        "repo": candidate.repository.full_name,
        "has_severity_annotations": false,
        "has_requested_changes": candidate.facts.changes_requested,
        "total_comment_count": names.len(),
        "substantive_comment_count": substantive.len(),
        "substantive_comment_ids": substantive,
        "comments": comments.collect::<Vec<_>>(),
    })
}

pub fn context(id: &str, candidate: &Candidate, diff: &Diff, name: &str, text: &str) -> Value {
    json!({
        "task_id": id,
        "pr_number": candidate.pull.number,
        "repo": candidate.repository.full_name,
        "config_name": format!("config_{name}"),
        "pipeline_version": format!("{OWN_PIPELINE}{}", env!("CARGO_PKG_VERSION")),
        "total_tokens": text.chars().count() / 4,
        "was_truncated": Diff::parse(text).lines().count() < diff.lines().count(),
        "rendered": text,
    })
}
