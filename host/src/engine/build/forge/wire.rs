//! The parts of GitHub's REST payloads that a build uses. Only these are kept on disk. GitLab's
//! are turned into them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Repository {
    pub full_name: String,
    #[serde(default)]
    pub private: bool,
    pub default_branch: String,
    #[serde(default)]
    pub stargazers_count: u64,
    pub language: Option<String>,
    pub html_url: Option<String>,
    pub clone_url: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    #[serde(default)]
    pub labels: Vec<Label>,
    pub html_url: Option<String>,
    pub created_at: DateTime<Utc>,
    pub merged_at: Option<DateTime<Utc>>,
    pub base: Commit,
    pub head: Commit,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Commit {
    pub sha: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    pub kind: String,
}

/// A deleted user is null in some payloads and `ghost` in others.
pub fn login(user: Option<&User>) -> &str {
    user.map(|user| user.login.as_str()).filter(|login| !login.is_empty()).unwrap_or("ghost")
}

/// A comment on the code. Its `line` follows later pushes and is null once it is outdated, so only
/// the `original_` keys say what the reviewer saw.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ReviewComment {
    pub id: u64,
    pub in_reply_to_id: Option<u64>,
    pub user: Option<User>,
    pub body: Option<String>,
    pub path: Option<String>,
    pub diff_hunk: Option<String>,
    pub original_commit_id: Option<String>,
    pub original_line: Option<u32>,
    /// `LEFT` when the line counts in the old file.
    pub side: Option<String>,
    /// `file` for a comment on a whole file.
    pub subject_type: Option<String>,
    /// Where its commit branched off. Only GitLab says.
    #[serde(skip)]
    pub base: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Review {
    pub user: Option<User>,
    pub state: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub merge_base_commit: Commit,
    #[serde(default)]
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ChangedFile {
    pub filename: String,
    pub previous_filename: Option<String>,
    pub status: String,
    #[serde(default)]
    pub changes: u64,
    /// Absent for a binary file and for a very large change.
    pub patch: Option<String>,
}

/// Puts git's headers above each file's hunks.
pub fn diff_of(files: &[ChangedFile]) -> String {
    let mut diff = String::new();
    for file in files {
        let (old, new) = (file.previous_filename.as_ref().unwrap_or(&file.filename), &file.filename);
        let (header, before, after) = match file.status.as_str() {
            "added" => ("new file mode 100644\n".to_owned(), "/dev/null".to_owned(), format!("b/{new}")),
            "removed" => ("deleted file mode 100644\n".to_owned(), format!("a/{old}"), "/dev/null".to_owned()),
            "renamed" => (format!("rename from {old}\nrename to {new}\n"), format!("a/{old}"), format!("b/{new}")),
            _ => (String::new(), format!("a/{old}"), format!("b/{new}")),
        };
        diff += &format!("diff --git a/{old} b/{new}\n{header}");
        if let Some(patch) = &file.patch {
            diff += &format!("--- {before}\n+++ {after}\n{}\n", patch.strip_suffix('\n').unwrap_or(patch));
        }
    }
    diff
}

#[derive(Debug, Default, Deserialize)]
pub struct Tree {
    pub tree: Vec<TreeItem>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TreeItem {
    pub path: String,
    pub mode: String,
    pub sha: Option<String>,
}
