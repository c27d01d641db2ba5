//! Statistics as pure functions: intervals, the paired test and agreement.
//!
//! The records of one task rise and fall together, so intervals and tests take one [`Cluster`] per
//! task and resample those. Every call starts from the same seed.

mod agreement;
mod bootstrap;
mod paired;
mod random;
#[cfg(test)]
mod tests;
mod wilson;

use std::ops::Add;

pub use agreement::{Confusion, majority};
pub use bootstrap::Resampled;
pub use paired::{gain, holm, is_significant, is_significant_roughly, p_value};
use serde::{Deserialize, Serialize};
pub use wilson::share_interval;

pub const RESAMPLES: usize = 10_000;
/// A p-value below this is significant, and intervals leave this much out.
pub const ALPHA: f64 = 0.05;
/// A normal variable is further than this from its mean with probability [`ALPHA`].
const Z: f64 = 1.959_963_984_540_054;

/// The values of one task's records, or the two sides of any other ratio.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub sum: f64,
    pub count: f64,
}

impl Cluster {
    pub fn of(value: f64) -> Self {
        Self { sum: value, count: 1.0 }
    }

    pub fn divided(self, by: f64) -> Self {
        Self { sum: self.sum / by, count: self.count / by }
    }

    pub fn mean(self) -> Option<f64> {
        ratio(self.sum, self.count)
    }
}

impl Add for Cluster {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, count: self.count + other.count }
    }
}

impl FromIterator<f64> for Cluster {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        total(values.into_iter().map(Self::of))
    }
}

pub fn total<T: Default + Add<Output = T>>(values: impl IntoIterator<Item = T>) -> T {
    values.into_iter().fold(T::default(), T::add)
}

pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// A difference of scores, or 0 where it is only rounding: the mean of three equal scores need not equal them.
pub fn beyond_rounding(difference: f64) -> f64 {
    if difference.abs() < 1e-12 { 0.0 } else { difference }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Cluster::from_iter(values).mean()
}

/// The sample standard deviation, which takes two values.
pub fn standard_deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values.iter().copied())?;
    ratio(values.iter().map(|value| (value - mean).powi(2)).sum(), values.len() as f64 - 1.0).map(f64::sqrt)
}
