//! `reviewbox plugin`, as far as it goes without a guest toolchain or a real registry.

use std::fs;

use serde_json::json;
use wasm_encoder::{ComponentSection, CustomSection};

use crate::support::provider::Provider;
use crate::support::{Output, Scratch, repository};

mod oci;

fn builtin(file: &str) -> Vec<u8> {
    fs::read(repository(&format!("host/builtins/{file}.wasm"))).unwrap()
}

#[test]
fn list_names_every_builtin_with_its_role() {
    let scratch = Scratch::new();
    scratch.run("plugin list").exits(0).prints("similarity");
    let listed = scratch.run("plugin list --json").exits(0).json();
    let plugins = listed["plugins"].as_array().unwrap();
    assert_eq!(plugins.len(), fs::read_dir(repository("host/builtins")).unwrap().count());
    let judge = plugins.iter().find(|plugin| plugin["role"] == "judge" && plugin["name"] == "llm").unwrap();
    assert_eq!(judge["capabilities"], json!(["llm"]));
}

#[test]
fn new_writes_a_whole_project_for_each_role_and_language() {
    let scratch = Scratch::new();
    for (language, files) in [
        ("rust", ["Cargo.toml", "src/lib.rs", "reviewbox-sdk/Cargo.toml", "reviewbox-sdk/wit/plugin.wit"]),
        ("python", ["plugin.py", "test_plugin.py", "reviewbox_sdk/__init__.py", "reviewbox_sdk/wit/plugin.wit"]),
        ("js", ["package.json", "plugin.test.js", "reviewbox-sdk/index.js", "reviewbox-sdk/wit/plugin.wit"]),
    ] {
        for role in ["reviewer", "judge", "context"] {
            let project = format!("{language}/my-{role}");
            scratch.run(&format!("plugin new {project} --role {role} --lang {language}")).exits(0).says("plugin build");
            for file in files.iter().chain(&[".gitignore", "README.md", "plugin.toml"]) {
                assert!(!scratch.read(&format!("{project}/{file}")).contains("{{"), "{project}/{file} has a blank");
            }
            let is_python = |path: &String| path.ends_with(".py");
            assert_eq!(scratch.files(&project).keys().any(is_python), language == "python", "it has one SDK");
            let metadata: toml::Table = scratch.read(&format!("{project}/plugin.toml")).parse().unwrap();
            assert_eq!(metadata["name"].as_str(), Some(&*format!("my-{role}")));
            assert_eq!(metadata["role"].as_str(), Some(role));
        }
    }
}

#[test]
fn new_refuses_a_bad_name_and_a_folder_in_use() {
    let scratch = Scratch::new();
    for name in ["My.Plugin", "2fast", "a--b", "..", "é"] {
        scratch.run(&format!("plugin new {name}")).exits(2).says("can't be a plugin's name");
    }
    scratch.write("mine/README.md", "my work");
    scratch.run("plugin new mine").exits(2).says("already exists");
    assert_eq!(scratch.read("mine/README.md"), "my work");
}

#[test]
fn build_says_how_to_get_a_missing_toolchain() {
    let scratch = Scratch::new();
    for (language, advice) in [("rust", "rustup"), ("python", "install -r requirements.txt"), ("js", "npm install")] {
        scratch.run(&format!("plugin new {language} --lang {language}")).exits(0);
        let mut build = scratch.command(&format!("plugin build {language}"));
        Output::of(build.env("PATH", "")).exits(2).says("is not installed").says(advice);
    }
}

#[test]
fn build_names_what_is_wrong_with_a_project() {
    let scratch = Scratch::new();
    scratch.run("plugin build").exits(2).says("plugin.toml").says("reviewbox plugin new");
    for (text, cause) in [
        ("name = 'a'\nversion = '1'\nrole = 'critic'", "line 3"),
        ("name = 'a'\nrole = 'judge'", "version"),
        ("name = '../a'\nversion = '1'\nrole = 'judge'", "can't be a plugin's name"),
        ("name = 'a'\nversion = '1'\nrole = 'judge'\ncapabilites = []", "unknown key `capabilites`"),
        ("name = 'a'\nversion = '1'\nrole = 'reviewer'\nhosts = ['https://a.test/v1']", "is not an exact host"),
        ("\u{feff}name = 'a'\r\nversion = '1'\r\nrole = 'judge'", "has no Cargo.toml, plugin.py or package.json"),
    ] {
        scratch.write("plugin.toml", text);
        scratch.run("plugin build").exits(2).says(cause);
    }
}

/// Puts a shell script in `bin/`.
#[cfg(unix)]
fn install(scratch: &Scratch, name: &str, script: &str) {
    scratch.write(&format!("bin/{name}.sh"), format!("#!/bin/sh\n{script}\n"));
    // Another process makes the copy: a file can't be run while a child of this one has it open for writing.
    let mut copy = std::process::Command::new("install");
    Output::of(copy.args([&format!("{name}.sh"), name]).current_dir(scratch.path("bin"))).exits(0);
}

/// Builds with a `rustc` that has `wasm32-wasip2`, and a `cargo` that runs this script.
#[cfg(unix)]
fn build_with_cargo(scratch: &Scratch, script: &str) -> Output {
    install(scratch, "rustc", "echo /");
    install(scratch, "cargo", script);
    Output::of(scratch.command("plugin build mine").env("PATH", scratch.path("bin")).env_remove("RUSTC"))
}

#[cfg(unix)]
#[test]
fn build_prefers_wasip2_adds_the_metadata_and_keeps_the_last_build_on_failure() {
    let scratch = Scratch::new();
    scratch.run("plugin new mine").exits(0);
    fs::remove_dir_all(scratch.path("mine/reviewbox-sdk")).unwrap();
    scratch.write("built.wasm", builtin("reviewer-generic"));
    let artifact = json!({"filenames": [scratch.path("built.wasm")]});
    let script = format!("echo \"$@\" >&2; echo '{artifact}'");

    let built = build_with_cargo(&scratch, &script).exits(0).prints("mine/mine.wasm");
    built.says("--target wasm32-wasip2").says("copied the SDK").says("next: reviewbox plugin check mine/mine.wasm");
    assert_eq!(scratch.run("plugin check mine/mine.wasm --json").exits(0).json()["version"], "0.1.0");

    let good = fs::read(scratch.path("mine/mine.wasm")).unwrap();
    build_with_cargo(&scratch, "echo 'a type error' >&2; exit 101").exits(2).says("a type error").says("cargo failed");
    scratch.write("built.wasm", builtin("context-diff"));
    build_with_cargo(&scratch, &script).exits(2).says("the code is a context strategy");
    assert_eq!(fs::read(scratch.path("mine/mine.wasm")).unwrap(), good);
}

#[test]
fn check_tries_each_role() {
    let scratch = Scratch::new();
    scratch.run("plugin check generic").exits(0).prints("reviewbox:plugin@1.1.0").prints("passed: 5 issues");

    let judged = scratch.run("plugin check similarity --embedder lexical --task relay__88 --json").exits(0).json();
    assert_eq!(judged["trial"]["task"], "relay__88");
    assert_eq!(judged["trial"]["verdicts"][0]["label"], "CONFIRMED");

    let built = scratch.run("plugin check diff --json").exits(0).json();
    let [whole, cut] = [0, 1].map(|at| &built["trial"]["contexts"][at]);
    assert_eq!(cut["budget"].as_u64(), Some(whole["tokens"].as_u64().unwrap() / 2));

    scratch.run("plugin check generic --task nothing").exits(2).says("nothing");
}

#[test]
fn check_gives_a_plugin_its_model_and_settings() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    provider.run(&scratch, "plugin check llm").exits(2).prints("temperature").says("--model");
    provider.run(&scratch, "plugin check llm --no-trial").exits(0);
    assert_eq!(provider.counts(), (0, 0));

    let reviewed = provider.run(&scratch, "plugin check llm --model openai/m --set llm.temperature=0.5");
    reviewed.exits(0).prints("passed: 2 issues").prints("1 model call");
    assert_eq!(provider.calls()[0].body["temperature"], 0.5);
    provider.run(&scratch, "plugin check llm --role judge --judge-model openai/m").exits(0).prints("3 verdicts");
}

#[test]
fn a_failed_trial_exits_with_1_and_says_why() {
    let scratch = Scratch::new();
    scratch.run("plugin check generic --max-fuel 100").exits(1).prints("failed: it ran out of fuel");

    let provider = Provider::scripted(|call| call.error(503, "overloaded", "Come back later."));
    let checked = provider.run(&scratch, "plugin check llm --model openai/m --retries 0 --json").exits(1).json();
    assert_eq!(checked["trial"]["passed"], false);
    assert!(checked["trial"]["error"].as_str().unwrap().contains("Come back later."));
}

#[test]
fn a_plugins_words_cannot_steer_the_terminal_or_forge_a_fact() {
    let scratch = Scratch::new();
    let metadata = r#"
        name = "rules\u001b[2J"
        version = "1\ndigest        sha256:forged"
        role = "reviewer"
        hosts = ["a.test; rm x\nnext: forged"]
    "#;
    let mut component = builtin("reviewer-generic");
    CustomSection { name: "reviewbox:manifest".into(), data: metadata.as_bytes().into() }
        .append_to_component(&mut component);
    scratch.write("odd.wasm", component);

    let checked = scratch.run("plugin check odd.wasm").exits(0).prints("rules (runs as odd)");
    assert!(!checked.stdout.contains('\u{1b}'));
    assert_eq!(checked.stdout.lines().filter(|line| line.starts_with("digest")).count(), 1);
    checked.says("--allow-host 'a.test; rm x next: forged'");
}
