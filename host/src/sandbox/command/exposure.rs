//! Refuses a mount that would show a reviewer the answers, a key or a way out.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

use crate::storage::files;
use crate::values::words::hinted;

const HOME_KEYS: [&str; 10] = [
    ".aws",
    ".azure",
    ".cache/huggingface/token",
    ".config/gcloud",
    ".config/gh",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".netrc",
    ".ssh",
];
/// Variables that name a file or a folder of keys.
const KEY_VARIABLES: [&str; 3] = ["DOCKER_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "HF_TOKEN_PATH"];
/// They hold other processes' environments, and devices.
const KERNELS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// The places that no reviewer may see, with no link in their paths, and what each is.
pub struct Hidden(Vec<(PathBuf, &'static str)>);

impl Hidden {
    pub fn new(of_run: &[PathBuf]) -> Result<Self> {
        let in_home = dirs::home_dir().into_iter().flat_map(|home| HOME_KEYS.map(|name| home.join(name)));
        let named = KEY_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
        let keys = in_home.chain(named).filter(|path| path.exists());
        // A Python virtual environment is often a folder of this name.
        let keys = keys.chain(Some(PathBuf::from(".env")).filter(|path| path.is_file()));
        let places = (of_run.iter().map(|path| (path.clone(), "this run's own files in")))
            .chain([(files::cache_root()?, "reviewbox's cache in")])
            .chain(keys.map(|path| (path, "the keys in")))
            .chain(KERNELS.map(|path| (path.into(), "the machine's")));
        Ok(Self(places.map(|(path, what)| Ok((files::resolve(&path)?, what))).collect::<Result<_>>()?))
    }

    /// For a mount that is too large to look through.
    pub fn check_path(&self, mount: &Path) -> Result<()> {
        let real = files::resolve(mount)?;
        match self.0.iter().find(|(hidden, _)| hidden.starts_with(&real) || real.starts_with(hidden)) {
            Some((hidden, what)) => Err(refusal(mount, what, hidden)),
            None => Ok(()),
        }
    }

    /// Also finds other runs and copies of a dataset, which hold the same answers.
    pub fn check(&self, mount: &Path) -> Result<()> {
        self.check_path(mount)?;
        let real = files::resolve(mount)?;
        let around = real.ancestors().skip(1).find_map(|folder| Some((answers_in(folder)?, folder.to_owned())));
        let within =
            || WalkDir::new(&real).into_iter().flatten().find_map(|entry| Some((danger(&entry)?, entry.into_path())));
        around.or_else(within).map_or(Ok(()), |(what, path)| Err(refusal(mount, what, &path)))
    }
}

fn danger(entry: &DirEntry) -> Option<&'static str> {
    let kind = entry.file_type();
    // A read-only mount does not keep a program from talking through these.
    if kind.is_socket() || kind.is_fifo() {
        return Some("the socket or pipe");
    }
    kind.is_dir().then(|| answers_in(entry.path())).flatten()
}

fn answers_in(folder: &Path) -> Option<&'static str> {
    let has = |names: [&str; 2]| names.iter().all(|name| folder.join(name).exists());
    let dataset = has(["prs.jsonl", "annotations"]).then_some("the dataset in");
    dataset.or_else(|| has(["manifest.json", "records"]).then_some("the results in"))
}

fn refusal(mount: &Path, what: &str, path: &Path) -> anyhow::Error {
    hinted(
        anyhow!("the sandbox would show it {}, and so {what} {}", mount.display(), path.display()),
        "keep a reviewer and its tools in folders of their own, apart from datasets, runs, the cache and keys",
    )
}
