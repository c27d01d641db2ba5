use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Label::{Confirmed, Fabricated, Plausible};
use super::*;

/// A review whose texts are directions in a plane, so that a test can choose their cosines.
#[derive(Clone, Debug, Default)]
struct Case {
    issues: Vec<(Issue, f32)>,
    verdicts: Vec<Verdict>,
    comments: Vec<(Comment, f32)>,
}

type Place = Option<(&'static str, u32)>;

impl Case {
    /// `cosine` is to the direction that a cosine of 1 has.
    fn comment(mut self, cosine: f32, place: Place) -> Self {
        let (file, line) = (place.map(|place| place.0.into()), place.map(|place| place.1));
        let id = format!("c{}", self.comments.len());
        self.comments.push((Comment { id, body: "text".into(), file, line, ..Comment::default() }, cosine));
        self
    }

    fn issue(mut self, cosine: f32, place: Place) -> Self {
        let (file, line) = (place.map(|place| place.0.into()), place.map(|place| place.1));
        // Indices have gaps, as they do when the reviewer's array has empty issues.
        let index = self.issues.len() * 2;
        self.issues.push((Issue { index, body: "text".into(), file, line, end_line: None, severity: None }, cosine));
        self
    }

    /// Judges the latest issue.
    fn verdict(mut self, label: Label, comment: usize, actionability: u8) -> Self {
        let (issue, comment) = (self.issues.last().unwrap().0.index, Some(format!("c{comment}")));
        self.verdicts.push(Verdict { issue, label, comment, actionability, reasoning: None, extra: <_>::default() });
        self
    }

    fn score(&self, protocol: Protocol) -> Score {
        let (issues, issue_cosines): (Vec<_>, Vec<_>) = self.issues.iter().cloned().unzip();
        let (comments, comment_cosines): (Vec<_>, Vec<_>) = self.comments.iter().cloned().unzip();
        let mut vectors: Vec<Arc<[f32]>> = Vec::new();
        if needs_vectors(&issues, &comments) {
            vectors.extend(issue_cosines.iter().chain(&comment_cosines).map(|&x| [x, (1.0 - x * x).sqrt()].into()));
        }
        Score::of(
            Judged { issues: &issues, verdicts: &self.verdicts, comments: &comments, vectors: &vectors },
            protocol,
        )
    }
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
}

#[test]
fn every_term_has_its_weight() {
    let case = Case::default().comment(1.0, None).comment(1.0, None);
    let case = case.issue(0.8, None).verdict(Confirmed, 0, 5).issue(0.8, None).verdict(Fabricated, 0, 1);
    let score = case.score(Protocol::Strict);
    assert_eq!(score.labels, [Confirmed, Fabricated]);
    assert_near(score.overall, 0.5 * (0.40 + 0.25 + 0.10 + 0.05 - 0.25 - 0.15) + 0.15 * 0.8);
    assert_near(score.weight, 3f64.ln());
    assert_near(score.with_fallback().overall, 0.16);
}

#[test]
fn without_a_pair_actionability_counts_a_fifth() {
    let score = Case::default().issue(1.0, None).verdict(Plausible, 0, 5).score(Protocol::Paper);
    assert_eq!(score.actionability, 1.0);
    assert_near(score.overall, 0.02);
}

#[test]
fn a_missing_verdict_is_plausible_and_middling() {
    let score = Case::default().issue(1.0, None).issue(0.0, None).issue(-1.0, None).score(Protocol::Paper);
    assert_eq!((score.labels, score.actionability, score.redundancy), (vec![Plausible; 3], 0.5, 0.0));
    assert_near(score.excess_plausible, 0.3);
}

#[test]
fn rival_issues_rank_by_actionability_then_similarity_then_order() {
    for (first, second, winner) in [((0.9, 3), (0.5, 4), 2), ((0.5, 3), (0.9, 3), 2), ((0.5, 3), (0.5, 3), 0)] {
        let case = Case::default().comment(1.0, None).issue(first.0, None).verdict(Confirmed, 0, first.1);
        let score = case.issue(second.0, None).verdict(Confirmed, 0, second.1).score(Protocol::Strict);
        assert_eq!(score.pairs.iter().map(|pair| pair.issue).collect::<Vec<_>>(), [winner]);
    }
}

#[test]
fn only_paper_pairs_what_the_judge_did_not() {
    for (cosine, place, paired) in [
        (0.31, None, true),
        (0.29, Some(("other", 100)), false),
        (0.16, Some(("file", 500)), true),
        (0.11, Some(("file", 120)), true),
        (0.11, Some(("file", 121)), false),
        (0.06, Some(("file", 92)), true),
        (0.06, Some(("file", 91)), false),
    ] {
        let case = Case::default().comment(1.0, Some(("file", 100))).issue(cosine, place).verdict(Fabricated, 0, 3);
        assert_eq!(case.score(Protocol::Paper).labels == [Confirmed], paired, "{cosine} at {place:?}");
        assert_eq!(case.score(Protocol::Strict).labels, [Fabricated]);
    }
}

#[test]
fn a_blank_comment_is_left_out_of_alignment() {
    let mut case = Case::default().comment(1.0, None).comment(1.0, None);
    case.comments[1].0.body = " ".into();
    let case = case.issue(0.8, None).verdict(Confirmed, 0, 3).issue(0.1, None).verdict(Confirmed, 1, 3);
    assert_near(case.score(Protocol::Strict).alignment, 0.8);
}

fn standing(mut case: Case, standings: &[Standing]) -> Case {
    case.comments.iter_mut().zip(standings).for_each(|((comment, _), &standing)| comment.standing = standing);
    case
}

#[test]
fn an_optional_comment_changes_nothing_whether_it_is_raised_or_not() {
    let plain = Case::default().comment(1.0, None).issue(0.8, None).verdict(Confirmed, 0, 5);
    let unraised = standing(plain.clone().comment(-1.0, None), &[Standing::Expected, Standing::Optional]);
    let raised = unraised.clone().issue(-1.0, None).verdict(Confirmed, 1, 1);
    for protocol in [Protocol::Strict, Protocol::Paper] {
        let terms = |case: &Case| (case.score(protocol).overall, case.score(protocol).weight);
        assert_eq!([terms(&unraised), terms(&raised)], [terms(&plain); 2]);
    }
    // Saying it twice is noise again.
    assert_eq!(raised.issue(-1.0, None).verdict(Confirmed, 1, 1).score(Protocol::Strict).precision, 0.5);
}

#[test]
fn every_issue_that_repeats_a_known_wrong_comment_is_fabricated() {
    let case = standing(Case::default().comment(1.0, None).comment(1.0, None), &[Standing::Wrong]);
    let case = case.issue(1.0, None).verdict(Confirmed, 0, 5).issue(1.0, None).verdict(Confirmed, 0, 5);
    for score in [case.score(Protocol::Strict), case.score(Protocol::Paper)] {
        assert_eq!((score.labels, score.wrong.len(), score.overall), (vec![Fabricated; 2], 2, 0.0));
    }
}

#[test]
fn each_benchmark_counts_in_its_own_way() {
    let at = |line| Some(("file", line));
    let case = Case::default().comment(1.0, at(10)).comment(1.0, at(50)).comment(1.0, at(90));
    let case = standing(case, &[Standing::Expected, Standing::Expected, Standing::Wrong]);
    let case = (case.issue(1.0, at(11)).verdict(Confirmed, 0, 3))
        .issue(1.0, at(12))
        .verdict(Confirmed, 0, 3)
        .issue(1.0, at(70))
        .verdict(Confirmed, 1, 3)
        .issue(1.0, at(90))
        .verdict(Confirmed, 2, 3)
        .issue(1.0, at(50))
        .verdict(Plausible, 0, 3);
    let issues = Vec::from_iter(case.issues.iter().map(|it| it.0.clone()));
    let comments = Vec::from_iter(case.comments.iter().map(|it| it.0.clone()));
    let counts = |benchmark| {
        let counts = benchmarks::formulas(benchmark).map(|it| it.count(&issues, &case.verdicts, &comments));
        Vec::from_iter(counts.map(|it| (it.precision.sum, it.precision.count, it.recall.sum)))
    };
    assert_eq!(counts("martian"), [(2.0, 4.0, 2.0)]);
    assert_eq!(counts("reviewbench"), [(2.0, 3.0, 2.0)]);
    assert_eq!(counts("aacr-bench"), [(1.0, 5.0, 1.0), (2.0, 5.0, 2.0)]);
    // The last issue is nearest to the second comment, and the judge does not confirm that pair.
    assert_eq!(counts("bc-bench"), [(1.0, 5.0, 1.0)]);
}

fn cases() -> impl Strategy<Value = Case> {
    let text = || (-1f32..=1.0, prop::option::of((prop::sample::select(&["a", "b", ""]), 0u32..40)));
    let verdict = (prop::sample::select(&[Confirmed, Confirmed, Plausible, Fabricated]), 0usize..7, 0u8..8);
    let issues = prop::collection::vec((text(), prop::collection::vec(verdict, 0..3)), 0..9);
    (prop::collection::vec(text(), 0..6), issues).prop_map(|(comments, issues)| {
        let case = comments.into_iter().fold(Case::default(), |case, (cosine, place)| case.comment(cosine, place));
        issues.into_iter().fold(case, |case, ((cosine, place), verdicts)| {
            verdicts.into_iter().fold(case.issue(cosine, place), |case, v| case.verdict(v.0, v.1, v.2))
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn scores_stay_in_range(case in cases()) {
        for s in [case.score(Protocol::Strict), case.score(Protocol::Paper)] {
            let terms = [s.recall, s.precision, s.actionability, s.efficiency, s.hallucination, s.redundancy];
            prop_assert!(terms.iter().chain(&[s.overall, s.excess_plausible]).all(|x| (0.0..=1.0).contains(x)));
            prop_assert!((-1.0..=1.0).contains(&s.alignment));
        }
    }

    #[test]
    fn pairs_are_one_to_one(case in cases()) {
        let (strict, paper) = (case.score(Protocol::Strict), case.score(Protocol::Paper));
        prop_assert!(paper.pairs.starts_with(&strict.pairs));
        let issues: HashSet<_> = paper.pairs.iter().map(|pair| pair.issue).collect();
        let comments: HashSet<_> = paper.pairs.iter().map(|pair| &pair.comment).collect();
        let confirmed = paper.labels.iter().filter(|&&label| label == Confirmed).count();
        prop_assert_eq!([issues.len(), comments.len(), confirmed], [paper.pairs.len(); 3]);
    }

    #[test]
    fn repeating_an_issue_never_raises_strict_recall(mut case in cases(), pick: prop::sample::Index) {
        prop_assume!(!case.issues.is_empty());
        // A run gives each issue one verdict.
        case.verdicts.dedup_by_key(|verdict| verdict.issue);
        let before = case.score(Protocol::Strict).recall;
        let (issue, cosine) = pick.get(&case.issues).clone();
        let verdict = case.verdicts.iter().find(|verdict| verdict.issue == issue.index).cloned();
        case.verdicts.extend(verdict.map(|verdict| Verdict { issue: 99, ..verdict }));
        case.issues.push((Issue { index: 99, ..issue }, cosine));
        prop_assert!(case.score(Protocol::Strict).recall <= before);
    }
}
