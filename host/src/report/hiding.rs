//! What a public report makes of the figures that it keeps.
//!
//! A plugin that has seen a private dataset can spell what it saw in any figure that it can steer. So
//! each result has a `public` method that builds it afresh from a default, naming what may be shown.
//! A field added later is therefore hidden until someone adds it there, and counts its bits in
//! docs/reference/security.md. Notes and tables are drawn from the public value, never from the full one.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// A smaller group's mean is nearly a task's own score.
pub const FEWEST_TASKS: usize = 3;

/// Whether a result may say anything of single tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GroundTruth {
    Shown,
    Hidden,
}

/// To three places, as tables print it: 10 bits of a figure from 0 to 1.
pub fn rounded(score: f64) -> f64 {
    // Adding 0 drops the sign of a negative zero.
    (score * 1000.0).round() / 1000.0 + 0.0
}

/// The nearest of 0, 0.0001, 0.0002, 0.0005, 0.001 and so on up to 50,000: 5 bits.
pub fn coarse_cost(dollars: f64) -> f64 {
    let steps = (0..9).flat_map(|power| [1, 2, 5].map(|digit| f64::from(digit * 10_u32.pow(power)) / 10_000.0));
    let distance = |step: &f64| (step / dollars).ln().abs();
    steps.filter(|_| dollars > 0.0).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0.0)
}

/// Whether there are any, without how many: 0 or null.
pub fn only_zero<T: Default + PartialEq>(count: Option<T>) -> Option<T> {
    count.filter(|count| *count == T::default())
}

/// Writes a hidden object with its keys, which programs expect, and null for every number.
pub fn keeping_keys<T: Default + Serialize, S: Serializer>(value: &Option<T>, to: S) -> Result<S::Ok, S::Error> {
    fn blank(value: Value) -> Value {
        match value {
            Value::Object(keys) => keys.into_iter().map(|(key, value)| (key, blank(value))).collect(),
            Value::Number(_) => Value::Null,
            other => other,
        }
    }
    match value {
        Some(value) => value.serialize(to),
        None => blank(json!(T::default())).serialize(to),
    }
}
