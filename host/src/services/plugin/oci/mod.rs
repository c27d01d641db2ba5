//! Plugins in OCI registries, in the CNCF's Wasm OCI Artifact layout.
//!
//! `artifact` is the layout, and `registry` the protocol. A manifest and its component are cached
//! under their digests and checked on every read, so a pinned reference needs the network once.
//! A command's container `image` comes the same way, a `layer` at a time.

mod artifact;
mod credentials;
#[cfg(target_os = "linux")]
pub mod image;
#[cfg(target_os = "linux")]
mod layer;
mod reference;
mod registry;

use std::fs;

use anyhow::{Context, Result, ensure};

pub use self::reference::{Reference, SCHEME};
use self::registry::{Access, Registry};
use super::Plugin;
use crate::storage::files;
use crate::values::digest::Digest;

/// Returns a component of at most `max_bytes`, and the pinned reference to it.
pub async fn pull(reference: &Reference, max_bytes: u64) -> Result<(Vec<u8>, Reference)> {
    let mut registry = Registry::new(reference, Access::Pull)?;
    let manifest = match reference.digest.as_ref().and_then(cached) {
        Some(manifest) => manifest,
        None => registry.manifest(reference.digest.as_ref()).await?,
    };
    let digest = Digest::of(&manifest);
    let (layer, size) = artifact::layer(&manifest)?;
    ensure!(size <= max_bytes, "it is over the limit of {max_bytes} bytes for a plugin (--max-plugin-size)");
    keep(&digest, &manifest);

    let component = match cached(&layer) {
        Some(component) => component,
        None => {
            let mut component = Vec::new();
            registry.blob(&layer, size, &mut component).await?;
            keep(&layer, &component);
            component
        }
    };
    ensure!(component.len() as u64 == size, "its manifest gives the wrong size for the component");
    Ok((component, reference.pinned(digest)))
}

/// Pulls a plugin for use at once, and says what a tag stood for.
pub async fn fetch(reference: &str, max_bytes: u64) -> Result<(String, Vec<u8>)> {
    let reference: Reference = reference.parse()?;
    let (component, pinned) = pull(&reference, max_bytes).await?;
    if reference.digest.is_none() {
        tracing::info!("{reference} is {pinned}");
    }
    Ok((reference.name().to_owned(), component))
}

/// Returns the pinned reference to what was pushed.
pub async fn push(plugin: &Plugin, reference: &Reference) -> Result<Reference> {
    ensure!(reference.digest.is_none(), "a push needs a tag, not a digest");
    let config = artifact::config(plugin).context("cannot read the component's imports and exports")?;
    let manifest = artifact::manifest(plugin, reference.name(), &config);
    let mut registry = Registry::new(reference, Access::Push)?;
    registry.put_blob(plugin.bytes.clone()).await?;
    registry.put_blob(config.into()).await?;
    let digest = Digest::of(&manifest);
    registry.put_manifest(manifest).await?;
    Ok(reference.pinned(digest))
}

fn cached(digest: &Digest) -> Option<Vec<u8>> {
    let bytes = fs::read(files::cache_dir("oci").ok()?.join(digest.to_string())).ok()?;
    (Digest::of(&bytes) == *digest).then_some(bytes)
}

fn keep(digest: &Digest, bytes: &[u8]) {
    if cached(digest).is_none()
        && let Err(error) =
            files::cache_dir("oci").and_then(|cache| files::write(&cache.join(digest.to_string()), bytes))
    {
        tracing::warn!("{error:#}; the next run will download this plugin again");
    }
}

/// Reads `sha256:HEX`, the only kind of digest that is taken.
fn parse_digest(text: &str) -> Result<Digest> {
    let digest = text.strip_prefix("sha256:").and_then(|hex| Digest::try_from(hex.to_owned()).ok());
    digest.context("a digest must be `sha256:` and 64 lower-case hex digits")
}
