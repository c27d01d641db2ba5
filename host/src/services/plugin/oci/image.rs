//! A container image, pulled by its digest and unpacked into the cache, with no daemon.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::Seek;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::artifact::{Descriptor, Manifest};
use super::layer::Root;
use super::registry::{Access, LARGEST_MANIFEST, Registry};
use super::{Reference, SCHEME, parse_digest};
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::json;
use crate::values::words::hinted;

const LAUNCH: &str = "image.json";
const ROOT: &str = "root";

pub struct Image {
    pub root: PathBuf,
    pub launch: Launch,
}

/// How a container of it starts.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: String,
}

/// `max_bytes` bounds both what is downloaded and what is unpacked.
pub async fn pull(reference: &str, max_bytes: u64) -> Result<Image> {
    let pull = async {
        let reference: Reference = with_host(reference).parse()?;
        let Some(digest) = &reference.digest else {
            let advice = "write it as NAME@sha256:HEX, with the digest that `docker push` printed";
            return Err(hinted(anyhow!("an image must be pinned, since a tag can move"), advice));
        };
        // One index stands for another image on each kind of machine that shares the cache.
        let folder = files::cache_dir("images")?.join(format!("{digest}.{}", architecture()));
        let lock = folder.with_extension("lock");
        let _lock = tokio::task::spawn_blocking(move || files::lock(&lock)).await??;
        if !folder.join(LAUNCH).exists() {
            files::remove(&folder)?;
            download(&reference, digest, &folder, max_bytes).await?;
        }
        Ok(Image { launch: files::read_json(&folder.join(LAUNCH))?, root: fs_err::canonicalize(folder.join(ROOT))? })
    };
    pull.await.with_context(|| format!("cannot use the image {reference}"))
}

/// Docker lets a name leave out its own registry.
fn with_host(reference: &str) -> String {
    match reference.split_once('/') {
        _ if reference.starts_with(SCHEME) => reference.to_owned(),
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => reference.to_owned(),
        Some(_) => format!("docker.io/{reference}"),
        None => format!("docker.io/library/{reference}"),
    }
}

fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

fn is_for_this_machine(platform: &Value) -> bool {
    platform["os"] == "linux" && platform["architecture"] == architecture()
}

async fn download(reference: &Reference, digest: &Digest, folder: &Path, max_bytes: u64) -> Result<()> {
    let mut registry = Registry::new(reference, Access::Pull)?;
    let (layers, config) = describe(&mut registry, digest).await?;
    let packed = layers.iter().fold(0, |sum: u64, layer| sum.saturating_add(layer.size));
    ensure!(packed <= max_bytes, "it is over the limit of {max_bytes} bytes for an image (--max-image-size)");

    // Anyone may write to what is unpacked, so nobody else may enter this.
    let mut partial = tempfile::Builder::new();
    let partial = partial.prefix(files::PARTIAL_PREFIX).permissions(Permissions::from_mode(0o700));
    let partial = partial.tempdir_in(files::cache_dir("images")?)?;
    let mut root = Root::new(partial.path().join(ROOT), max_bytes)?;
    for layer in layers {
        let mut packed = tempfile::tempfile_in(partial.path())?;
        registry.blob(&parse_digest(&layer.digest)?, layer.size, &mut packed).await?;
        packed.rewind()?;
        root = tokio::task::spawn_blocking(move || root.apply(&layer.media_type, packed).map(|()| root)).await??;
    }
    files::write_json(&partial.path().join(LAUNCH), &launch(&config["config"], &root.users()))?;
    root.clear_for_sandbox()?;
    Ok(fs_err::rename(partial.path(), folder)?)
}

/// The layers and the configuration for this machine.
async fn describe(registry: &mut Registry<'_>, digest: &Digest) -> Result<(Vec<Descriptor>, Value)> {
    let read = |bytes: Vec<u8>| json::parse::<Manifest>(bytes).map_err(|cause| anyhow!("its manifest is {cause}"));
    let elsewhere = || format!("it is not an image for linux/{}", architecture());
    let mut manifest = read(registry.manifest(Some(digest)).await?)?;
    if !manifest.manifests.is_empty() {
        let ours = manifest.manifests.iter().find(|it| is_for_this_machine(&it["platform"])).with_context(elsewhere)?;
        let digest = parse_digest(ours["digest"].as_str().unwrap_or_default())?;
        manifest = read(registry.manifest(Some(&digest)).await?)?;
    }
    let Some(config) = manifest.config else { bail!("its manifest names no configuration") };
    let mut bytes = Vec::new();
    registry.blob(&parse_digest(&config.digest)?, config.size.min(LARGEST_MANIFEST), &mut bytes).await?;
    let config: Value = json::parse(bytes).map_err(|cause| anyhow!("its configuration is {cause}"))?;
    ensure!(is_for_this_machine(&config), elsewhere());
    Ok((manifest.layers, config))
}

fn launch(config: &Value, users: &str) -> Launch {
    let list = |key: &str| config[key].as_array().into_iter().flatten().filter_map(Value::as_str);
    let text = |key: &str| config[key].as_str().filter(|text| !text.is_empty());
    // What was installed for the image's user is found through its home.
    let user = text("User").and_then(|user| user.split(':').next()).unwrap_or("root");
    let home = users.lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        [name, _, id, _, _, home, ..] if name == user || id == user => Some(("HOME", home)),
        _ => None,
    });
    let env = home.into_iter().chain(list("Env").filter_map(|pair| pair.split_once('=')));
    Launch {
        command: list("Entrypoint").chain(list("Cmd")).map(str::to_owned).collect(),
        env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        folder: text("WorkingDir").unwrap_or("/").to_owned(),
    }
}
