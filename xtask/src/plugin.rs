//! A crate in `plugins/`, and whether its component is current.
//!
//! A component carries the digest of its sources in a custom section, so there is no shared list
//! for two rebuilds to conflict over.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

pub const COMPONENTS: &str = "host/builtins";
pub const SOURCES_SECTION: &str = "reviewbox:sources";

pub struct Plugin {
    pub folder: String,
    pub package: String,
    /// The text of `plugin.toml`.
    pub manifest: String,
    pub component: PathBuf,
    pub sources_digest: String,
}

impl Plugin {
    /// A folder with no `plugin.toml` is a library that plugins share.
    pub fn all(root: &Path) -> Result<Vec<Self>> {
        let folders = entries(&root.join("plugins"))?.into_iter().filter(|folder| folder.join("plugin.toml").exists());
        folders.map(|folder| Self::read(root, &folder).with_context(|| folder.display().to_string())).collect()
    }

    fn read(root: &Path, folder: &Path) -> Result<Self> {
        let manifest = read_text(&folder.join("plugin.toml"))?;
        let (plugin, cargo): (toml::Table, _) = (manifest.parse()?, cargo_manifest(folder)?);
        let field = |key| plugin.get(key).and_then(toml::Value::as_str).context(format!("plugin.toml has no `{key}`"));
        let package = cargo.get("package").and_then(|package| package.get("name")?.as_str());
        Ok(Self {
            folder: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            package: package.context("Cargo.toml has no package name")?.to_owned(),
            component: root.join(COMPONENTS).join(format!("{}-{}.wasm", field("role")?, field("name")?)),
            sources_digest: sources_digest(root, folder)?,
            manifest,
        })
    }

    pub fn is_current(&self) -> bool {
        let bytes = fs::read(&self.component).unwrap_or_default();
        Parser::new(0).parse_all(&bytes).map_while(Result::ok).any(|payload| {
            matches!(payload, Payload::CustomSection(section)
                if section.name() == SOURCES_SECTION && section.data() == self.sources_digest.as_bytes())
        })
    }
}

/// Covers the crate, the crates that it names by path, the Rust SDK and the interface.
fn sources_digest(root: &Path, folder: &Path) -> Result<String> {
    let root = root.canonicalize()?;
    let mut files = BTreeSet::new();
    let mut pending = vec![folder.canonicalize()?, root.join("sdk/Cargo.toml"), root.join("sdk/src"), root.join("wit")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path)?.into_iter().filter(|entry| is_compiled(entry)));
        } else if files.insert(path.clone()) && path.ends_with("Cargo.toml") {
            pending.extend(path_dependencies(path.parent().unwrap_or(&root))?);
        }
    }
    let mut digest = Sha256::new();
    for file in files {
        let name = file.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
        let text = read_text(&file)?;
        digest.update(format!("{name}\n{}\n{text}", text.len()));
    }
    Ok(hex::encode(digest.finalize()))
}

/// Tests and the fake host are in no component, so a change to them needs no rebuild.
fn is_compiled(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && !matches!(&*name, "tests.rs" | "tests" | "testing" | "target" | "README.md")
}

fn path_dependencies(folder: &Path) -> Result<Vec<PathBuf>> {
    let cargo = cargo_manifest(folder)?;
    let dependencies = cargo.get("dependencies").and_then(toml::Value::as_table).into_iter().flatten();
    let paths = dependencies.filter_map(|(_, dependency)| dependency.get("path")?.as_str());
    paths.map(|path| folder.join(path).canonicalize().with_context(|| format!("no dependency at {path}"))).collect()
}

fn cargo_manifest(folder: &Path) -> Result<toml::Table> {
    Ok(read_text(&folder.join("Cargo.toml"))?.parse()?)
}

/// With one kind of line ending, whatever git checked out.
fn read_text(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).with_context(|| format!("can't read {}", path.display()))?.replace("\r\n", "\n"))
}

fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("can't list {}", folder.display()))?;
    entries.map(|entry| Ok(entry?.path())).collect()
}
