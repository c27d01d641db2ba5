//! The issues that no judge matched to a comment, and that several reviewers raised.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::report::results::Results;
use crate::services::embed::Embedder;
use crate::storage::folder::entry::read_record;
use crate::storage::folder::manifest::Participant;
use crate::values::digest::Digest;
use crate::values::progress::Progress;
use crate::values::review::{Comment, Issue, Label};
use crate::values::task::Task;
use crate::values::words::{count, hinted};

/// Issues this many lines apart are on the same code, which adds to their likeness.
const NEAR: u32 = 3;
const NEAR_BONUS: f32 = 0.15;

/// What counts as agreement.
#[derive(Clone, Copy)]
pub struct Rule {
    pub least_reviewers: usize,
    pub least_likeness: f32,
}

/// One concern, as several reviewers put it.
pub struct Agreed {
    /// The wording that most reviewers are near comes first.
    pub issues: Vec<Issue>,
    pub reviewers: Vec<String>,
    /// The likest of the task's comments, as the judges may have missed a match.
    pub nearest: Option<Comment>,
}

/// An issue, with the place of its reviewer's first entry.
type Raised = (usize, Issue);

/// Calls `visit` with each concern, task by task.
pub async fn find(
    results: &[Results],
    embedder: &Embedder,
    rule: Rule,
    mut visit: impl FnMut(&Task, Agreed),
) -> Result<()> {
    let reviewers = reviewers(results, rule)?;
    let mut by_task: BTreeMap<&str, Vec<(usize, &Path)>> = BTreeMap::new();
    for (entry, results) in results.iter().enumerate() {
        results.rows.iter().for_each(|row| by_task.entry(&row.task).or_default().push((entry, &row.path)));
    }
    let bar = Progress::of_items("tasks", by_task.len() as u64);
    for records in by_task.values() {
        if let Some((task, raised)) = unmatched(results, &reviewers, records)? {
            let bodies = raised.iter().map(|(_, issue)| &*issue.body).chain(task.comments.iter().map(|it| &*it.body));
            let vectors = embedder.embed_each(bodies.collect()).await?;
            let cosine = |a: usize, b: usize| vectors[a].iter().zip(&*vectors[b]).map(|(a, b)| a * b).sum::<f32>();
            for group in groups(&raised, cosine, rule) {
                let likeness = |comment: &usize| cosine(group[0], raised.len() + comment);
                let nearest = (0..task.comments.len()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
                let label = |entry: usize| results[entry].entry.manifest.reviewer.label();
                let agreed = Agreed {
                    issues: group.iter().map(|&member| raised[member].1.clone()).collect(),
                    reviewers: raisers(&raised, &group).into_iter().map(label).collect(),
                    nearest: nearest.map(|comment| task.comments[comment].clone()),
                };
                visit(&task, agreed);
            }
        }
        bar.inc(1);
    }
    Ok(())
}

/// For each entry, the first one with the same reviewer, which doesn't agree with itself under another judge.
fn reviewers(results: &[Results], rule: Rule) -> Result<Vec<usize>> {
    let mut firsts = BTreeMap::new();
    let mut reviewers = Vec::new();
    for (place, Results { name, entry, .. }) in results.iter().enumerate() {
        let first = &results[0];
        ensure!(
            entry.manifest.dataset.digest == first.entry.manifest.dataset.digest,
            "{} and {name} were run on different datasets",
            first.name
        );
        // Two files of finished reviews with one name are one tool's, as two judges read it.
        let reviewer = &entry.manifest.reviewer;
        let identity = if let Participant::Reviews(reviews) = reviewer {
            Digest::of(&reviews.name)
        } else {
            Digest::of_json(reviewer)
        };
        reviewers.push(*firsts.entry(identity).or_insert(place));
    }
    let few =
        anyhow!("there can be no agreement of {} among {}", rule.least_reviewers, count(firsts.len(), "reviewer"));
    ensure!(firsts.len() >= rule.least_reviewers, hinted(few, "name more runs, or lower `--min-reviewers`"));
    Ok(reviewers)
}

/// One task's judged issues, each once for a reviewer, without those that any judge matched. None if none is left.
fn unmatched(
    results: &[Results],
    reviewers: &[usize],
    records: &[(usize, &Path)],
) -> Result<Option<(Task, Vec<Raised>)>> {
    let (mut task, mut raised, mut matched) = (None, BTreeMap::new(), BTreeSet::new());
    for &(entry, path) in records {
        let Some(record) = read_record(path)? else { continue };
        if task.is_none() {
            task = results[entry].task(&record)?;
        }
        for issue in record.issues {
            let key = (issue.body.clone(), issue.file.clone(), issue.line);
            match record.verdicts.iter().rfind(|verdict| verdict.issue == issue.index) {
                Some(verdict) if verdict.label == Label::Confirmed || verdict.extra.contains_key("credited") => {
                    matched.insert(key);
                }
                Some(_) => drop(raised.insert((key, reviewers[entry]), issue)),
                None => {}
            }
        }
    }
    raised.retain(|(key, _), _| !matched.contains(key));
    if raised.is_empty() {
        return Ok(None);
    }
    let task =
        task.context("these results lack their tasks; `reviewbox score` makes a run of the reference harness's")?;
    Ok(Some((task, raised.into_iter().map(|((_, reviewer), issue)| (reviewer, issue)).collect())))
}

/// Every member of a group is like its first, so no chain of likenesses joins two concerns.
fn groups(raised: &[Raised], cosine: impl Fn(usize, usize) -> f32, rule: Rule) -> Vec<Vec<usize>> {
    let is_like = |a: usize, b: usize| {
        let (first, second) = (&raised[a].1, &raised[b].1);
        let same_file = first.file.as_ref().zip(second.file.as_ref()).map(|(a, b)| a == b);
        let is_near =
            same_file == Some(true) && first.line.zip(second.line).is_some_and(|(a, b)| a.abs_diff(b) <= NEAR);
        same_file != Some(false) && cosine(a, b) + if is_near { NEAR_BONUS } else { 0.0 } >= rule.least_likeness
    };
    let around = |first| {
        [first].into_iter().chain((0..raised.len()).filter(|&other| other != first && is_like(first, other))).collect()
    };
    let mut groups: Vec<Vec<usize>> = (0..raised.len()).map(around).collect();
    groups.sort_by_cached_key(|group| (Reverse(raisers(raised, group).len()), raised[group[0]].1.line.is_none()));
    let mut taken = BTreeSet::new();
    groups.retain_mut(|group| {
        let is_free = !taken.contains(&group[0]);
        group.retain(|member| !taken.contains(member));
        let is_agreed = is_free && raisers(raised, group).len() >= rule.least_reviewers;
        taken.extend(group.iter().copied().filter(|_| is_agreed));
        is_agreed
    });
    groups
}

fn raisers(raised: &[Raised], group: &[usize]) -> BTreeSet<usize> {
    group.iter().map(|&member| raised[member].0).collect()
}
