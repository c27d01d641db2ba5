//! Plugins in Rust, Python and JavaScript, from `plugin new` to a score.
//!
//! Needs Python with `venv`, Node.js with npm, and a Rust toolchain with a WebAssembly target: the
//! default one, or the one in the folder that `REVIEWBOX_WASM_TOOLCHAIN` names.

mod models;
mod project;
mod released;

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use self::project::Project;
use crate::support::provider::Provider;
use crate::support::server::{Response, Server};
use crate::support::{Output, repository};

const RUN: &str = "run --tasks ledger__412 --embedder lexical --out out --json";
/// What the first comment on ledger__412 is about, in its words, so that the lexical embedder confirms it.
const FINDING: &str = "`term` comes straight from the query string and is interpolated into the SQL: an injection.";

#[track_caller]
fn strict_score(run: Output) -> f64 {
    let entry = run.exits(0).json()["entries"][0].take();
    assert_eq!((&entry["complete"], &entry["failed"]), (&json!(true), &json!(0)), "{entry:#}");
    entry["strict"]["overall_score"].as_f64().unwrap()
}

/// Returns the trial of a new project, after its tests and a run.
fn new_project_works(language: &'static str, role: &str) -> Value {
    // Projects share a cargo target folder, so each has a name of its own.
    let name = format!("my-{role}");
    let project = Project::new(&name, role, language);
    project.test();
    project.run("plugin build").exits(0).says(&format!("next: reviewbox plugin check {name}.wasm"));
    let mut checked = project.run(&format!("plugin check {name}.wasm --json")).exits(0).json();
    assert_eq!((&checked["name"], &checked["role"]), (&json!(name), &json!(role)));
    strict_score(project.run(&format!("{RUN} --{role} {name}.wasm")));
    checked["trial"].take()
}

fn new_projects_work(language: &'static str) {
    let reviewed = new_project_works(language, "reviewer");
    assert_eq!(reviewed["issues"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&reviewed["issues"][0]["file"], &reviewed["issues"][0]["line"]),
        (&json!("ledger/handlers.py"), &json!(14))
    );

    let judged = new_project_works(language, "judge");
    let labels: Vec<&Value> = judged["verdicts"].as_array().unwrap().iter().map(|verdict| &verdict["label"]).collect();
    assert_eq!(labels, ["CONFIRMED", "PLAUSIBLE", "PLAUSIBLE"]);

    let built = new_project_works(language, "context");
    assert!(built["contexts"][0]["text"].as_str().unwrap().starts_with("# Add invoice search"));
    assert_eq!(built["contexts"][1]["tokens"], built["contexts"][1]["budget"]);
}

#[test]
fn new_rust_projects_work() {
    new_projects_work("rust");
}

#[test]
fn new_python_projects_work() {
    new_projects_work("python");
}

#[test]
fn new_js_projects_work() {
    new_projects_work("js");
}

#[test]
fn a_rust_panic_shows_its_message() {
    let project = Project::new("panics", "reviewer", "rust");
    let code = project.read("src/lib.rs");
    project.write(
        "src/lib.rs",
        code.replacen("Ok(Diff", "assert!(context.text().is_empty(), \"too much to read\");\nOk(Diff", 1),
    );
    project.run("plugin build").exits(0);
    project.run("plugin check panics.wasm").exits(1).prints("too much to read").prints("src/lib.rs:7");
}

#[test]
fn the_python_example_asks_the_model() {
    let project = Project::example("python-reviewer", "python");
    project.run("plugin build").exits(0).says("--model");
    project.test();

    let issue = |line| json!({"body": FINDING, "file": "ledger/invoices.py", "line": line, "severity": "P0"});
    let reply = format!("Here it is.\n```json\n{}\n```", json!({"issues": [issue(29), issue(2)]}));
    let provider = Provider::scripted(move |call| call.reply(&reply));
    let arguments = format!("{RUN} --reviewer python-reviewer.wasm --model openai/m --set python-reviewer.focus=races");
    assert!(strict_score(Output::of(project.enter(&mut provider.command(&project.scratch, &arguments)))) > 0.0);
    assert!(provider.calls()[0].messages()[0]["content"].as_str().unwrap().contains("for races."));

    project.run("verify out").exits(0);
    assert_eq!(provider.counts(), (1, 0));
}

#[test]
fn the_js_example_calls_its_api_with_a_key_that_it_never_holds() {
    let project = Project::example("js-reviewer", "js");
    project.run("plugin build").exits(0).says("--allow-host api.acme.test");
    project.test();

    let calls = AtomicUsize::new(0);
    let finding = json!({"message": FINDING, "path": "ledger/invoices.py", "line": 29, "blocking": true});
    let api = Server::start(move |_| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => Response::new(429, "").header("retry-after", "0.1"),
        _ => Response::json(200, &json!({"findings": [finding]})),
    });
    let (host, url) = (api.address, format!("--set js-reviewer.url={}/review", api.url()));
    project.run(&format!("plugin check js-reviewer.wasm {url}")).exits(1).prints(&format!("--allow-host {host}"));
    assert!(api.requests().is_empty());

    project.write(".env", "ACME_KEY=key-of-the-test");
    let grants = format!("--allow-host {host} --secret ACME_KEY@{host}");
    assert!(strict_score(project.run(&format!("{RUN} --reviewer js-reviewer.wasm {url} {grants}"))) > 0.0);
    let request = &api.requests()[1];
    assert_eq!(request.headers["authorization"], "Bearer key-of-the-test");
    assert!(request.json()["text"].as_str().unwrap().contains("search_invoices"));

    project.write(".env", "");
    project.run("verify out").exits(0);
    assert_eq!(api.requests().len(), 2);
}

#[test]
fn python_behaves_in_the_sandbox() {
    let project = language_behaves("python", "py");
    let slow = Server::start(|_| {
        std::thread::sleep(std::time::Duration::from_secs(5));
        Response::new(200, "")
    });
    let error = seen(&project, &format!("impatient --set probe.url={} --allow-host {}", slow.url(), slow.address));
    assert!(error.as_str().unwrap().ends_with("response-timeout"), "{error}");
}

#[test]
fn js_behaves_in_the_sandbox() {
    language_behaves("js", "js");
}

/// One test for all of it, since a guest takes a while to build and compile.
fn language_behaves(language: &'static str, ending: &str) -> Project {
    let project = Project::new("probe", "reviewer", language);
    let fixture = |name: &str| fs::read(repository("tests/toolchains/guests").join(name)).unwrap();
    project.write("plugin.toml", fixture("plugin.toml"));
    project.write(&format!("plugin.{ending}"), fixture(&format!("probe.{ending}")));
    project.run("plugin build").exits(0);

    let failed = check(&project, "fail").exits(1).says("compiling probe");
    failed.prints("Error: the probe gave up").prints("  | about to fail");
    assert!(!check(&project, "fail").stderr.contains("compiling"));

    clocks_and_randomness_repeat(&project);
    services_answer(&project);
    fixtures_are_read(&project);
    default_limits_fit_a_huge_diff(&project);
    project
}

fn check(project: &Project, part: &str) -> Output {
    project.run(&format!("plugin check probe.wasm --embedder lexical --set probe.try={part}"))
}

fn seen(project: &Project, part: &str) -> Value {
    let trial = check(project, &format!("{part} --json")).exits(0).json()["trial"].take();
    let issue = json!({"index": 0, "body": "Tried 🦀.", "file": "a.py", "line": 1, "end_line": 2, "severity": "P1"});
    assert_eq!(trial["issues"], json!([issue]));
    serde_json::from_str(trial["log"].as_str().unwrap()).unwrap()
}

fn clocks_and_randomness_repeat(project: &Project) {
    let world = seen(project, "world");
    assert_eq!(world["now"].as_f64().unwrap().floor(), 1_767_225_600.0);
    assert!((0.25..0.26).contains(&world["slept"].as_f64().unwrap()), "{world}");
    assert_eq!(seen(project, "world"), world);
    let elsewhere = seen(project, "world --task relay__88");
    assert!(elsewhere["random"] != world["random"] && elsewhere["uuid"] != world["uuid"]);
}

fn services_answer(project: &Project) {
    let expected = json!({
        "title": "Add invoice search by customer name",
        "listed": ["ledger/invoices.py"],
        "grew": true,
        "found": 23,
        "outlined": 23,
        "missing": "not-found",
        "model": "denied",
        "embedder": "lexical",
        "cosine": 1,
    });
    assert_eq!(seen(project, "services --allow source"), expected);

    let api = Server::start(|_| Response::json(418, &json!("é".repeat(100_000))));
    let post = format!("post --set probe.url={}/a?b=c", api.url());
    check(project, &post).exits(1).prints("--allow-host");
    let answer = seen(project, &format!("{post} --allow-host {}", api.address));
    assert!(answer == json!({"status": 418, "type": "application/json", "body": "é".repeat(100_000)}));
    assert_eq!((&*api.requests()[0].method, &*api.requests()[0].path), ("POST", "/a?b=c"));
}

/// The interpreters in a component are not those that the SDKs' own tests run on.
fn fixtures_are_read(project: &Project) {
    let read = |name: &str| {
        let lines = fs::read_to_string(repository(&format!("tests/fixtures/sdk/{name}.jsonl"))).unwrap();
        let cases: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
        project.write("texts.json", cases.iter().map(|case| case["text"].clone()).collect::<Value>().to_string());
        let read: Vec<Value> =
            serde_json::from_value(seen(project, &format!("{name} --set probe.text=@texts.json"))).unwrap();
        assert_eq!(read.len(), cases.len());
        cases.into_iter().zip(read)
    };
    for (case, added) in read("diffs") {
        assert_eq!(added, case["added"], "{case}");
    }
    for (case, read) in read("replies") {
        match (case["error"].as_str(), case["issues"].as_array()) {
            (Some(words), _) => assert!(read.as_str().is_some_and(|error| error.contains(words)), "{case}: {read}"),
            (_, Some(issues)) => {
                assert_eq!(read, issues.iter().map(|it| it["body"].clone()).collect::<Value>(), "{case}")
            }
            _ => assert_eq!(read, case["bodies"], "{case}"),
        }
    }
}

/// The plugin reads every line, and sends the whole text on as JSON.
fn default_limits_fit_a_huge_diff(project: &Project) {
    const LINES: usize = 325_000;
    let line = "+    total = add(total, \"é🦀\", item.n)  #\n";
    let diff = format!("--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,{LINES} @@\n{}", line.repeat(LINES));
    assert!(diff.chars().count() > 13_000_000);
    project.write("huge/prs.jsonl", json!({"task_id": "huge", "title": "Huge", "diff_patch": diff}).to_string());
    let comments = json!({"task_id": "huge", "comments": [{"comment_id": "c", "body": "Too long.", "is_initiating_comment": true}]});
    project.write("huge/annotations/huge_human.json", comments.to_string());

    let api = Server::start(|_| Response::json(200, &json!({})));
    let grants = format!("--set probe.try=post --set probe.url={} --allow-host {}", api.url(), api.address);
    strict_score(project.run(&format!("run --dataset huge --embedder lexical --json --reviewer probe.wasm {grants}")));
    let sent = api.requests()[0].json();
    assert_eq!(sent["added"], LINES);
    assert!(sent["text"].as_str().unwrap().contains(&diff));
}
