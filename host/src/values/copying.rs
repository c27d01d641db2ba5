//! Finds ground-truth wording in a review, since a component can embed a public dataset's answers.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::values::review::{Comment, Issue};
use crate::values::task::PullRequest;

/// Runs are found by their windows of this many words, so shorter ones count as none.
const WINDOW: usize = 5;

/// In lower case, which most words already are.
fn words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(|word| if word.contains(char::is_uppercase) { word.to_lowercase().into() } else { word.into() })
}

/// The most words in a row that an issue shares with the comments and not with the pull request.
/// Letter case and punctuation don't count.
pub fn longest_copy(issues: &[Issue], comments: &[Comment], pull_request: &PullRequest) -> usize {
    /// Stands for every word that no comment has.
    const OTHER: usize = 0;
    let mut numbers = HashMap::new();
    let mut number = |word| {
        let next = numbers.len() + 1;
        *numbers.entry(word).or_insert(next)
    };
    let comments: Vec<Vec<usize>> = comments.iter().map(|it| words(&it.body).map(&mut number).collect()).collect();
    let numbered = |text| words(text).map(|word| numbers.get(&word).copied().unwrap_or(OTHER)).collect::<Vec<_>>();
    let issues: Vec<Vec<usize>> = issues.iter().map(|issue| numbered(&issue.body)).collect();
    let in_comments: HashSet<&[usize]> = comments.iter().flat_map(|words| words.windows(WINDOW)).collect();
    let windows = issues.iter().flat_map(|words| words.windows(WINDOW));
    let mut secrets: HashSet<&[usize]> = windows.filter(|window| in_comments.contains(window)).collect();
    if secrets.is_empty() {
        return 0;
    }
    let public =
        [&pull_request.title, &pull_request.description, &pull_request.diff].map(|text| numbered(text)).concat();
    for window in public.windows(WINDOW).filter(|window| !window.contains(&OTHER)) {
        secrets.remove(window);
    }
    let longest_in = |words: &Vec<usize>| {
        let secret: Vec<bool> = words.windows(WINDOW).map(|window| secrets.contains(window)).collect();
        secret.split(|secret| !secret).map(<[bool]>::len).max().unwrap_or(0)
    };
    issues.iter().map(longest_in).max().filter(|&windows| windows > 0).map_or(0, |windows| windows + WINDOW - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn longest(issue: &str, comment: &str, diff: &str) -> usize {
        let issue = Issue { index: 0, body: issue.into(), file: None, line: None, end_line: None, severity: None };
        let comment = Comment { id: "c".into(), body: comment.into(), ..Comment::default() };
        longest_copy(&[issue], &[comment], &PullRequest { diff: diff.into(), ..PullRequest::default() })
    }

    #[test]
    fn counts_shared_words_that_the_diff_lacks() {
        let comment = "The lock is released before the write, so two callers race.";
        assert_eq!(longest("Note: the LOCK is released -- before the write! Fix it.", comment, ""), 7);
        assert_eq!(longest(comment, comment, ""), 11);
        assert_eq!(longest(comment, comment, &format!("+// {comment}")), 0);
        assert_eq!(longest("Two callers race on the lock.", comment, ""), 0);
    }
}
