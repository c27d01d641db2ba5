//! The paired permutation test, and Holm's correction for many of them.

use super::random::Random;
use super::{ALPHA, Cluster, RESAMPLES, Z, beyond_rounding};

/// What one task adds to the lead of `after` over `before` in a ratio of sums, such as precision.
///
/// `pooled` is the ratio over both sides and all tasks. Swapping a task's sides leaves that as it is
/// and only turns the gain's sign, so the test below holds for ratios as it does for means.
pub fn gain(before: Cluster, after: Cluster, pooled: f64) -> f64 {
    beyond_rounding(after.sum - before.sum - pooled * (after.count - before.count))
}

/// Whether [`p_value`] is below [`ALPHA`], without resampling where that is plain.
pub fn is_significant(differences: &[f64]) -> bool {
    let (total, spread) = total_and_spread(differences);
    // Sign flips pass one standard deviation at least 7 times in 32 (Hollom and Portier), and 2.5 at
    // most 4 times in 100 (Bentkus and Dzindzalieva).
    total > spread && (total >= 2.5 * spread || p_value(differences) < ALPHA)
}

/// The same by the normal approximation, with a correction for continuity.
pub fn is_significant_roughly(differences: &[f64]) -> bool {
    let (total, spread) = total_and_spread(differences);
    let step = || differences.iter().map(|it| it.abs()).filter(|&it| it > 0.0).fold(f64::INFINITY, f64::min);
    total > Z * spread && total - step() > Z * spread
}

/// The total's distance from 0, and its standard deviation under sign flips.
fn total_and_spread(differences: &[f64]) -> (f64, f64) {
    let (total, squares) = differences.iter().fold((0.0, 0.0), |(total, squares), it| (total + it, squares + it * it));
    (f64::abs(total), f64::sqrt(squares))
}

/// The two-sided p-value of "the two sides are alike", given each task's differences between them.
///
/// If they are alike, each task's difference could as well have had the other sign. The p-value is
/// the share of such sign flips whose total is as far from 0 as the real one. It is exact when there
/// are no more flips than resamples.
pub fn p_value(differences: &[f64]) -> f64 {
    // Ties are the same under either sign.
    let sums: Vec<f64> = differences.iter().copied().filter(|&sum| sum != 0.0).collect();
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
