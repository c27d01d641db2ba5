use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::source::{ReadError, Symbol, SymbolKind};
use crate::{PullRequest, Revision, tokens};

const DIFF: &str = "\
--- a/pay.py
+++ b/pay.py
@@ -13 +3 @@ def pay():
-    b = 1
+    b = 2
";
const HEAD: &str = "def pay():\n    a = 1\n    b = 2\n    return a + b\n\nlimit = 9\n";

fn pull_request(head: &str) -> PullRequest {
    let pay = Symbol::new(SymbolKind::Function, "pay", "def pay()", 1..=4);
    PullRequest::new(DIFF).with_file(Revision::Head, "pay.py", head).with_outline(Revision::Head, "pay.py", [pay])
}

fn changes(diff: &str, budget: usize) -> String {
    let diff = Diff::parse(diff);
    let mut pack = Pack::new(&diff, budget);
    let code = pack.section("", Style::Diff);
    pack.show_changes(code);
    pack.finish()
}

fn added(path: &str, lines: &[String]) -> String {
    let body: String = lines.iter().map(|line| format!("+{line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{body}", lines.len())
}

#[test]
fn a_function_grows_around_its_hunk_and_no_line_comes_twice() {
    let text = DIFF.replace("-13", "-3");
    let diff = Diff::parse(&text);
    let file = SourceFile::read(&pull_request(HEAD), &diff, "pay.py").unwrap().unwrap();
    assert_eq!(file.changed_symbols()[0].name, "pay");
    assert_eq!((file.symbol_at(6), file.line_count()), (None, 6));
    let mut pack = Pack::new(&diff, 1000);
    let code = pack.section("## Code", Style::Marked);
    pack.section("## Unused", Style::Listing);
    let more = pack.section("## More", Style::Listing);
    pack.show_changes(code);
    assert!(pack.show(code, &file, 2..=4) && pack.show(more, &file, 1..=99));
    let expected = "\
## Code
--- a/pay.py
+++ b/pay.py
@@ -2,3 +2,3 @@
 2|     a = 1
- |     b = 1
+3|     b = 2
 4|     return a + b

## More
### pay.py
1| def pay():
...
5|
6| limit = 9
";
    assert_eq!(pack.finish(), expected);
}

#[test]
fn sources_that_are_stale_or_missing_are_never_shown_as_the_change() {
    let diff = Diff::parse(DIFF);
    for head in [&format!("# moved\n{HEAD}"), ""] {
        assert!(SourceFile::read(&pull_request(head), &diff, "pay.py").unwrap().is_none());
    }
    assert!(SourceFile::read(&pull_request(HEAD), &diff, "gone.py").unwrap().is_none());
    let error = SourceFile::read(&PullRequest::new(DIFF).without_sources("offline"), &diff, "pay.py").unwrap_err();
    assert_eq!(error, ReadError::Unavailable("offline".into()));
}

#[test]
fn source_comes_before_tests_and_lock_files() {
    let lines = vec!["total = total + 1".to_owned(); 9];
    let diff = ["Cargo.lock", "tests/a.py", "a.py"].map(|path| added(path, &lines)).concat();
    let notice = "\nChanged files left out for lack of room:\nCargo.lock\ntests/a.py\n";
    assert_eq!(changes(&diff, 80), added("a.py", &lines) + notice);
    assert_eq!(changes(&diff, 1000), diff);
}

#[test]
fn code_about_locks_is_no_lock_file() {
    assert_eq!(["pnpm-lock.yaml", "src/session-lock.ts"].map(FileKind::of), [FileKind::Generated, FileKind::Source]);
}

#[test]
fn a_large_hunk_is_cut_between_functions() {
    let function =
        |n| [format!("def f{n}():"), "    a = 1".into(), String::new(), format!("    return {n}"), String::new()];
    let text = changes(&added("a.py", &(0..100).flat_map(function).collect::<Vec<_>>()), 100);
    assert!(text.contains("def f3()") && text.ends_with("a.py (in part)\n"), "{text}");
    assert_eq!(text.matches("def ").count(), text.matches("return ").count());
    assert_eq!(Diff::parse(&text).problems, []);
}

#[test]
fn names_that_cannot_fit_are_counted() {
    let diff: String = (0..500).map(|n| added(&format!("file{n}.py"), &["a = 1".into(), "b = 2".into()])).collect();
    let text = changes(&diff, 200);
    let counted: usize = text.lines().last().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    assert_eq!(text.matches(".py").count() + counted, 500);
    assert!(text.contains("+a = 1"));
}

#[test]
fn very_many_names_leave_most_of_the_room_to_code() {
    let lines = vec!["total = total + 1".to_owned(); 9];
    let path = |n: usize| format!("{}/billing/invoices/module_{n}.py", if n < 150 { "tests" } else { "src" });
    let diff: String = (0..300).map(|n| added(&path(n), &lines)).collect();
    for budget in [1000, 2000, 2700, 3000, 4000] {
        let text = changes(&diff, budget);
        let (code, notice) = text.split_once("Changed files left out").unwrap();
        assert!(tokens(code) >= budget * 2 / 3, "{budget}: {}", tokens(code));
        assert!(notice.lines().nth(1).unwrap().starts_with("src/"), "{notice}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_budget_holds_and_every_file_is_accounted_for(
        files in prop::collection::vec(prop::collection::vec("(def )?[ a-zé語]{0,30}", 1..30), 0..8),
        shows in prop::collection::vec((0..8_usize, 0..30_u32, 0..30_u32, any::<bool>()), 0..12),
        style in prop::sample::select(&[Style::Diff, Style::Marked][..]),
        budget in 0..500_usize,
    ) {
        let path = |index: usize| format!("dir/é{index}.py");
        let text: String = files.iter().enumerate().map(|(index, lines)| added(&path(index), lines)).collect();
        let pull_request = files.iter().enumerate().fold(PullRequest::new(""), |pull_request, (index, lines)| {
            pull_request.with_file(Revision::Head, &path(index), lines.join("\n") + "\n")
        });
        let diff = Diff::parse(&text);
        let mut pack = Pack::new(&diff, budget);
        let (code, listing) = (pack.section("## Code", style), pack.section("## More", Style::Listing));
        pack.write(listing, "Some words.");
        for (index, first, last, as_listing) in shows {
            if let Some(file) = SourceFile::read(&pull_request, &diff, &path(index)).unwrap() {
                pack.show(if as_listing { listing } else { code }, &file, first..=last);
            }
        }
        pack.show_changes(code);
        let text = pack.finish();
        prop_assert!(tokens(&text) <= budget);
        let shown = Diff::parse(&text);
        prop_assert_eq!(&shown.problems, &[]);
        for (index, lines) in files.iter().enumerate().filter(|_| budget >= 35) {
            let path = path(index);
            let is_whole = shown.file(&path).is_some_and(|file| file.added_lines().count() == lines.len());
            let is_named = text.split("lack of room:").nth(1).is_some_and(|notice| notice.contains(&path));
            prop_assert!(is_whole != is_named, "{} in {}", path, text);
        }
    }
}
