//! The parts of the two quality scores. The weights are the paper's; each part's formula is ours.

use serde::Serialize;

use crate::storage::dataset::rvs::{Rvs, three_places};

/// The repository quality score's parts, in points.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rqs {
    review_culture: f64,
    recency: f64,
    tests_and_ci: f64,
    volume: f64,
    contamination: f64,
}

#[derive(Default)]
pub struct RepositoryFacts {
    /// Threads that others than the author began, in the latest merged pull requests.
    pub threads: usize,
    pub substantive_threads: usize,
    pub days_since_last_merge: Option<usize>,
    pub has_tests: bool,
    pub has_ci: bool,
    pub merged: usize,
    pub stars: u64,
}

impl Rqs {
    pub fn of(facts: &RepositoryFacts) -> Self {
        Self {
            review_culture: three_places(30.0 * share(facts.substantive_threads, facts.threads.max(1))),
            recency: three_places(facts.days_since_last_merge.map_or(0.0, |days| 25.0 * (1.0 - share(days, 180)))),
            tests_and_ci: 10.0 * (f64::from(facts.has_tests) + f64::from(facts.has_ci)),
            volume: three_places(15.0 * share(facts.merged, 50)),
            contamination: three_places(10.0 * (1.0 - log_share(facts.stars as f64, 100_000.0))),
        }
    }

    pub fn score(&self) -> f64 {
        three_places(self.review_culture + self.recency + self.tests_and_ci + self.volume + self.contamination)
    }
}

pub struct PullFacts {
    pub comments: usize,
    pub reviewers: usize,
    pub changes_requested: bool,
    pub replies: usize,
    pub lines_added: usize,
    pub lines_removed: usize,
    pub files: usize,
    pub changes_tests: bool,
    pub fixes_bug: bool,
}

pub fn rvs(facts: &PullFacts) -> Rvs {
    let lines = (facts.lines_added + facts.lines_removed) as f64;
    Rvs {
        review_depth: three_places(
            0.5 * share(facts.comments, 6) + 0.3 * share(facts.reviewers, 3) + 0.2 * f64::from(facts.changes_requested),
        ),
        code_complexity: three_places(0.7 * log_share(lines, 1000.0) + 0.3 * share(facts.files, 10)),
        discussion_signal: three_places(share(facts.replies, 5)),
        test_change_signal: facts.changes_tests.into(),
        bug_fix_signal: facts.fixes_bug.into(),
    }
}

fn share(count: usize, full: usize) -> f64 {
    (count as f64 / full as f64).min(1.0)
}

fn log_share(count: f64, full: f64) -> f64 {
    (count.ln_1p() / full.ln_1p()).min(1.0)
}
