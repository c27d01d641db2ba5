//! Writes a new plugin project from host/templates.
//!
//! A project is `shared/`, `LANGUAGE/shared/` and `LANGUAGE/ROLE/` laid over each other, with a copy
//! of its language's SDK. A file that ends in `.in` has its `{{blanks}}` filled.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use fs_err as fs;
use include_dir::{Dir, File, include_dir};
use reviewbox_sdk::sources;

use super::Role;
use crate::storage::files;
use crate::values::words::hinted;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/host/templates");
const INTERFACE: &[u8] = include_bytes!("../../../../wit/plugin.wit");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
    Js,
}

impl Language {
    fn folder(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Js => "js",
        }
    }

    /// The folder of a project that holds its copy of the SDK.
    pub fn sdk(self) -> &'static str {
        if self == Self::Python { "reviewbox_sdk" } else { "reviewbox-sdk" }
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "plugin.py",
            Self::Js => "plugin.js",
        }
    }

    /// The command that installs what `plugin build` needs.
    pub fn setup(self) -> &'static str {
        match self {
            Self::Rust => "rustup target add wasm32-unknown-unknown",
            Self::Python if cfg!(windows) => r"py -m venv .venv && .venv\Scripts\pip install -r requirements.txt",
            Self::Python => "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
            Self::Js => "npm install",
        }
    }

    fn test(self) -> &'static str {
        match self {
            Self::Rust => "cargo test",
            Self::Python => "python3 -m unittest",
            Self::Js => "npm test",
        }
    }
}

/// A name must do as a file's, a package's and a registry's, and before the dot of `--set NAME.KEY`.
pub fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    if name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_lowercase()) && name.split(['-', '_']).all(is_word) {
        return Ok(());
    }
    let advice = "begin with a letter, and use up to 64 lower-case letters and digits, with - or _ between words";
    Err(hinted(anyhow!("{name:?} can't be a plugin's name"), advice))
}

/// Makes a project that is named for its folder, which must be missing or empty.
pub fn create(folder: &Path, role: Role, language: Language) -> Result<()> {
    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    check_name(&name)?;
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut children| children.next().is_none()) {
        return Err(hinted(anyhow!("{} already exists", folder.display()), "choose another name, or remove it"));
    }
    let blanks = [
        ("name", &*name),
        ("role", &role.to_string()),
        ("noun", role.noun()),
        ("description", description(role)),
        ("source", language.source()),
        ("sdk", language.sdk()),
        ("setup", language.setup()),
        ("test", language.test()),
    ];
    let own = language.folder();
    for layer in ["shared".to_owned(), format!("{own}/shared"), format!("{own}/{role}")] {
        for (path, file) in templates(&layer) {
            // Under their own names, git and `cargo package` would obey these files.
            let path = path.to_string_lossy().replace("dot-", ".");
            match path.strip_suffix(".in") {
                Some(path) => files::write(&folder.join(path), fill(file, &blanks))?,
                None => files::write(&folder.join(path), file.contents())?,
            }
        }
    }
    write_sdk(folder, language)
}

fn description(role: Role) -> &'static str {
    match role {
        Role::Reviewer => "Flags debug prints",
        Role::Judge => "Confirms an issue that is on a commented line",
        Role::Context => "The title and the diff",
    }
}

fn fill(file: &File, blanks: &[(&str, &str)]) -> String {
    let text = String::from_utf8_lossy(file.contents()).into_owned();
    blanks.iter().fold(text, |text, (blank, value)| text.replace(&format!("{{{{{blank}}}}}"), value))
}

/// Gives a project that has none its copy of the SDK, whole or not at all.
pub fn write_sdk(project: &Path, language: Language) -> Result<()> {
    let mut sdk = match language {
        Language::Rust => sources::files(),
        Language::Python => sources::python(),
        Language::Js => sources::js(),
    };
    sdk.push(("wit/plugin.wit".into(), INTERFACE));

    let target = project.join(language.sdk());
    let partial = tempfile::TempDir::with_prefix_in(files::PARTIAL_PREFIX, project)?;
    let written = partial.path().join(language.sdk());
    sdk.into_iter().try_for_each(|(path, content)| files::write(&written.join(path), content))?;
    Ok(fs::rename(written, &target)?)
}

/// The files under a folder of the templates, by their paths in it.
fn templates(layer: &str) -> Vec<(PathBuf, &'static File<'static>)> {
    let mut found = Vec::new();
    let mut folders = Vec::from_iter(TEMPLATES.get_dir(layer));
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs().filter(|folder| !folder.path().ends_with("__pycache__")));
        found.extend(folder.files().filter_map(|file| Some((file.path().strip_prefix(layer).ok()?.to_owned(), file))));
    }
    found
}
