//! The formats for code hosts.

use serde_json::{Value, json};

use super::DIFF;
use super::gate::with_reply;
use crate::support::Scratch;
use crate::support::provider::Provider;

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
