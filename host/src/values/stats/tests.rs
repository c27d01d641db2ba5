//! The expected values are SciPy's and scikit-learn's on the same inputs. Where those resample, they
//! were given 200,000 resamples, and the tolerance is the noise of our 10,000.

use super::random::Random;
use super::*;

/// In Python: `[(i * step % 101 / 100) ** 2 for i in range(count)]`.
fn scores(count: u32, step: u32) -> Vec<f64> {
    (0..count).map(|i| (f64::from(i * step % 101) / 100.0).powi(2)).collect()
}

fn single(values: impl IntoIterator<Item = f64>) -> Vec<Cluster> {
    values.into_iter().map(|sum| Cluster { sum, count: 1.0 }).collect()
}

fn differences(count: u32, shift: f64) -> Vec<f64> {
    scores(count, 37).into_iter().zip(scores(count, 53)).map(|(a, b)| a - b + shift).collect()
}

fn interval(tasks: &[Cluster]) -> Option<[f64; 2]> {
    Resampled::of(tasks).interval(|total| total.mean())
}

fn uniform(random: &mut Random) -> f64 {
    random.bits() as f64 / u64::MAX as f64
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{found:?} is not {expected:?}");
}

/// `scipy.stats.bootstrap(method="percentile")`, of the mean and of the ratio of sums.
#[test]
fn intervals_agree_with_scipy() {
    assert_near(&interval(&single(scores(60, 37))).unwrap(), &[0.25618, 0.40708], 0.003);
    let sizes = [1.0, 2.0, 3.0].into_iter().cycle();
    let uneven: Vec<_> = sizes.zip(scores(60, 37)).map(|(count, mean)| Cluster { sum: mean * count, count }).collect();
    assert_near(&interval(&uneven).unwrap(), &[0.24888, 0.40959], 0.003);
}

/// `scipy.stats.permutation_test(permutation_type="samples")`.
#[test]
fn p_values_agree_with_scipy() {
    assert_eq!(p_value(&differences(12, 0.15)), 0.12255859375);
    assert_eq!(p_value(&differences(9, 0.0)), 0.2890625);
    assert_near(&[p_value(&differences(60, 0.08)), p_value(&differences(60, 0.0))], &[0.16173, 0.86812], 0.01);
}

/// `sklearn.metrics.cohen_kappa_score` and `confusion_matrix`.
#[test]
fn kappa_agrees_with_scikit_learn() {
    let ratings = (0..50).map(|i| (i * 7 % 11 % 3, if i % 4 == 0 { i * 5 % 7 % 3 } else { i * 7 % 11 % 3 }));
    let confusion = Confusion::new(3, ratings);
    assert_eq!(confusion.counts, [[17, 1, 1], [1, 15, 2], [1, 1, 11]]);
    assert_near(&[confusion.kappa().unwrap()], &[0.788007268322229], 1e-12);
}

#[test]
fn the_standard_deviation_is_the_samples() {
    assert_near(&[standard_deviation(&scores(60, 37)).unwrap()], &[0.3013101889657505], 1e-12);
}

#[test]
fn holm_steps_down_and_keeps_the_order() {
    assert_near(&holm(&[0.04, 0.005, 0.03, 0.6, 0.7]), &[0.12, 0.025, 0.12, 1.0, 1.0], 1e-12);
}

#[test]
fn too_little_data_gives_no_figure() {
    assert_eq!(interval(&single([0.3])), None);
    assert_eq!(p_value(&[]), 1.0);
    assert_eq!(p_value(&[0.0; 40]), 1.0);
    assert_eq!(standard_deviation(&[0.3]), None);
    assert_eq!(Confusion::new(2, []).kappa(), None);
    assert_eq!(Confusion::new(2, [(1, 1); 5]).kappa(), None);
    assert_eq!([majority(&[1, 2]), majority(&[1, 2, 3]), majority(&[1, 2, 2])], [None, None, Some(2)]);
}

/// Like real scores: many zeros, and a task's three records alike. The true mean is 0.18.
fn simulated_task(random: &mut Random) -> Cluster {
    let level = if uniform(random) < 0.4 { 0.0 } else { 0.6 * uniform(random) };
    (0..3).map(|_| level * (0.8 + 0.4 * uniform(random))).collect()
}

#[test]
fn intervals_cover_the_truth_about_95_times_in_100() {
    let mut random = Random::new(1);
    let covers = (0..400).map(|_| {
        let tasks: Vec<Cluster> = (0..50).map(|_| simulated_task(&mut random)).collect();
        let [low, high] = interval(&tasks).unwrap();
        f64::from((low..=high).contains(&0.18))
    });
    assert_near(&[mean(covers).unwrap()], &[0.95], 0.025);
}

#[test]
fn equal_reviewers_are_told_apart_about_5_times_in_100() {
    let mut random = Random::new(2);
    let alarms = (0..400).map(|_| {
        let tasks = Vec::from_iter((0..30).map(|_| simulated_task(&mut random).sum - simulated_task(&mut random).sum));
        f64::from(p_value(&tasks) < ALPHA)
    });
    assert_near(&[mean(alarms).unwrap()], &[0.05], 0.025);
}

#[test]
fn the_shortcuts_agree_with_the_full_test() {
    let mut random = Random::new(3);
    let mut rough_errors = 0;
    for case in 0..300 {
        let shift = f64::from(case % 5) * 0.1;
        let tasks = Vec::from_iter((0..4 + case % 37).map(|_| uniform(&mut random) - uniform(&mut random) + shift));
        let expected = p_value(&tasks) < ALPHA;
        assert_eq!(is_significant(&tasks), expected, "{tasks:?}");
        rough_errors += usize::from(is_significant_roughly(&tasks) != expected);
    }
    assert!(rough_errors <= 9, "{rough_errors}");
    assert_eq!([5, 6].map(|tasks| is_significant_roughly(&vec![0.5; tasks])), [false, true]);
}

/// Both are right 3 times in 10, and one says four times as much.
#[test]
fn equal_precisions_are_told_apart_about_5_times_in_100() {
    let mut random = Random::new(4);
    let mut review = |issues: usize| (0..issues).map(|_| f64::from(uniform(&mut random) < 0.3)).collect::<Cluster>();
    let alarms = (0..400).map(|_| {
        let tasks = Vec::from_iter((0..40).map(|_| (review(2), review(8))));
        let pooled = total(tasks.iter().map(|&(a, b)| a + b)).mean().unwrap();
        f64::from(is_significant(&Vec::from_iter(tasks.iter().map(|&(a, b)| gain(a, b, pooled)))))
    });
    assert!(mean(alarms).unwrap() < 0.075);
}

/// `scipy.stats.binomtest(k, n).proportion_ci(method="wilson")`.
#[test]
fn a_shares_interval_is_wilsons_and_counts_a_tasks_copies_once() {
    let tasks =
        |copies: f64| Vec::from_iter((0..20).map(|at| Cluster { sum: f64::from(at < 5) * copies, count: copies }));
    assert_near(&share_interval(&tasks(1.0)).unwrap(), &[0.11186, 0.46870], 1e-5);
    assert_near(&share_interval(&tasks(3.0)).unwrap(), &[0.11186, 0.46870], 1e-5);
    assert_near(&share_interval(&single([0.0; 10])).unwrap(), &[0.0, 0.27753], 1e-5);
    assert_eq!(share_interval(&[]), None);
}
