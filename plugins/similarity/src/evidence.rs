//! The one thing that shows, without understanding the code, that an issue is made up.

use reviewbox_sdk::{Diff, GroundTruth, Issue};

const IMPORTS: [&str; 5] = ["import", "require", "include", "use ", "from "];

/// Whether the issue is placed in a file that the reviewer can't have known of.
pub fn names_unseen_file(issue: &Issue, truth: &GroundTruth) -> bool {
    let Some(path) = issue.file.as_deref().filter(|_| truth.saw_only_context()) else { return false };
    // Reviewers also write `app.py:12`, `app.py, cart.py`, and `N/A` for no file.
    let mut names = path.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    let Some((name, (stem, _))) =
        names.rfind(|name| name.contains('.')).and_then(|name| Some((name, name.rsplit_once('.')?)))
    else {
        return false;
    };
    let imports = |line: &str| has_word(line, stem) && IMPORTS.iter().any(|word| line.contains(word));
    !has_word(truth.context(), name) && !truth.context().lines().any(imports) && !is_quoted(name, truth)
}

/// Git writes a path that isn't ASCII in escapes.
fn is_quoted(name: &str, truth: &GroundTruth) -> bool {
    !name.is_ascii() && Diff::parse(truth.context()).files.iter().any(|file| has_word(file.path(), name))
}

fn has_word(text: &str, word: &str) -> bool {
    let is_inside = |c: char| c.is_alphanumeric() || c == '_';
    // Preparing a search takes as long as the word, which a reviewer chooses, and there may be many short lines.
    text.len() >= word.len()
        && text
            .match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside))
}
