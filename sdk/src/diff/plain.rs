//! Undoes what terminals and old editors do to a diff.

use std::borrow::Cow;

const HEADERS: [&str; 3] = ["diff -", "+++ ", "@@ -"];
const COLOUR: &str = "\u{1b}[";

/// The text without git's colours, and with line feeds if its lines end in lone carriage returns.
///
/// A diff that has either only inside its hunks is left as it is, since there they are the files' own.
pub fn plain(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.split(['\n', '\r']).any(is_coloured_header) {
        text = without_colours(&text).into();
    }
    if text.lines().any(joins_headers) {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text
}

/// Whether a line is, or holds, a header that only [`plain`] would reveal.
pub(super) fn hides_header(row: &str) -> bool {
    is_coloured_header(row) || joins_headers(row)
}

fn is_header(row: &str) -> bool {
    HEADERS.iter().any(|start| row.starts_with(start))
}

fn is_coloured_header(row: &str) -> bool {
    row.starts_with(COLOUR) && is_header(&without_colours(row))
}

fn joins_headers(row: &str) -> bool {
    let in_hunk = row.starts_with(['+', '-', ' ']) && !row.starts_with("--- ");
    row.split('\r').skip(1).any(|part| if in_hunk { part.starts_with("diff --git ") } else { is_header(part) })
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split(COLOUR);
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix(['m', 'K']) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend([COLOUR, part]),
        }
    }
    plain
}
