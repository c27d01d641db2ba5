//! Doubts about a task's ground truth: comments that can't be placed, that repeat another, or that are no finding.

use std::collections::{BTreeSet, HashMap};

use reviewbox_sdk::Diff;

use super::hunks;
use super::problem::Kind;
use super::substance::{Weakness, weakness};
use crate::values::review::{Comment, Standing};

/// The share of their words from which two comments on the same lines are taken to say the same.
const ALIKE: f64 = 0.5;
/// How many earlier comments on its file a comment is compared with.
const COMPARED: usize = 200;
/// In bytes. A longer remark or question is given the benefit of the doubt, since the word lists miss many concerns.
const LONGEST_REMARK: usize = 30;
const LONGEST_QUESTION: usize = 60;

/// Each doubt, with its comment and the rest of a sentence about that. The comments have what hunks their files give.
pub fn of<'a>(comments: &'a [Comment], diff: &Diff) -> Vec<(&'a Comment, Kind, String)> {
    let mut doubts = Vec::new();
    let mut by_text: HashMap<Vec<String>, &Comment> = HashMap::new();
    let mut by_file: HashMap<Option<&str>, Vec<(&Comment, BTreeSet<String>)>> = HashMap::new();
    for comment in comments.iter().filter(|comment| !comment.body.trim().is_empty()) {
        let words: Vec<String> = comment
            .body
            .split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_lowercase)
            .collect();
        let mut doubt = |kind, message: Option<String>| doubts.extend(message.map(|message| (comment, kind, message)));
        // What is known to be wrong may well be on no real line, or be mere praise.
        if comment.standing != Standing::Wrong {
            doubt(Kind::UnplacedComment, unplaced(comment, diff));
            doubt(Kind::NotAFinding, no_finding(comment.body.trim()));
        }
        let (earlier, distinct) =
            (by_file.entry(comment.file.as_deref()).or_default(), words.iter().cloned().collect());
        let is_alike =
            |(other, theirs): &&(&Comment, _)| overlap(comment, other) && likeness(&distinct, theirs) >= ALIKE;
        let twin = Some(*by_text.entry(words).or_insert(comment)).filter(|first| first.id != comment.id);
        let repeated = twin.map(|twin| ("has the text of", twin));
        let repeated =
            repeated.or_else(|| Some(("says much the same as", earlier.iter().rev().take(COMPARED).find(is_alike)?.0)));
        let message = repeated.map(|(relation, other)| {
            let conflict = if other.standing == comment.standing { "" } else { ", which has another standing" };
            format!("{relation} comment {}{conflict}", other.id)
        });
        doubt(Kind::DuplicateComment, message);
        earlier.push((comment, distinct));
    }
    doubts
}

/// A comment that names neither a file nor a line is about the whole change.
fn unplaced(comment: &Comment, diff: &Diff) -> Option<String> {
    match (&comment.file, comment.line) {
        _ if comment.hunk.is_some() => None,
        (None, line) => line.map(|line| format!("is on line {line} of no file")),
        (Some(file), _) if diff.file(file).is_none() => Some(format!("is on {file}, which is not in the diff")),
        (Some(_), None) => None,
        (Some(file), Some(line)) => (!hunks::shows(diff, comment, line, comment.end_line.unwrap_or(line)))
            .then(|| format!("is on line {line} of {file}, which is in neither the diff nor a shipped file")),
    }
}

fn no_finding(body: &str) -> Option<String> {
    let kind = match weakness(body, 0)? {
        Weakness::Praise => "praise",
        Weakness::BareQuestion if body.len() <= LONGEST_QUESTION => "a bare question",
        Weakness::NoConcern
            if body.len() <= LONGEST_REMARK && !body.contains(|c: char| c.is_alphabetic() && !c.is_ascii()) =>
        {
            "a mere remark"
        }
        _ => return None,
    };
    Some(format!("reads as {kind}, not as a finding"))
}

fn overlap(a: &Comment, b: &Comment) -> bool {
    let last = |comment: &Comment| comment.end_line.or(comment.line);
    a.line <= last(b) && b.line <= last(a)
}

fn likeness(a: &BTreeSet<String>, b: &BTreeSet<String>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}
