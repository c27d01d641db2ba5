//! Takes out of issues what they copy from the diff.
//!
//! A run of four words that a line of the diff has is a copy, and so is the whole of a shorter
//! line. A name or two is not: an issue has to say what it is about. Nor is a first concern
//! harmed that quotes a little, since cutting its code out would garble it.

use std::ops::Range;

use reviewbox_plugin_shared::clip;
use reviewbox_sdk::Issue;
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

use crate::ascii::Sieve;
use crate::{concern, script};

const RUN: usize = 4;
/// Room for a long quotation before the first concern.
const MAX_CHARS: usize = 4000;

/// Each issue's body without fenced code, and without its copied runs if they are a third of its first concern.
pub fn strip(issues: &[Issue], diff: &[&str]) -> Vec<String> {
    let bodies: Vec<String> = issues.iter().map(|issue| without_fences(clip(&issue.body, MAX_CHARS))).collect();
    let texts: Vec<[&str; 2]> =
        bodies.iter().map(|body| [&**body, concern::first(body).map_or("", |concern| concern.text)]).collect();
    let stripped = without_copies(texts.as_flattened(), diff);
    let own = texts.iter().zip(stripped.as_chunks().0).map(|([body, concern], [own_body, own_concern])| {
        script::spaced(if own_concern.len() * 3 > concern.len() * 2 { body } else { own_body })
    });
    own.collect()
}

/// The diff is read once.
fn without_copies(bodies: &[&str], diff: &[&str]) -> Vec<String> {
    let mut numbers = HashMap::default();
    let mut number = |word: &str| {
        let next = numbers.len();
        *numbers.entry(word.to_ascii_lowercase()).or_insert(next)
    };
    let numbered: Vec<Vec<usize>> =
        bodies.iter().map(|body| words(body).map(|at| number(&body[at])).collect()).collect();
    let runs = numbered.iter().flat_map(|words| (2..=RUN).flat_map(|len| words.windows(len))).collect();
    let copied = found_in(diff, &runs, &numbers);
    bodies.iter().zip(&numbered).map(|(body, numbers)| without(body, numbers, &copied)).collect()
}

fn found_in<'a>(diff: &[&str], runs: &HashSet<&'a [usize]>, numbers: &HashMap<String, usize>) -> HashSet<&'a [usize]> {
    const UNKNOWN: usize = usize::MAX;
    let (mut found, mut text, mut line_numbers) = (HashSet::default(), String::new(), Vec::new());
    let sieve = Sieve::of(numbers.keys());
    for &line in diff.iter().filter(|line| !line.is_ascii() || sieve.may_have_run(line, RUN)) {
        line.clone_into(&mut text);
        text.make_ascii_lowercase();
        line_numbers.clear();
        line_numbers.extend(words(&text).map(|at| numbers.get(&text[at]).copied().unwrap_or(UNKNOWN)));
        let known = line_numbers.windows(line_numbers.len().clamp(2, RUN)).filter(|run| !run.contains(&UNKNOWN));
        found.extend(known.filter_map(|run| runs.get(run).copied()));
    }
    found
}

fn without(body: &str, numbers: &[usize], copied: &HashSet<&[usize]>) -> String {
    if copied.is_empty() {
        return body.to_owned();
    }
    let places: Vec<_> = words(body).collect();
    let (mut text, mut kept_to) = (String::new(), 0);
    for start in 0..numbers.len() {
        let is_copied = |len: &usize| numbers.get(start..start + len).is_some_and(|run| copied.contains(run));
        if let Some(len) = (2..=RUN).rfind(is_copied) {
            text += body.get(kept_to..places[start].start).unwrap_or_default();
            kept_to = kept_to.max(places[start + len - 1].end);
        }
    }
    text + &body[kept_to..]
}

fn without_fences(body: &str) -> String {
    body.split("```").step_by(2).collect::<Vec<_>>().join("\n")
}

/// Where the runs of letters, digits and underscores are.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_ascii = text.is_ascii();
    // Bytes are much quicker to go through.
    let find = move |from: usize, wanted: bool| {
        let found = if is_ascii {
            text.as_bytes()[from..].iter().position(|&byte| (byte.is_ascii_alphanumeric() || byte == b'_') == wanted)
        } else {
            text[from..].find(|c: char| (c.is_alphanumeric() || c == '_') == wanted)
        };
        found.map(|length| from + length)
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = find(end, true)?;
        end = find(start, false).unwrap_or(text.len());
        Some(start..end)
    })
}
