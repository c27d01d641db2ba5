//! The keys that other tools and people give an issue's place, turned into ours.

use anyhow::{Context, Result};
use regex::regex;
use serde_json::{Value, json};

use super::Warnings;
use crate::storage::input::issues::check_bodies;
use crate::storage::input::{Fields, is_same_key};

const FILE: &[&str] = &["file", "path", "file_reference", "file_path", "file_name", "relevant_file", "new_path"];
const LINE: &[&str] =
    &["line", "line_reference", "line_number", "line_num", "line_no", "new_line", "lines", "line_range"];
const FIRST_LINE: &[&str] = &["start_line", "line_start", "start_line_number", "first_line", "begin_line", "from_line"];
const LAST_LINE: &[&str] = &["end_line", "line_end", "end_line_number", "last_line", "to_line"];
const SEVERITY: &[&str] = &["severity", "severity_claim"];
/// Holds an object with those keys, or `path:line`.
const LOCATION: &str = "location";

pub fn issues(items: &[Value], warnings: &mut Warnings) -> Result<Vec<Value>> {
    let read = |(item, number)| issue(item, "body", warnings).with_context(|| format!("issue {number}"));
    let issues = items.iter().zip(1..).map(read).collect::<Result<_>>()?;
    check_bodies(items)?;
    Ok(issues)
}

/// Whether a row says nothing of an issue.
pub fn is_blank(fields: Fields) -> bool {
    !fields.filled().any(|key| is_same_key(key, "body") || is_among(key, &[FILE, LINE, FIRST_LINE, SEVERITY]))
}

pub fn issue(item: &Value, body: &str, warnings: &mut Warnings) -> Result<Value> {
    let fields = Fields::of(item)?;
    let inner = fields.get(LOCATION).and_then(|location| Fields::of(location).ok());
    let holder = |keys| inner.filter(|_| !fields.filled().any(|key| is_among(key, &[keys]))).unwrap_or(fields);
    let lines = |keys| lines(holder(keys), keys);

    let as_text = || fields.get(LOCATION)?.as_str().map(str::to_owned);
    let file = holder(FILE).word(holder(FILE).first_of(FILE))?.or_else(as_text);
    let (line, last) = match (lines(FIRST_LINE)?.filter(|&(first, _)| first > 0), lines(LINE)?) {
        // To GitHub, `line` is the last of a range.
        (Some((first, _)), Some((line, None))) if first < line => (Some(first), Some(line)),
        (first, line) => line.or(first).map_or((None, None), |(line, last)| (Some(line), last)),
    };
    let last = lines(LAST_LINE)?.map(|(last, _)| last).or(last);

    let is_placed = file.as_ref().is_some_and(|file| line.is_some() || file.contains([':', '#']));
    if !is_placed && let Some(key) = unread_place(fields) {
        warnings.insert(format!("a place under `{key:.40}`, and not `file` and `line`, is ignored"));
    }
    let severity = fields.get(fields.first_of(SEVERITY));
    Ok(json!({"body": fields.get(body), "file": file, "line": line, "end_line": last, "severity": severity}))
}

/// Also a range as `[10, 12]` or `{"start": 10, "end": 12}`.
fn lines(fields: Fields, keys: &[&'static str]) -> Result<Option<(u32, Option<u32>)>> {
    let key = fields.first_of(keys);
    let number = |value: &Value| u32::try_from(value.as_u64()?).ok();
    let range = fields.get(key).and_then(|range| match range.as_array().map(Vec::as_slice) {
        Some([only]) => Some((number(only)?, None)),
        Some([first, last]) => Some((number(first)?, Some(number(last)?))),
        _ => Some((number(range.get("start").or(range.get("begin"))?)?, range.get("end").and_then(number))),
    });
    if range.is_some() || fields.get(key) == Some(&json!([])) { Ok(range) } else { fields.lines(key) }
}

fn is_among(key: &str, lists: &[&[&str]]) -> bool {
    lists.iter().copied().flatten().any(|name| is_same_key(key, name))
}

/// A key that seems to tell of a place, and is not one of those that are read.
fn unread_place(fields: Fields<'_>) -> Option<&str> {
    let place_word = regex!(
        r"(?x) (^|[^A-Za-z]) (?i:(file|path|line|loc|location|place|position|pos|range|region|span|offset|start|row|uri|where)s?)
        ($|[^a-z]) | [a-z](File|Path|Line|Location|Range)"
    );
    let is_read = |key: &str| is_among(key, &[FILE, LINE, FIRST_LINE, LAST_LINE]);
    fields.filled().find_map(|key| match fields.get(key)? {
        Value::String(_) if is_same_key(key, LOCATION) => None,
        inner @ Value::Object(_) if is_same_key(key, LOCATION) => {
            Fields::of(inner).ok()?.filled().find(|key| !is_read(key))
        }
        _ => Some(key).filter(|key| place_word.is_match(key) && !is_read(key)),
    })
}
