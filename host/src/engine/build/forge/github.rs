//! GitHub's REST API.

use anyhow::Result;
use chrono::{DateTime, Utc};
use url::Url;

use super::api::Api;
use super::http::Answer;
use super::wire::{ChangedFile, Comparison, Pull, Repository, Review, ReviewComment, Tree, TreeItem, diff_of};
use super::{Compared, Outage};
use crate::storage::dataset::language;

/// A comparison lists no more files, and doesn't say when it has left some out.
const MOST_LISTED_FILES: usize = 300;

pub async fn repository(api: &mut Api, repo: &str) -> Result<Option<Repository>> {
    api.one(url(api, repo, "", &[])).await
}

pub async fn closed_pulls(api: &mut Api, repo: &str, since: DateTime<Utc>) -> Result<Option<Vec<Pull>>> {
    let query = [("state", "closed"), ("sort", "created"), ("direction", "desc"), ("per_page", "100")];
    api.pages(url(api, repo, "pulls", &query), |pull: &Pull| pull.created_at >= since).await
}

pub async fn comments(api: &mut Api, repo: &str, pull: u64) -> Result<Option<Vec<ReviewComment>>> {
    api.pages(url(api, repo, &format!("pulls/{pull}/comments"), &[("per_page", "100")]), |_| true).await
}

pub async fn reviews(api: &mut Api, repo: &str, pull: u64) -> Result<Option<Vec<Review>>> {
    api.pages(url(api, repo, &format!("pulls/{pull}/reviews"), &[("per_page", "100")]), |_| true).await
}

/// None when either commit is gone.
pub async fn compare(api: &mut Api, repo: &str, base: &str, head: &str, largest: usize) -> Result<Option<Compared>> {
    let path = format!("compare/{base}...{head}");
    let comparison: Option<Comparison> = api.one(url(api, repo, &path, &[("per_page", "1")])).await?;
    let Some(Comparison { merge_base_commit, files }) = comparison else { return Ok(None) };
    let url = url(api, repo, &path, &[]);
    let fetch = async |api: &mut Api| match api.http.get(&url, "application/vnd.github.diff", largest).await? {
        Answer::Found { body, .. } => Ok(Some(String::from_utf8_lossy(&body).into_owned())),
        Answer::Missing | Answer::TooLarge => Ok(None),
    };
    let diff = match api.remember(url.as_str(), fetch).await {
        Ok(diff) => diff.or_else(|| from_patches(&files)),
        // A large diff can time out every time.
        Err(error) if Outage::is_of_one_request(&error) => Some(from_patches(&files).ok_or(error)?),
        Err(error) => return Err(error),
    };
    Ok(Some(Compared { base: merge_base_commit.sha, diff }))
}

/// The diff that GitHub refused as a whole. None when any file's patch is missing.
fn from_patches(files: &[ChangedFile]) -> Option<String> {
    // GitHub counts 0 changes for a binary file, and also for a text that was too large to compare.
    let is_edited_code = |file: &ChangedFile| file.status == "modified" && language::of_path(&file.filename).is_some();
    let lacks_patch = |file: &ChangedFile| file.patch.is_none() && (file.changes > 0 || is_edited_code(file));
    (files.len() < MOST_LISTED_FILES && !files.iter().any(lacks_patch)).then(|| diff_of(files))
}

/// GitHub lists up to 100,000 files.
pub async fn tree(api: &mut Api, url: &Url) -> Result<Option<Vec<TreeItem>>> {
    Ok(api.json(url).await?.map(|(Tree { tree }, _)| tree))
}

pub fn tree_url(api: &Api, repo: &str, revision: &str) -> Url {
    url(api, repo, &format!("git/trees/{revision}"), &[("recursive", "1")])
}

pub fn file_url(api: &Api, repo: &str, commit: &str, path: &str) -> Url {
    url(api, repo, &format!("contents/{path}"), &[("ref", commit)])
}

fn url(api: &Api, repo: &str, path: &str, query: &[(&str, &str)]) -> Url {
    api.url(["repos"].into_iter().chain(repo.split('/')).chain(path.split_terminator('/')), query)
}
