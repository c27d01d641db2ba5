//! The cases that the Python and JavaScript SDKs are held to as well.

use std::fmt::Debug;

use reviewbox_sdk::diff::{self, ProblemKind};
use reviewbox_sdk::serde_json::{self, Value};
use reviewbox_sdk::{Diff, Label, json, reply};

/// Checks each case's text against the keys that `read` gives and the case has.
fn check(cases: &str, read: impl Fn(&str, &Value) -> Value) {
    let wrong = cases.lines().filter_map(|line| {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let read = read(case["text"].as_str().unwrap(), &case);
        case.as_object_mut().unwrap().retain(|key, _| key != "name" && key != "text");
        (read != case).then(|| format!("{line}\n  gave {read}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// `word-diff` for `WordDiff`.
fn kebab(kind: impl Debug) -> String {
    let dashed = |c: char| [c.is_uppercase().then_some('-'), Some(c.to_ascii_lowercase())];
    format!("{kind:?}").chars().flat_map(dashed).flatten().skip(1).collect()
}

#[test]
fn replies() {
    check(include_str!("../../tests/fixtures/sdk/replies.jsonl"), |text, case| match reply::issues(text) {
        Ok(issues) if case["bodies"].is_null() => json!({"issues": issues}),
        Ok(issues) => json!({"bodies": issues.iter().map(|issue| &issue.body).collect::<Vec<_>>()}),
        Err(error) => {
            let message = error.to_string();
            json!({"error": case["error"].as_str().filter(|words| message.contains(words)).unwrap_or(&message)})
        }
    });
}

#[test]
fn diffs() {
    check(include_str!("../../tests/fixtures/sdk/diffs.jsonl"), |text, _| {
        let plain = diff::plain(text);
        let asks_for_plain = Diff::parse(text).problems.iter().any(|problem| problem.kind == ProblemKind::NotPlain);
        assert_eq!(asks_for_plain, plain != text, "{text}");
        let diff = Diff::parse(&plain);
        json!({
            "files": diff.files.iter().map(|it| json!([it.old_path, it.new_path, kebab(it.status)])).collect::<Value>(),
            "added": diff.added_lines().map(|it| json!([it.path, it.number, it.text])).collect::<Value>(),
            "problems": diff.problems.iter().map(|it| json!([it.line, kebab(it.kind)])).collect::<Value>(),
            "unseen": diff.unseen.iter().map(|it| json!([it.path, kebab(it.kind)])).collect::<Value>(),
        })
    });
}

#[test]
fn labels() {
    check(include_str!("../../tests/fixtures/sdk/labels.jsonl"), |text, _| {
        let label = Label::parse(text, Some("c")).map(|label| kebab(label).replace("(\"c\")", ""));
        json!({"label": label})
    });
}
