//! Says how stored JSON differs from what a replay made.

use serde_json::Value;

/// Timings and dates.
const UNREPEATABLE: [&str; 2] = ["latency_ms", "run_date"];
/// Processors differ in the last digits of an embedding.
const TOLERANCE: f64 = 1e-5;

/// The first difference, in words. An `older` file may lack keys, and those don't count.
pub fn difference(stored: &Value, remade: &Value, older: bool) -> Option<String> {
    let (path, stored, remade) = first_difference(stored, remade, older)?;
    let show = |value: &Value| {
        let text = value.to_string();
        if text.len() > 60 { format!("{}…", &text[..text.floor_char_boundary(60)]) } else { text }
    };
    let path = if path.is_empty() { "it" } else { path.trim_start_matches('.') };
    Some(format!("{path} is {}, and the replay gives {}", show(stored), show(remade)))
}

fn first_difference<'a>(stored: &'a Value, remade: &'a Value, older: bool) -> Option<(String, &'a Value, &'a Value)> {
    let under =
        |step: String, found: Option<(String, _, _)>| found.map(|(path, ours, theirs)| (step + &path, ours, theirs));
    let same = match (stored, remade) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let mut keys = ours.keys().chain(theirs.keys().filter(|key| !older && !ours.contains_key(*key)));
            let differs = |key: &String| under(format!(".{key}"), first_difference(&stored[key], &remade[key], older));
            return keys.by_ref().filter(|key| !UNREPEATABLE.contains(&key.as_str())).find_map(differs);
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            return (0..ours.len())
                .find_map(|at| under(format!("[{at}]"), first_difference(&ours[at], &theirs[at], older)));
        }
        _ => stored == remade || stored.as_f64().zip(remade.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE),
    };
    (!same).then(|| (String::new(), stored, remade))
}
