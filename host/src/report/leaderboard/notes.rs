//! What a reader must know to trust a leaderboard: its caveats, and what went wrong in it.

use std::collections::BTreeSet;

use crate::report::conditions::{Access, Difference, listed};
use crate::report::document::{decimal, excerpt};
use crate::report::notes::{Note, estimates};
use crate::report::summary::{COPIED_WORDS_FLAG, Problem, ProblemKind, Summary};
use crate::storage::folder::manifest::Manifest;
use crate::values::score::Measure;
use crate::values::words::count;

const PAPER_ONLY: &str = "The reference harness keeps no strict scores, costs, diffs or comments, and doesn't name \
                          its dataset, so nothing here is ranked. `--dataset DIR` rescores its verdicts.";
const COPYING: &str = "A rare, short run of shared words can be chance. Many or long ones suggest that a reviewer \
                       knows the dataset's answers.";
const COMMAND: &str = "it is a program, not a component, so it shares the host's kernel and can't be replayed.";
const CAUSES_SHOWN: usize = 3;

pub fn about(manifest: &Manifest, differs: &[Difference], members: &[&Summary], by: Measure) -> Vec<Note> {
    let mut warnings = Vec::new();
    let mut remarks = Vec::new();
    for entry in members {
        let label = &entry.label;
        let all = unranked(entry, by).chain(entry_warnings(entry)).chain(call_warnings(entry));
        warnings.extend(all.map(|text| format!("{label}: {text}")));
        remarks.extend(entry_remarks(entry).map(|text| format!("{label}: {text}")));
    }
    warnings.extend(manifest.contexts.iter().filter_map(|context| strategy_failures(&context.name, members)));
    warnings.extend(members.iter().any(|entry| entry.paper_only).then(|| PAPER_ONLY.to_owned()));
    remarks.extend(members.iter().any(|entry| entry.flagged_copying().is_some()).then(|| COPYING.to_owned()));
    remarks.extend(caveats(manifest, differs));
    warnings.into_iter().map(Note::warning).chain(remarks.into_iter().map(Note::remark)).collect()
}

fn unranked(entry: &Summary, by: Measure) -> impl Iterator<Item = String> {
    let unfinished = (entry.unfinished != Some(0)).then(|| {
        let number = entry.unfinished.map_or("some".to_owned(), |number| number.to_string());
        let causes = causes_of_kind(entry, ProblemKind::Unfinished);
        format!("unranked, with {number} of {} unfinished{causes}", count(entry.records, "record"))
    });
    let shard = entry.shard.map(|shard| {
        format!("unranked, as it is shard {} of {}; `reviewbox merge` joins the shards.", shard.index, shard.count)
    });
    let lacks_figure = (entry.complete && entry.shard.is_none() && entry.rank.is_none())
        .then(|| format!("unranked, as {} has nothing to divide by.", by.title()));
    [unfinished, shard, lacks_figure].into_iter().flatten()
}

fn entry_warnings(entry: &Summary) -> impl Iterator<Item = String> {
    let failures = entry.failed_by_reviewer().filter(|&failed| failed > 0).map(|failed| {
        format!("{} failed and scored 0{}", count(failed, "record"), causes_of_kind(entry, ProblemKind::ReviewerFailed))
    });
    let goes = entry.goes.unwrap_or(0);
    let retries = match entry.retries {
        Some(all) => counted(all.saturating_sub(goes), "retry")
            .map(|retries| format!("`--retry-failed` gave failed records another go ({retries}).")),
        None => Some("some records had another go, by `--retry-failed` or after a lost reply.".to_owned()),
    };
    let goes = counted(goes, "time")
        .map(|times| format!("records had another go after a call that was billed and gave nothing ({times})."));
    let copied = entry.flagged_copying().map(|copied| {
        format!(
            "{} of {} had {COPIED_WORDS_FLAG} or more words of the ground truth in a row{}.",
            copied.records.map_or("some".to_owned(), |number| number.to_string()),
            count(entry.records, "record"),
            copied.longest_words.map(|words| format!(" (at most {words})")).unwrap_or_default()
        )
    });
    let unplaced = entry
        .unplaced
        .filter(|&issues| issues > 0)
        .map(|issues| format!("{} named a file that is not in the change.", count(issues, "issue")));
    [failures, retries, goes, copied, unplaced].into_iter().flatten()
}

fn call_warnings(entry: &Summary) -> impl Iterator<Item = String> {
    let refused = counted(entry.used(|usage| usage.refused_calls), "call")
        .map(|calls| format!("the model, or a filter before it, refused {calls}."));
    let cut = counted(entry.used(|usage| usage.cut_prompts), "prompt").map(|prompts| {
        format!(
            "the model's server may have cut {prompts} short; raise its window (for Ollama, OLLAMA_CONTEXT_LENGTH)."
        )
    });
    [refused, cut].into_iter().flatten()
}

/// None for 0.
fn counted(number: u64, noun: &str) -> Option<String> {
    (number > 0).then(|| count(number as usize, noun))
}

fn entry_remarks(entry: &Summary) -> impl Iterator<Item = String> {
    let spread = entry.strict.spread.as_ref().map(|spread| {
        let scores: Vec<String> = spread.scores.iter().map(|&score| decimal(Some(score))).collect();
        let deviation = decimal(Some(spread.standard_deviation));
        format!("its repeats scored {} (standard deviation {deviation}).", scores.join(", "))
    });
    let stages = entry.usage.iter().flat_map(|usage| usage.all());
    let adaptations: BTreeSet<&str> = stages.flat_map(|usage| &usage.adaptations).map(String::as_str).collect();
    let adapted = (!adaptations.is_empty())
        .then(|| format!("requests were changed to suit the model: {}.", Vec::from_iter(adaptations).join("; ")));
    let limits: Vec<String> = entry.limits_set.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let limits = (!limits.is_empty()).then(|| format!("run with changed limits: {}.", limits.join(", ")));
    let reused = counted(entry.used(|usage| usage.reused_calls), "call")
        .map(|calls| format!("`--reuse-replies` answered {calls} with replies that other work had paid for."));
    let command = entry.command.then(|| COMMAND.to_owned());
    [spread, adapted, limits, reused, command].into_iter().flatten()
}

/// A strategy fails the same records for every entry, so it is said once.
fn strategy_failures(context: &str, members: &[&Summary]) -> Option<String> {
    let failed = |entry: &Summary| {
        let summary = entry.by_context.iter().find(|summary| summary.group.name == context);
        summary.and_then(|summary| summary.failed_by_strategy).unwrap_or(0)
    };
    let entry = members.iter().max_by_key(|entry| failed(entry)).filter(|entry| failed(entry) > 0)?;
    let causes = causes(entry.problems.iter().filter(|problem| problem.context.as_deref() == Some(context)));
    Some(format!("The strategy {context} failed {}, scored 0 for every entry{causes}", count(failed(entry), "record")))
}

fn causes_of_kind(entry: &Summary, kind: ProblemKind) -> String {
    causes(entry.problems.iter().filter(|problem| problem.kind == kind))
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

fn caveats(manifest: &Manifest, differs: &[Difference]) -> impl Iterator<Item = String> {
    let differs = listed(differs);
    let apart =
        (!differs.is_empty()).then(|| format!("Ranked apart from the first leaderboard. What differs: {differs}."));
    let access = match Access::of(manifest) {
        Access::Sealed => None,
        Access::Open => {
            Some("Open entries could reach the network, and so could have looked up a public pull request.")
        }
        Access::External => Some("These reviews were made outside reviewbox, so what their authors saw is unknown."),
        Access::Reference => Some("The reference harness made these reviews and verdicts."),
    };
    let estimates = estimates(&manifest.judge.label());
    let lexical = (manifest.embedder.name == "lexical")
        .then_some("The `lexical` embedder compares words, not meaning, so these scores are not the benchmark's.");
    let sample = (manifest.dataset.name == "sample")
        .then_some("The sample dataset is model-labelled and for trying things out.");
    apart.into_iter().chain([access, estimates, lexical, sample].into_iter().flatten().map(str::to_owned))
}
