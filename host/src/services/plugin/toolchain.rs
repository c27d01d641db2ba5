//! Finds and runs each language's own tools, to get a component.

pub mod installed;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use fs_err as fs;
use serde_json::Value;
use wit_component::ComponentEncoder;

use super::Role;
use super::scaffold::Language;
use crate::values::words::hinted;

/// In order of preference. Only the first has clocks, randomness and standard output.
const RUST_TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-unknown-unknown"];

pub fn compile(language: Language, project: &Path, role: Role) -> Result<Vec<u8>> {
    let project = std::path::absolute(project)?;
    match language {
        Language::Rust => rust(&project),
        Language::Python => python(&project, role),
        Language::Js => javascript(&project, role),
    }
}

fn rust(project: &Path) -> Result<Vec<u8>> {
    let advice = format!("install Rust from https://rustup.rs, then run `{}`", Language::Rust.setup());
    let cargo = find("cargo", [], &advice)?;
    let rustc = env::var_os("RUSTC").map_or_else(|| find("rustc", [], &advice), |rustc| Ok(rustc.into()))?;
    let target = RUST_TARGETS.into_iter().find(|target| has_target(&rustc, project, target)).ok_or_else(|| {
        hinted(anyhow!("this Rust toolchain has no WebAssembly target"), format!("run `{}`", Language::Rust.setup()))
    })?;

    let mut command = Command::new(cargo);
    command.args(["build", "--release", "--lib", "--message-format=json-render-diagnostics", "--target", target]);
    let path = last_wasm(&run(&mut command, project)?).ok_or_else(|| {
        hinted(anyhow!("cargo made no .wasm file"), "put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml")
    })?;
    let wasm = fs::read(&path)?;
    if wasmparser::Parser::is_component(&wasm) {
        return Ok(wasm);
    }
    ComponentEncoder::default().validate(true).module(&wasm).and_then(|mut encoder| encoder.encode()).map_err(|error| {
        let advice = "a dependency may need an operating system: run `rustup target add wasm32-wasip2` and build again";
        hinted(error.context(format!("cannot make a component of {}", path.display())), advice)
    })
}

/// Asked in the project, where a rust-toolchain.toml may choose the toolchain.
fn has_target(rustc: &Path, project: &Path, target: &str) -> bool {
    let answer =
        Command::new(rustc).args(["--print", "target-libdir", "--target", target]).current_dir(project).output();
    answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir())
}

/// The project's own library is the last that cargo reports.
fn last_wasm(messages: &str) -> Option<PathBuf> {
    messages.lines().rev().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        files.find(|file| file.ends_with(".wasm")).map(PathBuf::from)
    })
}

fn python(project: &Path, role: Role) -> Result<Vec<u8>> {
    let venv = project.join(".venv");
    let advice = format!("in the project's folder, run `{}`", Language::Python.setup());
    let mut command = Command::new(find("componentize-py", [venv.join("bin"), venv.join("Scripts")], &advice)?);
    if venv.is_dir() {
        // Where componentize-py looks for the plugin's packages.
        command.env("VIRTUAL_ENV", venv);
    }
    // Its own backtrace would bury the plugin's traceback.
    command.env("RUST_BACKTRACE", "0");
    command.args(["-d", "reviewbox_sdk/wit", "-d", "reviewbox_sdk/_component/worlds.wit"]);
    command.args(["-w", &format!("reviewbox:python/{role}")]);
    command.args(["componentize", &format!("reviewbox_sdk._component.{role}"), "--output"]);
    run_to_file(&mut command, project)
}

fn javascript(project: &Path, role: Role) -> Result<Vec<u8>> {
    let advice = format!("install Node.js 20.19 or later, and in the project's folder run `{}`", Language::Js.setup());
    let installed = project.ancestors().map(|folder| folder.join("node_modules/.bin"));
    let mut command = Command::new(find("jco", installed, &advice)?);
    command.args(["componentize", &format!("reviewbox-sdk/component/{role}.js")]);
    command.args(["--wit", "reviewbox-sdk/wit", "--world-name", &format!("{role}-plugin")]);
    command.args(["--bundle", "--bundle-config", "reviewbox-sdk/component/rolldown.config.js"]);
    command.args(["--disable", "fetch-event", "--out"]);
    run_to_file(&mut command, project)
}

/// Looks in the project's own folders, and then on the PATH.
fn find(program: &str, folders: impl IntoIterator<Item = PathBuf>, advice: &str) -> Result<PathBuf> {
    let places = folders.into_iter().map(|folder| folder.join(program)).chain([program.into()]);
    let found = places.map(which::which).find_map(Result::ok);
    Ok(std::path::absolute(found.ok_or_else(|| hinted(anyhow!("{program} is not installed"), advice))?)?)
}

/// Runs a tool whose last argument is to be the file that it writes.
fn run_to_file(command: &mut Command, project: &Path) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let file = folder.path().join("plugin.wasm");
    run(command.arg(&file), project)?;
    fs::read(file).context("the build made no component")
}

/// Returns the tool's standard output. Its errors go straight to the user.
fn run(command: &mut Command, project: &Path) -> Result<String> {
    let program = Path::new(command.get_program()).to_owned();
    let output = command.current_dir(project).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(output.status.success(), "{} failed ({}); its messages are above", program.display(), output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
