//! Reads one element of an answer as an issue.

use serde_json::Value;

use super::{WRAPPERS, field, lines, plain_key};
use crate::{Issue, Severity};

/// What tells a list of issues from other lists. The first is the one to ask for.
pub(super) const BODY_KEYS: [&str; 4] = ["body", "comment", "message", "description"];
/// All of these that an element has make up its body, in this order.
const TEXT_KEYS: &str = "title headline summary problem issue finding body comment message description text content detail \
    details explanation reason rationale impact suggestion recommendation fix suggestedfix";
const FILE_KEYS: [&str; 6] = ["file", "file_reference", "path", "file_path", "file_name", "location"];
const LINE_KEYS: [&str; 7] =
    ["start_line", "line_start", "line", "line_reference", "line_number", "lines", "line_range"];
const SEVERITY_KEYS: [&str; 4] = ["severity", "severity_claim", "priority", "level"];

/// Reads one element of [`raw_issues`](super::raw_issues). `None` when it has no text.
pub fn issue(item: &Value) -> Option<Issue> {
    let place = field(item, &["location"]).filter(|place| place.is_object()).unwrap_or(item);
    let find = |keys: &[&'static str]| {
        keys.iter().flat_map(|key| [item, place].map(|value| field(value, &[key]))).flatten().collect::<Vec<_>>()
    };
    let ranges = || find(&LINE_KEYS).into_iter().filter_map(lines);
    let start = ranges().next().map(|(start, _)| start);
    let last = find(&["end_line", "line_end"]).into_iter().find_map(lines).into_iter().chain(ranges());
    let severity = field(item, &SEVERITY_KEYS).map(|value| value.as_str().map_or(value.to_string(), Into::into));
    let issue = Issue {
        file: find(&FILE_KEYS).into_iter().find_map(text).map(path),
        line: start,
        end_line: last.map(|(_, end)| end).find(|&end| start.is_some_and(|start| end > start)),
        ..Issue::new(body(item)?)
    };
    Some(match severity.as_deref().map(str::trim) {
        None | Some("") => issue,
        Some(word) => match Severity::parse(word) {
            Some(severity) => issue.severity(severity),
            None => Issue { unknown_severity: Some(word.to_owned()), ..issue },
        },
    })
}

/// Whether an object has a whole sentence as its body, or a text and a place or severity, as a real finding does.
pub(super) fn is_full(item: &Value) -> bool {
    let has_detail = [&FILE_KEYS[..], &LINE_KEYS, &SEVERITY_KEYS].iter().any(|keys| field(item, keys).is_some());
    field(item, &BODY_KEYS[..1]).and_then(text).is_some_and(is_sentence)
        || (has_detail && !field(item, &WRAPPERS).is_some_and(Value::is_array) && body(item).is_some())
}

/// Whether its text is in a form that would be passed over, such as an object.
pub(super) fn hides_text(item: &Value) -> bool {
    field(item, &BODY_KEYS).is_some_and(|body| !body.is_string())
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// Some scripts put no spaces between words.
fn is_sentence(text: &str) -> bool {
    text.split_whitespace().nth(2).is_some() || !text.is_ascii()
}

/// Without the key that was asked for, a sentence under any key of the model's own counts too.
fn body(item: &Value) -> Option<String> {
    let mut texts: Vec<&str> = TEXT_KEYS.split(' ').filter_map(|key| text(field(item, &[key])?)).collect();
    if field(item, &BODY_KEYS[..1]).and_then(text).is_none() {
        let known = || FILE_KEYS.iter().chain(&LINE_KEYS).chain(&SEVERITY_KEYS);
        let mut others: Vec<_> = item.as_object()?.iter().collect();
        others.retain(|(key, _)| known().all(|known| plain_key(known) != plain_key(key)));
        others.sort_by_key(|(key, _)| *key);
        texts.extend(others.into_iter().filter_map(|(_, value)| text(value)).filter(|it| is_sentence(it)));
    }
    let mut seen = std::collections::BTreeSet::new();
    texts.retain(|text| seen.insert(*text));
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

/// No path has a control character, so one stands for a backslash that was not escaped, as in `src\tax.py`.
fn path(text: &str) -> String {
    let escapes = [('\u{8}', "\\b"), ('\u{c}', "\\f"), ('\n', "\\n"), ('\r', "\\r"), ('\t', "\\t")];
    escapes.iter().fold(text.to_owned(), |path, (control, written)| path.replace(*control, written))
}
