//! GitHub's REST API. Each answer is kept on disk, so a build that is run again asks only for what
//! it lacks. Refusals are not kept, since another token or another day may change them.

mod http;
mod patience;
pub mod wire;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

pub use self::http::Outage;
use self::http::{Answer, Http};
use self::wire::{Comparison, Pull, Repository, Review, ReviewComment, Tree, TreeItem};
use super::ledger::Reason;
use crate::storage::files;
use crate::values::digest::Digest;

const LARGEST_JSON: usize = 64 << 20;
/// A larger source file is generated or data, and is not shipped.
const LARGEST_FILE: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the answer of {0} is too large")]
pub struct TooLarge(Url);

pub struct GitHub {
    http: Http,
    api: Url,
    answers: PathBuf,
}

impl GitHub {
    pub fn new(api: &Url, retries: u32, answers: PathBuf) -> Result<Self> {
        Ok(Self { http: Http::new(api, retries)?, api: api.clone(), answers })
    }

    pub fn has_token(&self) -> bool {
        self.http.has_token
    }

    pub async fn repository(&mut self, repo: &str) -> Result<Option<Repository>> {
        let url = self.url(repo, "", &[]);
        self.remember(url.as_str(), async |github| Ok(github.json(&url).await?.map(|page| page.0))).await
    }

    /// The closed pull requests opened at `since` or later, newest first.
    pub async fn closed_pulls(&mut self, repo: &str, since: DateTime<Utc>) -> Result<Vec<Pull>> {
        let query = [("state", "closed"), ("sort", "created"), ("direction", "desc"), ("per_page", "100")];
        let recent = |pull: &Pull| pull.created_at >= since;
        let pulls = self.pages(self.url(repo, "pulls", &query), recent).await?;
        let mut pulls = pulls.ok_or_else(|| Reason::NotFound.because("the token may not read its pull requests"))?;
        // One that closes while the pages are read pushes another onto a second page.
        let mut seen = BTreeSet::new();
        pulls.retain(|pull| recent(pull) && seen.insert(pull.number));
        Ok(pulls)
    }

    /// Oldest first.
    pub async fn comments(&mut self, repo: &str, pull: u64) -> Result<Vec<ReviewComment>> {
        let url = self.url(repo, &format!("pulls/{pull}/comments"), &[("per_page", "100")]);
        let comments = self.pages::<ReviewComment>(url, |_| true).await?;
        let mut comments = comments.ok_or_else(|| Reason::NotFound.because("GitHub does not give its comments"))?;
        comments.sort_by_key(|comment| comment.id);
        comments.dedup_by_key(|comment| comment.id);
        Ok(comments)
    }

    pub async fn reviews(&mut self, repo: &str, pull: u64) -> Result<Vec<Review>> {
        let url = self.url(repo, &format!("pulls/{pull}/reviews"), &[("per_page", "100")]);
        Ok(self.pages(url, |_| true).await?.unwrap_or_default())
    }

    /// None when either commit is gone.
    pub async fn compare(&mut self, repo: &str, base: &str, head: &str) -> Result<Option<Comparison>> {
        let url = self.url(repo, &format!("compare/{base}...{head}"), &[("per_page", "1")]);
        self.remember(url.as_str(), async |github| Ok(github.json(&url).await?.map(|page| page.0))).await
    }

    /// None when GitHub won't give it, or it has more than `largest` bytes.
    pub async fn diff(&mut self, repo: &str, base: &str, head: &str, largest: usize) -> Result<Option<String>> {
        let url = self.url(repo, &format!("compare/{base}...{head}"), &[]);
        let fetch =
            async |github: &mut Self| match github.http.get(&url, "application/vnd.github.diff", largest).await? {
                Answer::Found { body, .. } => Ok(Some(String::from_utf8_lossy(&body).into_owned())),
                Answer::Missing | Answer::TooLarge => Ok(None),
            };
        self.remember(url.as_str(), fetch).await
    }

    /// What `pick` makes of a revision's plain files. A tree is large, so only that is kept, under
    /// the name `purpose`. GitHub lists up to 100,000 files.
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
        let url = self.url(repo, &format!("git/trees/{revision}"), &[("recursive", "1")]);
        let fetch = async |github: &mut Self| {
            let plain_files =
                |(Tree { tree }, _)| tree.into_iter().filter(|item: &TreeItem| item.mode.starts_with("100")).collect();
            Ok(github.json(&url).await?.map(plain_files).map(pick))
        };
        let picked = self.remember(&format!("{url} {purpose}"), fetch).await?;
        if picked.is_none() {
            tracing::warn!("{repo}: GitHub lists no files at {revision}");
        }
        Ok(picked.unwrap_or_default())
    }

    /// A file's text. With its `blob` id, a file that many commits share is fetched once.
    pub async fn file(&mut self, repo: &str, commit: &str, path: &str, blob: Option<&str>) -> Result<Option<String>> {
        let url = self.url(repo, &format!("contents/{path}"), &[("ref", commit)]);
        let fetch = async |github: &mut Self| match github
            .http
            .get(&url, "application/vnd.github.raw+json", LARGEST_FILE)
            .await?
        {
            Answer::Found { body, .. } => Ok(Some(Vec::from_iter(String::from_utf8(body).ok()))),
            Answer::TooLarge => Ok(Some(Vec::new())),
            Answer::Missing => Ok(None),
        };
        let key = blob.map_or_else(|| url.to_string(), |blob| format!("{repo} {blob}"));
        Ok(self.remember(&key, fetch).await?.and_then(|mut texts: Vec<String>| texts.pop()))
    }

    /// Follows `Link` until a page ends in an item that is not `wanted`. None when there is no first page.
    async fn pages<T: Serialize + DeserializeOwned>(
        &mut self,
        first: Url,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Option<Vec<T>>> {
        let (mut items, mut seen, mut next) = (Vec::new(), BTreeSet::new(), Some(first));
        while let Some(url) = next.take() {
            // The token goes with every request.
            ensure!(
                url.origin() == self.api.origin(),
                "GitHub's next page is on another server, {url}; check `--api-url`"
            );
            ensure!(seen.insert(url.clone()), "GitHub's pages lead back to {url}");
            let page = self.remember(url.as_str(), async |github| github.json::<Vec<T>>(&url).await).await?;
            let Some((page, link)) = page else {
                ensure!(items.is_empty(), "GitHub has no page {url}; try `--refresh`");
                return Ok(None);
            };
            if let Some(link) = link.filter(|_| page.last().is_some_and(&wanted)) {
                next = Some(url.join(&link).with_context(|| format!("GitHub's link {link:?} is not a URL"))?);
            }
            items.extend(page);
        }
        Ok(Some(items))
    }

    /// A payload and the link to its next page.
    async fn json<T: DeserializeOwned>(&mut self, url: &Url) -> Result<Option<(T, Option<String>)>> {
        match self.http.get(url, "application/vnd.github+json", LARGEST_JSON).await? {
            Answer::Found { body, next_page } => {
                let value = serde_json::from_slice(&body)
                    .with_context(|| format!("{url} does not answer as GitHub's API does"))?;
                Ok(Some((value, next_page)))
            }
            Answer::Missing => Ok(None),
            Answer::TooLarge => Err(TooLarge(url.clone()).into()),
        }
    }

    async fn remember<T>(
        &mut self,
        key: &str,
        fetch: impl AsyncFnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
    {
        let path = self.answers.join(format!("{}.json", Digest::of(key)));
        // A damaged answer is asked for again.
        if let Ok(Some(kept)) = files::read_json_if_present(&path) {
            return Ok(Some(kept));
        }
        let answer = fetch(self).await?;
        if let Some(answer) = &answer {
            files::write(&path, serde_json::to_vec(answer)?)?;
        }
        Ok(answer)
    }

    fn url(&self, repo: &str, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("repos").extend(repo.split('/')).extend(path.split_terminator('/'));
        }
        for (key, value) in query {
            url.query_pairs_mut().append_pair(key, value);
        }
        url
    }
}
