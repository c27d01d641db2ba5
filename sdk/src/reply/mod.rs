//! Reads the JSON in a language model's reply.
//!
//! The answer may be in a fence, between prose or after the model's thought, and may be wrapped in an
//! object. Slips that have one reading, such as a trailing comma, are repaired. Where a reading would
//! be a guess or would lose a finding, the result is an [`Error`] whose text can be shown to the model
//! when it is asked again. Time is linear in the text.
//!
//! ```
//! let reply = r#"<think>[{"body": "a draft"}]</think> Here: {"issues": [{"body": "Off by one.", "line": "10-12"}]}"#;
//! let issues = reviewbox_sdk::reply::issues(reply).unwrap();
//! assert_eq!((issues[0].body.as_str(), issues[0].line, issues[0].end_line), ("Off by one.", Some(10), Some(12)));
//! ```

mod choose;
mod clean;
mod element;
mod json;
mod scan;
#[cfg(test)]
mod tests;

use std::fmt;

use serde_json::{Value, json};

use self::choose::Shape;
pub use self::element::issue;
use crate::Issue;

const WRAPPERS: [&str; 4] = ["issues", "comments", "findings", "review"];

/// Why a reply has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It holds no list of the kind asked for.
    Missing,
    /// It ends inside the answer, or inside think tags.
    CutOff,
    /// The answer is not valid JSON.
    Malformed,
    /// It has elements outside its answer, such as a second list, which may add to the answer or be a draft.
    Several,
    /// An object has this key twice, with different values.
    KeyTwice(String),
    /// The element with this number, counted from 1, has no text.
    NoText(usize),
    /// Words beside the answer may be a finding, or say that the review was not done.
    Unclear,
    /// The model or a content filter refused, for this reason.
    Refused(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("the reply has no JSON array of the form asked for"),
            Self::CutOff => f.write_str("the reply was cut off before its end"),
            Self::Malformed => f.write_str("the reply's JSON is malformed"),
            Self::Several => f.write_str("the reply has more than one answer, where one list should hold everything"),
            Self::KeyTwice(key) => write!(f, "an object in the reply has the key `{key}` twice"),
            Self::NoText(number) => write!(f, "element {number} of the reply has no text in `body`"),
            Self::Unclear => {
                f.write_str("the reply says more than its list holds, so the list may not be the whole answer")
            }
            Self::Refused(reason) => write!(f, "the model refused: {reason}"),
        }
    }
}

impl std::error::Error for Error {}

/// All the issues in a reply.
pub fn issues(text: &str) -> Result<Vec<Issue>, Error> {
    Ok(raw_issues(text)?.iter().filter_map(issue).collect())
}

/// The array of issues as it was written, for a caller that needs each one's place in it. An element
/// that [`issue`] can't read is blank, such as `null`.
pub fn raw_issues(text: &str) -> Result<Vec<Value>, Error> {
    let items = Shape { wrappers: &WRAPPERS, keys: &element::BODY_KEYS, is_full: element::is_full }.answer(text)?;
    let is_lost = |item: &Value| element::hides_text(item) || (issue(item).is_none() && !is_blank(item));
    // A list of nothing but blanks is a form that was not filled in.
    let lost = items.iter().position(is_lost).or((!items.is_empty() && items.iter().all(is_blank)).then_some(0));
    lost.map_or(Ok(items), |place| Err(Error::NoText(place + 1)))
}

/// The JSON schema of an answer that [`issues`] reads, for [`Request::strict_json_schema`](crate::llm::Request::strict_json_schema).
pub fn issues_schema() -> Value {
    let issue = json!({
        "type": "object",
        "properties": {
            "body": {"type": "string"},
            "file": {"type": ["string", "null"]},
            "line": {"type": ["integer", "null"]},
            "severity": {"type": "string", "enum": ["P0", "P1", "P2"]},
        },
        "required": ["body", "file", "line", "severity"],
        "additionalProperties": false,
    });
    json!({
        "type": "object",
        "properties": {"issues": {"type": "array", "items": issue}},
        "required": ["issues"],
        "additionalProperties": false,
    })
}

/// The first and last line in `12`, `"12"`, `"L12"`, `"10-12"` or `[10, 12]`. In `"12:40"`, 40 is a column.
pub fn lines(value: &Value) -> Option<(u32, u32)> {
    let number = |text: &str| text.trim().trim_start_matches(char::is_alphabetic).trim().parse::<u32>().ok();
    let (start, end) = match value {
        Value::Number(number) => {
            let whole = number.as_f64().filter(|n| n.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(n))?;
            (whole as u32, None)
        }
        Value::String(text) => {
            let mut parts = text.split(':').next()?.split(['-', '–', ',']);
            (number(parts.next()?)?, parts.next_back().and_then(number))
        }
        Value::Array(parts) if parts.iter().all(|part| !part.is_array()) => {
            (lines(parts.first()?)?.0, parts.last().and_then(lines).map(|(_, end)| end))
        }
        _ => return None,
    };
    (start > 0).then(|| (start, end.unwrap_or(start).max(start)))
}

/// The value of the first of `keys` that an object has and that isn't null. `file_path` also finds `filePath`.
pub fn field<'a>(item: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let object = item.as_object()?;
    let named = |key: &&str| object.iter().find(|(name, value)| letters(name).eq(letters(key)) && !value.is_null());
    keys.iter().find_map(named).map(|(_, value)| value)
}

/// The list that a reply gives as its answer.
///
/// It may stand alone, or in an object under one of `wrappers`. It is told from other JSON in the
/// reply by an element that has one of `keys`, of which the first is the one that was asked for. Such
/// elements with no array around them count too.
pub fn list(text: &str, wrappers: &[&str], keys: &[&str]) -> Result<Vec<Value>, Error> {
    Shape { wrappers, keys, is_full: |_| false }.answer(text)
}

fn letters(key: &str) -> impl Iterator<Item = char> {
    key.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
}

/// The one spelling of a key.
fn plain_key(key: &str) -> String {
    letters(key).collect()
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
        _ => false,
    }
}
