//! A review as a JSON array of issues, from a plugin or a reviews file.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::Fields;
use super::fields::describe;
use crate::values::review::Issue;

/// The benchmark scores no more of one review.
pub const MOST_ISSUES: usize = 30;

/// The issues that are scored. A place or severity that can't be understood is left out, as the
/// reference harness does, since a model's slip there shouldn't cost the whole review.
pub fn issues(value: &Value) -> Result<Vec<Issue>> {
    let Value::Array(items) = value else { bail!("expected an array of issues, found {}", describe(value)) };
    Ok(read(items)?.issues)
}

/// A review's issues, and what was lost in reading them.
#[derive(Default)]
pub struct Review {
    pub issues: Vec<Issue>,
    pub unreadable_place: Option<anyhow::Error>,
    pub unknown_severities: usize,
    pub empty: usize,
    pub surplus: usize,
}

pub fn read(items: &[Value]) -> Result<Review> {
    let mut review = Review::default();
    let mut has_bodies = items.is_empty();
    for (index, item) in items.iter().enumerate() {
        let which = || format!("issue {}", index + 1);
        let fields = Fields::of(item).with_context(which)?;
        has_bodies |= fields.has("body");
        match fields.text("body").with_context(which)?.as_deref().map(str::trim) {
            None | Some("") => review.empty += 1,
            Some(_) if review.issues.len() == MOST_ISSUES => review.surplus += 1,
            Some(body) => review.add(index, body, fields),
        }
    }
    ensure!(has_bodies, "no issue has a `body`");
    Ok(review)
}

impl Review {
    fn add(&mut self, index: usize, body: &str, fields: Fields) {
        let file = self.readable(index, fields.word(fields.first_of(&["file", "path", "file_reference"])));
        let lines = self.readable(index, fields.lines(fields.first_of(&["line", "line_reference", "start_line"])));
        let stated_end = self.readable(index, fields.lines("end_line")).map(|(end, _)| end);
        let line = lines.map(|(line, _)| line).filter(|&line| line > 0);
        let end_line = lines.and_then(|(_, end)| end).or(stated_end).filter(|&end| line.is_some_and(|line| end > line));

        let claimed = fields.word(fields.first_of(&["severity", "severity_claim"]));
        let severity = claimed.as_ref().ok().and_then(|word| word.as_ref()).map(|word| word.to_uppercase());
        let severity = severity.filter(|word| ["P0", "P1", "P2"].contains(&word.as_str()));
        self.unknown_severities += usize::from(severity.is_none() && !matches!(claimed, Ok(None)));
        self.issues.push(Issue { index, body: body.to_owned(), file, line, end_line, severity });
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
