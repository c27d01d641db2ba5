//! Works out a file's paths and status from its header lines.

use super::{FileDiff, Status};

const NO_FILE: &str = "/dev/null";
/// How the ids of no blob and of the empty one begin, under SHA-1 and SHA-256.
const NO_CONTENT: [&str; 3] = ["0000000", "e69de29", "473a0f4"];
/// How many separators are tried as the one between two names.
const MAX_SPLITS: usize = 32;

/// What the header lines have said so far.
#[derive(Default)]
pub(super) struct Header {
    /// As written, so perhaps with a prefix such as `a/`.
    old: Option<String>,
    new: Option<String>,
    /// From `rename` and `copy` lines, which have no prefix.
    from: Option<String>,
    to: Option<String>,
    status: Option<Status>,
    is_binary: bool,
    is_git: bool,
    changes_mode: bool,
    /// Whether the `index` line names any content, if there is one.
    has_content: Option<bool>,
}

impl Header {
    /// From what follows `diff --git `.
    pub fn git(names: &str) -> Self {
        let (old, new) = split_names(names, " ");
        Self { old: Some(unquote(old)), new: Some(unquote(new)), is_git: true, ..Self::default() }
    }

    /// Takes in one of git's extended header lines, or returns false.
    pub fn extend(&mut self, row: &str) -> bool {
        const IGNORED: [&str; 3] = ["old mode ", "similarity index ", "dissimilarity index "];
        for (verb, status) in [("rename ", Status::Renamed), ("copy ", Status::Copied)] {
            match row.strip_prefix(verb).and_then(|rest| rest.split_once(' ')) {
                Some(("from", path)) => self.from = Some(unquote(path)),
                Some(("to", path)) => self.to = Some(unquote(path)),
                _ => continue,
            }
            self.status = Some(status);
            return true;
        }
        if row.starts_with("new file mode ") {
            self.status = Some(Status::Added);
        } else if row.starts_with("deleted file mode ") {
            self.status = Some(Status::Deleted);
        } else if row.starts_with("new mode ") {
            self.changes_mode = true;
        } else if let Some(blobs) = row.strip_prefix("index ") {
            let is_empty = |blob: &str| NO_CONTENT.iter().any(|start| blob.starts_with(start));
            self.has_content = Some(!blobs.split("..").all(is_empty));
        } else if row == "GIT binary patch" {
            self.is_binary = true;
        } else {
            return self.binary(row) || IGNORED.iter().any(|start| row.starts_with(start));
        }
        true
    }

    /// Takes in `Binary files X and Y differ`, or returns false.
    pub fn binary(&mut self, row: &str) -> bool {
        let Some(names) = row.strip_prefix("Binary files ").and_then(|rest| rest.strip_suffix(" differ")) else {
            return false;
        };
        if self.old.is_none() {
            let (old, new) = split_names(names, " and ");
            self.names(old, new);
        }
        self.is_binary = true;
        true
    }

    /// Takes in what follows `--- ` and `+++ `.
    pub fn names(&mut self, old: &str, new: &str) {
        for (name, slot, status) in [(old, &mut self.old, Status::Added), (new, &mut self.new, Status::Deleted)] {
            // A timestamp may follow a tab.
            match name.split_once('\t').unwrap_or((name, "")) {
                (NO_FILE, _) | (_, "(nonexistent)") => self.status = Some(status),
                (name, _) => *slot = Some(unquote(name)),
            }
        }
    }

    /// Whether git's header speaks of a change that only hunks could show.
    pub fn promises_hunks(&self) -> bool {
        self.is_git && !self.is_binary && self.has_content.unwrap_or(self.status.is_none() && !self.changes_mode)
    }

    pub fn into_file(self, text: &str) -> FileDiff<'_> {
        let (old, new) = without_prefixes(self.old.as_deref(), self.new.as_deref(), self.is_git);
        let status = self.status.unwrap_or(Status::Modified);
        FileDiff {
            old_path: self.from.or(old.map(str::to_owned)).filter(|_| status != Status::Added),
            new_path: self.to.or(new.map(str::to_owned)).filter(|_| status != Status::Deleted),
            status,
            is_binary: self.is_binary,
            hunks: Vec::new(),
            header: text,
            text,
        }
    }
}

/// Splits two names that may themselves hold the separator.
pub(super) fn split_names<'a>(names: &'a str, separator: &str) -> (&'a str, &'a str) {
    let split_at = |at: usize| Some((names.get(..at)?, names.get(at..)?.strip_prefix(separator)?));
    let same_file = |(old, new): &(&str, &str)| {
        let (old, new) = without_prefixes(Some(old.trim_matches('"')), Some(new.trim_matches('"')), true);
        old == new
    };
    let middle = names.len().saturating_sub(separator.len()) / 2;
    let places = std::iter::once(middle).chain(names.match_indices(separator).take(MAX_SPLITS).map(|(at, _)| at));
    places
        .filter_map(split_at)
        .find(same_file)
        .or_else(|| ["\"b/", "b/", ""].iter().find_map(|start| split_at(names.find(&format!("{separator}{start}"))?)))
        .unwrap_or((names, names))
}

/// Prefixes always differ between the sides, which tells them from a folder named `a`.
pub(super) fn without_prefixes<'a>(
    old: Option<&'a str>,
    new: Option<&'a str>,
    is_git: bool,
) -> (Option<&'a str>, Option<&'a str>) {
    let split = |path: Option<&'a str>| {
        path?.split_once('/').filter(|(prefix, _)| matches!(*prefix, "a" | "b" | "c" | "i" | "o" | "w" | "1" | "2"))
    };
    match (split(old), split(new)) {
        (Some((left, old)), Some((right, new))) if left != right => (Some(old), Some(new)),
        (Some(("a", old)), None) if new.is_none() => (Some(old), None),
        (None, Some(("b", new))) if old.is_none() => (None, Some(new)),
        _ => match old.zip(new).and_then(|(old, new)| shared_path(old, new, is_git)) {
            Some(path) => (Some(path), Some(path)),
            None => (old, new),
        },
    }
}

/// What two names end in. Git's name one file, under any prefixes. Others may differ in one folder, as for `patch -p1`.
fn shared_path<'a>(old: &'a str, new: &'a str, is_git: bool) -> Option<&'a str> {
    const ENDS: [char; 2] = ['/', ':'];
    if !is_git {
        let (old_rest, new_rest) = (old.split_once('/')?.1, new.split_once('/')?.1);
        return (old != new && old_rest == new_rest).then_some(new_rest);
    }
    let shared = old.rsplit(ENDS).zip(new.rsplit(ENDS)).take_while(|(old, new)| old == new);
    let len = shared.map(|(part, _)| part.len() + 1).sum::<usize>().checked_sub(1)?;
    new.get(new.len() - len..).filter(|path| !path.is_empty())
}

/// Undoes git's C-style quoting.
pub(super) fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.to_owned();
    };
    let mut bytes = quoted.bytes().peekable();
    let mut path = Vec::with_capacity(quoted.len());
    while let Some(byte) = bytes.next() {
        let escaped = if byte == b'\\' { bytes.next() } else { None };
        path.push(match escaped {
            None => byte,
            Some(b'a') => 0x07,
            Some(b'b') => 0x08,
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'v') => 0x0b,
            Some(b'f') => 0x0c,
            Some(b'r') => b'\r',
            Some(first @ b'0'..=b'3') => std::iter::from_fn(|| bytes.next_if(|digit| matches!(digit, b'0'..=b'7')))
                .take(2)
                .fold(first - b'0', |value, digit| value * 8 + (digit - b'0')),
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&path).into_owned()
}
