//! A copy of a dataset with more ground truth.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::draft::Draft;
use super::{Dataset, annotation};
use crate::storage::files;
use crate::storage::input::{self, Fields};
use crate::values::review::{Comment, Standing};
use crate::values::task::TaskInfo;

/// These have the licence and the credit.
const NOTICES: [&str; 4] = ["LICENSE", "NOTICE", "README.md", "import.json"];

impl Dataset {
    /// `added` has new comments by task, and `source` says where they come from.
    pub fn copy_into(&self, draft: &mut Draft, added: &BTreeMap<String, Vec<Comment>>, source: &Value) -> Result<()> {
        for task in &self.tasks {
            let (indexed, name) = (self.indexed(&task.id)?, files::safe_name(&task.id));
            let mut truth = indexed.annotation.as_deref().map(input::read_json).transpose()?.unwrap_or_default();
            if let Some(comments) = added.get(&task.id) {
                extend(&mut truth, task, comments, source)?;
            }
            draft.add(&name, &self.raw_row(indexed)?, &truth)?;
            for (context, (path, _)) in &indexed.frozen {
                copy(path, &draft.root.join(format!("contexts/config_{context}/{name}.json")))?;
            }
            if let Some(folder) = &indexed.shipped {
                copy(folder, &draft.root.join("sources").join(&name))?;
            }
        }
        for split in self.splits()? {
            copy(&split, &draft.root.join("evals").join(split.file_name().unwrap_or_default()))?;
        }
        let notices = NOTICES.iter().filter_map(|name| Some((name, self.layout.find_beside(name)?)));
        notices.into_iter().try_for_each(|(name, path)| copy(&path, &draft.root.join(name)))
    }
}

fn extend(truth: &mut Value, task: &TaskInfo, added: &[Comment], source: &Value) -> Result<()> {
    let known = annotation::read(truth)?.comments;
    let ids: Vec<&str> = known.iter().chain(added).map(|comment| comment.id.as_str()).collect();
    let mut comments = Fields::of(truth)?.list("comments")?.to_vec();
    comments.extend(added.iter().map(|comment| annotation::write(comment, source.clone())));
    truth["format"] = annotation::FORMAT.into();
    truth["clean"] = (task.clean && added.iter().all(|comment| comment.standing != Standing::Expected)).into();
    truth["benchmark"] = json!(task.benchmark);
    truth["substantive_comment_ids"] = ids.into();
    truth["comments"] = comments.into();
    Ok(())
}

/// A file, or a folder's plain files. Only `from` itself may be a link, as files in the hub's cache are.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        return files::write(to, fs_err::read(from)?);
    }
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let place = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(place)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), place)?;
        }
    }
    Ok(())
}
