//! The public set, from the Hugging Face hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::services::hub::{RemoteFile, Repo};
use crate::storage::files;
use crate::values::words::hinted;

pub const NAME: &str = "swe-prbench";
const REPOSITORY: &str = "foundry-ai/swe-prbench";
const PINNED_COMMIT: &str = "b87f5797aef3ed2c3153bb1304ea4d801d36ba6e";
const PINNED_ROWS_BYTES: u64 = 28_764_421;
const PINNED_ROWS_SHA256: &str = "a58e1f713533f6bc260a93f6e234b85acd16a77f55a756893694b96495eb43cd";

/// A commit of the public set.
#[derive(Clone)]
pub struct Revision(String);

/// A revision's files, in the hub's cache.
pub struct Download {
    pub folder: PathBuf,
    pub files: Vec<RemoteFile>,
}

impl Revision {
    /// For `swe-prbench` and `swe-prbench@COMMIT`. None for any other word.
    pub fn named(word: &Path) -> Result<Option<Self>> {
        let word = word.to_string_lossy();
        let (name, commit) = super::split_commit(&word);
        (name == NAME).then(|| Ok(Self(commit?.unwrap_or_else(|| PINNED_COMMIT.into())))).transpose()
    }

    /// Needs no network once everything is there.
    pub async fn download(&self) -> Result<Download> {
        let repo = Repo::dataset(REPOSITORY, &self.0)?;
        let offline = |error| hinted(error, format!("without the hub, copy {REPOSITORY} here and use `--dataset DIR`"));
        let mut files = repo.list().await.map_err(offline)?;
        files.retain(|file| is_part(&file.path));
        let rows = files.iter_mut().find(|file| file.path.trim_start_matches("dataset/") == "prs.jsonl");
        let rows = rows.with_context(|| format!("the hub lists no prs.jsonl for {REPOSITORY} at {}", self.0))?;
        let pinned = (self.0 == PINNED_COMMIT).then(|| pin(rows).map(|()| rows.path.clone())).transpose()?;
        let folder = repo.download(&files).await?;
        pinned.map_or(Ok(()), |rows| check_pinned(&folder.join(rows)))?;
        Ok(Download { folder, files })
    }
}

/// The README has the licence and the credit.
fn is_part(path: &str) -> bool {
    let first = path.trim_start_matches("dataset/").split('/').next().unwrap_or_default();
    ["prs.jsonl", "annotations", "contexts", "evals", "README.md"].contains(&first)
}

/// Has the download check the rows against our own checksum, so that a mirror can't change them.
fn pin(rows: &mut RemoteFile) -> Result<()> {
    if rows.size != PINNED_ROWS_BYTES {
        let error = anyhow!("the hub's prs.jsonl has {} bytes, but the pinned one has {PINNED_ROWS_BYTES}", rows.size);
        return Err(hinted(error, "check HF_ENDPOINT"));
    }
    rows.oid = PINNED_ROWS_SHA256.to_owned();
    Ok(())
}

/// Another program may have put the rows into the cache.
fn check_pinned(rows: &Path) -> Result<()> {
    if files::digest(rows)?.to_string() != PINNED_ROWS_SHA256 {
        let file = rows.canonicalize().unwrap_or_else(|_| rows.to_owned());
        let error = anyhow!("the cached prs.jsonl does not match the pinned checksum");
        return Err(hinted(error, format!("delete {}, and it is downloaded again", file.display())));
    }
    Ok(())
}
