//! Downloads from the Hugging Face hub into its standard cache, which Python's client shares.
//!
//! In that cache a file's content is `blobs/<checksum>`, and `snapshots/<commit>/<path>` links to it.
//! `client` has the requests and their retries, and `blob` gets one file.

mod blob;
mod client;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use self::client::{Access, Client};
use crate::storage::environment::of_process;
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::progress::Progress;
use crate::values::words::count;

const PARALLEL_DOWNLOADS: usize = 8;
/// Our own folder beside a repository's files.
const NOTES: &str = "reviewbox";

/// A model or a dataset at one commit.
pub struct Repo {
    /// `models` or `datasets`.
    kind: &'static str,
    name: String,
    commit: String,
    cache: PathBuf,
    access: Access,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteFile {
    pub path: String,
    pub size: u64,
    /// The SHA-256 of a large file's content, or else Git's SHA-1 of the blob.
    pub oid: String,
}

impl Repo {
    pub fn model(name: &str, commit: &str) -> Result<Self> {
        Ok(Self {
            kind: "models",
            name: name.into(),
            commit: commit.into(),
            cache: cache_root()?,
            access: Access::from_environment()?,
        })
    }

    pub fn dataset(name: &str, commit: &str) -> Result<Self> {
        Ok(Self { kind: "datasets", ..Self::model(name, commit)? })
    }

    /// The folder that has the files once they are downloaded.
    pub fn snapshot(&self) -> PathBuf {
        self.cache.join(self.folder_name()).join("snapshots").join(&self.commit)
    }

    /// Every file. A commit never changes, so each hub is asked only once.
    pub async fn list(&self) -> Result<Vec<RemoteFile>> {
        // Beside the files, so that a copy of the cache works offline.
        let note = self.cache.join(self.folder_name()).join(NOTES).join(format!("{}.json", self.commit));
        let hub = Digest::of(&self.access.endpoint);
        if let Ok((asked, known)) = files::read_json::<(Digest, _)>(&note)
            && (asked == hub || self.access.offline)
        {
            return Ok(known);
        }
        let listed = self.ask_for_list().await.with_context(|| format!("cannot list the files of {}", self.name))?;
        // Without the note the next call only asks again.
        let _ = files::write_json(&note, &(hub, &listed));
        Ok(listed)
    }

    async fn ask_for_list(&self) -> Result<Vec<RemoteFile>> {
        let client = Client::new(&self.access)?;
        let mut url = client.url(&format!("api/{}/{}/tree/{}", self.kind, self.name, self.commit));
        let (mut listed, mut asked) = (Vec::new(), HashSet::new());
        let mut next_query = Some("recursive=true".to_owned());
        while let Some(query) = next_query {
            url.set_query(Some(&query));
            ensure!(asked.insert(query), "the hub's pages go round in a circle");
            let items: Vec<TreeItem>;
            (items, next_query) = client.page(&url).await?;
            listed.extend(items.into_iter().filter_map(TreeItem::into_file));
        }
        ensure!(!listed.is_empty(), "the hub lists none");
        listed.iter().try_for_each(RemoteFile::check)?;
        Ok(listed)
    }

    /// Gets those of the files that the snapshot lacks, and returns its folder.
    pub async fn download(&self, wanted: &[RemoteFile]) -> Result<PathBuf> {
        let snapshot = self.snapshot();
        wanted.iter().try_for_each(RemoteFile::check)?;
        // Without it, `reviewbox cache` only doesn't count the repository.
        let _ = fs_err::create_dir_all(self.cache.join(self.folder_name()).join(NOTES));
        let mut missing = Vec::new();
        for file in wanted.iter().filter(|file| !file.is_at(&snapshot.join(&file.path))) {
            // Another commit's snapshot may have brought the same content.
            match file.is_at(&self.blob(file)) {
                true => blob::link(&self.blob(file), &snapshot, file)?,
                false => missing.push(file),
            }
        }
        if missing.is_empty() {
            return Ok(snapshot);
        }

        let client = Client::new(&self.access)?;
        let bytes = missing.iter().fold(0, |bytes: u64, file| bytes.saturating_add(file.size));
        let amount = format!("{}, {}", count(missing.len(), "file"), bytesize::ByteSize(bytes).display().si());
        tracing::info!("Downloading {} ({amount}) to {}", self.name, self.cache.display());
        let bar = Progress::of_bytes("downloading", bytes);
        let downloads: Vec<_> = missing.into_iter().map(|file| blob::fetch(self, &client, file, &bar)).collect();
        let outcome = stream::iter(downloads).buffer_unordered(PARALLEL_DOWNLOADS).try_collect::<()>().await;
        outcome.map(|()| snapshot)
    }

    fn folder_name(&self) -> String {
        format!("{}--{}", self.kind, self.name.replace('/', "--"))
    }

    fn blob(&self, file: &RemoteFile) -> PathBuf {
        self.cache.join(self.folder_name()).join("blobs").join(&file.oid)
    }

    fn lock_path(&self, file: &RemoteFile) -> PathBuf {
        self.cache.join(".locks").join(self.folder_name()).join(format!("{}.lock", file.oid))
    }

    /// Where a file may be had, best first. Some mirrors keep only a model's main branch, and the
    /// checksum tells whether that still has the same file.
    fn addresses(&self, file: &RemoteFile) -> Vec<String> {
        let Self { name, commit, .. } = self;
        match self.kind {
            "models" => [commit, "main"].map(|revision| format!("{name}/resolve/{revision}/{}", file.path)).into(),
            kind => vec![format!("{kind}/{name}/resolve/{commit}/{}", file.path)],
        }
    }
}

impl RemoteFile {
    /// The path and the checksum both become file names, and both are a server's words.
    fn check(&self) -> Result<()> {
        let plain = |part: &str| {
            !part.contains(['\\', '\0']) && matches!(Path::new(part).components().next(), Some(Component::Normal(_)))
        };
        ensure!(self.path.split('/').all(plain), "the hub lists the path {:?}, which leaves its folder", self.path);
        let hex = self.oid.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        ensure!(hex && matches!(self.oid.len(), 40 | 64), "the hub gives no valid checksum for {}", self.path);
        Ok(())
    }

    /// Content is checked before it gets its name, so here the size is enough.
    pub fn is_at(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|found| found.is_file() && found.len() == self.size)
    }
}

#[derive(Deserialize)]
struct TreeItem {
    #[serde(rename = "type")]
    kind: String,
    path: String,
    #[serde(default)]
    size: u64,
    #[serde(default)]
    oid: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: String,
}

impl TreeItem {
    fn into_file(self) -> Option<RemoteFile> {
        let oid = self.lfs.map_or(self.oid, |large| large.oid);
        (self.kind == "file").then_some(RemoteFile { path: self.path, size: self.size, oid })
    }
}

fn cache_root() -> Result<PathBuf> {
    home_path(of_process("HF_HUB_CACHE")?.or(of_process("HUGGINGFACE_HUB_CACHE")?), "hub")
}

/// The `given` path, or else `name` in the hub's home. Python's client has that in `~/.cache` on every system, and
/// expands a leading `~`.
fn home_path(given: Option<String>, name: &str) -> Result<PathBuf> {
    let path = match (given, of_process("HF_HOME")?, of_process("XDG_CACHE_HOME")?) {
        (Some(path), ..) => PathBuf::from(path),
        (_, Some(home), _) => Path::new(&home).join(name),
        (.., cache) => Path::new(cache.as_deref().unwrap_or("~/.cache")).join("huggingface").join(name),
    };
    match path.strip_prefix("~") {
        Ok(rest) => Ok(dirs::home_dir().context("there is no home folder; set HF_HOME")?.join(rest)),
        Err(_) => Ok(path),
    }
}

/// The folders of the models and datasets that reviewbox has used. Other programs may use them too.
pub fn folders_used() -> Result<Vec<PathBuf>> {
    Ok(files::list(&cache_root()?)?.into_iter().filter(|folder| folder.join(NOTES).is_dir()).collect())
}
