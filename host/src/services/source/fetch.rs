//! Fetches into cached repositories, two for a URL: single commits with their files, and history without files.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use url::Url;
use walkdir::WalkDir;

use super::git::{self, Repository};
use crate::storage::files;
use crate::values::digest::Digest;

/// None of these runs a command that the URL chooses, as `ssh` and `ext` can.
const SCHEMES: [&str; 4] = ["https", "http", "git", "file"];
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

pub struct Cache {
    pub repository: Repository,
    url: Url,
    /// The option of `git fetch` that leaves out what this repository is not for.
    economy: &'static str,
}

impl Cache {
    pub fn of_files(url: &str) -> Result<Self> {
        Self::new(url, "", "--depth=1")
    }

    pub fn of_history(url: &str) -> Result<Self> {
        Self::new(url, "history of ", "--filter=tree:0")
    }

    fn new(url: &str, kind: &str, economy: &'static str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| SCHEMES.contains(&url.scheme()));
        // Git takes `scheme:text` with no slashes for an ssh address.
        let url = url.filter(|url| url.has_authority() && !url.host_str().is_some_and(|host| host.starts_with('-')));
        let url = url.context("the task's repo_clone_url is not an https, http, git or file URL")?;
        let git_dir = files::cache_dir("sources")?.join(format!("{}.git", Digest::of(format!("{kind}{url}"))));
        Ok(Self { repository: Repository { git_dir }, url, economy })
    }

    /// `commits` are known to be hex digits. Git writes a reference last, so half a fetch doesn't count.
    pub fn has(&self, commits: &[&str]) -> Result<bool> {
        ensure!(commits.iter().all(|id| id.len() == 40), "only a whole commit id of 40 digits can be fetched");
        commits.iter().try_fold(true, |all, id| Ok(all && self.repository.resolve(&reference(id))?.is_some()))
    }

    pub fn fetch(&self, commits: &[&str]) -> Result<()> {
        if self.has(commits)? {
            return Ok(());
        }
        let attempt = || {
            let _turn = self.lock()?;
            if self.has(commits)? {
                return Ok(());
            }
            let short: Vec<&str> = commits.iter().map(|id| &id[..12]).collect();
            tracing::info!("fetching {} from {}", short.join(" and "), self.shown());
            self.download(&Vec::from_iter(commits.iter().map(|id| format!("{id}:{}", reference(id)))))
        };
        attempt().with_context(|| format!("cannot fetch commit {} from {}", commits.join(" and "), self.shown()))
    }

    pub fn fetch_references(&self, refspecs: &[String]) -> Result<()> {
        let _turn = self.lock()?;
        self.download(refspecs).with_context(|| format!("cannot fetch from {}", self.shown()))
    }

    fn shown(&self) -> Url {
        let mut shown = self.url.clone();
        let _ = (shown.set_username(""), shown.set_password(None), shown.set_query(None));
        shown
    }

    /// Waits for any other thread or process that is fetching into this repository.
    fn lock(&self) -> Result<std::fs::File> {
        files::lock(&self.repository.git_dir.with_extension("lock"))
    }

    fn prepare(&self) -> Result<()> {
        // A fetch that was killed leaves these, and they would block every later one.
        for file in WalkDir::new(&self.repository.git_dir).into_iter().flatten() {
            if file.path().extension().is_some_and(|end| end == "lock") {
                fs_err::remove_file(file.path())?;
            }
        }
        let mut git = git::command();
        git.env_remove("GIT_DEFAULT_HASH").args(["init", "--quiet", "--bare", "--template=", "--"]);
        git::output(git.arg(&self.repository.git_dir)).map(drop)
    }

    fn download(&self, refspecs: &[String]) -> Result<()> {
        self.prepare()?;
        let mut git = self.repository.git();
        // The operator's own configuration may rewrite a URL to ssh, for a private repository.
        git.env("GIT_ALLOW_PROTOCOL", format!("{}:ssh", SCHEMES.join(":")));
        for setting in ["gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1000", "http.lowSpeedTime=60"] {
            git.args(["-c", setting]);
        }
        git.args(["fetch", "--quiet", self.economy, "--no-tags", "--no-recurse-submodules", "--", self.url.as_str()]);
        git.args(refspecs);
        let mut complaints = tempfile::tempfile()?;
        let mut running = git::spawn(git.stdout(Stdio::null()).stderr(complaints.try_clone()?))?;
        let started = Instant::now();
        while started.elapsed() < TIME_LIMIT {
            match running.0.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(_) => bail!(git::complaint(&mut complaints).replace(self.url.as_str(), self.shown().as_str())),
                None => std::thread::sleep(Duration::from_millis(20)),
            }
        }
        bail!("it took more than {} minutes", TIME_LIMIT.as_secs() / 60)
    }
}

fn reference(commit: &str) -> String {
    format!("refs/commits/{commit}")
}
