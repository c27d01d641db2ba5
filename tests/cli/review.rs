//! `reviewbox review`.

mod formats;
mod gate;

use std::fs::File;
use std::process::Stdio;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::guest::{answering, reviewer};
use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch};

const DIFF: &str = "--- a/app.py\n+++ b/app.py\n@@ -1 +1,2 @@\n import os\n+answer = compute_the_answer(os.environ)\n";

fn places(output: &Output) -> Vec<(Value, Value)> {
    output.json()["issues"]
        .as_array()
        .unwrap()
        .iter()
        .map(|issue| (issue["file"].clone(), issue["line"].clone()))
        .collect()
}

#[test]
fn it_reads_a_file_or_standard_input_however_it_was_saved() {
    let scratch = Scratch::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{}", DIFF.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("clean.diff", DIFF);
    scratch.write("windows.diff", utf16);
    let clean = scratch.run("review clean.diff --reviewer quote --json").exits(0);
    assert_eq!(places(&clean), [(json!("app.py"), json!(2))]);
    assert_eq!(scratch.run("review windows.diff --reviewer quote --json").exits(0).stdout, clean.stdout);
    for dash in ["", "-"] {
        let mut command = scratch.command(&format!("review {dash} --reviewer quote --json"));
        assert_eq!(
            Output::of(command.stdin(File::open(scratch.path("windows.diff")).unwrap())).exits(0).stdout,
            clean.stdout
        );
    }
    scratch.write("notes.txt", "Not a diff.");
    scratch.run("review notes.txt").exits(2).says("notes.txt has no unified diff");
    scratch.run("review absent.diff").exits(2).says("absent.diff is neither a file nor a git range");
}

#[test]
fn it_reads_git_ranges_and_their_sources() {
    let scratch = Scratch::new();
    let git = |arguments: &str| scratch.git("", arguments);
    let commit = |file: &str, text: &str| {
        scratch.write(file, text);
        git("add .");
        git("commit -m change");
    };
    git("init -b main");
    commit("app.py", "import os\n");
    git("switch -c topic");
    commit("app.py", "import os\nanswer = compute_the_answer(os.environ)\n");
    git("switch main");
    commit("later.py", "unrelated = work_done_on_main()\n");
    git("switch topic");

    let review = |range: &str| places(&scratch.run(&format!("review {range} --reviewer quote --json")).exits(0));
    assert_eq!(review("main...topic"), [(json!("app.py"), json!(2))]);
    assert_eq!(review("topic..main"), [(json!("later.py"), json!(1))]);
    assert_eq!(review(""), []);
    scratch.write("app.py", "first = an_uncommitted_line(here)\n");
    assert_eq!(review(""), [(json!("app.py"), json!(1))]);
    scratch.write("new.py", "");
    scratch.run("review").exits(0).says("untracked files are not reviewed (new.py)");
    let mut empty_pipe = scratch.command("review --reviewer quote --json");
    assert_eq!(
        places(&Output::of(empty_pipe.stdin(Stdio::piped())).says("no changes to review in standard input")),
        []
    );

    let read = "(call $pull_request (local.get $input) (i32.const 0))
        (call $read_file (call $word (i32.const 4)) (i32.const 1) «app.py» (i32.const 0))
        (call $log (call $string (i32.const 4))) (call $ok «[]»)";
    scratch.write("reader.wasm", reviewer("", read));
    scratch.run("review main... --reviewer reader.wasm --allow source").exits(0).says("compute_the_answer");

    scratch.write("main...topic", DIFF);
    assert_eq!(review("main...topic"), review("./main...topic"));
    git("add main...topic");
    scratch.run("review main...topic").exits(2).says("is both a file and a git range");
    assert_eq!(review("./main...topic").len(), 1);

    git(&format!("clone --depth 1 --no-single-branch file://{} shallow", scratch.path("").display()));
    let mut shallow = scratch.command("review origin/main...HEAD");
    Output::of(shallow.current_dir(scratch.path("shallow"))).exits(2).says("share no history").says("--unshallow");
}

#[test]
fn it_pulls_a_reviewer_from_a_registry() {
    let component = answering(r#"[{"body": "Leaks.", "file": "app.py", "line": 2}]"#);
    let digest = format!("sha256:{}", hex::encode(Sha256::digest(&component)));
    let manifest = json!({
        "schemaVersion": 2,
        "config": {"mediaType": "application/vnd.wasm.config.v0+json", "digest": "sha256:0", "size": 2},
        "layers": [{"mediaType": "application/wasm", "digest": digest, "size": component.len()}],
    });
    let registry = Server::start(move |request| match request.path.contains("/manifests/") {
        true => Response::json(200, &manifest),
        false => Response::new(200, &*component),
    });
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    let mut review = scratch.command(&format!("review a.diff --reviewer oci://{}/acme/lint:1", registry.address));
    let output = Output::of(review.args(["--format", "github"]).env("DOCKER_CONFIG", scratch.path("docker")));
    output.exits(0).prints("::notice title=lint,file=app.py,line=2,endLine=2::Leaks.");
}

#[test]
fn it_prints_each_format_and_can_gate() {
    let scratch = Scratch::new();
    scratch.write("change.diff", DIFF);
    let issues =
        json!([{"body": "Leaks.", "file": "my dir/a#1.py", "line": "2-3", "severity": "P1"}, {"body": "Untested."}]);
    scratch.write("acme.wasm", answering(&issues.to_string()));
    let review = |more: &str| scratch.run(&format!("review change.diff --reviewer acme.wasm {more}"));
    assert_eq!(review("").exits(0).stdout, "my dir/a#1.py:2 [P1]\n  Leaks.\n\n(no file)\n  Untested.\n\n2 issues\n");

    let location = json!({"artifactLocation": {"uri": "my%20dir/a%231.py"}, "region": {"startLine": 2, "endLine": 3}});
    let anchor = json!({"artifactLocation": {"uri": "app.py"}, "region": {"startLine": 2, "endLine": 2}});
    assert_eq!(
        review("--format sarif").json()["runs"][0]["results"],
        json!([
            {"ruleId": "acme", "level": "warning", "message": {"text": "Leaks."}, "locations": [{"physicalLocation": location}]},
            {"ruleId": "acme", "level": "note", "message": {"text": "About the whole change: Untested."}, "locations": [{"physicalLocation": anchor}]},
        ])
    );
    let location = json!({"path": "my dir/a#1.py", "range": {"start": {"line": 2}, "end": {"line": 3}}});
    assert_eq!(
        review("--format rdjson").json()["diagnostics"],
        json!([{"message": "Leaks.", "severity": "WARNING", "location": location}, {"message": "Untested.", "severity": "INFO"}])
    );
    review("--fail-on P0").exits(0);
    review("--fail-on p1").exits(1);
    scratch.write("acme.wasm", answering("Sorry."));
    review("").exits(1).says("the reviewer acme returned invalid JSON");
}

#[test]
fn a_diff_is_read_whole_or_refused() {
    let scratch = Scratch::new();
    let latin1 = [DIFF.as_bytes(), b"@@ -9 +10 @@\n-caf\xe9\n+x\n"].concat();
    let coloured: String = DIFF.lines().map(|line| format!("\u{1b}[1m{line}\u{1b}[m\n")).collect();
    let mailed = format!("Subject: [PATCH] Answer\n\n---\n app.py | 1 +\n\n{DIFF}-- \n2.47.3\n\n");
    for saved in [latin1, coloured.into(), mailed.into()] {
        scratch.write("change.diff", saved);
        let output = scratch.run("review change.diff --reviewer quote --json").exits(0);
        assert_eq!(places(&output)[0], (json!("app.py"), json!(2)));
    }
    for broken in [DIFF.replace("+1,2", "+1,9"), DIFF.replace("-1 +1,2", "...")] {
        scratch.write("change.diff", broken);
        scratch.run("review change.diff").exits(2).says("change.diff:3: the hunk");
    }
}

#[test]
fn code_that_the_reviewer_never_sees_is_warned_of() {
    let scratch = Scratch::new();
    scratch.write("a.diff", DIFF);
    assert!(!scratch.run("review a.diff").exits(0).stderr.contains("warning"));
    scratch.run("review a.diff --context diff@15").exits(0).says("leaves out added lines of app.py");
    scratch.write("b.diff", format!("{DIFF}Only in new: fresh.py\n"));
    scratch.run("review b.diff").exits(0).says("fresh.py");
}
