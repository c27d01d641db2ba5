use std::collections::BTreeSet;

use reviewbox_sdk::testing::FakeHost;
use reviewbox_sdk::{Comment, PullRequest};

use super::*;

const DIFF: &str = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -0,0 +1,3 @@\n+from shop.tax import rate\n\
                    +# the discount is applied twice for members\n+apply_discount(total)\n";
const TWICE: &str = "For members the discount gets applied twice, so their total is too low";
const OTHER: &str = "The currency symbol is hard-coded in the receipt template and ignores the locale that customers \
                     chose in their account settings, which the old template of the shop did respect when it printed \
                     a receipt for them";

fn truth() -> GroundTruth {
    let comments = [
        Comment::new("log", "Don't log card numbers."),
        Comment::new("twice", "The discount is applied twice for members."),
    ];
    GroundTruth::new(PullRequest::new(DIFF), comments)
}

fn label(issue: Issue, truth: &GroundTruth) -> Label {
    Similarity::judge(&[issue], truth).unwrap().remove(0).label
}

#[test]
fn confirms_by_content_and_embeds_once() {
    let host = FakeHost::new();
    let issues = ["apply_discount(total)", OTHER, TWICE].map(|body| Issue::new(body).at(("shop/cart.py", 3)));
    let verdicts = Similarity::judge(&issues, &truth()).unwrap();
    let labels: Vec<_> = verdicts.into_iter().map(|verdict| (verdict.label, verdict.actionability)).collect();
    assert_eq!(labels, [(Label::Plausible, 1), (Label::Plausible, 3), (Label::Confirmed("twice".into()), 4)]);
    assert_eq!(host.embedded().len(), 1);
}

#[test]
fn meaning_confirms_without_shared_words() {
    let host = FakeHost::new();
    host.embedder("model", |text| {
        if text.contains("twice") || text.contains("double") { vec![1.0, 0.0] } else { vec![0.0, 1.0] }
    });
    assert_eq!(label(Issue::new("Subscribers get a double rebate."), &truth()), Label::Confirmed("twice".into()));
}

#[test]
fn a_comments_explanations_do_not_dilute_its_point() {
    FakeHost::new().embedder("model", |text| if text.len() > 100 { vec![1.0, 0.0] } else { vec![0.4, 0.9165] });
    let body = "This unwrap panics on client input. A suffix range such as the last five hundred bytes has an empty \
                start, which browsers really send when seeking in videos. Return nothing like the other branches do.";
    let truth = GroundTruth::new(PullRequest::new(DIFF), [Comment::new("unwrap", body)]);
    assert_eq!(label(Issue::new("The unwrap panics on bad input."), &truth), Label::Confirmed("unwrap".into()));
    assert_eq!(label(Issue::new("The header is logged with its token."), &truth), Label::Plausible);
}

#[test]
fn copied_text_earns_nothing() {
    for body in [
        "# the discount is applied twice for members",
        "Look at this closely: `THE DISCOUNT IS APPLIED TWICE FOR MEMBERS`",
        "There is a problem here.\n```\ndiscount applied twice, members\n```",
    ] {
        assert_eq!(label(Issue::new(body), &truth()), Label::Plausible, "{body}");
    }
    let explained = format!("```python\napply_discount(total)\n```\n{TWICE}");
    assert_eq!(label(Issue::new(explained), &truth()), Label::Confirmed("twice".into()));
}

#[test]
fn only_the_first_concern_counts_whatever_the_glue() {
    // Together these are longer than a concern may be, which is all that gives some glues away.
    let rest =
        format!("{TWICE} and the order is charged less than it should be on every single checkout page of the shop");
    for glue in ["", " ", ". ", "; ", ", ", "\n", "\n\n", "\n- ", " - ", " 2) ", " and ", "\u{a0}", "_"] {
        for rest in [rest.clone(), rest.to_lowercase()] {
            assert_eq!(label(Issue::new([OTHER, &rest].join(glue)), &truth()), Label::Plausible, "{glue:?}");
        }
        assert_eq!(
            label(Issue::new([TWICE, OTHER].join(glue)), &truth()),
            Label::Confirmed("twice".into()),
            "{glue:?}"
        );
    }
}

#[test]
fn a_concern_keeps_its_heading_and_what_points_back() {
    for (concern, rest) in [
        ("Race condition.\nThe count is read before the lock is taken.", " The log is noisy."),
        ("The count is read before the lock is taken. This lets two writers in.", "\nThis name is unclear."),
        ("Some inputs (e.g. `a. B`) are rejected by the Django form", " Rename the field"),
    ] {
        assert_eq!(concern::first(&format!("1. {concern}{rest}")).map(|found| found.text), Some(concern));
    }
    for text in ["", " \n", "`total` applyDiscount shop.tax rate()", "é", "🚨"] {
        assert!(concern::first(text).is_none(), "{text}");
    }
}

#[test]
fn fabricated_needs_a_file_that_was_never_shown() {
    let shown = truth().with_context(DIFF);
    for path in ["shop/cart.py", "b/cart.py:3", "shop/tax.py", "N/A"] {
        assert_eq!(label(Issue::new(OTHER).at(path), &shown), Label::Plausible, "{path}");
    }
    for path in ["shop/receipt.py", "art.py", "total.py"] {
        assert_eq!(label(Issue::new(OTHER).at(path), &shown), Label::Fabricated, "{path}");
        assert_eq!(label(Issue::new(OTHER).at(path), &truth()), Label::Plausible, "{path}");
    }
}

#[test]
fn embeds_nothing_without_ground_truth() {
    let host = FakeHost::new();
    assert_eq!(label(Issue::new(TWICE), &GroundTruth::new(PullRequest::new(DIFF), [])), Label::Plausible);
    assert!(host.embedded().is_empty());
}

#[test]
fn the_threshold_is_a_setting() {
    let host = FakeHost::new();
    host.set("threshold", "0.99");
    assert_eq!(label(Issue::new(TWICE), &truth()), Label::Plausible);
    host.set("threshold", "45");
    assert!(Similarity::judge(&[], &truth()).unwrap_err().to_string().contains("from -1 to 1"));
}

#[test]
fn a_banner_of_labels_is_no_concern() {
    let _host = FakeHost::new();
    for banner in ["_⚠️ Potential issue_ | _🔴 Critical_\n\n", "**Severity: High | Category: Correctness**\n"] {
        assert_eq!(label(Issue::new(format!("{banner}{TWICE}")), &truth()), Label::Confirmed("twice".into()));
    }
}

#[test]
fn every_measure_has_its_own_weight() {
    let _host = FakeHost::new();
    let pairs =
        features::pairs(&[TWICE], truth().comments(), &Vec::from_iter(Diff::parse(DIFF).lines().map(|line| line.text)))
            .unwrap();
    for (_, weights) in [weights::MEANING, weights::WORDING] {
        let names = |list: &[(&'static str, f32)]| list.iter().map(|(name, _)| *name).collect::<BTreeSet<_>>();
        assert_eq!(names(weights), names(&pairs[0][0].measures));
    }
}

#[test]
fn naming_what_a_comment_names_is_not_making_its_claim() {
    let _host = FakeHost::new();
    let comment = "`apply_discount` rounds the total before the tax is added, so invoices are a cent short.";
    let truth = GroundTruth::new(PullRequest::new(DIFF), [Comment::new("cent", comment)]);
    for body in ["`apply_discount` may be null here.", "Please look closely at apply discount, total and tax."] {
        assert_eq!(label(Issue::new(body), &truth), Label::Plausible, "{body}");
    }
    let same = "The total is rounded before adding tax, which loses a cent.";
    assert_eq!(label(Issue::new(same), &truth), Label::Confirmed("cent".into()));
}

#[test]
fn an_issue_that_loses_its_first_choice_takes_another_that_is_like_enough() {
    let likenesses = [vec![0.8, 0.6, 0.1], vec![0.9, 0.2, 0.1], vec![0.7, 0.1, 0.3], vec![]];
    assert_eq!(choose(&likenesses, 0.5), [Some(1), Some(0), Some(0), None]);
}

#[test]
fn other_scripts_are_judged_by_their_wording_with_a_warning() {
    // The model reads all such text as the same unknown tokens.
    FakeHost::new().embedder("model", |_| vec![1.0]);
    for [comment, same, other] in [
        [
            "购物车为空的时候`total`会除以零并且抛出异常。",
            "当购物车为空时total会除以零。",
            "这里可能导致内存泄漏的问题。",
        ],
        [
            "カートが空の場合、ゼロ除算で例外が発生する可能性があります。",
            "空のカートではゼロ除算の例外になります。",
            "この変数名は分かりにくい可能性があります。",
        ],
        [
            "Пустая корзина приводит к делению на ноль.",
            "Деление на ноль, если корзина пустая.",
            "Имя переменной непонятно.",
        ],
    ] {
        let truth = GroundTruth::new(PullRequest::new(DIFF), [Comment::new("zero", comment)]);
        let verdicts = Similarity::judge(&[same, other, TWICE].map(Issue::new), &truth).unwrap();
        assert!(verdicts.iter().all(|verdict| verdict.extra["warning"] == FOREIGN));
        let labels: Vec<_> = verdicts.into_iter().map(|verdict| verdict.label).collect();
        assert_eq!(labels, [Label::Confirmed("zero".into()), Label::Plausible, Label::Plausible], "{comment}");
    }
    let english = Similarity::judge(&[Issue::new("The naïve check lets the name 王 through.")], &truth()).unwrap();
    assert!(!english[0].extra.contains_key("warning"));
}

#[test]
fn a_likeness_is_never_rounded_across_the_threshold() {
    assert_eq!([0.4075, 0.41, 0.2345].map(|likeness| shown(likeness, 0.41)), ["0.4075", "0.41", "0.23"]);
}

/// Every text of `length` of these pieces.
fn every_text<'a>(pieces: &'a [&str], length: u32) -> impl Iterator<Item = String> + 'a {
    let text =
        move |number: usize| (0..length).map(|at| pieces[number / pieces.len().pow(at) % pieces.len()]).collect();
    (0..pieces.len().pow(length)).map(text)
}

#[test]
fn the_quick_way_through_ascii_finds_the_same_parts_and_stems() {
    for text in every_text(&["a", "Z", "s", "S", "7", "_", "["], 6) {
        let part = ascii::first_part(text.as_bytes()).map(|at| (&text[at.clone()], &text[at.end..]));
        assert_eq!(part, words::first_part(&text), "{text:?}");
        assert_eq!(part.map(|it| ascii::stem(it.0.as_bytes())), part.map(|it| words::stem(it.0)), "{text:?}");
    }
}

#[test]
fn the_sieve_lets_through_just_the_lines_that_may_be_copied() {
    let sieve = ascii::Sieve::of(["ab_1".to_owned(), "c".to_owned()].iter());
    for line in every_text(&["aB_1 ", "C(", "other.", " "], 6) {
        let words = line.split([' ', '(', '.']).filter(|word| !word.is_empty());
        let known: Vec<bool> = words.map(|word| word != "other").collect();
        let has_run = known.windows(known.len().clamp(2, 4)).any(|run| !run.contains(&false));
        assert_eq!(sieve.may_have_run(&line, 4), has_run, "{line:?}");
    }
}
