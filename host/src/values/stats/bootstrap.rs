//! The percentile bootstrap over tasks.

use super::random::Random;
use super::{ALPHA, Cluster, RESAMPLES};

/// The 95% interval of the mean over all records. None for one task, which shows no spread.
pub fn interval(tasks: &[Cluster]) -> Option<[f64; 2]> {
    if tasks.len() < 2 {
        return None;
    }
    let mut random = Random::new(0);
    let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resampled_mean(tasks, &mut random)).collect();
    means.sort_unstable_by(f64::total_cmp);
    Some([quantile(&means, ALPHA / 2.0), quantile(&means, 1.0 - ALPHA / 2.0)])
}

fn resampled_mean(tasks: &[Cluster], random: &mut Random) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for _ in tasks {
        let task = tasks[random.below(tasks.len())];
        sum += task.sum;
        count += task.count;
    }
    sum / count
}

/// Interpolates between neighbours, as NumPy does.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}
