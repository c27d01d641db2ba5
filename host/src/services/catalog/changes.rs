//! Gets the diff of another benchmark's task, and the code under its comments.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reviewbox_sdk::Diff;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use url::Url;

use crate::services::net;
use crate::services::source::change::{self, PullCommits};
use crate::services::source::{SourceSpec, Sources, tokens};
use crate::storage::dataset::native::{Change, NativeTask, Remote};
use crate::storage::{environment, files, input};
use crate::values::digest::Digest;
use crate::values::task::Origin;
use crate::values::words::one_line;

const LARGEST_ANSWER: usize = 8 << 20;

pub struct Changes {
    sources: SourceSpec,
    /// A folder of `TASK_ID.diff` files, which stand in for the repositories.
    diffs: Option<PathBuf>,
    runtime: Handle,
    /// Set when GitHub's API can't be reached, so that only one task waits to learn that.
    outage: OnceLock<String>,
}

pub struct Found {
    pub diff: String,
    pub origin: Origin,
    /// The pull request was taken to be for the default branch.
    pub is_guess: bool,
}

/// What GitHub's API says of a pull request. Its description is of no use, since review bots write into it.
#[derive(Serialize, Deserialize)]
struct Pull {
    base: Commit,
    head: Commit,
}

#[derive(Serialize, Deserialize)]
struct Commit {
    sha: String,
}

impl Changes {
    pub fn new(sources: SourceSpec, diffs: Option<PathBuf>) -> Self {
        Self { sources, diffs, runtime: Handle::current(), outage: OnceLock::new() }
    }

    /// Blocks. Comments on code outside the diff get their hunks.
    pub fn find(&self, task: &mut NativeTask) -> Result<Found> {
        let found = self.look_up(task)?;
        ensure!(!Diff::parse(&found.diff).files.is_empty(), "what it has for a diff is not a unified diff");
        Ok(found)
    }

    fn look_up(&self, task: &mut NativeTask) -> Result<Found> {
        let remotes: Vec<Remote> = task.mirror.iter().chain([&task.repository]).cloned().collect();
        let origin = |remote: &Remote, base_commit, head_commit| Origin {
            shipped: None,
            repo: Some(task.repository.name.clone()),
            clone_url: Some(remote.url.to_string()),
            base_commit,
            head_commit,
        };
        let ready_made = |diff, base, head| Found { diff, origin: origin(&remotes[0], base, head), is_guess: false };
        let given = self.diffs.as_ref().map(|folder| folder.join(format!("{}.diff", files::safe_name(&task.id))));
        let commits = match (&task.change, given.filter(|path| path.exists())) {
            (Change::Patch { base, diff }, _) => return Ok(ready_made(diff.clone(), base.clone(), None)),
            (change, Some(path)) => {
                let head = if let Change::Commits { head, .. } = change { Some(head.clone()) } else { None };
                return Ok(ready_made(input::read_text(&path)?, None, head));
            }
            (Change::Commits { base, head }, None) => {
                PullCommits { base: base.clone(), head: head.clone(), is_guess: false }
            }
            (Change::PullRequest(number), None) => self.pull_request(&task.repository, *number)?,
        };
        let compared = change::compare(&remotes, &commits.base, &commits.head, &self.sources)?;
        let origin = origin(&compared.remote, Some(compared.base), Some(compared.head));
        let (mut comments, keys): (Vec<_>, Vec<_>) = task.comments.drain(..).unzip();
        Sources::new(&origin, &self.sources).fill_hunks(&mut comments, &compared.diff);
        task.comments = comments.into_iter().zip(keys).collect();
        Ok(Found { diff: compared.diff, origin, is_guess: commits.is_guess })
    }

    /// Only the API is sure to know which branch a closed pull request was for.
    fn pull_request(&self, remote: &Remote, number: u64) -> Result<PullCommits> {
        match PullCommits::in_clones(remote, number, &self.sources)? {
            Some(commits) if !commits.is_guess => Ok(commits),
            guess => match self.ask(remote, number) {
                Ok(Pull { base, head }) => Ok(PullCommits { base: base.sha, head: head.sha, is_guess: false }),
                Err(error) => {
                    tracing::debug!("{}#{number}: {}", remote.name, one_line(&error));
                    guess.map_or_else(|| PullCommits::fetch(remote, number, &self.sources), Ok)
                }
            },
        }
    }

    /// The answer is kept, so a later import has the same commits.
    fn ask(&self, remote: &Remote, number: u64) -> Result<Pull> {
        let is_public = remote.url.origin().ascii_serialization() == "https://github.com";
        let api = if is_public { Url::parse("https://api.github.com/")? } else { remote.url.join("/api/v3/")? };
        let url = api.join(&format!("repos/{}/pulls/{number}", remote.name))?;
        let kept = files::cache_dir("pulls")?.join(format!("{}.json", Digest::of(url.as_str())));
        if let Ok(Some(pull)) = files::read_json_if_present(&kept) {
            return Ok(pull);
        }
        ensure!(!self.sources.no_fetch, "`--no-fetch` is set");
        if let Some(cause) = self.outage.get() {
            bail!("{cause}");
        }
        let mut request = net::client().timeout(Duration::from_secs(60)).build()?.get(url);
        // The server is the benchmark's choice, so no other gets a token.
        if is_public && let Some((_, token)) = environment::first_set(&tokens::of_github(&api))? {
            request = request.bearer_auth(token);
        }
        let body = self.runtime.block_on(async {
            let sent = request.send().await.inspect_err(|error| drop(self.outage.set(error.to_string())));
            net::read_body(&mut sent?.error_for_status()?, LARGEST_ANSWER).await
        })?;
        let pull = serde_json::from_slice(&body.context("the answer is too large")?)?;
        files::write_json(&kept, &pull)?;
        Ok(pull)
    }
}
