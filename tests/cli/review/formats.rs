//! The formats for code hosts.

use serde_json::{Value, json};

use super::DIFF;
use super::gate::with_reply;
use crate::support::guest::answering;
use crate::support::provider::Provider;
use crate::support::{Output, Scratch};

const BODY: &str = "100% broken.\n::stop-commands::x\n```\n@team ![a](https://a.test/i.png)\n/merge";

fn review(format: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    let unplaced = json!({"body": "Untested."});
    let issues = json!([{"body": BODY, "file": "a,b:`c.py", "line": 2, "severity": "P0"}, unplaced, unplaced]);
    let provider = Provider::scripted(move |call| call.reply(&issues.to_string()));
    provider.run(&scratch, &format!("review a.diff --model openai/m --format {format}")).exits(0).stdout
}

#[test]
fn an_annotation_is_one_line_whatever_its_text() {
    assert_eq!(
        review("github"),
        "::error title=llm,file=a%2Cb%3A`c.py,line=2,endLine=2::100%25 broken.%0A::stop-commands::x%0A```%0A\
         @team ![a](https://a.test/i.png)%0A/merge\n::notice title=llm::Untested.\n::notice title=llm::Untested.\n3 issues\n"
    );
    assert!(review("text").contains("\n  : :stop-commands::x\n"));
}

#[test]
fn markdown_sets_a_reviewers_text_as_code() {
    let start = format!("## ` llm ` found 3 issues\n\n### `` a,b:`c.py:2 [P0] ``\n\n````text\n{BODY}\n````\n\n");
    let markdown = review("markdown");
    assert!(markdown.starts_with(&start), "{markdown}");
}

#[test]
fn code_quality_gives_each_issue_a_place_and_a_fingerprint_of_its_own() {
    let report: Value = serde_json::from_str(&review("gitlab")).unwrap();
    assert_eq!(
        [&report[0]["description"], &report[0]["severity"], &report[0]["check_name"]],
        [BODY, "critical", "llm"]
    );
    assert_eq!(report[1]["location"], json!({"path": "app.py", "lines": {"begin": 2, "end": 2}}));
    assert_ne!(report[1]["fingerprint"], report[2]["fingerprint"]);
}

#[test]
fn every_sarif_result_has_a_location_and_no_link() {
    let log = with_reply("sarif-result-without-location.txt", "--format sarif").exits(1).json();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "shop/cart.py");
    assert_eq!(result["message"]["text"], "About the whole change: Neither change has a test.");
    assert!(review("sarif").contains(r"!\\[a\\](https"));
}

/// Reviews with a reviewer that gives these issues.
fn answered(diff: &str, issues: &Value, format: &str) -> Output {
    let scratch = Scratch::new();
    scratch.write("a.diff", diff);
    scratch.write("acme.wasm", answering(&issues.to_string()));
    scratch.run(&format!("review a.diff --reviewer acme.wasm --format {format}")).exits(0)
}

#[test]
fn code_quality_has_no_style_tags_and_names_what_was_not_reviewed() {
    let issues = json!([{"body": "Unescaped %{danger_start}.", "file": "./app.py", "line": 2}]);
    let report = answered(&format!("{DIFF}Only in new: fresh.py\n"), &issues, "gitlab").json();
    assert_eq!([&report[0]["description"], &report[0]["location"]["path"]], ["Unescaped % {danger_start}.", "app.py"]);
    assert_eq!([&report[1]["severity"], &report[1]["location"]["path"]], ["info", "app.py"]);
    assert!(report[1]["description"].as_str().unwrap().contains("fresh.py"));
}

#[test]
fn more_annotations_than_github_keeps_are_remarked_on() {
    let issues = |number| Value::from_iter((0..number).map(|at| json!({"body": format!("Fault {at}.")})));
    assert!(answered(DIFF, &issues(10), "github").stdout.ends_with("\n10 issues\n"));
    answered(DIFF, &issues(11), "github").prints("Fault 10.\n11 issues; GitHub annotates the first 10");
}

#[test]
fn one_paid_review_gives_several_formats() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    scratch.write("a.diff", DIFF);
    let review = |flags: &str| provider.run(&scratch, &format!("review a.diff --model openai/m {flags}"));
    review("--also markdown=absent/a.md").exits(2).says("absent/a.md");
    review("--also pdf=a.pdf").exits(2).says("one that --format takes");
    review("--also markdown").exits(2).says("markdown=review.md");
    assert!(provider.calls().is_empty());

    review("--format github --also markdown=a.md --also json=a=b.json --fail-on P1").exits(1).prints("::warning");
    assert_eq!(provider.calls().len(), 1);
    assert_eq!(scratch.read("a.md"), review("--format markdown").stdout);
    assert_eq!(scratch.json("a=b.json"), review("--json").json());
}
