//! The judge `similarity`: confirms an issue when it makes the same claim as a comment. It needs no
//! language model, and its verdicts are estimates.
//!
//! `concern` cuts an issue to its first concern, which `copied` keeps from being a quotation.
//! `features` gives that a likeness to each comment. Location plays no part, since pointing at a
//! line says nothing about it. `evidence` decides what is fabricated. `ascii` is the quick way through a diff.

mod ascii;
mod concern;
mod copied;
mod evidence;
mod features;
mod script;
#[cfg(test)]
mod tests;
mod weights;
mod words;

use reviewbox_plugin_shared::clip;
use reviewbox_sdk::{Diff, GroundTruth, Issue, Judge, Label, Result, Verdict, export_judge, settings};

use crate::concern::Concern;
use crate::features::Pair;

const THRESHOLD: f32 = 0.41;
/// An opening is sometimes a little more like a comment than its whole sentence is, and that must
/// not reward running concerns together.
const RUNNING_ON: f32 = 0.05;
/// Among more guesses than this, one is ever likelier to resemble a comment by luck.
const USUAL_ISSUES: usize = 10;
/// What each likeness loses for every doubling past that.
const DOUBLING: f32 = 0.05;
const FOREIGN: &str = "the judge similarity understands only English, so it compared text in another script by its \
    shared wording, and missed any rewording or translation; use --judge-model for such text";

const CONSEQUENCE: &str = "so because since cause causes causing lead leads leading allow allows allowing \
    result results resulting will would otherwise means meaning making risking breaks fails";
const REMEDY: &str = "should must instead consider use add remove replace rename move needs prefer";

struct Similarity;

impl Judge for Similarity {
    fn judge(issues: &[Issue], truth: &GroundTruth) -> Result<Vec<Verdict>> {
        let (threshold, explains) = (threshold()?, settings::parse("explain")?.unwrap_or(false));
        let (diff, comments) = (Diff::parse(truth.pull_request().diff()), truth.comments());
        let lines: Vec<&str> = diff.lines().map(|line| line.text).collect();
        let own_texts = copied::strip(issues, &lines);
        let concerns: Vec<Option<Concern>> = own_texts.iter().map(|text| concern::first(text)).collect();
        let texts: Vec<&str> = concerns.iter().flatten().map(|concern| concern.text).collect();
        let mut found = features::pairs(&texts, comments, &lines)?.into_iter();
        let pairs: Vec<Vec<Pair>> =
            concerns.iter().map(|concern| concern.and_then(|_| found.next()).unwrap_or_default()).collect();

        let luck = DOUBLING * (issues.len().max(USUAL_ISSUES) as f32 / USUAL_ISSUES as f32).log2();
        let doubts: Vec<f32> = (concerns.iter())
            .map(|concern| luck + if concern.is_some_and(|concern| concern.runs_on) { RUNNING_ON } else { 0.0 })
            .collect();
        let likenesses: Vec<Vec<f32>> = (pairs.iter().zip(&doubts))
            .map(|(pairs, doubt)| pairs.iter().map(|pair| (pair.likeness() - doubt).max(0.0)).collect())
            .collect();
        let has_foreign_comment = comments.iter().any(|comment| script::is_foreign(clip(&comment.body, 1000)));

        let verdicts = choose(&likenesses, threshold).into_iter().enumerate().map(|(index, chosen)| {
            let (issue, concern) = (&issues[index], concerns[index]);
            let likeness = chosen.map(|comment| likenesses[index][comment]);
            let (label, reasoning) = match (chosen.filter(|_| likeness >= Some(threshold)), concern) {
                (Some(comment), _) => {
                    (Label::Confirmed(comments[comment].id.clone()), "Its first concern is like the comment's.")
                }
                _ if evidence::names_unseen_file(issue, truth) => {
                    (Label::Fabricated, "It is about a file that the reviewer was never shown.")
                }
                (None, Some(_)) => (Label::Plausible, "Its first concern is like no comment's."),
                (None, None) => (Label::Plausible, "It has next to no words but the diff's own."),
            };
            let mut verdict = Verdict::new(label, concern.map_or(1, |concern| actionability(issue, concern.text)));
            verdict = match likeness {
                Some(likeness) => verdict
                    .because(format!("{reasoning} Likeness {}; {threshold} confirms.", shown(likeness, threshold)))
                    .with("likeness", rounded(likeness)),
                None => verdict.because(reasoning),
            };
            if has_foreign_comment || script::is_foreign(&own_texts[index]) {
                verdict = verdict.with("warning", FOREIGN);
            }
            if explains { explained(verdict, &pairs[index], doubts[index]) } else { verdict }
        });
        Ok(verdicts.collect())
    }
}

fn threshold() -> Result<f32> {
    match settings::parse("threshold")?.unwrap_or(THRESHOLD) {
        threshold if (-1.0..=1.0).contains(&threshold) => Ok(threshold),
        _ => Err("the setting `threshold` must be from -1 to 1".into()),
    }
}

/// For each issue, the comment most like it. Only one issue can score for a comment, so an issue
/// that loses its first choice takes a free comment that it is also like enough.
fn choose(likenesses: &[Vec<f32>], threshold: f32) -> Vec<Option<usize>> {
    let mut ranked: Vec<(f32, usize, usize)> = (likenesses.iter().enumerate())
        .flat_map(|(issue, row)| row.iter().enumerate().map(move |(comment, &likeness)| (likeness, issue, comment)))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen = vec![None; likenesses.len()];
    for &(_, issue, comment) in ranked.iter().take_while(|(likeness, ..)| *likeness >= threshold) {
        if chosen[issue].is_none() && !chosen.contains(&Some(comment)) {
            chosen[issue] = Some(comment);
        }
    }
    for (_, issue, comment) in ranked {
        chosen[issue].get_or_insert(comment);
    }
    chosen
}

/// Adds each measure's values, in the comments' order. Training reads these.
fn explained(verdict: Verdict, pairs: &[Pair], doubt: f32) -> Verdict {
    let names = pairs.first().into_iter().flat_map(|pair| pair.measures).map(|(name, _)| name);
    names.enumerate().fold(verdict.with("doubt", rounded(doubt)), |verdict, (measure, name)| {
        verdict.with(name, pairs.iter().map(|pair| rounded(pair.measures[measure].1)).collect::<Vec<_>>())
    })
}

/// To two places, or to all of them where rounding would cross the threshold.
fn shown(likeness: f32, threshold: f32) -> String {
    let short = format!("{likeness:.2}");
    let misleads = short.parse().is_ok_and(|short: f32| (short >= threshold) != (likeness >= threshold));
    if misleads { likeness.to_string() } else { short }
}

fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e3).round() / 1e3
}

/// 2 for a concern, and 1 more each for saying where, what follows, and what to do.
fn actionability(issue: &Issue, concern: &str) -> u8 {
    let is_placed = issue.line.is_some() || concern.split_whitespace().any(words::is_code);
    let has = |list| concern.split(|c: char| !c.is_alphanumeric()).any(|word| words::is_among(word, list));
    2 + u8::from(is_placed) + u8::from(has(CONSEQUENCE)) + u8::from(has(REMEDY))
}

export_judge!(Similarity);
