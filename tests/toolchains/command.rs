//! Command reviewers, under the real bubblewrap.
#![cfg(target_os = "linux")]

mod contract;
mod gateway;
mod hostile;
mod images;

use serde_json::Value;

use crate::support::Scratch;
use crate::support::provider::{ONE_TASK, the_record};

/// Lets a script end with `say TEXT`, which becomes its one finding.
const PRELUDE: &str =
    r#"say() { python3 -c 'import json, sys; print(json.dumps([{"body": sys.argv[1]}]))' "$1" > "$RB_OUT"; }"#;

/// A folder with the reviewer `acme`, which is this shell script.
fn acme(script: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("acme/reviewer.toml", r#"command = ["sh", "/plugin/review.sh"]"#);
    scratch.write("acme/review.sh", format!("{PRELUDE}\n{script}"));
    scratch
}

fn run_acme(flags: &str) -> String {
    format!("{ONE_TASK} --reviewer acme/reviewer.toml {flags}")
}

#[track_caller]
fn record_of(script: &str, flags: &str) -> Value {
    let scratch = acme(script);
    scratch.run(&run_acme(flags)).exits(0);
    the_record(&scratch)
}

#[track_caller]
fn said(record: &Value) -> &str {
    record["issues"][0]["body"].as_str().unwrap_or_else(|| panic!("no issue in {record:#}"))
}

#[track_caller]
fn assert_failed(record: &Value, cause: &str) {
    assert_eq!((&record["status"], &record["blame"]), (&"failed".into(), &"reviewer".into()), "{record:#}");
    assert!(record["cause"].as_str().unwrap().contains(cause), "no {cause:?} in {}", record["cause"]);
}

#[test]
fn a_folder_is_named_without_a_slash_too() {
    let scratch = acme("say found");
    scratch.run(&format!("{ONE_TASK} --reviewer acme")).exits(0);
    assert_eq!(said(&the_record(&scratch)), "found");
}
