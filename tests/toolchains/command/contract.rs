//! What a command is given, what it may leave, and which set-ups are refused.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{acme, assert_failed, record_of, run_acme, said};
use crate::support::provider::{ONE_TASK, records, the_record};
use crate::support::{Output, Scratch};

#[test]
fn a_checkout_has_two_commits_whose_difference_is_the_diff() {
    let script = r#"
        set -e
        cd "$RB_REPO"
        git diff "$RB_BASE...$RB_HEAD" | grep -v '^index' > /tmp/diff
        grep -v '^index' "$RB_DIFF" | diff - /tmp/diff
        test "$(git rev-parse HEAD)" = "$RB_HEAD" && test -z "$(git status --porcelain)" || exit 1
        echo changed >> ledger/invoices.py
        echo "to the log" > /dev/stderr
        cat > "$RB_OUT" <<END
{"pr": {"pr_number": $RB_PR_NUMBER, "head": "$RB_HEAD"}, "agent": "$RB_AGENT", "findings": [
  {"file": "ledger/invoices.py", "start_line": 28, "end_line": 30, "producer": "$RB_AGENT",
   "message": "$RB_AGENT $RB_NWO $RB_CONFIG_MAX_NITS $(git rev-list --all --count) $(id -un)"}]}
END"#;
    let record = record_of(script, "--allow source --set acme.max-nits=7");
    assert_eq!(said(&record), "acme example/project 7 2 reviewer");
    let issue = &record["issues"][0];
    assert_eq!(json!([issue["file"], issue["line"], issue["end_line"]]), json!(["ledger/invoices.py", 28, 30]));
}

#[test]
fn without_the_grant_there_is_no_source_and_nothing_names_the_task() {
    let record = record_of(r#"say "[$(ls -A "$RB_REPO")] $(cat "$RB_PR_JSON" /proc/1/cmdline) $(env)""#, "");
    assert!(said(&record).starts_with("[] ") && said(&record).contains("Add invoice search"), "{}", said(&record));
    assert!(!said(&record).contains("ledger"), "{}", said(&record));
}

#[test]
fn each_record_starts_afresh_and_a_task_has_one() {
    let scratch = acme(r#"say "found $(cat /tmp/mark ~/mark 2>/dev/null | wc -l)"; echo x | tee /tmp/mark ~/mark"#);
    scratch
        .run("run --split quick --embedder lexical --concurrency 1 --out out --reviewer acme/reviewer.toml")
        .exits(0);
    let seen: Vec<Value> = records(&scratch).iter().map(|record| json!([record["context"], said(record)])).collect();
    assert_eq!(seen, vec![json!(["diff", "found 0"]); 3]);
}

#[test]
fn findings_may_be_sarif_or_rdjson() {
    let place =
        json!({"artifactLocation": {"uri": "file:///work/repo/ledger/invoices.py"}, "region": {"startLine": 29}});
    let result = json!({"message": {"text": "Injection"}, "locations": [{"physicalLocation": place}]});
    let sarif = json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "acme"}}, "results": [result]}]});
    let location = json!({"path": "ledger/invoices.py", "range": {"start": {"line": 29}}});
    for findings in [sarif, json!({"diagnostics": [{"message": "Injection", "location": location}]})] {
        let record = record_of(&format!("echo '{findings}' > $RB_OUT"), "");
        assert!(said(&record).contains("Injection"));
        let issue = &record["issues"][0];
        assert_eq!(json!([issue["file"], issue["line"]]), json!(["ledger/invoices.py", 29]));
    }
}

#[test]
fn only_exit_0_with_valid_findings_is_a_review() {
    assert_eq!(record_of(r#"echo '{"findings": []}' > $RB_OUT"#, "")["status"], "scored");
    for (script, cause) in [
        ("say fine; echo 'no licence' >&2; exit 3", "exit code 3; its log ends: no licence"),
        ("kill -SEGV $$", "signal 11"),
        ("true", "wrote no findings"),
        (": > $RB_OUT", "invalid findings"),
        ("echo '{' > $RB_OUT", "invalid findings"),
        (r#"echo '{"pr": {"pr_number": 1, "head": "0"}, "findings": []}' > $RB_OUT"#, "`pr.head`"),
    ] {
        assert_failed(&record_of(script, ""), cause);
    }
}

#[test]
fn a_granted_folder_is_read_only_and_its_programs_are_on_the_path() {
    let scratch = acme(r#"say "$(lint) $(touch "$(command -v lint)" 2>/dev/null || echo unwritable)""#);
    scratch.write("tool/bin/lint", "#!/bin/sh\necho linted");
    fs::set_permissions(scratch.path("tool/bin/lint"), fs::Permissions::from_mode(0o777)).unwrap();
    // Root's reviewers run as another user.
    fs::set_permissions(scratch.path("acme"), fs::Permissions::from_mode(0o700)).unwrap();
    scratch.run(&run_acme("--allow-path acme=tool")).exits(0);
    assert_eq!(said(&the_record(&scratch)), "linted unwritable");
}

#[test]
fn an_edit_to_its_folder_makes_another_reviewer() {
    let scratch = acme("say one");
    scratch.run(&run_acme("")).exits(0);
    scratch.run(&run_acme("")).exits(0);
    scratch.write("acme/rules.txt", "new");
    scratch.run(&run_acme("")).exits(2).says("--replace");
}

#[test]
fn a_wrong_set_up_is_refused_before_any_record() {
    for (manifest, cause) in [
        ("", "no `command` and no `image`"),
        ("comand = ['sh']", "unknown field `comand`"),
        ("command = ['no-such-tool']", "no program `no-such-tool`"),
        ("command = ['sh']\nprograms = ['git', 'no-such-tool']", "no program `no-such-tool`"),
        ("command = ['/plugin/script']", "no program /no/python"),
        ("command = ['sh']\ncapabilities = ['llm']", "--model"),
        ("command = ['sh']\ncapabilities = ['source']", "--allow acme=source"),
        ("image = 'acme.test/lint:1'", "must be pinned"),
    ] {
        let scratch = Scratch::new();
        scratch.write("acme/reviewer.toml", manifest);
        scratch.write("acme/script", "#!/no/python -u\n");
        fs::set_permissions(scratch.path("acme/script"), fs::Permissions::from_mode(0o755)).unwrap();
        scratch.run(&format!("{ONE_TASK} --reviewer acme/reviewer.toml")).exits(2).says(cause);
        assert!(records(&scratch).is_empty());
    }
    let scratch = acme("say unconfined");
    Output::of(scratch.command(&run_acme("")).env("PATH", scratch.path("none"))).exits(2).says("install bubblewrap");
}
