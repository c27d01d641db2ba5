use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn a_file_keeps_its_text_and_numbers_its_lines() {
    let diff = Diff::parse("Changes:\n--- a/x\n+++ b/x\n@@ -1,2 +4,2 @@ fn x()\n\n-a\n+b\n```\n");
    let file = &diff.files[0];
    assert_eq!((file.header, file.hunks[0].section), ("--- a/x\n+++ b/x\n", "fn x()"));
    assert_eq!(file.text, [file.header, file.hunks[0].text].concat());
    let numbers: Vec<_> = file.lines().map(|line| (line.old_number, line.new_number)).collect();
    assert_eq!(numbers, [(Some(1), Some(4)), (Some(2), None), (None, Some(5))]);
}

/// Quadratic work on any of these would take hours.
#[test]
fn huge_hostile_input_takes_one_pass() {
    const TIMES: usize = 100_000;
    let long_path = format!("--- a/x\n+++ b/{}\n", "p".repeat(4_000_000));
    for (start, piece, lines) in [
        (long_path.as_str(), "@@ -0,0 +1 @@\n+a\n", TIMES),
        ("", "@@ -1,4000000000 +1,4000000000 @@\n\n\n", 0),
        ("@@ -1,4000000000 +4294967295,4000000000 @@\n", "--- a\n+++ b\n", 2 * TIMES),
        ("diff --git ", "a/x b/y \"", 0),
        ("diff --git a/x b/x\n", "rename from x\n", 0),
        ("", "From 1 Mon Sep 17 00:00:00 2001\n", 0),
        ("", " some/file | 1 +\nOnly in a: b\n", 0),
        ("", "\u{1b}[", 0),
    ] {
        let text = start.to_owned() + &piece.repeat(TIMES);
        let diff = Diff::parse(&text);
        assert_eq!(diff.lines().count(), lines, "{piece}");
        assert!(diff.problems.len() <= 100);
    }
}

const PIECES: &[&str] = &[
    "diff --git ",
    "--- ",
    "+++ ",
    "@@ -",
    " +",
    " @@",
    "@@ -1,2 +1,2 @@\n",
    "1",
    "4294967295",
    ",",
    "a/",
    "b/",
    "\"",
    "\\",
    "\\ x",
    "\\377",
    "é",
    " ",
    "+",
    "-",
    "\n",
    "\n",
    "\n",
    "\r",
    "\t",
    "/dev/null",
    "rename to ",
    "Binary files ",
    " and ",
    " differ",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn any_text_parses_and_whole_hunks_match_their_headers(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60)) {
        let text = pieces.concat();
        for hunk in Diff::parse(&text).files.iter().flat_map(|file| &file.hunks) {
            let old = hunk.lines().filter_map(|line| line.old_number).count();
            let new = hunk.lines().filter_map(|line| line.new_number).count();
            prop_assert_eq!(hunk.is_complete, (old, new) == (hunk.old_len as usize, hunk.new_len as usize));
        }
    }

    #[test]
    fn written_lines_come_back(rows in prop::collection::vec("[-+ ](-- |\\+\\+ |@@ |\\\\ )?[a-zé]{0,3}", 1..12)) {
        prop_assume!(rows.iter().any(|row| !row.starts_with(' ')));
        let count = |other| rows.iter().filter(|row| !row.starts_with(other)).count();
        let file = format!("--- a/x\n+++ b/x\n@@ -1,{} +1,{} @@\n{}\n", count('+'), count('-'), rows.join("\n"));
        let text = [file.clone(), file.replace("/x\n", "/y\n")].concat();
        let diff = Diff::parse(&text);
        prop_assert_eq!(&diff.problems, &[]);
        prop_assert!(diff.lines().map(|line| line.text).eq(rows.iter().chain(&rows).map(|row| &row[1..])));
    }
}
