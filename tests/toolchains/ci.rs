//! The GitHub Action and examples/ci, run from their YAML in temporary repositories as a runner would.
#![cfg(target_os = "linux")]

mod action;
mod examples;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::provider::Provider;
use crate::support::{Scratch, repository};

fn yaml(path: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(repository(path)).unwrap()).unwrap()
}

/// Commits these files to the repository `origin`, and returns the commit's id.
fn commit(scratch: &Scratch, files: &[(&str, &str)]) -> String {
    files.iter().for_each(|(name, text)| scratch.write(&format!("origin/{name}"), text));
    if !scratch.path("origin/.git").exists() {
        scratch.git("origin", "init -b main");
    }
    scratch.git("origin", "add .");
    scratch.git("origin", "commit -m change");
    scratch.git("origin", "rev-parse HEAD").trim().to_owned()
}

/// A step's script, with the model's variables. The scratch folder's `bin` and the built `reviewbox` are on its PATH.
fn step(scratch: &Scratch, provider: &Provider, folder: &str, script: &str) -> Command {
    let mut bash = Command::new("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).current_dir(scratch.path(folder));
    for (name, value) in provider.command(scratch, "").get_envs() {
        match value {
            Some(value) => bash.env(name, value),
            None => bash.env_remove(name),
        };
    }
    let built = Path::new(env!("CARGO_BIN_EXE_reviewbox")).parent().unwrap();
    let path = format!("{}:{}:{}", scratch.path("bin").display(), built.display(), std::env::var("PATH").unwrap());
    scratch.write("summary", "");
    bash.env("PATH", path).env("GITHUB_STEP_SUMMARY", scratch.path("summary"));
    bash
}
