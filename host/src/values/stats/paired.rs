//! The paired permutation test, and Holm's correction for many of them.

use super::random::Random;
use super::{Cluster, RESAMPLES};

/// The two-sided p-value of "the two sides are alike", given each task's differences between them.
///
/// If they are alike, each task's difference could as well have had the other sign. The p-value is
/// the share of such sign flips whose total is as far from 0 as the real one. It is exact when there
/// are no more flips than resamples.
pub fn p_value(differences: &[Cluster]) -> f64 {
    // Ties are the same under either sign.
    let sums: Vec<f64> = differences.iter().map(|task| task.sum).filter(|&sum| sum != 0.0).collect();
    let rounding = 1e-12 * sums.iter().map(|sum| sum.abs()).sum::<f64>();
    let observed = sums.iter().sum::<f64>().abs() - rounding;
    if sums.len() <= RESAMPLES.ilog2() as usize {
        let totals = signed_totals(&sums);
        return totals.iter().filter(|total| total.abs() >= observed).count() as f64 / totals.len() as f64;
    }
    // One draw settles the signs of eight tasks.
    let groups: Vec<Vec<f64>> = sums.chunks(8).map(signed_totals).collect();
    let mut random = Random::new(0);
    let mut flipped_total = || groups.iter().map(|totals| totals[random.below(totals.len())]).sum::<f64>();
    let as_far = (0..RESAMPLES).filter(|_| flipped_total().abs() >= observed).count();
    (as_far + 1) as f64 / (RESAMPLES + 1) as f64
}

/// The total under every choice of signs.
fn signed_totals(values: &[f64]) -> Vec<f64> {
    values.iter().fold(vec![0.0], |totals, value| totals.iter().flat_map(|sum| [sum + value, sum - value]).collect())
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut highest: f64 = 0.0;
    for (place, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - place) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}
