//! The server that has the pull requests. A [`Forge`] asks `github` or `gitlab`, and answers in the shapes of `wire`.

mod api;
mod github;
mod gitlab;
mod http;
mod patience;
pub mod wire;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use self::api::{Api, TooLarge};
use self::http::Http;
pub use self::http::Outage;
use self::wire::{Pull, Repository, Review, ReviewComment, TreeItem};
use super::ledger::Reason;
use crate::services::source::tokens;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    GitHub,
    GitLab,
}

impl Host {
    /// GitHub's REST API has no version 4.
    pub fn of(api: &Url) -> Self {
        if api.path().trim_end_matches('/').ends_with("/api/v4") { Self::GitLab } else { Self::GitHub }
    }

    /// The last is the one that messages name.
    fn token_variables(self, api: &Url) -> [&'static str; 2] {
        match self {
            Self::GitHub => tokens::of_github(api),
            Self::GitLab => ["GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN"],
        }
    }

    fn json_type(self) -> &'static str {
        if self == Self::GitHub { "application/vnd.github+json" } else { "application/json" }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::GitHub { "GitHub" } else { "GitLab" })
    }
}

pub struct Forge {
    pub host: Host,
    api: Api,
}

impl Forge {
    pub fn new(root: &Url, retries: u32, answers: PathBuf) -> Result<Self> {
        let host = Host::of(root);
        let http = Http::new(host, root, retries)?;
        if answers.exists() {
            tracing::info!("using the answers that {host} gave an earlier build here; `--refresh` asks again");
        } else if !http.has_token {
            let limit = if host == Host::GitHub { "allows 60 requests an hour" } else { "may not give the comments" };
            tracing::warn!("{} is not set, and without a token {host} {limit}", http.token_variable);
        }
        Ok(Self { host, api: Api { http, root: root.clone(), answers } })
    }

    pub async fn repository(&mut self, repo: &str) -> Result<Option<Repository>> {
        match self.host {
            Host::GitHub => github::repository(&mut self.api, repo).await,
            Host::GitLab => gitlab::repository(&mut self.api, repo).await,
        }
    }

    /// The closed pull requests opened at `since` or later, newest first.
    pub async fn closed_pulls(&mut self, repo: &str, since: DateTime<Utc>) -> Result<Vec<Pull>> {
        let pulls = match self.host {
            Host::GitHub => github::closed_pulls(&mut self.api, repo, since).await,
            Host::GitLab => gitlab::merged_pulls(&mut self.api, repo, since).await,
        };
        let mut pulls = pulls?.ok_or_else(|| Reason::NotFound.because("the token may not read its pull requests"))?;
        // One that closes while the pages are read pushes another onto a second page.
        let mut seen = BTreeSet::new();
        pulls.retain(|pull| pull.created_at >= since && seen.insert(pull.number));
        Ok(pulls)
    }

    /// Those on the code, oldest first.
    pub async fn comments(&mut self, repo: &str, pull: u64) -> Result<Vec<ReviewComment>> {
        let comments = match self.host {
            Host::GitHub => github::comments(&mut self.api, repo, pull).await,
            Host::GitLab => gitlab::comments(&mut self.api, repo, pull).await,
        };
        let missing = || Reason::NotFound.because(format!("{} does not give its comments", self.host));
        let mut comments = comments?.ok_or_else(missing)?;
        comments.sort_by_key(|comment| comment.id);
        comments.dedup_by_key(|comment| comment.id);
        Ok(comments)
    }

    pub async fn reviews(&mut self, repo: &str, pull: u64) -> Result<Vec<Review>> {
        let reviews = match self.host {
            Host::GitHub => github::reviews(&mut self.api, repo, pull).await,
            Host::GitLab => gitlab::reviews(&mut self.api, repo, pull).await,
        };
        Ok(reviews?.unwrap_or_default())
    }

    /// What `head` changed since it branched from `base`, in up to `largest` bytes.
    pub async fn change(&mut self, repo: &str, base: &str, head: &str, largest: usize) -> Result<Change> {
        let host = self.host;
        let too_large =
            Reason::DiffTooLarge.because(format!("it has over {largest} bytes, or more than {host} serves"));
        let compared = match host {
            Host::GitHub => github::compare(&mut self.api, repo, base, head, largest).await,
            Host::GitLab => gitlab::compare(&mut self.api, repo, base, head).await,
        };
        ensure!(!compared.as_ref().is_err_and(|error| error.is::<TooLarge>()), too_large);
        let gone = || Reason::BaseUnreachable.because(format!("{host} cannot compare {base} with {head}"));
        let Compared { base, diff } = compared?.ok_or_else(gone)?;
        Ok(Change { base, head: head.to_owned(), diff: diff.filter(|diff| diff.len() <= largest).ok_or(too_large)? })
    }

    /// What `pick` makes of a revision's plain files. A tree is large, so only that is kept, under the name `purpose`.
    pub async fn survey<T>(
        &mut self,
        repo: &str,
        revision: &str,
        purpose: &str,
        pick: impl FnOnce(Vec<TreeItem>) -> T,
    ) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let (host, url) = (self.host, github::tree_url(&self.api, repo, revision));
        let fetch = async |api: &mut Api| {
            let tree = match host {
                Host::GitHub => github::tree(api, &url).await,
                Host::GitLab => gitlab::tree(api, repo).await,
            };
            Ok(tree?.map(|tree| pick(tree.into_iter().filter(|item| item.mode.starts_with("100")).collect())))
        };
        let picked = self.api.remember(&format!("{url} {purpose}"), fetch).await?;
        if picked.is_none() {
            tracing::warn!("{repo}: {host} lists no files at {revision}");
        }
        Ok(picked.unwrap_or_default())
    }

    /// A file's text. With its `blob` id, a file that many commits share is fetched once.
    pub async fn file(&mut self, repo: &str, commit: &str, path: &str, blob: Option<&str>) -> Result<Option<String>> {
        let (url, media_type) = match self.host {
            Host::GitHub => (github::file_url(&self.api, repo, commit, path), "application/vnd.github.raw+json"),
            Host::GitLab => (gitlab::file_url(&self.api, repo, commit, path), "*/*"),
        };
        self.api.file(&url, media_type, &blob.map_or_else(|| url.to_string(), |blob| format!("{repo} {blob}"))).await
    }
}

/// The diff as the reviewers saw it.
pub struct Change {
    /// Where the reviewed commit branched from the base branch.
    pub base: String,
    pub head: String,
    pub diff: String,
}

struct Compared {
    /// Where the head branched off.
    base: String,
    /// None when the server won't give all of it.
    diff: Option<String>,
}
