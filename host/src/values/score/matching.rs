//! Which issue answers which comment, and which issues repeat one another.

use super::{Judged, Pair, Protocol};
use crate::values::review::{Comment, Issue, Label, Standing};

const LEAST_AFFINITY: f64 = 0.30;
const REPEAT_SIMILARITY: f64 = 0.65;

/// Pairs issues with comments, best first. Expected comments choose first, and then optional ones.
/// Each takes one issue, but a known-wrong one takes all that are left and repeat it.
pub fn pairs(review: Judged, protocol: Protocol) -> Vec<Pair> {
    let mut pairs = Vec::new();
    take_greedily(&mut pairs, confirmed(review, Standing::Expected));
    take_greedily(&mut pairs, confirmed(review, Standing::Optional));
    for candidate in confirmed(review, Standing::Wrong) {
        if pairs.iter().all(|pair| pair.issue != candidate.issue) {
            pairs.push(candidate);
        }
    }
    if protocol == Protocol::Paper {
        let candidates = akin(review, &pairs);
        take_greedily(&mut pairs, candidates);
    }
    pairs
}

/// How many different things the issues at these places say. Each joins the first earlier one that it repeats.
pub fn clusters(review: Judged, issues: &[usize]) -> usize {
    let mut firsts: Vec<usize> = Vec::new();
    for &issue in issues {
        if !firsts.iter().any(|&first| cosine(&review.vectors[issue], &review.vectors[first]) >= REPEAT_SIMILARITY) {
            firsts.push(issue);
        }
    }
    firsts.len()
}

fn take_greedily(pairs: &mut Vec<Pair>, candidates: Vec<Pair>) {
    for candidate in candidates {
        if both_free(pairs, candidate.issue, &candidate.comment) {
            pairs.push(candidate);
        }
    }
}

fn both_free(pairs: &[Pair], issue: usize, comment: &str) -> bool {
    pairs.iter().all(|pair| pair.issue != issue && pair.comment != comment)
}

/// The pairs that the judge named, by actionability and then similarity.
fn confirmed(review: Judged, standing: Standing) -> Vec<Pair> {
    let named = review.verdicts.iter().filter(|verdict| verdict.label == Label::Confirmed).filter_map(|verdict| {
        let issue = review.issues.iter().position(|issue| issue.index == verdict.issue)?;
        let comment = find_comment(review, verdict.comment.as_ref()?, standing)?;
        Some(pair(review, issue, comment, verdict.actionability.clamp(1, 5)))
    });
    let mut candidates: Vec<Pair> = named.collect();
    candidates.sort_by(|a, b| b.actionability.cmp(&a.actionability).then(b.similarity.total_cmp(&a.similarity)));
    candidates
}

/// The pairs still free that are near in wording or place, whatever the judge said, nearest first.
fn akin(review: Judged, taken: &[Pair]) -> Vec<Pair> {
    let comments = review.comments.iter().filter_map(|comment| find_comment(review, &comment.id, Standing::Expected));
    let comments: Vec<usize> = comments.collect();
    let mut candidates = Vec::new();
    for (position, issue) in review.issues.iter().enumerate() {
        for &comment in comments.iter().filter(|&&comment| both_free(taken, issue.index, &review.comments[comment].id))
        {
            let candidate = pair(review, position, comment, review.actionability(issue));
            let affinity = affinity(candidate.similarity, issue, &review.comments[comment]);
            if affinity >= LEAST_AFFINITY {
                candidates.push((affinity, candidate));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    candidates.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Of comments that share an id, the last one stands for all.
pub fn find_comment(review: Judged, id: &str, standing: Standing) -> Option<usize> {
    review.comments.iter().rposition(|comment| comment.id == id).filter(|&at| review.comments[at].standing == standing)
}

fn pair(review: Judged, issue: usize, comment: usize, actionability: u8) -> Pair {
    Pair {
        issue: review.issues[issue].index,
        comment: review.comments[comment].id.clone(),
        similarity: cosine(&review.vectors[issue], &review.vectors[review.issues.len() + comment]),
        actionability,
    }
}

fn affinity(similarity: f64, issue: &Issue, comment: &Comment) -> f64 {
    let mut affinity = similarity;
    if issue.file.as_ref().is_some_and(|file| !file.is_empty()) && issue.file == comment.file {
        affinity += 0.15;
        affinity += match issue.line.zip(comment.line).map(|(a, b)| a.abs_diff(b)) {
            Some(0..=8) => 0.10,
            Some(9..=20) => 0.05,
            _ => 0.0,
        };
    }
    affinity.clamp(0.0, 1.0)
}

/// Divides by the lengths, though they are nearly 1, so that equal texts tie at exactly 1.
fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let cosine = dot(a, b) / f64::sqrt(dot(a, a) * dot(b, b));
    if cosine.is_finite() { cosine.clamp(-1.0, 1.0) } else { 0.0 }
}

/// Summed in several parts, which the processor can add side by side.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    const PARTS: usize = 8;
    let product = |(&a, &b): (&f32, &f32)| f64::from(a) * f64::from(b);
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<PARTS>(), b.as_chunks::<PARTS>());
    let mut parts = [0.0; PARTS];
    for (a, b) in a.iter().zip(b) {
        parts.iter_mut().zip(a.iter().zip(b)).for_each(|(part, pair)| *part += product(pair));
    }
    parts.into_iter().chain(a_rest.iter().zip(b_rest).map(product)).sum()
}
