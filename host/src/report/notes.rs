//! What a reader must know to trust a leaderboard: its caveats, and what went wrong in it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::conditions::Access;
use super::document::{decimal, excerpt};
use super::leaderboard::Leaderboard;
use super::problems::{Problem, ProblemKind};
use super::summary::{COPIED_WORDS_FLAG, Summary};
use crate::values::words::count;

const ESTIMATES: &str = "Scores are estimates: the `similarity` judge compares embeddings and doesn't reason about \
                             code, so it misses most fabrications. `--judge-model` has a language model judge instead.";
const PAPER_ONLY: &str = "The reference harness keeps no strict scores, costs, diffs or comments, and doesn't name \
                          its dataset, so nothing here is ranked. `--dataset DIR` rescores its verdicts.";
const COPYING: &str = "A rare, short run of shared words can be chance. Many or long ones suggest that a reviewer \
                       knows the dataset's answers.";
const CAUSES_SHOWN: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Whether it says that something is amiss, and not only how to read the figures.
    pub warning: bool,
    pub text: String,
}

impl Note {
    pub fn warning(text: impl Into<String>) -> Self {
        Self { warning: true, text: text.into() }
    }

    pub fn remark(text: impl Into<String>) -> Self {
        Self { warning: false, text: text.into() }
    }
}

pub fn about(leaderboard: &Leaderboard, members: &[&Summary]) -> Vec<Note> {
    let mut warnings = Vec::new();
    let mut remarks = Vec::new();
    for entry in members {
        let label = &entry.label;
        warnings.extend(entry_warnings(entry).map(|text| format!("{label}: {text}")));
        remarks.extend(entry_remarks(entry).map(|text| format!("{label}: {text}")));
    }
    warnings.extend(leaderboard.contexts.iter().filter_map(|context| strategy_failures(context, members)));
    warnings.extend(members.iter().any(|entry| entry.paper_only).then(|| PAPER_ONLY.to_owned()));
    remarks.extend(members.iter().any(|entry| entry.flagged_copying().is_some()).then(|| COPYING.to_owned()));
    remarks.extend(caveats(leaderboard));
    warnings.into_iter().map(Note::warning).chain(remarks.into_iter().map(Note::remark)).collect()
}

fn entry_warnings(entry: &Summary) -> impl Iterator<Item = String> {
    let of_kind = |kind| causes(entry.problems.iter().filter(move |problem| problem.kind == kind));
    let failed = entry.failed - entry.failed_by_strategy;
    let unfinished = (entry.unfinished > 0).then(|| {
        let records = count(entry.records, "record");
        format!("unranked, with {} of {records} unfinished{}", entry.unfinished, of_kind(ProblemKind::Unfinished))
    });
    let shard = entry.shard.map(|shard| {
        format!("unranked, as it is shard {} of {}; `reviewbox merge` joins the shards.", shard.index, shard.count)
    });
    let failures = (failed > 0)
        .then(|| format!("{} failed and scored 0{}", count(failed, "record"), of_kind(ProblemKind::ReviewerFailed)));
    let retries = (entry.retries > 0).then(|| {
        format!("`--retry-failed` gave failed records another go ({}).", count(entry.retries as usize, "retry"))
    });
    let copied = entry.flagged_copying().map(|copied| {
        format!(
            "{} of {} had {COPIED_WORDS_FLAG} or more words of the ground truth in a row (at most {}).",
            copied.records,
            count(entry.records, "record"),
            copied.longest_words
        )
    });
    [unfinished, shard, failures, retries, copied].into_iter().flatten()
}

fn entry_remarks(entry: &Summary) -> impl Iterator<Item = String> {
    let spread = entry.strict.spread.as_ref().map(|spread| {
        let scores: Vec<String> = spread.scores.iter().map(|&score| decimal(Some(score))).collect();
        let deviation = decimal(Some(spread.standard_deviation));
        format!("its repeats scored {} (standard deviation {deviation}).", scores.join(", "))
    });
    let stages = [&entry.usage.context, &entry.usage.reviewer, &entry.usage.judge];
    let adaptations: BTreeSet<&str> = stages.iter().flat_map(|usage| &usage.adaptations).map(String::as_str).collect();
    let adapted = (!adaptations.is_empty())
        .then(|| format!("requests were changed to suit the model: {}.", Vec::from_iter(adaptations).join("; ")));
    let limits: Vec<String> = entry.limits_set.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let limits = (!limits.is_empty()).then(|| format!("run with changed limits: {}.", limits.join(", ")));
    [spread, adapted, limits].into_iter().flatten()
}

/// A strategy fails the same records for every entry, so it is said once.
fn strategy_failures(context: &str, members: &[&Summary]) -> Option<String> {
    let failed = |entry: &Summary| {
        entry.by_context.iter().find(|summary| summary.group.name == context).map_or(0, |it| it.failed_by_strategy)
    };
    let entry = members.iter().max_by_key(|entry| failed(entry)).filter(|entry| failed(entry) > 0)?;
    let causes = causes(entry.problems.iter().filter(|problem| problem.context.as_deref() == Some(context)));
    Some(format!("The strategy {context} failed {}, scored 0 for every entry{causes}", count(failed(entry), "record")))
}

/// Ends a sentence, with the most common causes on lines of their own.
fn causes<'a>(problems: impl Iterator<Item = &'a Problem>) -> String {
    let mut lines: Vec<String> = problems
        .map(|problem| {
            let task = problem.first_task.as_deref().map(|task| excerpt(task, 60));
            let task = task.map(|task| format!(" [{task}{}]", if problem.records > 1 { ", …" } else { "" }));
            format!("{} × {}{}", problem.records, problem.cause, task.unwrap_or_default())
        })
        .collect();
    if lines.len() > CAUSES_SHOWN {
        lines.truncate(CAUSES_SHOWN);
        lines.push("and other causes, which `report --html` shows by task".to_owned());
    }
    if lines.is_empty() { ".".to_owned() } else { format!(":\n{}", lines.join("\n")) }
}

/// The caveat on the `similarity` judge, whose name gains a digest when its verdicts are rescored.
pub fn estimates(judge: &str) -> Option<&'static str> {
    (judge.split('@').next() == Some("similarity")).then_some(ESTIMATES)
}

fn caveats(leaderboard: &Leaderboard) -> impl Iterator<Item = String> {
    let differs = super::conditions::listed(&leaderboard.differs);
    let apart =
        (!differs.is_empty()).then(|| format!("Ranked apart from the first leaderboard. What differs: {differs}."));
    let access = match leaderboard.access {
        Access::Sealed => None,
        Access::Open => {
            Some("Open entries could reach the network, and so could have looked up a public pull request.")
        }
        Access::External => Some("These reviews were made outside reviewbox, so what their authors saw is unknown."),
        Access::Reference => Some("The reference harness made these reviews and verdicts."),
    };
    let estimates = estimates(&leaderboard.judge);
    let lexical = (leaderboard.embedder.name == "lexical")
        .then_some("The `lexical` embedder compares words, not meaning, so these scores are not the benchmark's.");
    let sample = (leaderboard.dataset.name == "sample")
        .then_some("The sample dataset is model-labelled and for trying things out.");
    apart.into_iter().chain([access, estimates, lexical, sample].into_iter().flatten().map(str::to_owned))
}
