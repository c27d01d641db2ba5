use reviewbox_sdk::Severity;

use super::*;

/// Reviews one hunk, in a context with prose around it.
fn review(path: &str, rows: &[&str]) -> Vec<Issue> {
    let count = |other| rows.iter().filter(|row| !row.starts_with(other)).count();
    let hunk = format!("@@ -10,{} +10,{} @@\n{}", count('+'), count('-'), rows.join("\n"));
    let text = format!("## Diff\n- TODO eval(x)\n```diff\n--- a/{path}\n+++ b/{path}\n{hunk}\n```\n");
    Rules::review(&Context::new(text)).unwrap()
}

#[test]
fn each_rule_finds_its_example_and_leaves_the_other() {
    for rule in table::all() {
        let message = |code: &str| Matcher::new(rule).message(code.lines().next().unwrap(), code.lines().skip(1));
        let (found, left) = rule.examples;
        assert!(message(found).is_some_and(|message| !message.contains("``")), "{found}");
        assert_eq!(message(left), None, "{left}");
    }
}

#[test]
fn reports_a_rule_once_with_the_most_severe_first() {
    let issues =
        review("app.py", &[" import os", "+# TODO", "+def add(item, seen=[]):", "+  eval(item)", "+  eval(seen)"]);
    let places: Vec<_> = issues.iter().map(|issue| (issue.line.unwrap(), issue.severity.unwrap())).collect();
    assert_eq!(places, [(13, Severity::P0), (12, Severity::P1), (11, Severity::P2)]);
    assert!(issues[1].body.contains("`seen`"));
    assert_eq!(issues[0].file.as_deref(), Some("app.py"));
}

#[test]
fn a_numbered_context_gives_the_same_issues() {
    let plain = review("app.py", &["+# never eval(x)", "+except:", "+    pass", "+1| eval(y)"]);
    let numbered = review("app.py", &["+10| # never eval(x)", "+11| except:", "+12|     pass", "+13| 1| eval(y)"]);
    assert!(plain.len() > 1 && numbered == plain, "{numbered:?}");
}

#[test]
fn leaves_comments_old_code_tests_and_other_languages() {
    for (path, row) in [
        ("app.py", "+# never eval(text)"),
        ("app.py", " eval(text)"),
        ("app.py", "-eval(text)"),
        ("tests/test_app.py", "+eval(text)"),
        ("vendor/app.py", "+eval(text)"),
        ("app.go", "+eval(text)"),
        ("README.md", "+TODO"),
    ] {
        assert_eq!(review(path, &[row]), [], "{path}: {row}");
    }
}

#[test]
fn a_safeguard_that_only_moved_is_not_missed() {
    assert_eq!(review("cache.go", &["-c.mu.Lock()", " c.n++"])[0].line, Some(10));
    assert_eq!(review("cache.go", &["-c.mu.Lock()", "+c.guard.Lock()", " c.n++"]), []);
}

#[test]
fn reads_to_the_end_of_a_huge_diff_and_of_a_long_line() {
    let long = format!("+{}eval(last)", "x = 1; ".repeat(1000));
    let rows = [vec!["+x"; 25_000], vec![&long]].concat();
    assert_eq!(review("app.py", &rows)[0].line, Some(25_010));
}

#[test]
fn names_the_files_that_it_skips() {
    let host = reviewbox_sdk::testing::FakeHost::new();
    assert_eq!(review("vendor/app.py", &["+eval(text)"]), []);
    assert_eq!(host.log(), ["skipped: vendored or generated files: vendor/app.py"]);
}
