//! The diff between two commits, from a clone or through the cache of fetched commits.

use anyhow::{Context, Result, anyhow, ensure};

use super::fetch::Cache;
use super::git::{self, Repository};
use super::{SourceSpec, locate};
use crate::storage::dataset::native::Remote;
use crate::values::words::one_line;

const MAX_DIFF_BYTES: usize = 64 << 20;
const DEFAULT_BRANCH: &str = "refs/remotes/origin/HEAD";

pub struct Compared {
    /// Where the commits can be fetched.
    pub remote: Remote,
    /// Where the head branched off.
    pub base: String,
    pub head: String,
    pub diff: String,
}

/// What `git diff BASE...HEAD` shows. Clones come first, and then the `remotes` in their order.
pub fn compare(remotes: &[Remote], base: &str, head: &str, spec: &SourceSpec) -> Result<Compared> {
    let (base, head) = (locate::commit_id("base commit", base)?, locate::commit_id("head commit", head)?);
    let names: Vec<&str> = remotes.iter().map(|remote| remote.name.as_str()).collect();
    let mut causes = Vec::new();
    for clone in spec.repos.iter().flat_map(|folder| locate::clones(folder, &names)) {
        if let (Some(base), Some(head), Some(remote)) = (clone.resolve(&base)?, clone.resolve(&head)?, remotes.first())
        {
            match merge_base(&clone, &base, &head).and_then(|base| Compared::of(&clone, remote, base, head)) {
                Ok(compared) => return Ok(compared),
                Err(error) => causes.push(format!("{}: {}", clone.git_dir.display(), one_line(&error))),
            }
        }
    }
    for remote in remotes {
        match fetched(remote, &base, &head, spec) {
            Ok(compared) => return Ok(compared),
            Err(error) => causes.push(one_line(&error)),
        }
    }
    causes.dedup();
    Err(anyhow!(causes.join("; ")))
}

/// Only the history says where the two commits part, and only those two need their files.
fn fetched(remote: &Remote, base: &str, head: &str, spec: &SourceSpec) -> Result<Compared> {
    let (history, files) = (Cache::of_history(remote.url.as_str())?, Cache::of_files(remote.url.as_str())?);
    let get = |cache: &Cache, commits: [&str; 2]| {
        ensure!(!spec.no_fetch || cache.has(&commits)?, "no clone has its commits, and `--no-fetch` is set");
        cache.fetch(&commits)
    };
    get(&history, [base, head])?;
    let base = merge_base(&history.repository, base, head)?;
    get(&files, [&base, head])?;
    Compared::of(&files.repository, remote, base, head.to_owned())
}

fn merge_base(repository: &Repository, base: &str, head: &str) -> Result<String> {
    let found = git::output(repository.git().args(["merge-base", base, head])).ok();
    let found = found.with_context(|| format!("{base} and {head} share no history, as in a shallow clone"))?;
    Ok(String::from_utf8(found)?.trim().to_owned())
}

impl Compared {
    fn of(repository: &Repository, remote: &Remote, base: String, head: String) -> Result<Self> {
        let mut git = repository.git();
        // A dataset's digest must not depend on anybody's settings, or on how many objects their clone has.
        for setting in ["core.quotePath=false", "diff.suppressBlankEmpty=false", "core.attributesFile="] {
            git.args(["-c", setting]);
        }
        git.args(["diff-tree", "-p", "-M", "-l2000", "--abbrev=12", "--indent-heuristic", &base, &head]);
        let diff = git::output(git.env_remove("GIT_DIFF_OPTS"))?;
        ensure!(!diff.is_empty(), "nothing changes from {base} to {head}");
        ensure!(diff.len() <= MAX_DIFF_BYTES, "the diff is larger than the limit of {} MiB", MAX_DIFF_BYTES >> 20);
        Ok(Self { remote: remote.clone(), base, head, diff: String::from_utf8_lossy(&diff).into_owned() })
    }
}

/// A pull request's commits, as far as the references that GitHub keeps in its repository tell them.
pub struct PullCommits {
    pub base: String,
    pub head: String,
    /// Nothing said which branch it is for, so the default one was taken.
    pub is_guess: bool,
}

impl PullCommits {
    pub fn in_clones(remote: &Remote, number: u64, spec: &SourceSpec) -> Result<Option<Self>> {
        let mut clones = spec.repos.iter().flat_map(|folder| locate::named_clones(folder, &remote.name));
        clones.find_map(|clone| Self::read(&clone, number).transpose()).transpose()
    }

    pub fn fetch(remote: &Remote, number: u64, spec: &SourceSpec) -> Result<Self> {
        let history = Cache::of_history(remote.url.as_str())?;
        if let Some(commits) = Self::read(&history.repository, number)? {
            return Ok(commits);
        }
        ensure!(!spec.no_fetch, "no clone has refs/pull/{number}/head, and `--no-fetch` is set");
        history.fetch_references(&[
            format!("+refs/pull/{number}/*:refs/pull/{number}/*"),
            format!("+HEAD:{DEFAULT_BRANCH}"),
        ])?;
        Self::read(&history.repository, number)?
            .with_context(|| format!("{} has no pull request {number}", remote.name))
    }

    fn read(repository: &Repository, number: u64) -> Result<Option<Self>> {
        let first_of = |names: &[&str]| names.iter().find_map(|name| repository.resolve(name).transpose()).transpose();
        let heads = [format!("refs/pull/{number}/head"), format!("refs/remotes/origin/pr/{number}")];
        let Some(head) = first_of(&[&heads[0], &heads[1]])? else { return Ok(None) };
        if let Some(base) = repository.resolve(&format!("refs/pull/{number}/merge^1"))? {
            return Ok(Some(Self { base, head, is_guess: false }));
        }
        let Some(tip) = first_of(&[DEFAULT_BRANCH, "HEAD"])? else { return Ok(None) };
        // Once it is merged, the branch has the head itself, and the base is what the merge was made on.
        let range = format!("{head}..{tip}");
        let merges =
            git::output(repository.git().args(["rev-list", "--first-parent", "--merges", "--parents", &range]))?;
        let merged_on =
            String::from_utf8(merges)?.lines().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
                [_, first, second] if second == head => Some(first.to_owned()),
                _ => None,
            });
        Ok(Some(Self { is_guess: merged_on.is_none(), base: merged_on.unwrap_or(tip), head }))
    }
}
