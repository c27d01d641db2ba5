//! The source files that a dataset ships with a task.

use std::path::Path;

use anyhow::Result;
use reviewbox_sdk::diff::{Diff, FileDiff};

use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::review::Comment;

/// The largest source file that is read, for a comment or for a plugin.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// Covers the path and bytes of each plain file. Links are not followed.
pub fn digest(root: &Path) -> Result<Digest> {
    let is_special = |path: &Path| path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
    files::digest_all(root, [root.to_owned()], |path| files::is_partial(path) || is_special(path))
}

/// The text of the plain file that a comment is on.
pub fn file_of(root: &Path, comment: &Comment) -> Option<String> {
    let file = comment.file.as_deref()?;
    let file = Some(file.strip_prefix("./").unwrap_or(file)).filter(|file| stays_inside(file))?;
    let inside = Path::new(if comment.on_old_side { "base" } else { "head" }).join(file);
    plain_size(root, &inside).filter(|&size| size <= MAX_FILE_BYTES)?;
    as_text(fs_err::read(root.join(inside)).ok()?)
}

/// The size of a regular file under `root`, unless there is a link on the way to it.
pub fn plain_size(root: &Path, inside: &Path) -> Option<u64> {
    let is_linked = inside.ancestors().any(|part| part != "" && root.join(part).is_symlink());
    root.join(inside).metadata().ok().filter(|file| file.is_file() && !is_linked).map(|file| file.len())
}

pub fn as_text(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// Ships the files of a change that only adds some, which its diff has whole.
pub fn ship_added(diff: &Diff, root: &Path) -> Result<()> {
    let is_added = |file: &FileDiff| file.old_path.is_none() && !file.is_binary && stays_inside(file.path());
    if diff.files.iter().all(is_added) {
        for file in &diff.files {
            let lines = file.added_lines().flat_map(|line| [line.text, if line.lacks_newline { "" } else { "\n" }]);
            files::write(&root.join("head").join(file.path()), lines.collect::<String>())?;
        }
    }
    Ok(())
}

/// Whether somebody else's path stays in the folder that it is joined to, on any system.
pub fn stays_inside(path: &str) -> bool {
    let is_name = |part: &str| {
        !part.trim_end_matches(['.', ' ']).is_empty()
            && part.len() <= 255
            && !part.eq_ignore_ascii_case(".git")
            && !part.contains(|c: char| c.is_control() || "\\:".contains(c))
    };
    path.split('/').all(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_folder() {
        assert!(stays_inside("a b/.github/c.py"));
        for path in ["", "/etc/x", "../x", "a/../../x", "a/.. /x", "a\\..\\x", "C:/x", ".GIT/config", "a//b"] {
            assert!(!stays_inside(path), "{path}");
        }
    }
}
