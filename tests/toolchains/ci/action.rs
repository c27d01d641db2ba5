//! action.yml.

use std::process::Command;

use serde_json::{Value, json};

use super::{commit, step, yaml};
use crate::support::provider::Provider;
use crate::support::{Output, Scratch, repository};

/// It would make the file `ran` if a shell read it.
const TITLE: &str = "--fix \"$(touch ran)\" `touch ran`; it's done";

/// Makes a wheel whose `reviewbox` starts the one that was built, which is too large to pack for each test.
const WHEEL: &str = r#"
import sys, zipfile
version, built = sys.argv[1:]
with zipfile.ZipFile(f"wheels/reviewbox-{version}-py3-none-any.whl", "w") as wheel:
    script = zipfile.ZipInfo(f"reviewbox-{version}.data/scripts/reviewbox")
    script.external_attr = 0o100755 << 16
    wheel.writestr(script, f'#!/bin/sh\nexec "{built}" "$@"\n')
    info = f"reviewbox-{version}.dist-info"
    wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: reviewbox\nVersion: {version}\n")
    wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr(f"{info}/RECORD", "")
"#;

/// A pull request that adds line 2 of app.py, checked out as actions/checkout does: one commit deep, at its
/// merge into a main that has moved on.
fn pull_request() -> Scratch {
    let scratch = Scratch::new();
    let rest = "\n".repeat(20);
    commit(&scratch, &[("app.py", &format!("import os\n{rest}"))]);
    scratch.git("origin", "switch -c topic");
    commit(&scratch, &[("app.py", &format!("import os\nanswer = eval(os.environ['Q'])\n{rest}"))]);
    // Files of the change that the action must neither run nor obey.
    let (shadow, as_binary) = ("open('ran', 'w')\n", (".gitattributes", "app.py -diff\n"));
    let head = commit(&scratch, &[("pip.py", shadow), ("venv.py", shadow), ("json.py", shadow), as_binary]);
    scratch.git("origin", "switch main");
    let base = commit(&scratch, &[("later.py", "done_on_main = True\n")]);
    scratch.git("origin", "switch --detach");
    scratch.git("origin", "merge topic -m merge");
    scratch.git("origin", "update-ref refs/pull/1/merge HEAD");

    scratch.git("", "init work");
    scratch.git("work", &format!("remote add origin file://{}", scratch.path("origin").display()));
    scratch.git("work", "fetch --no-tags --depth=1 origin refs/pull/1/merge");
    scratch.git("work", "checkout --detach FETCH_HEAD");
    let about = json!({"title": TITLE, "body": "Évalue.\n::error::x", "base": {"sha": base}, "head": {"sha": head}});
    scratch.write("event.json", json!({"pull_request": about}).to_string());

    ["wheels/.keep", "temp/.keep"].into_iter().for_each(|name| scratch.write(name, ""));
    let arguments = ["-c", WHEEL, env!("CARGO_PKG_VERSION"), env!("CARGO_BIN_EXE_reviewbox")];
    Output::of(Command::new("python3").args(arguments).current_dir(scratch.path(""))).exits(0);
    scratch
}

fn action(scratch: &Scratch, provider: &Provider, with: &Value) -> Command {
    let action = yaml("action.yml");
    let [only] = &action["runs"]["steps"].as_array().unwrap()[..] else { panic!("the action has one step") };
    let script = only["run"].as_str().unwrap();
    assert!(!script.contains("${{") && with.as_object().unwrap().keys().all(|name| action["inputs"][name].is_object()));
    let mut command = step(scratch, provider, "work", script);
    for (variable, expression) in only["env"].as_object().unwrap() {
        let name = expression.as_str().unwrap().strip_prefix("${{ inputs.").unwrap().strip_suffix(" }}").unwrap();
        command.env(variable, with[name].as_str().or(action["inputs"][name]["default"].as_str()).unwrap_or_default());
    }
    scratch.write("output", "");
    let paths = [("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_OUTPUT", "output"), ("RUNNER_TEMP", "temp")];
    command.envs(paths.map(|(variable, name)| (variable, scratch.path(name))));
    command.env("GITHUB_ACTION_PATH", repository("")).env("RUNNER_ENVIRONMENT", "self-hosted");
    command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", scratch.path("wheels"));
    command
}

fn finding(severity: &'static str, body: String) -> Provider {
    let issues = json!([{"body": body, "file": "app.py", "line": 2, "severity": severity}]);
    Provider::scripted(move |call| call.reply(&issues.to_string()))
}

#[test]
fn the_example_annotates_and_sums_up_from_one_call_and_its_gate_passes_or_fails() {
    let workflow = yaml("examples/ci/github.yml");
    let example = &workflow["jobs"]["review"]["steps"][1];
    assert_eq!(example["uses"], concat!("OWNER/reviewbox@v", env!("CARGO_PKG_VERSION")));
    let scratch = pull_request();
    for (severity, level, code) in [("P1", "warning", 0), ("P0", "error", 1)] {
        let provider = finding(severity, "Runs any code.\n::stop-commands::x".into());
        let output = Output::of(&mut action(&scratch, &provider, &example["with"])).exits(code);
        let annotation =
            format!("::{level} title=llm,file=app.py,line=2,endLine=2::Runs any code.%0A::stop-commands::x");
        assert_eq!(output.stdout, annotation + "\n1 issue\n");
        assert!(scratch.read("summary").contains("```text\nRuns any code.\n::stop-commands::x\n```"));
        let outputs = scratch.read("output");
        let report = outputs.strip_prefix("issues=1\njson=").unwrap().trim();
        assert_eq!(scratch.json(report)["issues"][0]["severity"], severity);
        let [call] = provider.calls().try_into().unwrap();
        assert!(call.prompt().contains("eval(") && !call.prompt().contains("done_on_main"));
        // Once the history is there, no credentials are needed.
        scratch.git("work", "remote set-url origin ../gone");
    }
    assert!(!scratch.path("work/ran").exists());
}

#[test]
fn a_command_gets_the_checkout_the_title_and_its_settings_as_text() {
    let (scratch, provider) = (pull_request(), Provider::start());
    scratch.write("acme/reviewer.toml", "command = ['python3', '/plugin/review.py']\ncapabilities = ['source']");
    let review = "import json, os
about = json.load(open(os.environ['RB_PR_JSON']))
seen = [about['title'], about['body'], os.environ['RB_CONFIG_STYLE'], open('app.py').readline()]
json.dump([{'body': text} for text in seen], open(os.environ['RB_OUT'], 'w'))";
    scratch.write("acme/review.py", review);
    scratch.write("sudo", format!("#!/bin/sh\necho \"$@\" >> {}\n", scratch.path("as-root").display()));
    Output::of(Command::new("install").args(["-D", "sudo", "bin/sudo"]).current_dir(scratch.path(""))).exits(0);
    let wheel = format!("../wheels/reviewbox-{}-py3-none-any.whl", env!("CARGO_PKG_VERSION"));
    // The context would leave lines out, but a command is not given it.
    let args = "--allow source --context diff@15\n--set 'acme.style=terse; $(touch ran)'";
    let with = json!({"reviewer": "../acme", "args": args, "package": wheel, "fail-on": "P1"});

    let output = Output::of(&mut action(&scratch, &provider, &with)).exits(0);
    let seen = [TITLE, "Évalue.%0A::error::x", "terse; $(touch ran)", "import os"];
    assert_eq!(output.stdout, seen.map(|text| format!("::notice title=acme::{text}\n")).concat() + "4 issues\n");
    assert!(!scratch.path("work/ran").exists() && !scratch.path("as-root").exists());

    Output::of(action(&scratch, &provider, &with).env("RUNNER_ENVIRONMENT", "github-hosted")).exits(0);
    assert_eq!(scratch.read("as-root"), "sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0\n");
}

#[test]
fn a_summary_is_cut_to_what_github_takes() {
    let scratch = pull_request();
    let issues = Value::from_iter((0..400).map(|at| json!({"body": format!("{at} {}", "Long. ".repeat(500))})));
    scratch.write("acme/issues.json", issues.to_string());
    scratch.write("acme/reviewer.toml", r#"command = ["sh", "-c", "cp /plugin/issues.json $RB_OUT"]"#);
    Output::of(&mut action(&scratch, &Provider::start(), &json!({"reviewer": "../acme"}))).exits(0);
    let summary = scratch.read("summary");
    assert!(summary.starts_with("**This summary is cut short.**") && (1_000_000..=1 << 20).contains(&summary.len()));
}

#[test]
fn a_change_that_was_not_reviewed_fails_the_step_with_the_cause() {
    let (scratch, provider) = (pull_request(), Provider::scripted(|call| call.error(401, "invalid_api_key", "No.")));
    let run = |with: Value| Output::of(&mut action(&scratch, &provider, &with));
    run(json!({"args": "--set 'a"})).exits(1).prints("Cannot split the input `args`");
    scratch.git("work", "remote set-url origin ../gone");
    run(json!({})).exits(1).prints("fetch-depth: 0");

    scratch.write("event.json", "{}");
    run(json!({})).exits(1).prints("give the input `range`");
    scratch.write("work/app.py", "changed = True\n");
    let refused = run(json!({"range": "HEAD", "model": "openai/m"})).exits(1);
    refused.prints("::error title=reviewbox::The change was not reviewed").says("check OPENAI_API_KEY");
    assert_eq!(scratch.read("summary") + &scratch.read("output"), "");
}
