//! An axis that ends on round numbers.

pub struct Axis {
    pub ticks: Vec<f64>,
    pub is_logarithmic: bool,
}

impl Axis {
    /// From 0 to a little above the highest value, in about five steps.
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let highest = Some(values.fold(0.0, f64::max)).filter(|&highest| highest > 0.0).unwrap_or(1.0);
        let step = round_numbers().find(|step| step * 6.0 >= highest).unwrap_or(highest);
        let steps = (highest / step).ceil() as u32;
        Self { ticks: (0..=steps).map(|at| f64::from(at) * step).collect(), is_logarithmic: false }
    }

    /// Logarithmic where the values span more than a factor of ten and none is 0.
    pub fn fitting(values: &[f64]) -> Self {
        let (low, high) = values.iter().fold((f64::MAX, 0.0_f64), |(low, high), &it| (low.min(it), high.max(it)));
        // Over a wide range, powers of ten are ticks enough.
        let candidates = || round_numbers().step_by(if high > 1000.0 * low { 3 } else { 1 });
        let ends = candidates().take_while(|&tick| tick <= low).last().zip(candidates().find(|&tick| tick >= high));
        match ends.filter(|_| high > 10.0 * low) {
            Some((first, last)) => Self {
                ticks: candidates().filter(|tick| (first..=last).contains(tick)).collect(),
                is_logarithmic: true,
            },
            None => Self::linear(values.iter().copied()),
        }
    }

    /// How far along it a value is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let ends = [value, self.ticks[0], self.ticks[self.ticks.len() - 1]];
        let [value, first, last] = if self.is_logarithmic { ends.map(f64::ln) } else { ends };
        (value - first) / (last - first)
    }
}

/// A tick without the dust of binary fractions.
pub fn label(tick: f64) -> String {
    format!("{tick:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn round_numbers() -> impl Iterator<Item = f64> {
    (-9..12).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)))
}
