use super::*;
use crate::values::digest::Digest;

/// The places of issues with these paths, and how many were not placed.
fn placed(paths: &str) -> (String, usize) {
    let changed = ["shop/cart.py", "setup.py", "shop/mod.rs", "till/mod.rs", "b/odd.py", "docs/a b:1"];
    let diff = changed.map(|path| format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-a\n+b\n")).concat()
        + "diff --git a/shop/vat.py b/shop/tax.py\nrename from shop/vat.py\nrename to shop/tax.py\n";
    let task = TaskInfo {
        id: "shop__7".into(),
        file_stem: "shop__7".into(),
        repo: Some("acme/store".into()),
        pr_number: None,
        difficulty: None,
        language: None,
        input_digest: Digest::of(""),
        clean: false,
        benchmark: None,
    };
    let mut issues: Vec<Issue> =
        paths.split(" | ").map(|path| Issue { file: Some(path.into()), ..Issue::default() }).collect();
    let unplaced = place(&mut issues, &diff, Some(&task));

    let mut again = issues.clone();
    assert_eq!((place(&mut again, &diff, Some(&task)), &again), (unplaced, &issues), "{paths}");
    let show = |issue: &Issue| {
        let lines = issue.line.into_iter().chain(issue.end_line).map(|line| line.to_string());
        issue.file.clone().into_iter().chain(lines).collect::<Vec<_>>().join(" ")
    };
    (issues.iter().map(show).collect::<Vec<_>>().join(" | "), unplaced)
}

#[test]
fn a_changed_file_is_found_however_it_is_written() {
    let spellings = r"shop/cart.py | b/shop/cart.py | a/shop/cart.py | ./shop/cart.py | /shop/cart.py | cart.py |
        shop\cart.py | .\shop\Cart.py | `shop/cart.py` | tests/../shop//cart.py | ../shop/cart.py |
        store/shop/cart.py | acme/store/shop/cart.py | C:\src\shop\cart.py | file:///my%20work/shop/cart.py |
        https://git.test/acme/store/blob/main/shop/cart.py";
    for path in spellings.split('|').map(str::trim) {
        assert_eq!(placed(path), ("shop/cart.py".into(), 0), "{path}");
    }
}

#[test]
fn lines_leave_the_path() {
    for (path, place) in [
        ("cart.py:8", "shop/cart.py 8"),
        ("shop/cart.py:8:15", "shop/cart.py 8"),
        ("shop/cart.py:8-11", "shop/cart.py 8 11"),
        ("shop/cart.py#L8-L11", "shop/cart.py 8 11"),
        (r"C:\src\shop\cart.py(8,15)", "shop/cart.py 8"),
        ("`shop/cart.py`, line 8", "shop/cart.py 8"),
        ("shop/cart.py (lines 8-11)", "shop/cart.py 8 11"),
        ("b/shop/vat.py:4", "shop/tax.py 4"),
        ("docs/a b:1", "docs/a b:1"),
    ] {
        assert_eq!(placed(path), (place.into(), 0), "{path}");
    }
}

#[test]
fn other_files_stay_other_files_and_are_counted() {
    for (paths, places, unplaced) in [
        ("mod.rs | art.py | vendor/setup.py | b/odd.py", "mod.rs | art.py | vendor/setup.py | b/odd.py", 3),
        ("file:///w/shop/shop/cart.py | file:///w/shop/lib/x.py", "shop/cart.py | lib/x.py", 1),
        ("/r/vendor/setup.py | /r/shop/cart.py", "vendor/setup.py | shop/cart.py", 1),
        ("data/sources/shop__7/head/vendor/setup.py", "vendor/setup.py", 1),
        ("/checkouts/shop__7/lib/x.py", "lib/x.py", 1),
        ("/home/me/store/lib/x.py", "lib/x.py", 1),
        ("/elsewhere/x.py:3", "/elsewhere/x.py 3", 1),
    ] {
        assert_eq!(placed(paths), (places.into(), unplaced), "{paths}");
    }
}
