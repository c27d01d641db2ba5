//! Finds the change to review: in a file, on standard input, or in the current git repository.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use reviewbox_sdk::diff::{self, Diff};

use super::findings::inert;
use crate::front::terminal;
use crate::sandbox::Change;
use crate::services::source::{Sources, git};
use crate::storage::input;
use crate::values::task::PullRequest;
use crate::values::words::{hinted, some_of};

/// None when nothing has changed. `about` has all but the diff.
pub fn read(named: Option<&str>, about: PullRequest) -> Result<Option<Change>> {
    let piped = match named {
        None if is_piped() => Some(read_stdin()?),
        Some("-") => Some(read_stdin()?),
        _ => None,
    };
    // A bare diff is taken to be of the working tree, for a plugin that reads the source.
    let working_tree = || Sources::of_repository(".", "HEAD", None);
    let (name, diff, sources) = match (piped, named) {
        (Some(diff), _) => ("standard input", diff, working_tree()),
        (None, Some(path)) if Path::new(path).exists() && !Path::new(path).is_dir() => {
            // A pull request could else bring a file named `origin/main...HEAD`, to be reviewed in its place.
            if ends(path).is_ok() && !is_untracked(path) {
                let advice = format!("write ./{path} for the file, or name the commits by their ids");
                return Err(hinted(anyhow!("{path} is both a file and a git range"), advice));
            }
            (path, read_diff(path, fs_err::File::open(path)?)?, working_tree())
        }
        (None, range) => {
            let cause = range.map_or("there is no commit here to compare the working tree with".to_owned(), |range| {
                format!("{range} is neither a file nor a git range here")
            });
            let range = range.unwrap_or("HEAD");
            let (diff, sources) = of_range(range).map_err(|error| hinted(error.context(cause), advice()))?;
            (range, diff, sources)
        }
    };
    if diff.trim().is_empty() {
        terminal::note(format!("there are no changes to review in {name}"));
        return Ok(None);
    }
    check(name, &diff)?;
    Ok(Some(Change { pull_request: Arc::new(PullRequest { diff, ..about }), sources: Arc::new(sources) }))
}

fn is_untracked(path: &str) -> bool {
    git_text(&["ls-files", "-z", "--others", "--", path]).is_ok_and(|listed| listed.strip_suffix('\0') == Some(path))
}

fn advice() -> &'static str {
    match git_text(&["rev-parse", "--is-shallow-repository"]).as_deref().map(str::trim) {
        Ok("true") => "this clone is shallow; get both ends and their history, as with `git fetch --unshallow`",
        _ => "give a diff file, `-`, or a range such as main...HEAD",
    }
}

/// A diff that is read only in part would pass a gate with the rest unseen.
fn check(name: &str, text: &str) -> Result<()> {
    let diff = Diff::parse(text);
    let unseen: Vec<String> = diff.unseen.iter().map(ToString::to_string).collect();
    let error = match diff.problems.first() {
        Some(problem) => anyhow!("{name}:{}: {}", problem.line, problem.kind),
        None if !diff.files.is_empty() => return Ok(()),
        None if unseen.is_empty() => anyhow!("{name} has no unified diff"),
        None => anyhow!("{name} has no unified diff, and only names {}", inert(&some_of(&unseen))),
    };
    Err(hinted(error, "make one with `git diff` or `diff -u`"))
}

/// Whether standard input is a pipe or a file, and not a terminal or /dev/null.
fn is_piped() -> bool {
    #[cfg(unix)]
    return rustix::fs::fstat(std::io::stdin())
        .is_ok_and(|stat| rustix::fs::FileType::from_raw_mode(stat.st_mode) != rustix::fs::FileType::CharacterDevice);
    #[cfg(not(unix))]
    return !std::io::IsTerminal::is_terminal(&std::io::stdin());
}

fn read_stdin() -> Result<String> {
    read_diff("standard input", std::io::stdin())
}

fn read_diff(name: &str, reader: impl Read) -> Result<String> {
    Ok(diff::plain(&input::read_lossy(name, reader)?).into_owned())
}

/// As `git diff` reads it: `A..B`, `A...B` from where they parted, or `A` against the working tree.
fn ends(range: &str) -> Result<(String, Option<String>)> {
    Ok(match (range.split_once("..."), range.split_once("..")) {
        (Some((base, head)), _) => {
            let head = commit(head)?;
            let parting = git_text(&["merge-base", &commit(base)?, &head]).ok().context("its ends share no history")?;
            (parting.trim().to_owned(), Some(head))
        }
        (None, Some((base, head))) => (commit(base)?, Some(commit(head)?)),
        (None, None) => (commit(range)?, None),
    })
}

fn of_range(range: &str) -> Result<(String, Sources)> {
    let (base, head) = ends(range)?;
    if head.is_none() {
        let untracked =
            git_text(&["ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory"])?;
        let untracked: Vec<&str> = untracked.lines().collect();
        if !untracked.is_empty() {
            terminal::warn(format!(
                "untracked files are not reviewed ({}); `git add -N` includes them",
                inert(&some_of(&untracked))
            ));
        }
    }
    // The flags undo settings that would change the diff's form.
    let mut arguments = vec![
        "diff",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-relative",
        "--submodule=short",
        "--ignore-submodules=none",
        "--src-prefix=a/",
        "--dst-prefix=b/",
        &base,
    ];
    arguments.extend(head.as_deref());
    arguments.push("--");
    // The change's own .gitattributes could else mark its files as binary, which hides their lines.
    let diff = git::output(git::command().env("GIT_ATTR_SOURCE", &base).args(&arguments))?;
    Ok((String::from_utf8_lossy(&diff).into_owned(), Sources::of_repository(".", &base, head.as_deref())))
}

fn commit(revision: &str) -> Result<String> {
    ensure!(!revision.starts_with('-'), "a revision can't begin with a dash");
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    Ok(git_text(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")])?.trim().to_owned())
}

fn git_text(arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git::output(git::command().args(arguments))?).into_owned())
}
