//! Splits a reply into its JSON values and its prose, and leaves out the model's thought.
//!
//! The scanner never steps back: after broken JSON it goes on from where that broke. Think tags
//! count only outside JSON, so a body may mention one.

use serde_json::Value;

use super::Error;
use super::json::{Fault, Parser};

/// What models put before and after their thought, in any letter case.
const THOUGHT: [(&str, &str); 12] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// A longer text in quotes is no key.
const LONGEST_KEY: usize = 100;

/// Where a piece stands among the prose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// In backticks, as an example is.
    CodeSpan,
    Inline,
    /// At the start of a line or a fence, or right after a tag.
    Apart,
}

impl Place {
    fn after(before: &str) -> Self {
        let before = before.trim_end_matches([' ', '\t']);
        let opening = before.trim_end_matches('`').trim_end_matches([' ', '\t']);
        if starts_line(opening) || ["```", "```json", ">"].iter().any(|end| before.ends_with(end)) {
            Self::Apart
        } else if before.ends_with('`') {
            Self::CodeSpan
        } else {
            Self::Inline
        }
    }
}

pub(super) struct Piece {
    pub value: Value,
    pub place: Place,
    pub repeated_key: Option<String>,
}

/// What a reply says outside its thought.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub pieces: Vec<Piece>,
    /// What began as JSON, up to where it stopped being so.
    pub broken: Vec<(&'a str, Place)>,
    /// All that is not in `pieces`, with a line break in place of each.
    pub prose: String,
}

pub(super) fn parts(text: &str) -> Result<Parts<'_>, Error> {
    let mut text = text.trim_start_matches('\u{feff}');
    // gpt-oss's channels, from a server that drops special tokens.
    if text.starts_with("analysis") {
        text = text.split_once("assistantfinal").map_or(text, |(_, answer)| answer);
    }
    // `text` begins after the last thought, and `prose_from` is where the last piece ended in it.
    let (mut parts, mut at, mut prose_from) = (Parts::default(), 0, 0);
    while let Some(start) = text[at..].find(['[', '{', '<', '◁']).map(|found| at + found) {
        let (before, rest) = text.split_at(start);
        let after = &rest[rest.chars().next().map_or(1, char::len_utf8)..];
        at = text.len() - after.len();
        let tag = |tag: &str| after_tag(rest, tag).filter(|after| !is_mention(before, after));
        let is_tag = THOUGHT.iter().any(|(open, close)| tag(open).or(tag(close)).is_some());
        if is_tag && may_be_in_string(&before[prose_from..]) {
            return Err(Error::Malformed);
        }
        if let Some(answer) = THOUGHT.iter().find_map(|(_, close)| tag(close)) {
            // Some servers leave out the opening tag, so all that came before was thought.
            (parts, text, at, prose_from) = (Parts::default(), answer, 0, 0);
        } else if let Some((thought, close)) = THOUGHT.iter().find_map(|(open, close)| Some((tag(open)?, close))) {
            let answer = thought.char_indices().find_map(|(at, _)| after_tag(&thought[at..], close));
            parts.prose.extend([&before[prose_from..], "\n"]);
            (text, at, prose_from) = (answer.ok_or(Error::CutOff)?, 0, 0);
        } else if begins_json(before, rest, after) {
            let (mut parser, place) = (Parser::new(rest), Place::after(before));
            let value = parser.value(0);
            at = start + parser.at;
            match value {
                Ok(value) => {
                    parts.prose.extend([&before[prose_from..], "\n"]);
                    parts.pieces.push(Piece { value, place, repeated_key: parser.repeated_key });
                    prose_from = at;
                }
                Err(Fault::Unfinished) => return Err(Error::CutOff),
                Err(Fault::Invalid) => parts.broken.push((&text[start..at], place)),
            }
        }
    }
    parts.prose.push_str(&text[prose_from..]);
    Ok(parts)
}

/// Whether the last line of some prose opens a key's text, as the remains of broken JSON do.
fn may_be_in_string(prose: &str) -> bool {
    let line = prose.rsplit('\n').next().unwrap_or_default();
    ["\":", "':"]
        .iter()
        .any(|key_end| line.split(key_end).skip(1).any(|it| it.trim_start().starts_with(['"', '\'', '\\'])))
}

fn begins_json(before: &str, rest: &str, after: &str) -> bool {
    match (rest.as_bytes()[0], after.trim_start().bytes().next()) {
        (b'[', Some(b']')) => is_empty_list(before, &after.trim_start()[1..]),
        (b'[', Some(b'{')) | (b'{', Some(b'"')) => !is_quoted_bracket(before, after),
        (b'[', Some(_)) => starts_line(before) || before.trim_end_matches([' ', '\t']).ends_with(':'),
        (b'[' | b'{', None) | (b'{', Some(b'}')) => starts_line(before),
        _ => false,
    }
}

fn starts_line(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn after_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    text.split_at_checked(tag.len()).filter(|(start, _)| start.eq_ignore_ascii_case(tag)).map(|(_, rest)| rest)
}

/// Whether a tag is only spoken of: in quotes, or as a word in the middle of a sentence.
fn is_mention(before: &str, after: &str) -> bool {
    let is_quoted = ['`', '"', '\''].into_iter().any(|quote| before.ends_with(quote) && after.starts_with(quote));
    let follows_word = before.strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphanumeric));
    let goes_on =
        after.starts_with(['.', ',']) || after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_lowercase));
    is_quoted || (follows_word && goes_on)
}

/// Whether the bracket before `after` is prose such as `split("{")`, whose quote opens no key.
fn is_quoted_bracket(before: &str, after: &str) -> bool {
    let Some(key) = after.strip_prefix('{').unwrap_or(after).strip_prefix('"') else { return false };
    let end = key.bytes().take(LONGEST_KEY).position(|byte| byte == b'"');
    let follows_quote = before.strip_suffix('[').unwrap_or(before).ends_with('"');
    follows_quote && !end.is_some_and(|end| key[end + 1..].trim_start_matches(' ').starts_with(':'))
}

/// Tells an empty answer from the `[]` in `int[] sizes` or `seen = []`.
fn is_empty_list(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t', '`']);
    let after = after.trim_start_matches([' ', '\t', '`', '.']);
    let begins = before.is_empty() || before.ends_with(['\n', '>', ':', '.']) || before.ends_with("```json");
    begins && (after.is_empty() || after.starts_with(['\r', '\n', '<']))
}
