//! The Wasm OCI Artifact layout: a manifest, a config that describes the component, and one layer.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::services::plugin::Plugin;
use crate::services::plugin::inspect::{self, Surface};
use crate::values::digest::Digest;

pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// Readers expect a date. A fixed one gives the same component the same digest on every push.
const CREATED: &str = "1970-01-01T00:00:00Z";

/// An artifact's or an image's manifest, or an index of those for several machines.
#[derive(Deserialize)]
pub struct Manifest {
    pub config: Option<Descriptor>,
    #[serde(default)]
    pub layers: Vec<Descriptor>,
    #[serde(default)]
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "images run only on Linux"))]
    pub manifests: Vec<Value>,
}

/// Without `urls`: a layer comes from the registry that was named, or not at all.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub digest: String,
    pub size: u64,
}

/// The digest and size of the component that a manifest names.
pub fn layer(manifest: &[u8]) -> Result<(Digest, u64)> {
    let Manifest { config, layers, .. } = serde_json::from_slice(manifest).context("its manifest is not valid")?;
    ensure!(
        config.is_some_and(|config| config.media_type == CONFIG_TYPE),
        "it is not a WebAssembly artifact: it has no config of the type {CONFIG_TYPE}"
    );
    match &layers[..] {
        [layer] if layer.media_type == LAYER_TYPE => Ok((super::parse_digest(&layer.digest)?, layer.size)),
        _ => bail!("it must have exactly one layer, of the type {LAYER_TYPE}"),
    }
}

pub fn config(plugin: &Plugin) -> Result<Vec<u8>> {
    let Surface { imports, exports, .. } = inspect::surface(&plugin.bytes)?;
    let target = format!("reviewbox:plugin/{}-plugin@{}", plugin.role, plugin.interface_version);
    let config = json!({
        "created": CREATED,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", plugin.digest)],
        "component": {"exports": exports, "imports": imports, "target": target},
    });
    Ok(config.to_string().into_bytes())
}

pub fn manifest(plugin: &Plugin, name: &str, config: &[u8]) -> Vec<u8> {
    let mut layer = descriptor(LAYER_TYPE, &plugin.bytes);
    layer["annotations"] = json!({"org.opencontainers.image.title": format!("{name}.wasm")});
    let mut manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": descriptor(CONFIG_TYPE, config),
        "layers": [layer],
    });
    if let Some(metadata) = &plugin.metadata {
        manifest["annotations"] = json!({
            "org.opencontainers.image.title": metadata.name,
            "org.opencontainers.image.version": metadata.version,
            "org.opencontainers.image.description": metadata.description,
        });
    }
    manifest.to_string().into_bytes()
}

fn descriptor(media_type: &str, content: &[u8]) -> Value {
    json!({"mediaType": media_type, "digest": format!("sha256:{}", Digest::of(content)), "size": content.len()})
}
