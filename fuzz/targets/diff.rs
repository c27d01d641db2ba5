//! Any text parses, and a diff without problems has the lines that its headers count.
#![no_main]

use reviewbox_sdk::diff::{self, Diff};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = diff::plain(text);
    let diff = Diff::parse(&text);
    for hunk in diff.files.iter().flat_map(|file| &file.hunks) {
        let old = hunk.lines().filter(|line| line.old_number.is_some()).count();
        let new = hunk.lines().filter(|line| line.without_number().new_number.is_some()).count();
        assert!(!diff.problems.is_empty() || (old, new) == (hunk.old_len as usize, hunk.new_len as usize));
    }
});
