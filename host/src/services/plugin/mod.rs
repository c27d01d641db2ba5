//! Plugins as files: finding one, and reading what it says of itself. Nothing here runs one.

pub mod build;
pub mod builtin;
mod inspect;
pub mod metadata;
pub mod oci;
pub mod project;
pub mod scaffold;
pub mod toolchain;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;

use self::metadata::{Capability, Metadata};
use crate::values::digest::Digest;
pub use crate::values::identity::Role;
use crate::values::words::hinted;

/// A component that has a role and imports nothing forbidden to it.
#[derive(Clone)]
pub struct Plugin {
    /// The built-in's name or the file's stem. The operator chooses it, so no plugin can pose as another.
    pub name: String,
    pub role: Role,
    pub bytes: Bytes,
    pub digest: Digest,
    /// The version of `reviewbox:plugin` that it was built against.
    pub interface_version: String,
    /// Imported interfaces, without their versions.
    pub imports: Vec<String>,
    pub metadata: Option<Metadata>,
}

impl Plugin {
    /// Finds a built-in by name, or reads a file of at most `max_bytes`. With a role, checks that
    /// the plugin has it.
    pub async fn find(reference: &str, role: Option<Role>, max_bytes: u64) -> Result<Self> {
        if reference.starts_with(oci::SCHEME) {
            let plugin =
                oci::fetch(reference, max_bytes).await.and_then(|(name, bytes)| Self::from_bytes(&name, bytes, role));
            return plugin.with_context(|| format!("cannot use {reference}"));
        }
        let path = Path::new(reference);
        let names_file = path.extension().is_some() || path.components().count() > 1;
        if !names_file && let Some(bytes) = builtin::find(reference, role) {
            return Self::from_bytes(reference, bytes.to_vec(), role)
                .with_context(|| format!("cannot use `{reference}`"));
        }
        if !names_file && !path.exists() {
            let error = anyhow!("there is no built-in {} called `{reference}`", role.map_or("plugin", Role::noun));
            return Err(hinted(error, format!("name a .wasm file, or one of: {}", builtin::names(role).join(", "))));
        }
        let name = path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy();
        read_file(path, max_bytes)
            .and_then(|bytes| Self::from_bytes(&name, bytes, role))
            .with_context(|| format!("cannot use {reference}"))
    }

    pub fn from_bytes(name: &str, bytes: Vec<u8>, role: Option<Role>) -> Result<Self> {
        let surface = inspect::surface(&bytes)?;
        let (role, interface_version) = surface.role(role)?;
        let metadata = surface.metadata.map(Metadata::parse).transpose()?;
        let imports = surface.imported_interfaces().map(str::to_owned).collect();
        Ok(Self {
            name: name.to_owned(),
            role,
            digest: Digest::of(&bytes),
            bytes: bytes.into(),
            interface_version,
            imports,
            metadata,
        })
    }

    /// Whether the plugin says that it needs the capability.
    pub fn declares(&self, capability: Capability) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata.capabilities.contains(&capability))
    }

    /// What it declares. Without metadata, what it imports, though some languages import everything.
    pub fn asks_for(&self, capability: Capability) -> bool {
        match self.metadata {
            Some(_) => self.declares(capability),
            None => self.imports.iter().any(|import| import == capability.interface()),
        }
    }
}

fn read_file(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let (file, most) = (fs_err::File::open(path)?, max_bytes.saturating_add(1));
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(file.metadata()?.len().min(most).try_into()?)?;
    // Through the wrapper, the buffer would be zeroed first.
    file.file().take(most).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        bail!("it is over the limit of {max_bytes} bytes for a plugin (--max-plugin-size)");
    }
    Ok(bytes)
}
