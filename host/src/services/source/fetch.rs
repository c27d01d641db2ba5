//! Fetches single commits, without history, into one cached repository per URL.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::git::{self, Repository};
use crate::storage::files;
use crate::values::digest::Digest;

/// None of these runs a command that the URL chooses, as `ssh` and `ext` can.
const SCHEMES: [&str; 4] = ["https", "http", "git", "file"];
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);

/// The place of one commit in the cache.
pub struct Cache {
    pub repository: Repository,
    url: Url,
    commit: String,
}

impl Cache {
    /// `commit` is known to be hex digits.
    pub fn of(url: &str, commit: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| SCHEMES.contains(&url.scheme()));
        // Git takes `scheme:text` with no slashes for an ssh address.
        let url = url.filter(|url| url.has_authority() && !url.host_str().is_some_and(|host| host.starts_with('-')));
        let url = url.context("the task's repo_clone_url is not an https, http, git or file URL")?;
        ensure!(commit.len() == 40, "only a whole commit id of 40 digits can be fetched");
        let git_dir = files::cache_dir("sources")?.join(format!("{}.git", Digest::of(url.as_str())));
        Ok(Self { repository: Repository { git_dir }, url, commit: commit.into() })
    }

    /// Git writes the ref last, so half a fetch doesn't count.
    pub fn has_commit(&self) -> Result<bool> {
        Ok(self.repository.resolve(&self.reference())?.is_some())
    }

    pub fn fetch(&self) -> Result<()> {
        let mut shown = self.url.clone();
        let _ = (shown.set_username(""), shown.set_password(None), shown.set_query(None));
        let attempt = || {
            let _turn = self.lock()?;
            if self.has_commit()? {
                return Ok(());
            }
            tracing::info!("fetching {} from {shown}", &self.commit[..12]);
            self.prepare()?;
            self.download(&shown)
        };
        attempt().with_context(|| format!("cannot fetch commit {} from {shown}", self.commit))
    }

    fn reference(&self) -> String {
        format!("refs/commits/{}", self.commit)
    }

    /// Waits for any other thread or process that is fetching into this repository.
    fn lock(&self) -> Result<fs::File> {
        let folder = &self.repository.git_dir;
        fs::create_dir_all(folder)
            .and_then(|()| fs::File::create(folder.with_extension("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot write {}", folder.display()))
    }

    fn prepare(&self) -> Result<()> {
        // A fetch that was killed leaves these, and they would block every later one.
        for stale in ["shallow", "config", "HEAD", &self.reference()] {
            let _ = fs::remove_file(self.repository.git_dir.join(format!("{stale}.lock")));
        }
        let mut git = git::command();
        git.env_remove("GIT_DEFAULT_HASH").args(["init", "--quiet", "--bare", "--template=", "--"]);
        git::output(git.arg(&self.repository.git_dir)).map(drop)
    }

    fn download(&self, shown: &Url) -> Result<()> {
        let mut git = self.repository.git();
        // The operator's own configuration may rewrite a URL to ssh, for a private repository.
        git.env("GIT_ALLOW_PROTOCOL", format!("{}:ssh", SCHEMES.join(":")));
        for setting in ["gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1000", "http.lowSpeedTime=60"] {
            git.args(["-c", setting]);
        }
        git.args(["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", self.url.as_str()]);
        git.arg(format!("{}:{}", self.commit, self.reference()));
        let mut complaints = tempfile::tempfile()?;
        let mut running = git::spawn(git.stdout(Stdio::null()).stderr(complaints.try_clone()?))?;
        let started = Instant::now();
        while started.elapsed() < TIME_LIMIT {
            match running.0.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(_) => bail!(git::complaint(&mut complaints).replace(self.url.as_str(), shown.as_str())),
                None => std::thread::sleep(Duration::from_millis(20)),
            }
        }
        bail!("it took more than {} minutes", TIME_LIMIT.as_secs() / 60)
    }
}
