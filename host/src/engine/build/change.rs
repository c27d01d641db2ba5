//! The diff as the reviewers saw it.

use std::fmt::Write;

use anyhow::{Result, bail};

use super::github::wire::ChangedFile;
use super::github::{GitHub, Outage, TooLarge};
use super::ledger::Reason;
use crate::storage::dataset::language;

/// A comparison lists no more files, and doesn't say when it has left some out.
const MOST_LISTED_FILES: usize = 300;

pub struct Change {
    /// Where the reviewed commit branched from the base branch.
    pub base: String,
    pub head: String,
    pub diff: String,
}

impl Change {
    pub async fn fetch(github: &mut GitHub, repo: &str, base: &str, head: &str, largest: usize) -> Result<Self> {
        let too_large =
            || Reason::DiffTooLarge.because(format!("it has over {largest} bytes, or more than GitHub serves"));
        let comparison = match github.compare(repo, base, head).await {
            Ok(Some(comparison)) => comparison,
            Ok(None) => bail!(Reason::BaseUnreachable.because(format!("GitHub cannot compare {base} with {head}"))),
            Err(error) if error.is::<TooLarge>() => bail!(too_large()),
            Err(error) => return Err(error),
        };
        let diff = match github.diff(repo, base, head, largest).await {
            Ok(diff) => diff.or_else(|| from_patches(&comparison.files)),
            // A large diff can time out every time.
            Err(error) if Outage::is_of_one_request(&error) => Some(from_patches(&comparison.files).ok_or(error)?),
            Err(error) => return Err(error),
        };
        let diff = diff.filter(|diff| diff.len() <= largest).ok_or_else(too_large)?;
        Ok(Self { base: comparison.merge_base_commit.sha, head: head.to_owned(), diff })
    }
}

/// The diff that GitHub refused as a whole, from its files' patches. None when any is missing.
fn from_patches(files: &[ChangedFile]) -> Option<String> {
    // GitHub counts 0 changes for a binary file, and also for a text that was too large to compare.
    let is_edited_code = |file: &ChangedFile| file.status == "modified" && language::of_path(&file.filename).is_some();
    let lacks_patch = |file: &ChangedFile| file.patch.is_none() && (file.changes > 0 || is_edited_code(file));
    if files.len() >= MOST_LISTED_FILES || files.iter().any(lacks_patch) {
        return None;
    }
    let mut diff = String::new();
    for file in files {
        let (old, new) = (file.previous_filename.as_ref().unwrap_or(&file.filename), &file.filename);
        let (header, before, after) = match file.status.as_str() {
            "added" => ("new file mode 100644\n".to_owned(), "/dev/null".to_owned(), format!("b/{new}")),
            "removed" => ("deleted file mode 100644\n".to_owned(), format!("a/{old}"), "/dev/null".to_owned()),
            "renamed" => (format!("rename from {old}\nrename to {new}\n"), format!("a/{old}"), format!("b/{new}")),
            _ => (String::new(), format!("a/{old}"), format!("b/{new}")),
        };
        write!(diff, "diff --git a/{old} b/{new}\n{header}").ok()?;
        if let Some(patch) = &file.patch {
            writeln!(diff, "--- {before}\n+++ {after}\n{}", patch.strip_suffix('\n').unwrap_or(patch)).ok()?;
        }
    }
    Some(diff)
}
