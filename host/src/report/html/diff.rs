//! A diff as the page shows it. Of a huge one it keeps the start and the lines near remarks.

use std::collections::BTreeSet;

use reviewbox_sdk::diff::{Diff, Line, LineKind};
use serde::Serialize;

/// In bytes, for the lines that nobody remarked on.
const BUDGET: usize = 150_000;
/// What a line or a file costs beside its text.
const OVERHEAD: usize = 20;
const LONGEST_LINE: usize = 1000;
/// How many lines around a remark are always kept.
const NEARBY: u32 = 10;

#[derive(Serialize)]
pub struct ShownDiff {
    files: Vec<File>,
    omitted_lines: usize,
}

#[derive(Serialize)]
struct File {
    path: String,
    /// Where it was, if it was renamed or copied.
    old_path: Option<String>,
    binary: bool,
    /// These two count the lines that are left out too.
    added: usize,
    removed: usize,
    omitted_lines: usize,
    hunks: Vec<Hunk>,
}

#[derive(Serialize)]
struct Hunk {
    section: String,
    lines: Vec<(char, Option<u32>, Option<u32>, String)>,
}

impl ShownDiff {
    /// `remarks` are the files and lines of the comments and issues.
    pub fn new(text: &str, remarks: &BTreeSet<(&str, u32)>) -> Self {
        let mut left = BUDGET;
        let mut afford = |text: &str| {
            left = left.saturating_sub(text.len().min(LONGEST_LINE) + OVERHEAD);
            left > 0
        };
        let near_remark = |line: &Line| {
            let (from, to) = (line.number.saturating_sub(NEARBY), line.number.saturating_add(NEARBY));
            line.new_number.is_some() && remarks.range((line.path, from)..=(line.path, to)).next().is_some()
        };
        let mut shown = Self { files: Vec::new(), omitted_lines: 0 };
        for file in &Diff::parse(text).files {
            let is_listed = afford(file.path());
            let (mut hunks, mut omitted_lines) = (Vec::new(), 0);
            for hunk in &file.hunks {
                let lines: Vec<(bool, Line)> =
                    hunk.lines().map(|line| (afford(line.text) || near_remark(&line), line)).collect();
                omitted_lines += lines.iter().filter(|(kept, _)| !kept).count();
                hunks.extend(lines.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0).map(|run| Hunk {
                    section: cut(hunk.section, LONGEST_LINE),
                    lines: run.iter().map(|(_, line)| numbered(line)).collect(),
                }));
            }
            shown.omitted_lines += omitted_lines;
            if is_listed || !hunks.is_empty() {
                let (path, binary) = (file.path().to_owned(), file.is_binary);
                let old_path = file.old_path.clone().filter(|old| *old != path);
                let [added, removed] = [LineKind::Added, LineKind::Removed]
                    .map(|kind| file.lines().filter(|line| line.kind == kind).count());
                shown.files.push(File { path, old_path, binary, added, removed, omitted_lines, hunks });
            }
        }
        shown
    }
}

fn numbered(line: &Line) -> (char, Option<u32>, Option<u32>, String) {
    let sign = match line.kind {
        LineKind::Added => '+',
        LineKind::Removed => '-',
        LineKind::Context => ' ',
    };
    (sign, line.old_number, line.new_number, cut(line.text, LONGEST_LINE))
}

/// The text's first characters, and a word on the rest.
pub fn cut(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}… [{} more characters]", &text[..end], text[end..].chars().count()),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_diff_keeps_its_start_and_the_lines_near_a_remark() {
        let lines: String = (1..=50_000).map(|number| format!("+line {number}\n")).collect();
        let diff = format!("--- /dev/null\n+++ b/big.txt\n@@ -0,0 +1,50000 @@\n{lines}");
        let shown = ShownDiff::new(&diff, &BTreeSet::from([("big.txt", 40_000), ("other.txt", 30_000)]));
        let [start, near] = &shown.files[0].hunks[..] else { panic!("expected two runs of lines") };
        assert_eq!(start.lines[0], ('+', None, Some(1), "line 1".to_owned()));
        assert_eq!(near.lines[10], ('+', None, Some(40_000), "line 40000".to_owned()));
        assert_eq!((near.lines.len(), shown.files[0].added), (21, 50_000));
        assert_eq!(start.lines.len() + near.lines.len() + shown.omitted_lines, 50_000);
        assert!(serde_json::to_string(&shown).unwrap().len() < 2 * BUDGET);
    }
}
