//! Gets one file: locks it, goes on from what is there, checks it, and only then names it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use fs_err::{self as fs, File};
use reqwest::StatusCode;
use url::Url;

use super::client::{Client, Patience, Setback};
use super::{RemoteFile, Repo};
use crate::storage::files::{self, read_in_pieces};
use crate::values::progress::Progress;

pub async fn fetch(repo: &Repo, client: &Client, file: &RemoteFile, bar: &Progress) -> Result<()> {
    let attempt = async {
        let _lock = lock(&repo.lock_path(file), bar).await?;
        let blob = repo.blob(file);
        if file.is_at(&blob) {
            bar.inc(file.size);
        } else {
            let mut partial = Partial::open(blob.with_extension("incomplete"), file, bar)?;
            partial.complete(client, &repo.addresses(file)).await?;
            partial.rename(&blob)?;
        }
        link(&blob, &repo.snapshot(), file)
    };
    attempt.await.with_context(|| format!("cannot download {} of {}", file.path, repo.name))
}

/// The same lock that Python's client takes.
async fn lock(path: &Path, bar: &Progress) -> Result<std::fs::File> {
    loop {
        if let Some(lock) = files::try_lock(path)? {
            return Ok(lock);
        }
        bar.set_message("waiting for another download of the same file");
        tokio::time::sleep(Duration::from_millis(100)).await;
        bar.set_message("");
    }
}

/// Puts a blob into a snapshot, by a rename so that a reader never finds it gone.
pub fn link(blob: &Path, snapshot: &Path, file: &RemoteFile) -> Result<()> {
    let path = snapshot.join(&file.path);
    let make = |name: &Path| {
        #[cfg(unix)]
        {
            let target = format!("{}blobs/{}", "../".repeat(file.path.split('/').count() + 1), file.oid);
            if std::os::unix::fs::symlink(target, name).is_ok() {
                return Ok(());
            }
        }
        fs::hard_link(blob, name).or_else(|_| fs::copy(blob, name).map(drop))
    };
    let folder = files::parent(&path);
    fs::create_dir_all(folder)?;
    let link = tempfile::Builder::new().prefix(files::PARTIAL_PREFIX).make_in(folder, make)?;
    link.persist(&path).with_context(|| format!("cannot write {}", path.display()))
}

/// A download so far, which outlives the process.
struct Partial<'a> {
    path: PathBuf,
    output: File,
    length: u64,
    file: &'a RemoteFile,
    bar: &'a Progress,
}

impl<'a> Partial<'a> {
    fn open(path: PathBuf, file: &'a RemoteFile, bar: &'a Progress) -> Result<Self> {
        fs::create_dir_all(files::parent(&path))?;
        let output = fs::OpenOptions::new().create(true).append(true).open(&path)?;
        let length = output.metadata()?.len();
        bar.inc(length);
        Ok(Self { path, output, length, file, bar })
    }

    async fn complete(&mut self, client: &Client, mut addresses: &[String]) -> Result<()> {
        let (mut patience, mut furthest) = (Patience::default(), self.length);
        loop {
            let setback = match self.attempt(client, &client.url(&addresses[0])).await {
                Ok(()) => return Ok(()),
                Err(Setback::Refused(_)) if addresses.len() > 1 => {
                    addresses = &addresses[1..];
                    continue;
                }
                Err(setback) => setback,
            };
            // A connection that keeps dropping is worth keeping at while it gets further.
            if self.length > furthest {
                (patience, furthest) = (Patience::default(), self.length);
            }
            client.endure(setback, &mut patience).await?;
        }
    }

    async fn attempt(&mut self, client: &Client, url: &Url) -> Result<(), Setback> {
        if self.length < self.file.size {
            let mut response = client.get(url, self.length).await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                self.empty()?;
            }
            while self.length <= self.file.size
                && let Some(chunk) = response.chunk().await?
            {
                self.output.write_all(&chunk).map_err(local)?;
                self.length += chunk.len() as u64;
                self.bar.inc(chunk.len() as u64);
            }
        }
        let (path, file) = (self.path.clone(), self.file.clone());
        let sum = tokio::task::spawn_blocking(move || checksum(&path, &file)).await;
        if sum.map_err(io::Error::other).flatten().map_err(local)? == self.file.oid {
            return Ok(());
        }
        self.empty()?;
        Err(Setback::Fault(anyhow!("what arrived does not match its checksum")))
    }

    fn empty(&mut self) -> Result<(), Setback> {
        self.bar.dec(std::mem::take(&mut self.length));
        // Through a handle of its own, since Windows won't shorten a file that is open for appending.
        File::create(&self.path).map(drop).map_err(local)
    }

    /// Later only the size is checked, so the content must be on disk before it has its name.
    fn rename(self, blob: &Path) -> Result<()> {
        self.output.sync_data()?;
        Ok(fs::rename(&self.path, blob)?)
    }
}

fn local(error: io::Error) -> Setback {
    Setback::Local(error.into())
}

/// The content's checksum, of the kind that the file's `oid` is.
fn checksum(path: &Path, file: &RemoteFile) -> io::Result<String> {
    if file.oid.len() == 64 {
        Ok(files::digest(path)?.to_string())
    } else {
        let mut hasher = sha1_smol::Sha1::from(format!("blob {}\0", file.size));
        read_in_pieces(path, |bytes| hasher.update(bytes))?;
        Ok(hasher.digest().to_string())
    }
}
