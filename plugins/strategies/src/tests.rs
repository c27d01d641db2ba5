use reviewbox_sdk::source::{Symbol, SymbolKind};
use reviewbox_sdk::{PullRequest, Result, Revision, tokens};

use crate::layered::{self, Config};
use crate::links::code::declared;
use crate::{marked, related};

const DIFF: &str = "\
--- a/shop/pay.py
+++ b/shop/pay.py
@@ -4 +4 @@
-    total = order.net
+    total = add_tax(order.net)
";

fn pull_request() -> PullRequest {
    let files = [
        (
            "shop/pay.py",
            "from shop.tax import add_tax\n\ndef charge(order):\n    total = add_tax(order.net)\n    return send(total)\n",
            "charge",
            3..=5,
        ),
        ("shop/tax.py", "def add_tax(net):\n    return net * 1.2\n", "add_tax", 1..=2),
        (
            "web/cart.py",
            "from shop.pay import charge\ndef checkout(cart):\n    audit(cart)\n    charge(cart.order)\n",
            "checkout",
            2..=4,
        ),
        ("power/cell.py", "def charge(cell):\n    return charge(cell.next)\n", "charge", 1..=2),
        (
            "tests/test_pay.py",
            "from shop.pay import charge\ndef test_charges():\n    charge(ORDER)\n",
            "test_charges",
            2..=3,
        ),
    ];
    files.into_iter().fold(PullRequest::new(DIFF).with_title("Add tax"), |pull_request, (path, text, name, lines)| {
        let symbol = Symbol::new(SymbolKind::Function, name, &format!("def {name}()"), lines);
        pull_request.with_file(Revision::Head, path, text).with_outline(Revision::Head, path, [symbol])
    })
}

/// A, B, C, marked and related.
fn all(pull_request: &PullRequest, budget: Option<usize>) -> [Result<String>; 5] {
    let [a, b, c] = [Config::A, Config::B, Config::C].map(|config| layered::build(pull_request, config, budget));
    [a, b, c, marked::build(pull_request, budget), related::build(pull_request, budget)]
}

#[test]
fn each_strategy_shows_its_own_layers() {
    let texts = all(&pull_request(), None).map(Result::unwrap);
    for (what, expected) in [
        ("total = add_tax(order.net)", [true, true, true, true, true]),
        ("return send(total)", [false, true, true, true, true]),
        ("charge(cart.order)", [false, true, true, false, true]),
        ("shop/pay.py is imported by web/cart.py", [false, true, true, false, false]),
        ("def test_charges()", [false, false, true, false, true]),
        ("audit(cart)", [false, false, false, false, true]),
        ("return net * 1.2", [false, false, false, false, true]),
        ("power/cell.py", [false; 5]),
    ] {
        assert_eq!(texts.each_ref().map(|text| text.contains(what)), expected, "{what} in {texts:#?}");
    }
}

#[test]
fn related_follows_links_a_second_step_and_no_further() {
    let files = [
        ("shop/mail.py", "def send(total):\n    return render(total)\n", "send"),
        ("shop/page.py", "def render(total):\n    return escape(total)\n", "render"),
        ("shop/html.py", "def escape(text):\n    return text\n", "escape"),
        ("web/route.py", "def post(request):\n    checkout(request.cart)\n", "post"),
    ];
    let pull_request = files.into_iter().fold(pull_request(), |pull_request, (path, text, name)| {
        let symbol = Symbol::new(SymbolKind::Function, name, "", 1..=2);
        pull_request.with_file(Revision::Head, path, text).with_outline(Revision::Head, path, [symbol])
    });
    let text = related::build(&pull_request, None).unwrap();
    let shown = files.map(|(path, ..)| text.contains(path));
    assert_eq!(shown, [true, true, false, true], "{text}");
}

#[test]
fn related_shows_a_changed_methods_constructor_before_its_other_neighbours() {
    let diff = "--- a/till.py\n+++ b/till.py\n@@ -47 +47 @@\n-        return 0\n+        return self.cents\n";
    let long = "        self.log = 'something that takes up room'\n".repeat(41);
    let head = format!(
        "class Till:\n    def __init__(self):\n        self.cents = None\n    def audit(self):\n{long}    \
         def total(self):\n        return self.cents\n"
    );
    let mut symbols = vec![Symbol::new(SymbolKind::Class, "Till", "class Till", 1..=47)];
    for (name, lines) in [("__init__", 2..=3), ("audit", 4..=45), ("total", 46..=47)] {
        symbols.push(Symbol::new(SymbolKind::Function, name, "", lines));
        symbols.last_mut().unwrap().depth = 1;
    }
    let pull_request = PullRequest::new(diff).with_file(Revision::Head, "till.py", head).with_outline(
        Revision::Head,
        "till.py",
        symbols,
    );
    let shown = |budget| {
        let text = related::build(&pull_request, Some(budget)).unwrap();
        ["self.cents = None", "def audit"].map(|code| text.contains(code))
    };
    assert_eq!([shown(200), shown(2000)], [[true, false], [true, true]]);
}

#[test]
fn an_import_of_a_renamed_file_by_its_old_name_is_shown() {
    let diff = "diff --git a/dues.py b/fees.py\nsimilarity index 100%\nrename from dues.py\nrename to fees.py\n";
    let renamed = PullRequest::new(diff).with_file(Revision::Head, "fees.py", "").with_file(
        Revision::Head,
        "cart.py",
        "import dues\n",
    );
    let shown = all(&renamed, None).map(|text| text.unwrap().contains("import dues"));
    assert_eq!(shown, [false, true, true, false, true]);
}

#[test]
fn every_budget_holds() {
    let pull_request = pull_request();
    for budget in (0..250).chain([u32::MAX as usize]) {
        for text in all(&pull_request, Some(budget)).map(Result::unwrap) {
            assert!(tokens(&text) <= budget && (budget < 15 || text.contains("shop/pay.py")), "{budget}: {text}");
        }
    }
}

#[test]
fn only_the_first_layers_do_without_sources() {
    let built = all(&PullRequest::new(DIFF).without_sources("offline"), None);
    assert_eq!(built.map(|text| text.is_ok()), [true, false, false, false, false]);
}

#[test]
fn a_source_at_odds_with_the_diff_is_said_to_be() {
    let stale = pull_request().with_file(Revision::Head, "shop/pay.py", "def charge():\n\n\n    total = 0\n");
    for text in all(&stale, None).into_iter().skip(1).map(Result::unwrap) {
        assert!(text.contains("matching source file, of: shop/pay.py") && !text.contains("total = 0"), "{text}");
    }
}

#[test]
fn declarations_are_told_from_statements() {
    for (line, name) in [
        ("    async def fetch(self):", Some("fetch")),
        ("export const limit = 3;", Some("limit")),
        ("pub const fn size() -> u8 {", Some("size")),
        ("func (s *Store) Find(id int) error {", Some("Find")),
        ("    public static List<User> load(Path path) {", Some("load")),
        ("TIMEOUT: int = 30", Some("TIMEOUT")),
        ("  const local = 1;", None),
        ("    return fetch(class_name)", None),
        ("// the function below", None),
    ] {
        assert_eq!(declared(line), name, "{line}");
    }
}

fn added(path: &str, lines: usize) -> String {
    let body: String = (0..lines).map(|line| format!("+    total_{line} = add_tax(order.net) + {line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n{body}")
}

#[test]
fn the_layered_three_share_one_diff_however_large_the_change() {
    for files in [10, 120, 135, 150] {
        let diff: String = (0..files).map(|n| added(&format!("{}/{n}.py", "x".repeat(54)), 1 + n % 9)).collect();
        let [a, b, c] = [Config::A, Config::B, Config::C].map(|config| {
            let text = layered::build(&PullRequest::new(&diff), config, None).unwrap();
            text.lines().filter(|line| line.starts_with(['+', '@'])).collect::<Vec<_>>().join("\n")
        });
        assert!(a == b && b == c, "{files} files");
    }
}

#[test]
fn a_change_that_does_not_fit_still_needs_its_sources_and_claims_no_search() {
    let diff = added("shop/pay.py", 400);
    let [a, b, c, ..] = all(&PullRequest::new(&diff).without_sources("offline"), None);
    assert!(a.is_ok() && b.is_err() && c.is_err());
    let text = layered::build(&PullRequest::new(&diff), Config::C, None).unwrap();
    assert!(text.contains("No room.") && !text.contains("None found."), "{text}");
}
