//! What reports need of the stored tasks and texts, read once for all the entries that share them.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use crate::services::source::coverage::CommentedLines;
use crate::storage::folder::record::Record;
use crate::storage::folder::store::Store;
use crate::values::digest::Digest;
use crate::values::review::Comment;
use crate::values::task::{Shown, Task};

#[derive(Default)]
pub struct Truths {
    comments: BTreeMap<Digest, Arc<[Comment]>>,
    /// By task and text.
    shown: BTreeMap<(Digest, Digest), Vec<Option<bool>>>,
}

#[derive(Default)]
pub struct Truth {
    /// Without their texts.
    pub comments: Arc<[Comment]>,
    /// For each comment, whether the record's context had its line.
    pub shown: Vec<Option<bool>>,
}

impl Truths {
    /// None when the record names no task.
    pub fn of(&mut self, store: &Store, record: &Record) -> Result<Option<Truth>> {
        let Some(digest) = &record.stored.task else { return Ok(None) };
        let mut read = None;
        if !self.comments.contains_key(digest) {
            self.comments.insert(digest.clone(), without_texts(read.insert(store.task(digest)?)));
        }
        let comments = self.comments[digest].clone();
        let Some((counts, text)) = record.shown.zip(record.stored.text.as_ref()) else {
            return Ok(Some(Truth { shown: vec![None; comments.len()], comments }));
        };
        if let Some(shown) = from_counts(counts, &comments) {
            return Ok(Some(Truth { comments, shown }));
        }
        let key = (digest.clone(), text.clone());
        if !self.shown.contains_key(&key) {
            let task = read.map_or_else(|| store.task(digest), Ok)?;
            self.shown.insert(key.clone(), CommentedLines::of(&task).each_shown(&store.text(text)?));
        }
        Ok(Some(Truth { comments, shown: self.shown[&key].clone() }))
    }
}

fn without_texts(task: &Task) -> Arc<[Comment]> {
    task.comments.iter().map(|comment| Comment { body: String::new(), hunk: None, ..comment.clone() }).collect()
}

/// The record's own counts settle it when they say all or none, and then no text has to be searched again.
fn from_counts(counts: Shown, comments: &[Comment]) -> Option<Vec<Option<bool>>> {
    let placed = comments.iter().filter(|comment| comment.file.is_some()).count();
    let is_settled = counts.located == 0 || (counts.located == placed && [0, placed].contains(&counts.shown));
    let shown = |comment: &Comment| (counts.located > 0 && comment.file.is_some()).then_some(counts.shown > 0);
    is_settled.then(|| comments.iter().map(shown).collect())
}
