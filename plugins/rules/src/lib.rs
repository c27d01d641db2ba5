//! The reviewer `rules`: a baseline that needs no model.
//!
//! It looks for well-known mistakes, a line at a time, in whatever diff its context holds. The
//! patterns in `table` are general knowledge of each language, and are fitted to no dataset.

mod rule;
mod table;
#[cfg(test)]
mod tests;

use reviewbox_sdk::diff::{Hunk, Line, LineKind};
use reviewbox_sdk::{Context, Diff, Issue, Result, Reviewer, export_reviewer, log};

use crate::rule::{Matcher, Side};

/// How many skipped files the log names.
const MAX_NAMES: usize = 10;

struct Rules;

impl Reviewer for Rules {
    fn review(context: &Context) -> Result<Vec<Issue>> {
        let diff = Diff::parse(context.text());
        // A rule reports only its first finding, and is then taken out.
        let mut matchers: Vec<Matcher> = table::all().map(Matcher::new).collect();
        let (mut issues, mut skipped) = (Vec::new(), Vec::new());
        for file in diff.files.iter().filter(|file| file.new_path.is_some()) {
            let (extension, is_test) = (extension(file.path()), is_test(file.path()));
            let applies = |matcher: &Matcher| matcher.rule.applies_to(&extension, is_test);
            if !matchers.iter().any(applies) {
                continue;
            }
            if is_third_party(file.path()) {
                skipped.push(file.path());
                continue;
            }
            for lines in file.hunks.iter().map(code_lines) {
                matchers.retain(|matcher| {
                    let issue = if applies(matcher) { first_finding(matcher, &lines) } else { None };
                    issue.map(|issue| issues.push(issue)).is_none()
                });
            }
        }
        if !skipped.is_empty() {
            let more = skipped.len().saturating_sub(MAX_NAMES);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            let names = skipped[..skipped.len() - more].join(", ");
            log::write(format!("skipped: vendored or generated files: {names}{rest}"));
        }
        issues.sort_by_key(|issue| issue.severity);
        Ok(issues)
    }
}

fn code_lines<'a>(hunk: &'a Hunk) -> Vec<Line<'a>> {
    hunk.lines().map(Line::without_number).filter(|line| !line.text.trim().is_empty()).collect()
}

fn first_finding(matcher: &Matcher, lines: &[Line]) -> Option<Issue> {
    let of_kind = |kind| lines.iter().enumerate().filter(move |(_, line)| line.kind == kind);
    let finding = |(place, line): (usize, &Line)| {
        let next = lines[place + 1..].iter().filter(|next| next.kind != LineKind::Removed).map(|next| next.text);
        Some(Issue::new(matcher.message(line.text, next)?).at(line).severity(matcher.rule.severity))
    };
    match matcher.rule.side {
        Side::Added => of_kind(LineKind::Added).find_map(finding),
        // Code that is only moved or edited is not gone.
        Side::Removed if of_kind(LineKind::Added).any(|line| finding(line).is_some()) => None,
        Side::Removed => of_kind(LineKind::Removed).find_map(finding),
    }
}

fn extension(path: &str) -> String {
    path.rsplit(['.', '/']).next().unwrap_or_default().to_ascii_lowercase()
}

fn is_third_party(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, "vendor" | "node_modules" | "third_party" | "dist"))
        || [".min.", ".pb.", "_pb2.", ".generated.", "-lock.json", "-lock.yaml"].iter().any(|mark| path.contains(mark))
}

fn is_test(path: &str) -> bool {
    path.split(['/', '.', '_', '-']).any(|word| {
        matches!(word, "test" | "tests" | "spec" | "testdata" | "fixtures" | "conftest")
            || word.ends_with("Test")
            || word.ends_with("Tests")
    })
}

export_reviewer!(Rules);
