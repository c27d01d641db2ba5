//! A review as a JSON array of issues, from a plugin or a reviews file.
//!
//! Stored runs are replayed through this, so a plugin's keys mean what they always did.
//! `reviews` turns other tools' keys into these.

use anyhow::{Context, Result, bail, ensure};
use reviewbox_sdk::Severity;
use serde_json::Value;

use super::Fields;
use super::fields::describe;
use crate::values::review::Issue;

/// The benchmark scores no more of one review.
pub const MOST_ISSUES: usize = 30;
const LONGEST_BODY: usize = 64 << 10;
/// Linux takes no longer path.
const LONGEST_FILE: usize = 4096;
const LONGEST_SEVERITY: usize = 1024;

/// The issues that are scored. A place or severity that can't be understood is left out, as the
/// reference harness does, since a model's slip there shouldn't cost the whole review.
pub fn issues(value: &Value) -> Result<Vec<Issue>> {
    Ok(read(value, Purpose::Score)?.issues)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// Keeps the first [`MOST_ISSUES`], and only the severities `P0`, `P1` and `P2`.
    #[default]
    Score,
    /// Keeps every issue. A usual word for a severity becomes one of those, and any other stays as written.
    Gate,
}

/// A review's issues, and what was lost in reading them.
#[derive(Default)]
pub struct Review {
    pub issues: Vec<Issue>,
    pub unreadable_place: Option<anyhow::Error>,
    pub unknown_severities: usize,
    pub empty: usize,
    pub surplus: usize,
    purpose: Purpose,
}

pub fn read(value: &Value, purpose: Purpose) -> Result<Review> {
    let Value::Array(items) = value else { bail!("expected an array of issues, found {}", describe(value)) };
    let mut review = Review { purpose, ..Review::default() };
    items.iter().try_for_each(|item| review.push(item))?;
    check_bodies(items)?;
    Ok(review)
}

/// A list whose texts are all under another key mustn't pass for one of empty issues.
pub fn check_bodies(items: &[Value]) -> Result<()> {
    let has_body = |item| Fields::of(item).is_ok_and(|fields| fields.has("body"));
    ensure!(items.is_empty() || items.iter().any(has_body), "no issue has a `body`");
    Ok(())
}

impl Review {
    pub fn push(&mut self, item: &Value) -> Result<()> {
        let index = self.issues.len() + self.empty + self.surplus;
        let mut push = || {
            let fields = Fields::of(item)?;
            match fields.text("body")?.as_deref().map(str::trim) {
                None | Some("") => self.empty += 1,
                Some(_) if self.purpose == Purpose::Score && self.issues.len() == MOST_ISSUES => self.surplus += 1,
                Some(body) => self.add(index, body, fields)?,
            }
            anyhow::Ok(())
        };
        push().with_context(|| format!("issue {}", index + 1))
    }

    fn add(&mut self, index: usize, body: &str, fields: Fields) -> Result<()> {
        let file = self.readable(index, fields.word(fields.first_of(&["file", "path", "file_reference"])));
        let lines = self.readable(index, fields.lines(fields.first_of(&["line", "line_reference", "start_line"])));
        let stated_end = self.readable(index, fields.lines("end_line")).map(|(end, _)| end);
        let line = lines.map(|(line, _)| line).filter(|&line| line > 0);
        let end_line = lines.and_then(|(_, end)| end).or(stated_end).filter(|&end| line.is_some_and(|line| end > line));
        let key = fields.first_of(&["severity", "severity_claim"]);
        let claimed = fields.word(key).unwrap_or_else(|_| fields.get(key).map(describe));

        for (key, text, longest) in [
            ("body", Some(body), LONGEST_BODY),
            ("file", file.as_deref(), LONGEST_FILE),
            ("severity", claimed.as_deref(), LONGEST_SEVERITY),
        ] {
            let length = text.map_or(0, str::len);
            ensure!(length <= longest, "`{key}` has {length} bytes, more than the limit of {longest}");
        }
        let severity = claimed.and_then(|word| self.severity(word));
        self.issues.push(Issue { index, body: body.to_owned(), file, line, end_line, severity });
        Ok(())
    }

    fn severity(&mut self, word: String) -> Option<String> {
        let is_taken = |name: &&str| self.purpose == Purpose::Gate || name.eq_ignore_ascii_case(&word);
        let known = Severity::parse(&word).map(Severity::as_str).filter(is_taken);
        self.unknown_severities += usize::from(known.is_none());
        known.map(str::to_owned).or((self.purpose == Purpose::Gate).then_some(word))
    }

    fn readable<T>(&mut self, index: usize, field: Result<Option<T>>) -> Option<T> {
        field.unwrap_or_else(|error| {
            self.unreadable_place.get_or_insert(error.context(format!("issue {}", index + 1)));
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lines_are_read_in_their_usual_spellings() {
        for (line, expected) in [
            (json!(12), (Some(12), None)),
            (json!(12.0), (Some(12), None)),
            (json!(" 12 "), (Some(12), None)),
            (json!("10-12"), (Some(10), Some(12))),
            (json!("L10 – L12"), (Some(10), Some(12))),
            (json!("12-10"), (Some(12), None)),
            (json!(null), (None, None)),
            (json!("N/A"), (None, None)),
            (json!(0), (None, None)),
            (json!(-3), (None, None)),
            (json!(1e30), (None, None)),
            (json!([1]), (None, None)),
        ] {
            let issue = issues(&json!([{"body": "b", "line": line}])).unwrap().remove(0);
            assert_eq!((issue.line, issue.end_line), expected, "{line}");
        }
    }

    #[test]
    fn empty_bodies_keep_their_index_and_thirty_issues_are_kept() {
        let mut items = vec![json!({"body": " "}), json!({"body": null})];
        items.resize(40, json!({"Body": " b ", "severity": "p1", "file": "", "confidence": 1}));
        let issues = issues(&json!(items)).unwrap();
        let first =
            Issue { index: 2, body: "b".into(), file: None, line: None, end_line: None, severity: Some("P1".into()) };
        assert_eq!((&issues[0], issues.len(), issues[29].index), (&first, 30, 31));
    }

    #[test]
    fn anything_else_is_refused_with_its_cause() {
        for (value, message) in [
            (json!({"body": "b"}), "expected an array of issues, found an object"),
            (json!([{"body": "b"}, "c"]), "issue 2: expected an object, found \"c\""),
            (json!([{"body": ["b"]}]), "issue 1: `body` should be text, not an array"),
            (json!([{"message": "b"}]), "no issue has a `body`"),
        ] {
            assert_eq!(format!("{:#}", issues(&value).unwrap_err()), message);
        }
    }
}
