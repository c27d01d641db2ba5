//! Whether `plugin build` would find a language's tools. Nothing is built or installed.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::{Language, RUST_TARGETS, find, has_target};
use crate::values::words::hinted;

/// Says what it found for a project in the working folder.
pub fn installed(language: Language) -> Result<String> {
    let setup = language.setup();
    let in_project = format!("in a plugin's folder, run `{setup}`");
    let tool = match language {
        Language::Rust => return rust(setup),
        Language::Python => {
            find(if cfg!(windows) { "py" } else { "python3" }, [], "install Python from https://www.python.org")?;
            find("componentize-py", ["bin", "Scripts"].map(|name| Path::new(".venv").join(name)), &in_project)?
        }
        Language::Js => {
            find("node", [], "install Node.js 20.19 or later")?;
            let here = std::env::current_dir()?;
            find("jco", here.ancestors().map(|folder| folder.join("node_modules/.bin")), &in_project)?
        }
    };
    Ok(format!("builds plugins with {}", tool.display()))
}

fn rust(setup: &str) -> Result<String> {
    let advice = format!("install Rust from https://rustup.rs, then run `{setup}`");
    find("cargo", [], &advice)?;
    let rustc = std::env::var_os("RUSTC").map_or_else(|| find("rustc", [], &advice), |rustc| Ok(rustc.into()))?;
    // Asked where no rust-toolchain.toml makes rustup download a toolchain.
    let nowhere = tempfile::tempdir().context("cannot make a temporary folder")?;
    let target = RUST_TARGETS.into_iter().find(|target| has_target(&rustc, nowhere.path(), target));
    let target =
        target.ok_or_else(|| hinted(anyhow!("this toolchain has no WebAssembly target"), format!("run `{setup}`")))?;
    Ok(format!("builds plugins for {target}"))
}
