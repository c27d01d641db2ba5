//! Groups entries that were run alike, and ranks each group.

use serde::{Deserialize, Serialize};

use super::conditions::{self, Access, Difference};
use super::notes::{self, Note};
use super::results::{self, Results, without_judge};
use super::summary::Summary;
use crate::storage::folder::manifest::Manifest;
use crate::values::identity::Identity;
use crate::values::score::Protocol;
use crate::values::stats::{self, Cluster};

#[derive(Debug, Serialize, Deserialize)]
pub struct Leaderboard {
    pub dataset: Identity,
    pub tasks: usize,
    pub contexts: Vec<String>,
    pub source: bool,
    pub embedder: Identity,
    pub judge: String,
    pub access: Access,
    /// Names, best first and the unranked last.
    pub entries: Vec<String>,
    /// Why these entries aren't on the first leaderboard.
    pub differs: Vec<Difference>,
    pub notes: Vec<Note>,
}

/// Makes the leaderboards, and gives each of `entries`, which summarise `results`, its rank.
pub fn rank(results: &[Results], entries: &mut [Summary]) -> Vec<Leaderboard> {
    let manifest = |index: usize| &results[index].entry.manifest;
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..results.len() {
        match groups.iter_mut().find(|group| conditions::differences(manifest(index), manifest(group[0])).is_empty()) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| (entries[group[0]].access, std::cmp::Reverse(group.len())));
    for group in &mut groups {
        shorten_labels(group, entries);
        let whole = |&index: &usize| entries[index].complete && !results[index].is_shard();
        let ranked: Vec<usize> = group.iter().copied().filter(whole).collect();
        for (index, rank) in ranked.iter().zip(ranks(ranked.iter().map(|&index| &results[index]))) {
            entries[*index].rank = Some(rank);
        }
        group.sort_by(|&a, &b| standing(&entries[b]).partial_cmp(&standing(&entries[a])).unwrap_or(a.cmp(&b)));
    }
    groups
        .iter()
        .map(|group| {
            let members: Vec<&Summary> = group.iter().map(|&index| &entries[index]).collect();
            Leaderboard::new(manifest(group[0]), manifest(groups[0][0]), &members)
        })
        .collect()
}

fn standing(entry: &Summary) -> impl PartialOrd {
    (entry.rank.is_some(), entry.strict.means.overall_score, entry.paper.means.overall_score)
}

/// For each entry, 1 plus the number that are significantly better.
fn ranks<'a>(entries: impl Iterator<Item = &'a Results>) -> Vec<usize> {
    let scores: Vec<_> = entries.map(|entry| entry.record_scores(Protocol::Strict)).collect();
    let mut ranks = vec![1; scores.len()];
    for second in 0..scores.len() {
        for first in 0..second {
            let tasks: Vec<Cluster> = results::differences(&scores[first], &scores[second]).into_values().collect();
            if stats::p_value(&tasks) < stats::ALPHA {
                let second_is_better = tasks.iter().map(|task| task.sum).sum::<f64>() > 0.0;
                ranks[if second_is_better { first } else { second }] += 1;
            }
        }
    }
    ranks
}

impl Leaderboard {
    fn new(manifest: &Manifest, first: &Manifest, members: &[&Summary]) -> Self {
        let mut leaderboard = Self {
            dataset: manifest.dataset.clone(),
            tasks: conditions::task_ids(manifest).len(),
            contexts: manifest.contexts.iter().map(|context| context.name.clone()).collect(),
            source: conditions::has_source(manifest),
            embedder: manifest.embedder.clone(),
            judge: manifest.judge.label(),
            access: Access::of(manifest),
            entries: members.iter().map(|entry| entry.name.clone()).collect(),
            differs: conditions::differences(manifest, first),
            notes: Vec::new(),
        };
        leaderboard.notes = notes::about(&leaderboard, members);
        leaderboard
    }
}

/// Takes the judge off each name that stays distinct without it.
fn shorten_labels(group: &[usize], entries: &mut [Summary]) {
    let short: Vec<String> = group.iter().map(|&index| without_judge(&entries[index].name).to_owned()).collect();
    for (&index, label) in group.iter().zip(&short) {
        if short.iter().filter(|other| *other == label).count() == 1 {
            entries[index].label = label.clone();
        }
    }
}
