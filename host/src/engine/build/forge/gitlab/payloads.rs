//! The parts of GitLab's payloads that a build uses, and what they are in GitHub's terms.

use chrono::{DateTime, Utc};
use regex::regex;
use serde::{Deserialize, Serialize};

use crate::engine::build::forge::wire::{
    ChangedFile, Commit, Label, Pull, Repository, Review, ReviewComment, TreeItem, User, diff_of,
};
use crate::storage::dataset::language;

#[derive(Serialize, Deserialize)]
pub struct Project {
    path_with_namespace: String,
    /// Some versions tell it only to those who sign in.
    visibility: Option<String>,
    default_branch: Option<String>,
    #[serde(default)]
    star_count: u64,
    web_url: Option<String>,
    http_url_to_repo: Option<String>,
}

impl From<Project> for Repository {
    fn from(project: Project) -> Self {
        Self {
            full_name: project.path_with_namespace,
            private: project.visibility.is_some_and(|visibility| visibility != "public"),
            default_branch: project.default_branch.unwrap_or_else(|| "HEAD".into()),
            stargazers_count: project.star_count,
            language: None,
            html_url: project.web_url,
            clone_url: project.http_url_to_repo,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MergeRequest {
    iid: u64,
    title: String,
    description: Option<String>,
    author: Option<Account>,
    #[serde(default)]
    labels: Vec<String>,
    web_url: Option<String>,
    pub created_at: DateTime<Utc>,
    merged_at: Option<DateTime<Utc>>,
    #[serde(default)]
    target_branch: String,
    sha: Option<String>,
}

impl From<MergeRequest> for Pull {
    fn from(request: MergeRequest) -> Self {
        Self {
            number: request.iid,
            title: request.title,
            body: request.description,
            user: request.author.map(Into::into),
            labels: request.labels.into_iter().map(|name| Label { name }).collect(),
            html_url: request.web_url,
            created_at: request.created_at,
            merged_at: request.merged_at,
            base: Commit { sha: request.target_branch },
            head: Commit { sha: request.sha.unwrap_or_default() },
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Account {
    username: String,
    /// Most payloads leave it out.
    #[serde(default)]
    bot: bool,
}

impl From<Account> for User {
    fn from(Account { username, bot }: Account) -> Self {
        // The names that GitLab gives to access tokens, service accounts and its own reviewer.
        let is_bot = bot || regex!(r"(?i-u)^((project|group)_\d+_bot|service_account_|gitlabduo$)").is_match(&username);
        Self { kind: if is_bot { "Bot" } else { "User" }.into(), login: username }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Thread {
    notes: Vec<Note>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    id: u64,
    body: Option<String>,
    author: Option<Account>,
    created_at: Option<DateTime<Utc>>,
    /// GitLab's own, such as "changed this line in version 2".
    #[serde(default)]
    system: bool,
    position: Option<Position>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Position {
    base_sha: Option<String>,
    head_sha: Option<String>,
    old_path: Option<String>,
    new_path: Option<String>,
    old_line: Option<u32>,
    new_line: Option<u32>,
}

impl Thread {
    pub fn is_on_code(&self) -> bool {
        self.notes.first().is_some_and(|note| !note.system && note.position.is_some())
    }

    pub fn begun_at(&self) -> Option<DateTime<Utc>> {
        self.notes.first()?.created_at
    }

    pub fn into_comments(self) -> Vec<ReviewComment> {
        let first = self.notes.first().map(|note| note.id);
        let at = self.notes.first().and_then(|note| note.position.clone()).unwrap_or_default();
        let comment = |note: Note| ReviewComment {
            id: note.id,
            in_reply_to_id: first.filter(|&first| first != note.id),
            user: note.author.map(Into::into),
            body: note.body,
            path: at.new_path.clone().or_else(|| at.old_path.clone()),
            original_commit_id: at.head_sha.clone(),
            original_line: at.new_line.or(at.old_line),
            side: (at.new_line.is_none() && at.old_line.is_some()).then(|| "LEFT".into()),
            base: at.base_sha.clone(),
            ..ReviewComment::default()
        };
        self.notes.into_iter().filter(|note| !note.system).map(comment).collect()
    }
}

/// A merge request after one push.
#[derive(Serialize, Deserialize)]
pub struct Version {
    pub head_commit_sha: Option<String>,
    pub base_commit_sha: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
pub struct Reviewer {
    user: Option<Account>,
    state: String,
}

impl From<Reviewer> for Review {
    fn from(Reviewer { user, state }: Reviewer) -> Self {
        Self { user: user.map(Into::into), state: state.replace("requested_changes", "CHANGES_REQUESTED") }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    diffs: Vec<FileDiff>,
    /// Files may be missing.
    #[serde(default)]
    compare_timeout: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct FileDiff {
    old_path: String,
    new_path: String,
    a_mode: Option<String>,
    b_mode: Option<String>,
    new_file: bool,
    renamed_file: bool,
    deleted_file: bool,
    /// The hunks alone.
    diff: String,
    collapsed: Option<bool>,
    too_large: Option<bool>,
}

impl Comparison {
    /// None when GitLab left any of it out.
    pub fn into_diff(self) -> Option<String> {
        let is_whole = !self.compare_timeout && !self.diffs.iter().any(FileDiff::is_cut);
        is_whole.then(|| diff_of(&self.diffs.into_iter().map(Into::into).collect::<Vec<_>>()))
    }
}

impl FileDiff {
    /// Before version 18.4, only an empty diff of edited code tells it.
    fn is_cut(&self) -> bool {
        let is_edited = !(self.new_file || self.renamed_file || self.deleted_file) && self.a_mode == self.b_mode;
        let is_flagged = self.collapsed == Some(true) || self.too_large == Some(true);
        self.diff.is_empty() && (is_flagged || (is_edited && language::of_path(&self.new_path).is_some()))
    }
}

impl From<FileDiff> for ChangedFile {
    fn from(file: FileDiff) -> Self {
        let states = [(file.new_file, "added"), (file.deleted_file, "removed"), (file.renamed_file, "renamed")];
        let hunks = if file.diff.starts_with("@@") { Some(0) } else { file.diff.find("\n@@").map(|at| at + 1) };
        Self {
            status: states.iter().find(|(holds, _)| *holds).map_or("modified", |(_, status)| status).into(),
            patch: hunks.map(|start| file.diff[start..].to_owned()),
            filename: file.new_path,
            previous_filename: Some(file.old_path),
            changes: 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct TreeEntry {
    path: String,
    mode: String,
}

impl From<TreeEntry> for TreeItem {
    /// Without its blob's id, which is of another revision than the one that will be read.
    fn from(TreeEntry { path, mode }: TreeEntry) -> Self {
        Self { path, mode, sha: None }
    }
}
