//! The names that a change declares and uses, and the name that its files are imported by.

use std::collections::BTreeSet;

use reviewbox_sdk::diff::{Diff, FileDiff, LineKind, Status};
use reviewbox_sdk::pack::{FileKind, SourceFile};
use reviewbox_sdk::source::Symbol;

use super::code::{declared, is_comment, is_word, words};
use crate::change::{Change, around};

/// These keep a pattern that repeats the names within the host's limit.
const MOST_NAMES: usize = 60;
const MOST_BYTES: usize = 1100;
/// Enough for the lines that any budget shows.
const MOST_LINES: usize = 20_000;

pub const CONSTRUCTORS: [&str; 5] = ["__init__", "__post_init__", "constructor", "new", "default"];
const KEYWORDS: [&str; 24] = [
    "and", "assert", "async", "await", "catch", "elif", "for", "func", "function", "import", "main", "match", "not",
    "require", "return", "super", "switch", "this", "typeof", "while", "False", "None", "Self", "True",
];

/// A name, and the file that declares or uses it.
pub struct Name<'a> {
    pub word: &'a str,
    pub path: &'a str,
}

/// What was removed or redeclared comes first, since its users are the likeliest to break.
pub fn changed<'a>(change: &'a Change) -> Vec<Name<'a>> {
    let removed = sources(change).flat_map(|file| {
        let lines = file.lines().take(MOST_LINES).filter(|line| line.kind == LineKind::Removed);
        lines.filter_map(|line| Some(Name { word: declared(line.text)?, path: line.path }))
    });
    let files = change.files.iter().filter(|file| FileKind::of(file.path()) == FileKind::Source);
    first_distinct(removed.chain(files.flat_map(edited)))
}

fn edited<'a>(file: &'a SourceFile) -> impl Iterator<Item = Name<'a>> {
    file.changed_symbols().into_iter().map(|symbol| called_by(file, symbol))
}

/// Callers name the class of a constructor, and the function around a closure.
pub fn called_by<'a>(file: &'a SourceFile, symbol: &'a Symbol) -> Name<'a> {
    let is_unnamed = CONSTRUCTORS.contains(&&*symbol.name) || symbol.name.starts_with("__");
    let outer = around(file, symbol).next();
    let named = outer.filter(|outer| is_unnamed || outer.kind == symbol.kind).unwrap_or(symbol);
    Name { word: &named.name, path: file.path() }
}

/// What the added lines call, and the types and constants that they name.
pub fn used<'a>(change: &'a Change) -> Vec<Name<'a>> {
    used_in(sources(change).flat_map(FileDiff::added_lines).map(|line| (line.path, line.text)))
}

/// The same for any lines, each with its file's path.
pub fn used_in<'a>(lines: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Name<'a>> {
    let lines: Vec<_> = lines.take(MOST_LINES).filter(|(_, text)| !is_comment(text)).collect();
    let called = lines.iter().flat_map(|&(path, text)| {
        let before_brackets = text.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
        before_brackets.filter_map(|part| part.rsplit(|c| !is_word(c)).next()).map(move |word| Name { word, path })
    });
    let capitalised = lines.iter().flat_map(|&(path, text)| {
        let outside_strings = text.split(['"', '\'']).step_by(2).flat_map(words);
        outside_strings.filter(|word| word.starts_with(char::is_uppercase)).map(move |word| Name { word, path })
    });
    first_distinct(called.chain(capitalised))
}

fn sources<'a>(change: &'a Change) -> impl Iterator<Item = &'a FileDiff<'a>> {
    change.diffs.iter().copied().filter(|file| FileKind::of(file.path()) == FileKind::Source)
}

pub fn first_distinct<'a>(names: impl Iterator<Item = Name<'a>>) -> Vec<Name<'a>> {
    let (mut seen, mut bytes) = (BTreeSet::new(), 0);
    let is_telling = |word: &str| {
        (3..=80).contains(&word.len())
            && word.chars().all(is_word)
            && !KEYWORDS.contains(&word)
            && !CONSTRUCTORS.contains(&word)
            && !word.starts_with("__")
    };
    let names = names.filter(|name| is_telling(name.word) && seen.insert(name.word)).take(MOST_NAMES);
    let within_bytes = |name: &Name| {
        bytes += name.word.len() + 1;
        bytes <= MOST_BYTES
    };
    names.take_while(within_bytes).collect()
}

/// The words that other files import each changed file by.
pub fn modules<'a>(change: &'a Change) -> Vec<Name<'a>> {
    let paths = sources(change).map(FileDiff::path);
    paths.filter_map(|path| Some(Name { word: module(path)?, path })).take(MOST_NAMES / 2).collect()
}

/// The words that renamed files were imported by. An import that still has one is broken.
pub fn former_modules<'a>(diff: &'a Diff) -> Vec<Name<'a>> {
    let renamed = diff.files.iter().filter(|file| file.status == Status::Renamed);
    let former = renamed.filter_map(|file| {
        let word = module(file.old_path.as_deref()?).filter(|word| Some(*word) != module(file.path()))?;
        Some(Name { word, path: file.path() })
    });
    former.take(MOST_NAMES / 2).collect()
}

pub fn module(path: &str) -> Option<&str> {
    let mut parts = path.rsplit('/');
    let (stem, extension) = parts.next()?.rsplit_once('.')?;
    let is_folder = extension == "go" || matches!(stem, "__init__" | "index" | "mod" | "lib");
    let is_plain = |name: &&str| (1..=60).contains(&name.len()) && name.chars().all(|c| is_word(c) || "-.".contains(c));
    if is_folder { parts.next() } else { Some(stem) }.filter(is_plain)
}
