//! A command's `reviewer.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use crate::services::plugin::builtin;
use crate::services::plugin::metadata::Capability;
use crate::storage::input;
use crate::values::words::hinted;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The file itself, with no link in its path.
    #[serde(skip)]
    pub path: PathBuf,
    /// Its folder's, if it gives none.
    #[serde(default)]
    pub name: String,
    pub version: Option<String>,
    #[serde(default, rename = "description")]
    _description: String,
    #[serde(default)]
    pub command: Vec<String>,
    /// What the command goes on to run. Without one it could only fail every record.
    #[serde(default)]
    pub programs: Vec<String>,
    pub image: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// What it can't review without.
    #[serde(default)]
    pub capabilities: Vec<Capability>,
    /// What each setting does. Without this table, it takes any.
    pub settings: Option<BTreeMap<String, String>>,
}

impl Manifest {
    pub const FILE: &str = "reviewer.toml";

    /// Whether `--reviewer` names a command: by its file, or by the folder that holds one. A built-in's name wins.
    pub fn is_named_by(reference: &str) -> bool {
        let path = Path::new(reference);
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            || (builtin::find(reference, None).is_none() && path.join(Self::FILE).is_file())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(Self::FILE) } else { path.to_owned() };
        let text = input::read_text(&path)?;
        Self::parse(&text, fs_err::canonicalize(&path)?).with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str, path: PathBuf) -> Result<Self> {
        let mut manifest = Self { path, ..toml::from_str(text)? };
        if manifest.name.is_empty() {
            manifest.name = manifest.folder().file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
        if manifest.command.is_empty() && manifest.image.is_none() {
            let advice = r#"add a line such as: command = ["python3", "/plugin/review.py"]"#;
            return Err(hinted(anyhow!("it has no `command` and no `image`"), advice));
        }
        ensure!(
            !manifest.name.trim().is_empty() && !manifest.name.contains(|c: char| c.is_control() || "/\\=".contains(c)),
            "its `name` must be one line of text, without / \\ or ="
        );
        ensure!(
            manifest.capabilities.iter().all(|it| matches!(it, Capability::Llm | Capability::Source)),
            "a command's `capabilities` can only be \"llm\" and \"source\""
        );
        let mut texts = manifest.command.iter().chain(manifest.env.keys()).chain(manifest.env.values());
        ensure!(texts.all(|text| !text.contains('\0')), "its `command` or `env` has a NUL character");
        if let Some(name) = manifest.env.keys().find(|name| name.is_empty() || name.contains('=')) {
            anyhow::bail!("{name:?} is not a name for a variable");
        }
        Ok(manifest)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}
