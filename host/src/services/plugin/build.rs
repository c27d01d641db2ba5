//! Turns a project into `NAME.wasm`: its language's toolchain makes the component, and its
//! `plugin.toml` is added as a custom section.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use wasm_encoder::{ComponentSection, CustomSection};

use super::metadata::{self, Capability, Metadata};
use super::scaffold::{self, Language};
use super::{Plugin, toolchain};
use crate::storage::files;
use crate::storage::input;
use crate::values::host::Host;
use crate::values::words::hinted;

const KEYS: [&str; 8] = ["name", "version", "description", "role", "capabilities", "hosts", "settings", "ranges"];

/// Returns the plugin and where it was written. A failure leaves the last build in place.
pub fn build(project: &Path) -> Result<(Plugin, PathBuf)> {
    let (text, metadata) = read_metadata(&project.join("plugin.toml"))?;
    let language = language(project)?;
    if lacks_sdk(project, language) {
        scaffold::write_sdk(project, language)?;
        tracing::info!("copied the SDK to {}", project.join(language.sdk()).display());
    }

    tracing::info!("building {}", metadata.name);
    let mut component = toolchain::compile(language, project, metadata.role)?;
    CustomSection { name: metadata::SECTION.into(), data: text.as_bytes().into() }.append_to_component(&mut component);
    let plugin = Plugin::from_bytes(&metadata.name, component, None).context("cannot use what was built")?;
    if plugin.role != metadata.role {
        let error = anyhow!("the code is a {}, but plugin.toml says {}", plugin.role.noun(), metadata.role);
        return Err(hinted(error, format!("set `role = \"{}\"` there", plugin.role)));
    }
    let path = project.join(format!("{}.wasm", metadata.name));
    files::write(&path, &plugin.bytes)?;
    Ok((plugin, path))
}

fn read_metadata(path: &Path) -> Result<(String, Metadata)> {
    if !path.exists() {
        let advice = "name a plugin's folder, or make one with `reviewbox plugin new NAME`";
        return Err(hinted(anyhow!("there is no {}", path.display()), advice));
    }
    let text = input::read_text(path)?;
    let metadata = Metadata::parse(text.as_bytes())
        .and_then(|metadata| scaffold::check_name(&metadata.name).map(|()| metadata))
        .with_context(|| format!("cannot build from {}", path.display()))?;
    for host in &metadata.hosts {
        host.parse::<Host>().map_err(|cause| anyhow!("cannot build from {}: {cause}", path.display()))?;
    }
    // The host reads past keys that it doesn't know, so this is the author's one chance to see a typo.
    for key in text.parse::<toml::Table>()?.keys().filter(|key| !KEYS.contains(&key.as_str())) {
        tracing::warn!("{} has the unknown key `{key}`; the keys are {}", path.display(), KEYS.join(", "));
    }
    if !metadata.hosts.is_empty() && !metadata.capabilities.contains(&Capability::Http) {
        tracing::warn!("{} lists hosts, but not \"http\" among its capabilities", path.display());
    }
    Ok((text, metadata))
}

fn language(project: &Path) -> Result<Language> {
    let marks = [("Cargo.toml", Language::Rust), ("plugin.py", Language::Python), ("package.json", Language::Js)];
    let found = marks.into_iter().find(|(file, _)| project.join(file).is_file());
    let (_, language) =
        found.with_context(|| format!("{} has no Cargo.toml, plugin.py or package.json", project.display()))?;
    Ok(language)
}

/// A Rust project may get the SDK from elsewhere, or do without.
fn lacks_sdk(project: &Path, language: Language) -> bool {
    let wants_copy = || {
        let manifest = fs_err::read_to_string(project.join("Cargo.toml")).unwrap_or_default();
        manifest.contains(&format!("path = \"{}\"", language.sdk()))
    };
    !project.join(language.sdk()).exists() && (language != Language::Rust || wants_copy())
}
