//! Says how stored files differ from those that a replay made.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Difference;
use crate::storage::files;
use crate::storage::folder::SUMMARY;
use crate::storage::folder::reference::REPORT_FILES;

/// Timings and dates.
const UNREPEATABLE: [&str; 2] = ["latency_ms", "run_date"];
/// Processors differ in the last digits of an embedding.
const TOLERANCE: f64 = 1e-5;

pub struct Folders<'a> {
    pub stored: &'a Path,
    pub remade: &'a Path,
    /// Whether every record could be made again. If not, its files and the summaries are bound to
    /// differ, which says nothing more.
    pub whole: bool,
}

impl Folders<'_> {
    /// Compares what `name` is in the two folders.
    pub fn compare(&self, name: &Path, found: &mut Vec<Difference>) {
        let (ours, theirs) = (self.stored.join(name), self.remade.join(name));
        let is_summary = REPORT_FILES.iter().chain([&SUMMARY]).any(|summary| name.ends_with(summary));
        let cause = match (ours.exists(), theirs.exists()) {
            (_, remade) if !self.whole && (is_summary || !remade) => Ok(None),
            (false, _) => Ok(Some("it is missing".to_owned())),
            (_, false) => Ok(Some("the run did not make it".to_owned())),
            _ if theirs.is_dir() => children(&[&ours, &theirs]).map(|names| {
                names.iter().for_each(|child| self.compare(&name.join(child), found));
                None
            }),
            _ => files::read_json(&ours).and_then(|ours| Ok(json(&ours, &files::read_json(&theirs)?))),
        };
        let cause = cause.unwrap_or_else(|error| Some(format!("{error:#}")));
        found.extend(cause.map(|cause| Difference { file: name.to_owned(), cause }));
    }
}

fn children(folders: &[&Path]) -> Result<BTreeSet<std::ffi::OsString>> {
    let mut names = BTreeSet::new();
    for folder in folders {
        names.extend(files::list(folder)?.iter().filter_map(|path| path.file_name().map(ToOwned::to_owned)));
    }
    Ok(names)
}

/// The first difference, in words.
pub fn json(stored: &Value, remade: &Value) -> Option<String> {
    let (path, stored, remade) = first_difference(stored, remade)?;
    let show = |value: &Value| {
        let text = value.to_string();
        if text.len() > 60 { format!("{}…", &text[..text.floor_char_boundary(60)]) } else { text }
    };
    let path = if path.is_empty() { "it" } else { path.trim_start_matches('.') };
    Some(format!("{path} is {}, and the replay gives {}", show(stored), show(remade)))
}

fn first_difference<'a>(stored: &'a Value, remade: &'a Value) -> Option<(String, &'a Value, &'a Value)> {
    let under =
        |step: String, found: Option<(String, _, _)>| found.map(|(path, ours, theirs)| (step + &path, ours, theirs));
    let same = match (stored, remade) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let mut keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
            let differs = |key: &String| under(format!(".{key}"), first_difference(&stored[key], &remade[key]));
            return keys.by_ref().filter(|key| !UNREPEATABLE.contains(&key.as_str())).find_map(differs);
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            return (0..ours.len()).find_map(|at| under(format!("[{at}]"), first_difference(&ours[at], &theirs[at])));
        }
        _ => stored == remade || stored.as_f64().zip(remade.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE),
    };
    (!same).then(|| (String::new(), stored, remade))
}
