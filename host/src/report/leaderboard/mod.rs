//! Groups entries that were run alike. `rank` orders each group, and `notes` says what its reader must know.

mod notes;
mod rank;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::conditions::{self, Access, Difference};
use super::hiding::GroundTruth;
use super::notes::{Note, estimates};
use super::results::{Results, without_judge};
use super::summary::Summary;
use crate::storage::folder::manifest::{Manifest, Participant};
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::score::{Measure, Totals};

/// All that a leaderboard needs of an entry, with the costly statistics done. It is as secret as the dataset.
pub struct Contender {
    manifest: Manifest,
    summary: Summary,
    tasks: Vec<Totals>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Leaderboard {
    pub dataset: Identity,
    pub tasks: usize,
    pub contexts: Vec<String>,
    pub source: bool,
    pub embedder: Identity,
    pub judge: String,
    /// If not, the entries' fabrication rates mean nothing, and tables leave them out.
    #[serde(default)]
    pub judge_detects_fabrication: bool,
    pub access: Access,
    /// Names, best first and the unranked last.
    pub entries: Vec<String>,
    /// Why these entries aren't on the first leaderboard.
    pub differs: Vec<Difference>,
    pub notes: Vec<Note>,
    /// The same for leaderboards whose scores are on one scale, though their reviewers saw different things.
    #[serde(skip)]
    pub scoring: Option<Digest>,
}

impl Contender {
    pub fn of(results: &Results) -> Self {
        Self { manifest: results.entry.manifest.clone(), summary: Summary::new(results), tasks: results.task_totals() }
    }
}

/// Gives the contenders' summaries, in their order and with their ranks, and the leaderboards.
pub fn rank(contenders: &[&Contender], ground_truth: GroundTruth, by: Measure) -> (Vec<Summary>, Vec<Leaderboard>) {
    let mut entries: Vec<Summary> = contenders.iter().map(|contender| contender.summary.clone()).collect();
    let groups = run_alike(contenders);
    let mut leaderboards = Vec::new();
    for group in &groups {
        let members: Vec<&Contender> = group.iter().map(|&index| contenders[index]).collect();
        shorten_labels(group, &mut entries);
        let (mut order, mut rank) = (Vec::new(), 1);
        for (member, beaten_by) in rank::order(&members, by) {
            let entry = &mut entries[group[member]];
            // An unsteady entry can be significantly beaten by fewer than a steady one above it.
            rank = rank.max(beaten_by.unwrap_or(0) + 1);
            (entry.rank, entry.beaten_by) = (beaten_by.map(|_| rank), beaten_by);
            if ground_truth == GroundTruth::Hidden {
                *entry = entry.public();
            }
            order.push(group[member]);
        }
        let best_first: Vec<&Summary> = order.iter().map(|&index| &entries[index]).collect();
        let (manifest, first) = (&contenders[order[0]].manifest, &contenders[groups[0][0]].manifest);
        leaderboards.push(Leaderboard::new(manifest, first, &best_first, by));
    }
    (entries, leaderboards)
}

/// Places in `contenders`: the most closely watched and then the largest group first.
fn run_alike(contenders: &[&Contender]) -> Vec<Vec<usize>> {
    let manifest = |index: usize| &contenders[index].manifest;
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..contenders.len() {
        match groups.iter_mut().find(|group| conditions::differences(manifest(index), manifest(group[0])).is_empty()) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| (contenders[group[0]].summary.access, std::cmp::Reverse(group.len())));
    groups
}

impl Leaderboard {
    fn new(manifest: &Manifest, first: &Manifest, members: &[&Summary], by: Measure) -> Self {
        let (differs, tasks) = (conditions::differences(manifest, first), conditions::task_ids(manifest));
        Self {
            dataset: manifest.dataset.clone(),
            tasks: tasks.len(),
            contexts: manifest.contexts.iter().map(|context| context.name.clone()).collect(),
            source: conditions::has_source(manifest),
            embedder: manifest.embedder.clone(),
            judge: manifest.judge.label(),
            judge_detects_fabrication: detects_fabrication(&manifest.judge, members),
            access: Access::of(manifest),
            entries: members.iter().map(|entry| entry.name.clone()).collect(),
            notes: notes::about(manifest, &differs, members, by),
            differs,
            scoring: Some(Digest::of_json(&(
                &manifest.dataset.digest,
                tasks,
                &manifest.judge,
                &manifest.embedder.digest,
            ))),
        }
    }
}

/// A judge with a model can read code. Any other shows that it can by having found a fabrication.
fn detects_fabrication(judge: &Participant, members: &[&Summary]) -> bool {
    let has_model = matches!(judge, Participant::Plugin(plugin) if plugin.model.is_some());
    let mut rates = members.iter().flat_map(|entry| [&entry.strict, &entry.paper]).map(|it| it.means.fabrication_rate);
    estimates(&judge.label()).is_none() && (has_model || rates.any(|rate| rate > Some(0.0)))
}

/// Takes the judge off each name that stays distinct without it.
fn shorten_labels(group: &[usize], entries: &mut [Summary]) {
    let mut by_label: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for &index in group {
        by_label.entry(without_judge(&entries[index].name).to_owned()).or_default().push(index);
    }
    for (label, indices) in by_label {
        if let [only] = indices[..] {
            entries[only].label = label;
        }
    }
}
