//! The diff as the reviewers saw it.

use super::forge::wire::ChangedFile;

pub struct Change {
    /// Where the reviewed commit branched from the base branch.
    pub base: String,
    pub head: String,
    pub diff: String,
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
