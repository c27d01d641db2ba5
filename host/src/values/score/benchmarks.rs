//! Other benchmarks' own ways of counting, applied to our judge's verdicts or to their published ones.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{in_one_file, lines_apart};
use crate::values::review::{Comment, Issue, Label, Standing, Verdict};
use crate::values::stats::Cluster;

/// Keys of a verdict's `extra`: the ids of further comments that its issue matches, and whether the
/// issue matched a comment that was then credited to a better one.
const ALSO_MATCHES: &str = "also_matches";
const CREDITED: &str = "credited";

pub struct Formula {
    benchmark: &'static str,
    pub name: &'static str,
    /// What a ratio is when there is nothing to divide by.
    of_nothing: f64,
    /// Gives the hits among issues, the issues that precision is over, and the comments found.
    tally: fn(Review) -> [usize; 3],
}

static FORMULAS: [Formula; 5] = [
    Formula { benchmark: "martian", name: "Martian", of_nothing: 0.0, tally: martian },
    Formula { benchmark: "reviewbench", name: "ReviewBench, grounded", of_nothing: 0.0, tally: reviewbench },
    Formula { benchmark: "aacr-bench", name: "AACR-Bench", of_nothing: 0.0, tally: |it| aacr(it, true) },
    Formula {
        benchmark: "aacr-bench",
        name: "AACR-Bench, by place alone",
        of_nothing: 0.0,
        tally: |it| aacr(it, false),
    },
    Formula { benchmark: "bc-bench", name: "BC-Bench", of_nothing: 1.0, tally: bc_bench },
];

/// The two sides of each ratio.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub precision: Cluster,
    pub recall: Cluster,
}

pub fn formulas(benchmark: &str) -> impl Iterator<Item = &'static Formula> {
    FORMULAS.iter().filter(move |formula| formula.benchmark == benchmark)
}

impl Formula {
    pub fn count(&self, issues: &[Issue], verdicts: &[Verdict], comments: &[Comment]) -> Counts {
        let review = Review { issues, verdicts, comments };
        let [hits, issues, found] = (self.tally)(review).map(|count| count as f64);
        let expected = review.comments(Standing::Expected).count() as f64;
        Counts { precision: Cluster { sum: hits, count: issues }, recall: Cluster { sum: found, count: expected } }
    }

    /// Precision, recall and F1.
    pub fn figures(&self, counts: Counts) -> [f64; 3] {
        let [precision, recall] = [counts.precision, counts.recall].map(|it| it.mean().unwrap_or(self.of_nothing));
        let sum = precision + recall;
        [precision, recall, if sum > 0.0 { 2.0 * precision * recall / sum } else { 0.0 }]
    }
}

pub(super) fn confirms(verdict: &Verdict, comment: &Comment) -> bool {
    let further = verdict.extra.get(ALSO_MATCHES).and_then(Value::as_array).into_iter().flatten();
    let mut named = verdict.comment.as_deref().into_iter().chain(further.filter_map(Value::as_str));
    verdict.label == Label::Confirmed && named.any(|id| id == comment.id)
}

#[derive(Clone, Copy)]
struct Review<'a> {
    issues: &'a [Issue],
    verdicts: &'a [Verdict],
    comments: &'a [Comment],
}

impl<'a> Review<'a> {
    fn comments(self, standing: Standing) -> impl Iterator<Item = &'a Comment> {
        self.comments.iter().filter(move |comment| comment.standing == standing)
    }

    fn verdicts(self, issue: &Issue) -> impl Iterator<Item = &'a Verdict> {
        self.verdicts.iter().filter(move |verdict| verdict.issue == issue.index)
    }

    fn matches(self, issue: &Issue, comment: &Comment) -> bool {
        self.verdicts(issue).any(|verdict| confirms(verdict, comment))
    }
}

/// Many to many. A hit is a comment, and an issue counts against precision only if it matches none.
fn martian(review: Review) -> [usize; 3] {
    let expected = || review.comments(Standing::Expected);
    let found = expected().filter(|comment| review.verdicts.iter().any(|verdict| confirms(verdict, comment))).count();
    let is_credited = |issue: &&Issue| {
        expected().any(|comment| review.matches(issue, comment))
            || review.verdicts(issue).any(|verdict| verdict.extra.get(CREDITED) == Some(&Value::Bool(true)))
    };
    [found, found + review.issues.iter().filter(|issue| !is_credited(issue)).count(), found]
}

/// Many to many within a file. Precision is over matched issues alone, and a second issue on a comment is unmatched.
fn reviewbench(review: Review) -> [usize; 3] {
    let (mut covered, mut right, mut matched) = (BTreeSet::new(), 0, 0);
    for issue in review.issues {
        let matching = review.comments.iter().filter(|it| in_one_file(issue, it) && review.matches(issue, it));
        let fresh: Vec<Standing> = matching.filter(|it| covered.insert(&it.id)).map(|it| it.standing).collect();
        right += usize::from(fresh.contains(&Standing::Expected));
        matched += usize::from(fresh.iter().any(|&standing| standing != Standing::Optional));
    }
    [right, matched, review.comments(Standing::Expected).filter(|comment| covered.contains(&comment.id)).count()]
}

/// One to one, first come first served, on lines within one of each other. An issue is always on the new side.
fn aacr(review: Review, judged: bool) -> [usize; 3] {
    let mut taken = BTreeSet::new();
    for comment in review.comments(Standing::Expected).filter(|comment| !comment.on_old_side) {
        let fits = |issue: &&Issue| {
            !taken.contains(&issue.index)
                && lines_apart(issue, comment).is_some_and(|lines| lines <= 1)
                && (!judged || review.matches(issue, comment))
        };
        if let Some(issue) = review.issues.iter().find(fits) {
            taken.insert(issue.index);
        }
    }
    [taken.len(), review.issues.len(), taken.len()]
}

/// One to one within a file, nearest first, and only then is the judge asked. Optional comments get the issues that are left.
fn bc_bench(review: Review) -> [usize; 3] {
    let mut taken = BTreeSet::new();
    let [hits, ignored] = [Standing::Expected, Standing::Optional].map(|standing| {
        let all = review.comments(standing).flat_map(|comment| review.issues.iter().map(move |issue| (issue, comment)));
        let mut near: Vec<_> = all.filter(|(issue, comment)| in_one_file(issue, comment)).collect();
        near.sort_by_key(|(issue, comment)| {
            (lines_apart(issue, comment).unwrap_or(u32::MAX), !review.matches(issue, comment))
        });
        let (mut answered, mut paired) = (BTreeSet::new(), taken.clone());
        near.retain(|&(issue, comment)| {
            !paired.contains(&issue.index) && answered.insert(&comment.id) && paired.insert(issue.index)
        });
        near.retain(|(issue, comment)| review.matches(issue, comment));
        taken.extend(near.iter().map(|(issue, _)| issue.index));
        near.len()
    });
    [hits, review.issues.len() - ignored, hits]
}
