//! Finds ground-truth wording in a review, since a component can embed a public dataset's answers.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::values::review::{Comment, Issue};
use crate::values::task::PullRequest;

/// Runs are found by their windows of this many words, so shorter ones count as none.
const WINDOW: usize = 5;

type Word<'a> = Cow<'a, str>;

/// In lower case, which most words already are.
fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(|word| if word.contains(char::is_uppercase) { word.to_lowercase().into() } else { word.into() })
}

/// The most words in a row that an issue shares with the comments and not with the pull request.
/// Letter case and punctuation don't count.
pub fn longest_copy(issues: &[Issue], comments: &[Comment], pull_request: &PullRequest) -> usize {
    let comments: Vec<Vec<Word>> = comments.iter().map(|comment| words(&comment.body).collect()).collect();
    let issues: Vec<Vec<Word>> = issues.iter().map(|issue| words(&issue.body).collect()).collect();
    let in_comments: HashSet<&[Word]> = comments.iter().flat_map(|words| words.windows(WINDOW)).collect();
    let shared = issues.iter().flat_map(|words| words.windows(WINDOW)).filter(|window| in_comments.contains(window));
    let mut is_secret: HashMap<&[Word], bool> = shared.map(|window| (window, true)).collect();
    if is_secret.is_empty() {
        return 0;
    }
    let mut window = Vec::new();
    for word in
        [&pull_request.title, &pull_request.description, &pull_request.diff].into_iter().flat_map(|text| words(text))
    {
        window.push(word);
        window.drain(..window.len().saturating_sub(WINDOW));
        if let Some((&known, _)) = is_secret.get_key_value(window.as_slice()) {
            is_secret.insert(known, false);
        }
    }
    let longest_in = |words: &Vec<Word>| {
        let secret: Vec<bool> = words.windows(WINDOW).map(|window| is_secret.get(window) == Some(&true)).collect();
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
