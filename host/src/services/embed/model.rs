//! Finds the embedding model's files, and says which weights they are.

pub mod downloaded;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use reviewbox_mpnet::{CONFIG_FILE, Encoder, TOKENIZER_FILE, WEIGHTS_FILE};

use super::cache::Cache;
use crate::services::hub::{RemoteFile, Repo};
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::words::hinted;

const NAME: &str = "all-mpnet-base-v2";
const REPO: &str = "sentence-transformers/all-mpnet-base-v2";
const COMMIT: &str = "e8c3b32edf5434bc2275fc9bab85f82640a19130";
const WEIGHTS_DIGEST: &str = "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658";
const FILES: [(&str, u64, &str); 3] = [
    (CONFIG_FILE, 571, "b9fd4298819da011007a6a4ceb728c860914fc88"),
    (TOKENIZER_FILE, 466_021, "7c8e194053bc80e27e19bb2125469e4f289ab2b3"),
    (WEIGHTS_FILE, 437_971_872, WEIGHTS_DIGEST),
];

pub struct Model {
    folder: PathBuf,
    /// Its digest is that of the weights file.
    pub identity: Identity,
}

impl Model {
    pub async fn from_hub() -> Result<Self> {
        let download = async { Repo::model(REPO, COMMIT)?.download(&remote_files()).await };
        let folder = download.await.with_context(|| format!("cannot get the embedding model {NAME}"))?;
        let digest = Digest::try_from(WEIGHTS_DIGEST.to_owned()).expect("the constant is a digest");
        Ok(Self { folder, identity: Identity { name: NAME.into(), digest } })
    }

    pub async fn from_folder(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir(), "the embedder {} is not `mpnet`, `lexical` or a folder", folder.display());
        Encoder::check(folder)?;
        let weights = folder.join(WEIGHTS_FILE);
        let digest = tokio::task::spawn_blocking(move || remembered_digest(&weights)).await??;
        let name = match digest.to_string().as_str() {
            WEIGHTS_DIGEST => NAME.into(),
            _ => format!("mpnet-{}", digest.short()),
        };
        Ok(Self { folder: folder.to_owned(), identity: Identity { name, digest } })
    }

    /// The cache of this model's vectors, which depend on all three files and on our arithmetic.
    pub fn cache(&self) -> Result<Cache> {
        let [config, tokenizer] = [CONFIG_FILE, TOKENIZER_FILE].map(|name| digest_of_file(&self.folder.join(name)));
        let key = Digest::of_json(&(reviewbox_mpnet::ARITHMETIC, &self.identity.digest, config?, tokenizer?));
        Ok(Cache::new(files::cache_dir("embeddings")?.join(key.short())))
    }

    pub fn load(self) -> Result<impl Fn(&[&str]) -> Result<Vec<Vec<f32>>>> {
        let encoder = Encoder::load(&self.folder).map_err(|error| {
            let advice = "get the model again, or use `--embedder DIR` or `--embedder lexical`";
            hinted(error.context("cannot load the embedding model"), advice)
        })?;
        Ok(move |texts: &[&str]| encoder.encode(texts))
    }
}

fn remote_files() -> [RemoteFile; 3] {
    FILES.map(|(path, size, oid)| RemoteFile { path: path.into(), size, oid: oid.into() })
}

/// A large file's digest, worked out again only when its size or times change.
fn remembered_digest(path: &Path) -> Result<Digest> {
    let stamp = || -> std::io::Result<String> {
        let metadata = fs::metadata(path)?;
        Ok(format!("{:?}", (fs::canonicalize(path)?, metadata.len(), metadata.modified()?, metadata.created().ok())))
    };
    let stamp = stamp().with_context(|| format!("cannot read {}", path.display()))?;
    let note = files::cache_dir("digests")?.join(Digest::of(stamp).to_string());
    if let Ok(digest) = files::read_json(&note) {
        return Ok(digest);
    }
    let digest = digest_of_file(path)?;
    // Without the note the next start only takes longer.
    let _ = files::write_json(&note, &digest);
    Ok(digest)
}

fn digest_of_file(path: &Path) -> Result<Digest> {
    files::digest(path).with_context(|| format!("cannot read {}", path.display()))
}
