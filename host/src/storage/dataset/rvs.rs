//! The review value score, which says how much a pull request's review has to teach.

use serde::{Deserialize, Serialize};

/// A row's `rvs_breakdown`. Each part is between 0 and 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rvs {
    pub review_depth: f64,
    pub code_complexity: f64,
    pub discussion_signal: f64,
    pub test_change_signal: f64,
    pub bug_fix_signal: f64,
}

impl Rvs {
    /// With the paper's weights, to three places.
    pub fn score(&self) -> f64 {
        three_places(
            0.25 * self.review_depth
                + 0.20 * self.code_complexity
                + 0.20 * self.discussion_signal
                + 0.15 * self.test_change_signal
                + 0.20 * self.bug_fix_signal,
        )
    }
}

pub fn three_places(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}
