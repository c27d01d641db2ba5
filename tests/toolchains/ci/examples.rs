//! The GitLab job and the vendor's gate.

use std::fs;

use serde_json::{Value, json};

use super::{commit, step, yaml};
use crate::support::provider::Provider;
use crate::support::{Output, Scratch, repository};

#[test]
fn the_gitlab_job_leaves_its_report_whether_its_gate_passes_or_fails() {
    let (scratch, job) = (Scratch::new(), &yaml("examples/ci/gitlab.yml")["review"]);
    assert_eq!(job["before_script"][0], concat!("pip install reviewbox==", env!("CARGO_PKG_VERSION")));
    let base = commit(&scratch, &[("app.py", "import os\n")]);
    let head = commit(&scratch, &[("app.py", "import os\nanswer = eval(os.environ['Q'])\n")]);
    let script = Vec::from_iter(job["script"].as_array().unwrap().iter().map(|line| line.as_str().unwrap())).join("\n");
    for (severity, level, code) in [("P1", "major", 0), ("P0", "critical", 1)] {
        let issues = json!([{"body": "Runs any code.", "file": "app.py", "line": 2, "severity": severity}]);
        let provider = Provider::scripted(move |call| call.reply(&issues.to_string()));
        let mut command = step(&scratch, &provider, "origin", &script);
        command.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base).env("CI_COMMIT_SHA", &head);
        command.env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "").env("CI_MERGE_REQUEST_TITLE", "--fix it's \"done\"");
        Output::of(&mut command).exits(code).prints("Runs any code.");
        let report = scratch.json(&format!("origin/{}", job["artifacts"]["reports"]["codequality"].as_str().unwrap()));
        assert_eq!([&report[0]["severity"], &report[0]["location"]["path"]], [level, "app.py"]);
    }
}

/// A model that finds what people commented on, if it is shown a whole diff of the sample.
fn knowing_model() -> Provider {
    let sample = Scratch::copy_of(&repository("examples/sample"));
    let answer = |line: &str| {
        let task: Value = serde_json::from_str(line).unwrap();
        let truth = sample.json(&format!("annotations/{}_human.json", task["task_id"].as_str().unwrap()));
        let finding = |it: &Value| json!({"file": it["file"], "start_line": it["line"], "message": it["body"]});
        let findings = Value::from_iter(truth["comments"].as_array().unwrap().iter().map(finding));
        (task["diff_patch"].as_str().unwrap().to_owned(), findings)
    };
    let answers: Vec<(String, Value)> = sample.read("prs.jsonl").lines().map(answer).collect();
    Provider::scripted(move |call| {
        let known = answers.iter().find(|(diff, _)| call.prompt().trim() == diff.trim());
        call.reply(&json!({"findings": known.map_or(&json!([]), |(_, findings)| findings)}).to_string())
    })
}

#[test]
fn a_vendors_gate_passes_a_harmless_change_and_fails_a_drop_in_score() {
    let (scratch, model) = (Scratch::new(), knowing_model());
    let read = |path: &str| fs::read_to_string(repository(&format!("examples/{path}"))).unwrap();
    let program = read("reviewers/one-call/review.py");
    scratch.write("origin/.gitignore", "runs\n");
    commit(
        &scratch,
        &[
            ("reviewer/reviewer.toml", &read("reviewers/one-call/reviewer.toml")),
            ("reviewer/review.py", &program),
            ("benchmark.toml", &(read("ci/vendor/benchmark.toml") + "embedder = 'lexical'\n")),
            ("score.sh", &read("ci/vendor/score.sh")),
        ],
    );
    let workflow = yaml("examples/ci/vendor/github.yml");
    let script = workflow["jobs"]["score"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap();
    let score = |file: &str, text: &str| {
        commit(&scratch, &[(file, text)]);
        Output::of(&mut step(&scratch, &model, "origin", &format!("chmod +x score.sh; {script}")))
    };

    score("reviewer/review.py", &program.replace("Find the defects", "Find the faults")).exits(0);
    assert!(scratch.read("summary").contains("not significantly worse"));
    assert_eq!(model.calls().len(), 2 * 15);

    let worse = program.replace("read_text()", "read_text()[:200]");
    score("reviewer/review.py", &worse).exits(1).says("significantly worse than").says("below 0.15");
    // The baseline was the last candidate, and is not paid for again.
    assert_eq!(model.calls().len(), 3 * 15);
}
