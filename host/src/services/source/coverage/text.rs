//! Reads a context of unknown layout as lines of code, each under the file that was last named.

use std::collections::HashSet;

use reviewbox_sdk::Diff;

/// A longer line is no heading.
const HEADING_BYTES: usize = 1000;

pub struct Row<'a> {
    /// None before the first heading.
    pub file: Option<&'a str>,
    /// Indentation, line numbers and marks.
    pub gutter: &'a str,
    pub key: &'a str,
}

/// Splits off all that a strategy might have put before the code. Where that takes the start of the
/// code too, it does so from both of the lines that are compared.
pub fn split_gutter(line: &str) -> (&str, &str) {
    let is_mark = |c| matches!(c, '+' | '-' | '|' | ':' | '>' | '*' | '│' | '→' | '\u{feff}');
    let key = line.trim_start_matches(|c: char| c.is_ascii_digit() || c.is_whitespace() || is_mark(c));
    (&line[..line.len() - key.len()], key.trim_end())
}

/// The lines that aren't blank. `paths` are the files that are known to exist.
pub fn rows<'a>(text: &'a str, paths: impl Iterator<Item = &'a str>) -> Vec<Row<'a>> {
    let paths = Paths::new(paths);
    let (mut rows, mut file) = (Vec::new(), None);
    for line in text.lines().filter(|line| !line.starts_with("\\ No newline")) {
        let found = paths.search_hit(line);
        file = found.map(|(path, _)| path).or_else(|| paths.heading(line)).or(file);
        let (gutter, key) = split_gutter(found.map_or(line, |(_, code)| code));
        if !key.is_empty() {
            rows.push(Row { file, gutter, key });
        }
    }
    rows
}

struct Paths<'a> {
    known: HashSet<&'a str>,
    extensions: HashSet<&'a str>,
    /// Known paths that are not single words.
    spaced: Vec<&'a str>,
}

impl<'a> Paths<'a> {
    fn new(paths: impl Iterator<Item = &'a str>) -> Self {
        const MOST_SPACED: usize = 1000;
        let paths: Vec<&str> = paths.filter(|path| !path.is_empty()).collect();
        Self {
            extensions: paths.iter().filter_map(|path| Some(path.rsplit_once('.')?.1)).collect(),
            // The commented files come last, and matter most.
            spaced: paths.iter().rev().copied().filter(|path| path.contains(is_break)).take(MOST_SPACED).collect(),
            known: paths.into_iter().collect(),
        }
    }

    /// `path:12:code`, as grep prints it.
    fn search_hit(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let (word, rest) = line.split_once(':').filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))?;
        Some((self.path(word).filter(|path| self.known.contains(path) || !path.contains(is_break))?, rest))
    }

    /// The file that a line such as `+++ b/a.py`, `### a.py`, `File: a.py` or `<file path="a.py">` begins.
    fn heading(&self, line: &'a str) -> Option<&'a str> {
        const OPENINGS: [&str; 11] = ["diff ", "+++ ", "--- ", "##", "==", "<", "**", "`", "[", "File", "file"];
        if line.len() > HEADING_BYTES {
            return None;
        }
        if !OPENINGS.iter().any(|opening| line.starts_with(opening)) {
            // A comment in bare code may mention a file, so here nothing else may be on the line.
            let alone = line.strip_prefix("# ").or(line.strip_prefix("// ")).unwrap_or(line).trim_end_matches(':');
            let is_word = !alone.contains(is_break) && !alone.starts_with(['+', '-']);
            return if is_word { self.path(alone) } else { self.known.get(alone).copied() };
        }
        if let Some(quoted) = line.strip_prefix("+++ ").or(line.strip_prefix("--- ")).filter(|it| it.starts_with('"')) {
            let header = format!("--- /dev/null\n+++ {quoted}\n@@ -0,0 +1 @@\n+\n");
            let unquoted = Diff::parse(&header).files.pop().and_then(|file| file.new_path).unwrap_or_default();
            return [&*unquoted, unquoted.trim_start_matches("a/")]
                .iter()
                .find_map(|path| self.known.get(*path))
                .copied();
        }
        let spaced = self.spaced.iter().copied().filter(|path| line.contains(path)).max_by_key(|path| path.len());
        let mut named = line.split(is_break).filter_map(|word| self.path(word));
        // A rename's header has the new name last.
        spaced.or_else(|| if line.starts_with("diff ") { named.next_back() } else { named.next() })
    }

    fn path(&self, word: &'a str) -> Option<&'a str> {
        let bare = ["a/", "b/", "./"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
        let looks_like_one = || {
            let Some((stem, extension)) = bare.rsplit_once('.') else { return false };
            let is_extension = (1..=5).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_lowercase());
            self.extensions.contains(extension) || (is_extension && stem.contains('/') && !stem.starts_with('/'))
        };
        self.known.get(word).or(self.known.get(bare)).copied().or_else(|| looks_like_one().then_some(bare))
    }
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || matches!(c, '`' | '"' | '\'' | '<' | '>' | '[' | ']' | '(' | ')' | '*' | ':' | ',' | '=')
}
