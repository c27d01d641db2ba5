//! Finds an issue's first concern, so that a review glued into one issue gets one chance and not many.
//!
//! The concern is the first sentence, with any that point back to it. Glue need not have
//! punctuation, so a sentence that runs on for too long is cut to its opening.

use crate::script;
use crate::words::{FILLER, is_among, is_code};

/// Anything shorter is a heading, such as "**Bug:**", and the concern goes on.
const HEADING_CHARS: usize = 24;
/// From here on a capital or a bullet ends a sentence even without a full stop.
const CLAUSE_CHARS: usize = 40;
/// In bytes, which measure what a text says alike in most scripts.
const MAX_BYTES: usize = 320;
const OPENING_BYTES: usize = 200;
/// Fewer letters than this, outside code, state no concern.
const MIN_PROSE_LETTERS: usize = 10;

/// A line of only these words is a banner, such as "Severity: High | Category: Correctness".
const LABELS: &str = "severity priority category type confidence impact potential possible issue bug warning suggestion \
    refactor nitpick nit critical blocker high medium low major minor trivial p0 p1 p2 p3 correctness security \
    performance logic reliability maintainability style action required";
const BACK_REFERENCES: &str = "this that it these they so but however otherwise thus therefore";

#[derive(Clone, Copy)]
pub struct Concern<'a> {
    pub text: &'a str,
    /// No end was found, so this is only an opening.
    pub runs_on: bool,
}

/// `None` when there is no concern in the text.
pub fn first(text: &str) -> Option<Concern<'_>> {
    let text = without_banner(text)
        .trim_start_matches(|c: char| !c.is_alphabetic() && !matches!(c, '`' | '_' | '(' | '"'))
        .trim_end();
    let mut end = None;
    for at in sentence_ends(text).take_while(|&at| at <= MAX_BYTES) {
        end = Some(at);
        let next = text[at..].trim_start_matches(' ').split([' ', ',']).next().unwrap_or_default();
        if !is_among(next, BACK_REFERENCES) {
            break;
        }
    }
    let concern = end.map_or_else(|| opening(text), |end| &text[..end]);
    let prose = concern.split_whitespace().filter(|chunk| !is_code(chunk));
    (prose.map(script::letters).sum::<usize>() >= MIN_PROSE_LETTERS)
        .then_some(Concern { text: concern, runs_on: end.is_none() })
}

fn without_banner(text: &str) -> &str {
    let is_label = |word: &str| word.is_empty() || is_among(word, LABELS);
    let banner = text.split_inclusive('\n').take_while(|line| line.split(|c: char| !c.is_alphanumeric()).all(is_label));
    &text[banner.map(str::len).sum()..]
}

/// Without a last one that is too short to say anything, such as "Please fix."
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    sentence_ends(text)
        .map(move |end| &text[std::mem::replace(&mut start, end)..end])
        .filter(|sentence| sentence.trim().len() >= HEADING_CHARS)
}

fn opening(text: &str) -> &str {
    let opening = &text[..text.floor_char_boundary(OPENING_BYTES)];
    opening.rsplit_once(' ').filter(|(_, cut)| cut.is_ascii()).map_or(opening, |(whole_words, _)| whole_words)
}

fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let mut chunks = text.split_inclusive(char::is_whitespace).peekable();
    let (mut read, mut end, mut letters, mut word, mut in_code) = (0, 0, 0, "", false);
    std::iter::from_fn(move || {
        while let Some(chunk) = chunks.next() {
            if !chunk.trim_end().is_empty() {
                word = chunk.trim_end();
                end = read + word.len();
                letters += script::letters(word) + word.matches(char::is_numeric).count() + 1;
                in_code ^= word.matches('`').count() % 2 == 1;
            }
            read += chunk.len();
            let Some(next) = chunks.peek().map(|next| next.trim_end()) else { return Some(end) };
            let ends_line = chunk.ends_with(['\n', '\r', '\u{2028}', '\u{2029}']) && !word.ends_with(':');
            let stops = ends_line || (!in_code && has_full_stop(word));
            let restarts = !in_code && starts_anew(word, next);
            if (stops && letters >= HEADING_CHARS) || (restarts && letters >= CLAUSE_CHARS) {
                return Some(end);
            }
        }
        None
    })
}

fn has_full_stop(word: &str) -> bool {
    let word = word.trim_matches(['(', ')', '"', '\'', '*']);
    word.ends_with(['.', '!', '?']) && word.len() > 1 && !is_among(word, "e.g. i.e. vs. etc. ...")
}

/// A bullet, a number in a list, or a capital where a name is unlikely.
fn starts_anew(word: &str, next: &str) -> bool {
    let is_numbered = next.trim_start_matches('(').strip_suffix(['.', ')']).is_some_and(|number| number == "2");
    let is_capitalised = next.starts_with(char::is_uppercase) && !next.chars().skip(1).any(char::is_uppercase);
    let expects_more = || is_among(word, FILLER) || word.ends_with([',', ':']);
    matches!(next, "-" | "*" | "•" | "|") || is_numbered || (is_capitalised && !is_code(next) && !expects_more())
}
