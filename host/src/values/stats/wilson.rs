//! Wilson's interval for a share. It suits small groups, where the bootstrap gives 0 of 4 no width at all.

use super::{Cluster, Z, total};

/// The 95% interval of a share, from each task's part and whole. A task's items rise and fall together,
/// so they count as only so many independent ones as would vary as much (Korn and Graubard's effective size).
pub fn share_interval(tasks: &[Cluster]) -> Option<[f64; 2]> {
    let all = total(tasks.iter().copied());
    let share = all.mean()?;
    let variance = tasks.iter().map(|task| ((task.sum - share * task.count) / all.count).powi(2)).sum::<f64>();
    let size =
        if variance > 1e-18 { f64::min(share * (1.0 - share) / variance, all.count) } else { tasks.len() as f64 };
    let pull = Z * Z / size;
    let reach = Z * f64::sqrt((share * (1.0 - share) + pull / 4.0) / size);
    Some([-reach, reach].map(|reach| ((share + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0)))
}
