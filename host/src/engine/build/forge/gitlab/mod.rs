//! GitLab's REST API, version 4. A merge request is a pull request here.

mod payloads;

use anyhow::Result;
use chrono::{DateTime, Utc};
use reviewbox_sdk::Diff;
use url::Url;

use self::payloads::{Comparison, MergeRequest, Project, Reviewer, Thread, TreeEntry, Version};
use super::Compared;
use super::api::{Api, TooLarge};
use super::wire::{Pull, Repository, Review, ReviewComment, TreeItem};

const WHOLE_PAGES: (&str, &str) = ("per_page", "100");
const MOST_TREE_PAGES: usize = 200;

pub async fn repository(api: &mut Api, repo: &str) -> Result<Option<Repository>> {
    Ok(api.one::<Project>(url(api, repo, "", &[])).await?.map(Into::into))
}

pub async fn merged_pulls(api: &mut Api, repo: &str, since: DateTime<Utc>) -> Result<Option<Vec<Pull>>> {
    let query = [("state", "merged"), ("order_by", "created_at"), ("sort", "desc"), WHOLE_PAGES];
    let merged = api.pages(url(api, repo, "merge_requests", &query), |it: &MergeRequest| it.created_at >= since);
    Ok(merged.await?.map(converted))
}

pub async fn comments(api: &mut Api, repo: &str, pull: u64) -> Result<Option<Vec<ReviewComment>>> {
    let threads = api.pages::<Thread>(of_pull(api, repo, pull, "discussions"), |_| true).await?;
    let Some(mut threads) = threads else { return Ok(None) };
    threads.retain(Thread::is_on_code);
    let mut versions = Vec::new();
    if !threads.is_empty() {
        versions = api.pages::<Version>(of_pull(api, repo, pull, "versions"), |_| true).await?.unwrap_or_default();
    }
    let mut comments = Vec::new();
    for thread in threads {
        let seen = versions.iter().filter(|it| Some(it.created_at) <= thread.begun_at()).max_by_key(|it| it.created_at);
        let mut notes = thread.into_comments();
        if let (Some(first), Some(seen)) = (notes.first_mut(), seen) {
            move_back(api, repo, first, seen).await?;
        }
        comments.extend(notes);
    }
    Ok(Some(comments))
}

/// GitLab carries a comment along with each push that leaves its line alone, up to the very diff that has the fix.
/// This puts it back on the version that its writer saw, where its line can be traced.
async fn move_back(api: &mut Api, repo: &str, comment: &mut ReviewComment, seen: &Version) -> Result<()> {
    let (Some(then), Some(now)) = (&seen.head_commit_sha, &comment.original_commit_id) else { return Ok(()) };
    // The old side's lines count at the base.
    let (from, to) = match (comment.side.is_some(), &seen.base_commit_sha, &comment.base) {
        (true, Some(then), Some(now)) => (then, now),
        _ => (then, now),
    };
    if from != to
        && let (Some(path), Some(line)) = (&comment.path, comment.original_line)
    {
        let query = [("from", from.as_str()), ("to", to), ("straight", "true")];
        let pushed = match api.one::<Comparison>(url(api, repo, "repository/compare", &query)).await {
            Err(error) if error.is::<TooLarge>() => None,
            other => other?.and_then(Comparison::into_diff),
        };
        let Some((path, line)) = pushed.and_then(|diff| earlier_place(&Diff::parse(&diff), path, line)) else {
            return Ok(());
        };
        (comment.path, comment.original_line) = (Some(path), Some(line));
    }
    (comment.original_commit_id, comment.base) = (Some(then.clone()), seen.base_commit_sha.clone());
    Ok(())
}

/// Where a line was before a diff. None when the diff adds it.
fn earlier_place(diff: &Diff, path: &str, line: u32) -> Option<(String, u32)> {
    let Some(file) = diff.file(path) else { return Some((path.into(), line)) };
    let earlier = match file.lines().find(|it| it.new_number == Some(line)) {
        Some(shown) => shown.old_number?,
        None => {
            let above = file.hunks.iter().filter(|hunk| hunk.new_start < line);
            let removed: i64 = above.map(|hunk| i64::from(hunk.old_len) - i64::from(hunk.new_len)).sum();
            (i64::from(line) + removed).try_into().ok()?
        }
    };
    Some((file.old_path.clone()?, earlier))
}

/// GitLab keeps only each reviewer's last state.
pub async fn reviews(api: &mut Api, repo: &str, pull: u64) -> Result<Option<Vec<Review>>> {
    Ok(api.pages::<Reviewer>(of_pull(api, repo, pull, "reviewers"), |_| true).await?.map(converted))
}

/// `base` is where the head branched off already, as a comment's position gives it.
pub async fn compare(api: &mut Api, repo: &str, base: &str, head: &str) -> Result<Option<Compared>> {
    let comparison: Option<Comparison> =
        api.one(url(api, repo, "repository/compare", &[("from", base), ("to", head)])).await?;
    Ok(comparison.map(|comparison| Compared { base: base.into(), diff: comparison.into_diff() }))
}

/// A tree comes 100 entries a request, so that of the default branch stands in for every revision.
pub async fn tree(api: &mut Api, repo: &str) -> Result<Option<Vec<TreeItem>>> {
    let url = url(api, repo, "repository/tree", &[("recursive", "true"), ("pagination", "keyset"), WHOLE_PAGES]);
    let mut pages = 1..MOST_TREE_PAGES;
    Ok(api.pages::<TreeEntry>(url, |_| pages.next().is_some()).await?.map(converted))
}

pub fn file_url(api: &Api, repo: &str, commit: &str, path: &str) -> Url {
    api.url(["projects", repo, "repository", "files", path, "raw"], &[("ref", commit)])
}

fn of_pull(api: &Api, repo: &str, pull: u64, part: &str) -> Url {
    url(api, repo, &format!("merge_requests/{pull}/{part}"), &[WHOLE_PAGES])
}

fn url(api: &Api, repo: &str, path: &str, query: &[(&str, &str)]) -> Url {
    api.url(["projects", repo].into_iter().chain(path.split_terminator('/')), query)
}

fn converted<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}
