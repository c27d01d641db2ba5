//! The percentile bootstrap over tasks.

use std::ops::Add;

use super::random::Random;
use super::{ALPHA, RESAMPLES};

/// The totals of each resample of the tasks. Drawing them is the costly part, so one set serves every figure.
pub struct Resampled<T>(Vec<T>);

impl<T: Copy + Default + Add<Output = T>> Resampled<T> {
    pub fn of(tasks: &[T]) -> Self {
        let mut random = Random::new(0);
        let resample = |_| {
            let mut total = T::default();
            for _ in tasks {
                total = total + tasks[random.below(tasks.len())];
            }
            total
        };
        Self(if tasks.len() < 2 { Vec::new() } else { (0..RESAMPLES).map(resample).collect() })
    }

    /// A figure's 95% interval, over the resamples that have the figure. None for one task, which shows no spread.
    pub fn interval(&self, figure: impl Fn(&T) -> Option<f64>) -> Option<[f64; 2]> {
        let mut values: Vec<f64> = self.0.iter().filter_map(figure).collect();
        (!values.is_empty()).then(|| [ALPHA / 2.0, 1.0 - ALPHA / 2.0].map(|share| quantile(&mut values, share)))
    }
}

/// Interpolates between neighbours, as NumPy does.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let position = share * (values.len() - 1) as f64;
    let (_, &mut below, higher) = values.select_nth_unstable_by(position.floor() as usize, f64::total_cmp);
    let above = higher.iter().copied().reduce(f64::min).unwrap_or(below);
    below + (above - below) * position.fract()
}
