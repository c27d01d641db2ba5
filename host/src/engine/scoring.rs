//! From a record's issues and verdicts to its scores.

use anyhow::Result;

use crate::services::embed::Embedder;
use crate::values::review::{Issue, Verdict};
use crate::values::score::{self, Judged, Protocol, Score};
use crate::values::task::Task;

/// A judged review's scores under `strict` and `paper`.
pub async fn scores(
    embedder: &Embedder,
    task: &Task,
    issues: &[Issue],
    verdicts: &[Verdict],
) -> Result<(Score, Score)> {
    let comments = &task.comments;
    let mut vectors = Vec::new();
    if score::needs_vectors(issues, comments) {
        let bodies = issues.iter().map(|issue| &*issue.body).chain(comments.iter().map(|comment| &*comment.body));
        let bodies = bodies.collect();
        vectors = embedder.embed_each(bodies).await?;
    }
    let review = Judged { issues, verdicts, comments, vectors: &vectors };
    let strict = Score::of(review, Protocol::Strict);
    Ok((if task.info.clean { strict.on_clean_task() } else { strict }, Score::of(review, Protocol::Paper)))
}

/// The same for a record that failed.
pub fn failed(task: &Task) -> (Score, Score) {
    (Score::failed(&task.comments), Score::failed(&task.comments))
}
