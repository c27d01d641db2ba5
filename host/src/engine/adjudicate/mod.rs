//! `adjudicate`: mends incomplete ground truth.
//!
//! `agreed` finds the unmatched issues that several reviewers share, a person decides on them in a `sheet`, and
//! [`apply`] makes a new version of the dataset from those decisions.

pub mod agreed;
pub mod sheet;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde_json::json;

use crate::storage::dataset::Dataset;
use crate::storage::dataset::draft::Draft;
use crate::storage::files;
use crate::storage::folder::FORMAT;
use crate::values::identity::Identity;
use crate::values::review::{Comment, Standing};
use crate::values::words::hinted;

const RECORD: &str = "adjudication.json";

/// `adjudication.json`.
#[derive(Serialize)]
pub struct Revision {
    format: u32,
    pub parent: Identity,
    pub dataset: Identity,
    /// How many comments of each standing were added.
    pub expected: usize,
    pub optional: usize,
    pub wrong: usize,
    /// Rows without a decision, and those whose text the task has already.
    pub skipped: usize,
    pub no_longer_clean: Vec<String>,
}

/// Blocks. The dataset itself is only read.
pub fn apply(dataset: &Dataset, decisions: &Path, out: &Path) -> Result<Revision> {
    let taken = hinted(anyhow!("{} is not empty", out.display()), "choose a new folder with `--out`");
    ensure!(files::list(out)?.is_empty(), taken);
    let (decided, mut skipped) = sheet::read(decisions, dataset)?;
    let mut added: BTreeMap<String, Vec<Comment>> = BTreeMap::new();
    for (id, mut comments) in decided {
        let (known, listed) = (dataset.load(&id)?.comments, comments.len());
        comments.retain(|new| !known.iter().any(|old| old.id == new.id || old.body == new.body));
        skipped += listed - comments.len();
        added.extend((!comments.is_empty()).then_some((id, comments)));
    }
    let nothing = anyhow!("{} adds nothing to the dataset", decisions.display());
    ensure!(!added.is_empty(), hinted(nothing, format!("fill in `decision` with {}", sheet::CHOICES)));

    let mut draft = Draft::new(out)?;
    dataset.copy_into(&mut draft, &added, &json!({"adjudicated_from": dataset.identity()}))?;
    let revised = draft.read()?;
    let count = |standing: Standing| added.values().flatten().filter(|comment| comment.standing == standing).count();
    let is_clean = |dataset: &Dataset, id: &str| dataset.task(id).is_some_and(|task| task.clean);
    let revision = Revision {
        format: FORMAT,
        parent: dataset.identity(),
        dataset: revised.identity(),
        expected: count(Standing::Expected),
        optional: count(Standing::Optional),
        wrong: count(Standing::Wrong),
        skipped,
        no_longer_clean: added.keys().filter(|id| is_clean(dataset, id) && !is_clean(&revised, id)).cloned().collect(),
    };
    drop(revised);
    files::write_json(&draft.root.join(RECORD), &revision)?;
    draft.publish()?;
    Ok(revision)
}
