//! The causes of an entry's failed and unfinished records, counted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::report::results::Results;
use crate::storage::folder::record::{Blame, Status};

/// Of each kind.
const MOST_PROBLEMS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// For a strategy's failure, its context.
    pub context: Option<String>,
    pub cause: String,
    pub records: usize,
    pub first_task: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    Unfinished,
    ReviewerFailed,
    StrategyFailed,
}

/// By kind, and then the most common first.
pub fn problems(results: &Results) -> Vec<Problem> {
    let mut found = BTreeMap::new();
    for row in &results.rows {
        let key = match &row.status {
            Status::Scored => continue,
            Status::Unfinished { .. } if results.paper_only => continue,
            Status::Unfinished { cause } => (ProblemKind::Unfinished, None, cause),
            Status::Failed { blame: Blame::Reviewer, cause, .. } => (ProblemKind::ReviewerFailed, None, cause),
            Status::Failed { blame: Blame::Strategy, cause, .. } => {
                (ProblemKind::StrategyFailed, Some(&row.context), cause)
            }
        };
        found.entry(key).or_insert((0, &row.task)).0 += 1;
    }
    let mut problems: Vec<Problem> = found
        .into_iter()
        .map(|((kind, context, cause), (records, task))| Problem {
            kind,
            context: context.cloned(),
            cause: cause.clone(),
            records,
            first_task: Some(task.clone()),
        })
        .collect();
    if let records @ 1.. = results.entry.planned_records().saturating_sub(results.rows.len()) {
        let cause = "not run yet".to_owned();
        problems.push(Problem { kind: ProblemKind::Unfinished, context: None, cause, records, first_task: None });
    }
    problems.sort_by_key(|problem| (problem.kind, Reverse(problem.records)));
    problems.chunk_by(|a, b| a.kind == b.kind).flat_map(|kind| kind.iter().take(MOST_PROBLEMS)).cloned().collect()
}
