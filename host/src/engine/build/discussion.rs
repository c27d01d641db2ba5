//! A pull request's review comments, sorted into ground truth and the rest.

use std::collections::{BTreeMap, BTreeSet};

use reviewbox_sdk::Diff;

use super::Settings;
use super::forge::wire::{Pull, ReviewComment, login};
use super::rubric::{self, Exclusion};
use crate::values::task::DIFFICULTIES;

pub struct Discussion {
    /// Oldest first.
    pub comments: Vec<(ReviewComment, Option<Exclusion>)>,
    /// The commit that drew the most substantive comments, or the earliest of those that drew as many.
    /// The merged one often holds the very fixes that they ask for.
    pub commit: String,
}

impl Discussion {
    pub fn of(pull: &Pull, comments: Vec<ReviewComment>, settings: &Settings) -> Self {
        let author = login(pull.user.as_ref());
        let judged = |comment| {
            let exclusion = rubric::exclusion(&comment, author, settings);
            (comment, exclusion)
        };
        let mut comments: Vec<_> = comments.into_iter().map(judged).collect();

        let substantive = comments.iter().filter(|(_, exclusion)| exclusion.is_none());
        let commits = substantive.filter_map(|(comment, _)| comment.original_commit_id.as_ref());
        let drawn = tally(commits.clone());
        let commit = commits.rev().max_by_key(|commit| drawn[commit]).unwrap_or(&pull.head.sha).clone();
        for (comment, exclusion) in &mut comments {
            if comment.original_commit_id.as_ref() != Some(&commit) {
                exclusion.get_or_insert(Exclusion::OtherCommit);
            }
        }
        Self { comments, commit }
    }

    pub fn ground_truth(&self) -> impl Iterator<Item = &ReviewComment> {
        self.comments.iter().filter(|(_, exclusion)| exclusion.is_none()).map(|(comment, _)| comment)
    }

    pub fn excluded(&self, why: Exclusion) -> usize {
        self.comments.iter().filter(|(_, exclusion)| *exclusion == Some(why)).count()
    }

    pub fn exclusions(&self) -> BTreeMap<Exclusion, usize> {
        tally(self.comments.iter().filter_map(|(_, exclusion)| *exclusion))
    }

    pub fn reviewers(&self) -> usize {
        self.ground_truth().map(|comment| login(comment.user.as_ref())).collect::<BTreeSet<_>>().len()
    }

    /// That of the comment farthest from the diff.
    pub fn difficulty(&self, diff: &Diff) -> &'static str {
        DIFFICULTIES[self.ground_truth().map(|comment| reach(comment, diff)).max().unwrap_or(Reach::Hunk) as usize]
    }
}

pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// How far from the diff a comment is, in the order of the difficulty types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Hunk,
    ChangedFile,
    OtherFile,
}

pub fn reach(comment: &ReviewComment, diff: &Diff) -> Reach {
    let Some(path) = &comment.path else { return Reach::Hunk };
    let Some(file) = diff.file(path) else { return Reach::OtherFile };
    let shown = |line| file.hunks.iter().any(|hunk| hunk.new_range().contains(&line));
    if is_on_old_side(comment) || line(comment).is_none_or(shown) { Reach::Hunk } else { Reach::ChangedFile }
}

/// The line in the file as it was at the comment's commit.
pub fn line(comment: &ReviewComment) -> Option<u32> {
    // GitHub's hunk ends on the line that was commented on.
    let end_of_hunk = || Some(Diff::parse(comment.diff_hunk.as_deref()?).lines().last()?.number);
    match comment.subject_type.as_deref() {
        Some("file") => None,
        _ if is_on_old_side(comment) => end_of_hunk().or(comment.original_line),
        _ => comment.original_line.or_else(end_of_hunk),
    }
}

pub fn is_on_old_side(comment: &ReviewComment) -> bool {
    comment.side.as_deref() == Some("LEFT")
}
