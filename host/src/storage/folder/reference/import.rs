//! Takes over the reference harness's scores as they stand, for reports without the dataset.

use std::path::Path;

use anyhow::Result;

use super::Part;
use super::read::{Foreign, StoredReview, read_if_present};
use super::wire::EvalResult;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::values::digest::Digest;
use crate::values::identity::Identity;
use crate::values::review::Label;
use crate::values::score::Score;
use crate::values::task::TaskInfo;

/// Makes an entry at `to` whose records have only a `paper` score. That score has no `pairs`, since
/// the files lack their similarities. The dataset and the embedder are recorded as `unknown`.
pub fn import_results(from: &Path, name: &str, to: &Path) -> Result<Entry> {
    let foreign = Foreign::open(from)?;
    let unknown = Identity { name: "unknown".into(), digest: Digest::of("") };
    let entry = Entry { path: to.to_owned(), manifest: foreign.manifest(name, unknown.clone(), unknown) };
    for listed in &foreign.records {
        let path = Part::RESULT.path(&foreign.folder, &listed.stem);
        let Some(result) = read_if_present::<EvalResult>(&path)? else { continue };
        let stored = foreign.read(listed)?;
        let mut record = stored.record(task_info(&listed.task, &result), &listed.context, result.total_human_comments);
        record.paper = Some(score(&stored, &result));
        entry.save_record(&record)?;
    }
    entry.save_manifest()?;
    Ok(entry)
}

fn task_info(id: &str, result: &EvalResult) -> TaskInfo {
    let stated = |word: &String| Some(word.clone()).filter(|word| !word.is_empty());
    TaskInfo {
        id: id.into(),
        file_stem: format!("{}-{}", files::safe_name(id), Digest::of(id).short()),
        repo: None,
        pr_number: Some(result.pr_number),
        difficulty: stated(&result.difficulty),
        language: stated(&result.language),
        input_digest: Digest::of(""),
        clean: false,
        benchmark: None,
    }
}

fn score(stored: &StoredReview, result: &EvalResult) -> Score {
    let label = |id: &String| {
        if result.matched_pairs.iter().any(|pair| pair.agent_comment_id == *id) {
            Label::Confirmed
        } else if result.fabricated_comments.iter().any(|issue| issue.comment_id == *id) {
            Label::Fabricated
        } else {
            Label::Plausible
        }
    };
    Score {
        overall: result.overall_score,
        recall: result.recall,
        precision: result.precision,
        alignment: result.semantic_alignment,
        actionability: result.actionability_score,
        efficiency: result.precision,
        hallucination: result.hallucination_rate,
        redundancy: result.redundancy_penalty,
        excess_plausible: result.plausible_penalty,
        weight: result.difficulty_weight,
        fallback: result.judge_parse_fallback_used,
        labels: stored.review.comments.iter().map(|issue| label(&issue.comment_id)).collect(),
        ..Score::default()
    }
}
