//! `reviewbox doctor`.

use std::process::Command;

use serde_json::Value;

use crate::support::provider::{KEY, Provider};
use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch};

const SNAPSHOT: &str =
    "hub/models--sentence-transformers--all-mpnet-base-v2/snapshots/e8c3b32edf5434bc2275fc9bab85f82640a19130";

/// On a machine whose only programs are those in the scratch folder's `bin`, and whose only model is in its `hub`.
fn doctor(scratch: &Scratch, flags: &str) -> Command {
    let mut command = scratch.command(&format!("doctor {flags}"));
    command.env("PATH", scratch.path("bin")).env_remove("RUSTC").env("HF_HUB_CACHE", scratch.path("hub"));
    command
}

fn with_model(scratch: &Scratch, provider: &Provider, flags: &str) -> Output {
    let mut command = doctor(scratch, &format!("--model openai/m {flags}"));
    let output = Output::of(command.env("OPENAI_BASE_URL", provider.url()).env("OPENAI_API_KEY", KEY));
    assert!(!format!("{output:?}").contains(KEY));
    output
}

/// A check's status, detail and hints on one line.
#[track_caller]
fn check(output: &Output, area: &str, name: &str) -> String {
    let report = output.json();
    let check = report[area].as_array().unwrap().iter().find(|check| check["name"] == name).expect(name);
    let words = [&check["status"], &check["detail"]].into_iter().chain(check["hints"].as_array().unwrap());
    words.filter_map(Value::as_str).collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn assert_check(output: &Output, (area, name): (&str, &str), status: &str, words: &str) {
    let check = check(output, area, name);
    assert!(check.starts_with(status) && check.contains(words), "{check}");
}

#[test]
fn what_is_optional_and_missing_is_a_note_with_its_remedy_and_nothing_is_downloaded() {
    let (scratch, hub) = (Scratch::new(), Server::start(|_| Response::new(404, "")));
    let run = |flags| Output::of(doctor(&scratch, flags).env("HF_ENDPOINT", hub.url())).exits(0);
    let output = run("--json");
    for (check, remedy) in [
        (("keys", "providers"), "OPENAI_API_KEY"),
        (("models", "embedder"), "the first run downloads it (438.4 MB)"),
        (("sandbox", "bubblewrap"), "bubblewrap"),
        (("toolchains", "rust"), "https://rustup.rs"),
        (("toolchains", "python"), "install Python"),
        (("toolchains", "javascript"), "install Node.js"),
        (("toolchains", "git"), "install git"),
    ] {
        assert_check(&output, check, "note", remedy);
    }
    assert_check(&output, ("sandbox", "wasm"), "ok", "runs");
    run("").prints("  note    git: git is not installed\n          hint: install git\n").prints("Nothing is broken.");
    assert!(hub.requests().is_empty() && !scratch.path("hub").exists());
}

#[test]
fn a_model_is_called_only_when_asked_and_then_once() {
    let (scratch, provider) = (Scratch::new(), Provider::start());
    let output = with_model(&scratch, &provider, "--json").exits(0);
    assert_eq!(check(&output, "keys", "openai"), "ok | OPENAI_API_KEY is set");
    assert_check(&output, ("models", "openai/m"), "ok", "`--call` tries it");
    assert!(provider.calls().is_empty());

    with_model(&scratch, &provider, "--call --judge-model openai/m -vv").exits(0).prints("openai/m: answers at");
    assert_eq!(Vec::from_iter(provider.calls().iter().map(|call| call.limit())), [Some(16)]);
    Output::of(&mut doctor(&scratch, "--call")).exits(2).says("--call needs a model");
}

#[test]
fn a_model_that_does_not_answer_is_broken() {
    let scratch = Scratch::new();
    for (status, code, words) in [
        (401, "invalid_api_key", "check OPENAI_API_KEY"),
        (404, "model_not_found", "check the name m"),
        (503, "server_error", "is unavailable"),
    ] {
        let provider = Provider::scripted(move |call| call.error(status, code, &format!("No, {KEY}.")));
        let output = with_model(&scratch, &provider, "--call --json").exits(1);
        assert_check(&output, ("models", "openai/m"), "broken", words);
        assert_eq!((output.json()["broken"].as_u64(), provider.calls().len()), (Some(1), 1));
    }
}

#[test]
fn a_key_that_is_needed_and_missing_or_is_set_wrongly_is_broken_and_not_shown() {
    let scratch = Scratch::new();
    let output = Output::of(&mut doctor(&scratch, "--model anthropic/m --json")).exits(1);
    assert_check(&output, ("models", "anthropic/m"), "broken", "set ANTHROPIC_API_KEY");
    Output::of(&mut doctor(&scratch, "--models absent.yaml")).exits(1).prints("absent.yaml");

    scratch.write(".env", format!("GROQ_API_KEY='{KEY} x'\nMISTRAL_API_KEY=\"{KEY}\nGOOGLE_API_KEY={KEY}\n"));
    let output = Output::of(doctor(&scratch, "--json").env("REVIEWBOX_CA_FILE", ".env")).exits(1);
    assert_check(&output, ("keys", "groq"), "broken", "check GROQ_API_KEY");
    assert_check(&output, ("keys", "mistral"), "broken", ".env, line 2");
    assert_check(&output, ("keys", "gemini"), "ok", "GOOGLE_API_KEY is set");
    assert_check(&output, ("keys", "certificates"), "broken", "REVIEWBOX_CA_FILE");
    assert!(!format!("{output:?}").contains(KEY));
}

#[test]
fn a_damaged_embedding_model_is_broken() {
    let scratch = Scratch::new();
    Output::of(&mut doctor(&scratch, "--embedder lexical")).exits(0).prints("lexical embeds a text");
    Output::of(&mut doctor(&scratch, "--embedder absent")).exits(1).prints("hint: use `--embedder mpnet`");
    for (name, size) in [("config.json", 571), ("tokenizer.json", 466_021), ("model.safetensors", 437_971_872)] {
        let path = format!("{SNAPSHOT}/{name}");
        scratch.write(&path, "");
        std::fs::File::create(scratch.path(&path)).unwrap().set_len(size).unwrap();
    }
    let output = Output::of(&mut doctor(&scratch, "--json")).exits(1);
    assert_check(&output, ("models", "embedder"), "broken", "all-mpnet-base-v2, and the next run downloads it");
}

#[test]
fn a_cache_that_cannot_be_written_is_broken() {
    let scratch = Scratch::new();
    scratch.write("file", "");
    let output = Output::of(doctor(&scratch, "--json").env("REVIEWBOX_CACHE_DIR", "file/cache")).exits(1);
    assert_check(&output, ("caches", "reviewbox"), "broken", "set REVIEWBOX_CACHE_DIR");
}

#[cfg(target_os = "linux")]
#[test]
fn a_tool_that_is_there_but_not_ready_says_what_it_lacks() {
    let scratch = Scratch::new();
    // A child writes them, since a file that one of this process's forks holds open can't be run.
    let install = |path: &str, script: &str| {
        scratch.write("script", format!("#!/bin/sh\n{script}\n"));
        Output::of(Command::new("install").arg("-D").arg(scratch.path("script")).arg(scratch.path(path))).exits(0);
    };
    ["bin/cargo", "bin/rustc", "bin/python3", "bin/node"].into_iter().for_each(|path| install(path, "exit 0"));
    install("bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    let output = Output::of(&mut doctor(&scratch, "--json")).exits(0);
    assert_check(&output, ("sandbox", "bubblewrap"), "note", "it needs user namespaces");
    assert_check(&output, ("toolchains", "rust"), "note", "rustup target add");
    assert_check(&output, ("toolchains", "python"), "note", "pip install -r requirements.txt");
    assert_check(&output, ("toolchains", "javascript"), "note", "npm install");

    install("bin/rustc", r#"[ "$4" = wasm32-unknown-unknown ] && pwd"#);
    [".venv/bin/componentize-py", "node_modules/.bin/jco"].into_iter().for_each(|path| install(path, "exit 0"));
    let output = Output::of(&mut doctor(&scratch, "--json")).exits(0);
    for (name, found) in [("rust", "wasm32-unknown-unknown"), ("python", "componentize-py"), ("javascript", "jco")] {
        assert_check(&output, ("toolchains", name), "ok", found);
    }
}
