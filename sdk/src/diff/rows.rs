//! Walks a text by lines.

pub(super) fn without_ending(row: &str) -> &str {
    let row = row.strip_suffix('\n').unwrap_or(row);
    row.strip_suffix('\r').unwrap_or(row)
}

/// With its ending.
#[inline]
pub(super) fn first(text: &str) -> Option<&str> {
    let length = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1);
    (length > 0).then(|| &text[..length])
}

/// A place in the text, at the start of a line. A copy looks ahead.
#[derive(Clone, Copy, Default)]
pub(super) struct Rows<'a> {
    pub rest: &'a str,
    pub number: usize,
}

impl<'a> Rows<'a> {
    /// Without the spaces that terminals and mailers pad lines with. A name that has its own ends in a tab.
    pub fn next(&mut self) -> Option<&'a str> {
        let row = first(self.rest)?;
        self.rest = &self.rest[row.len()..];
        self.number += 1;
        Some(without_ending(row).trim_end_matches(' '))
    }

    pub fn peek(mut self) -> Option<&'a str> {
        self.next()
    }

    pub fn text_until(self, end: Self) -> &'a str {
        &self.rest[..self.rest.len() - end.rest.len()]
    }

    /// The names on a `---` and a `+++` line here, and the place after them.
    pub fn names(mut self) -> Option<(&'a str, &'a str, Self)> {
        if !self.rest.starts_with("--- ") {
            return None;
        }
        Some((self.next()?.strip_prefix("--- ")?, self.next()?.strip_prefix("+++ ")?, self))
    }

    pub fn at_hunk(self) -> bool {
        self.rest.starts_with("@@ ")
    }

    /// Whether git's own header comes before the next mail does.
    pub fn leads_to_git_header(mut self) -> bool {
        std::iter::from_fn(|| self.next()).take_while(|row| !begins_mail(row)).any(|row| row.starts_with("diff --git "))
    }

    /// Whether Subversion's list of changed properties is next.
    pub fn at_properties(self) -> bool {
        self.rest.trim_start_matches([' ', '\r', '\n']).starts_with("Property changes on: ")
    }
}

/// The first line of `git format-patch`, whose date is fixed.
pub(super) fn begins_mail(row: &str) -> bool {
    row.starts_with("From ") && row.ends_with(" Mon Sep 17 00:00:00 2001")
}
