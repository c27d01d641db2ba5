//! One side of a comparison.

use anyhow::{Result, bail};
use serde::Serialize;

use super::paired::Records;
use crate::report::conditions;
use crate::report::hiding::{only_zero, rounded};
use crate::report::results::{Results, Row};
use crate::report::summary::Copied;
use crate::values::score::{Measure, Protocol};
use crate::values::stats;
use crate::values::words::count;

/// An entry, or one of its contexts.
pub struct Side {
    pub results: Results,
    pub context: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct SideSummary {
    pub name: String,
    /// Whether every record has a score, and it is not just a shard.
    pub complete: bool,
    pub unfinished: Option<usize>,
    /// In the measure that is compared.
    pub overall_score: Option<f64>,
    pub retries: Option<u64>,
    pub copied_wording: bool,
    pub command: bool,
    pub judge: String,
}

impl Side {
    pub fn new(results: Results, context: Option<String>) -> Result<Self> {
        let names: Vec<&str> = results.entry.manifest.contexts.iter().map(|context| context.name.as_str()).collect();
        if let Some(context) = context.as_deref().filter(|context| !names.contains(context)) {
            bail!("{} has no context {context}; it has {}", results.name, names.join(", "));
        }
        Ok(Self { results, context })
    }

    pub(super) fn has_one_context(&self) -> bool {
        self.context.is_some() || self.results.entry.manifest.contexts.len() == 1
    }

    /// With `by_task_alone`, the records' contexts go unnamed.
    pub(super) fn records(&self, protocol: Protocol, by_task_alone: bool) -> Records<'_> {
        let mut records = Records::new();
        for row in self.rows().filter(|row| row.score(protocol).is_some()) {
            let context = if by_task_alone { "" } else { row.context.as_str() };
            records.entry((row.task.as_str(), context)).or_default().push(row);
        }
        records
    }

    pub(super) fn summary(&self, measure: Measure) -> SideSummary {
        let manifest = &self.results.entry.manifest;
        let planned = manifest.planned().filter(|(context, _)| self.holds(&context.name)).count();
        let scored = self.rows().filter(|row| row.score(measure.protocol()).is_some()).count();
        let unfinished = (planned * manifest.repeats as usize).saturating_sub(scored);
        let context = self.context.as_ref().map(|context| format!(":{context}"));
        SideSummary {
            name: format!("{}{}", self.results.name, context.unwrap_or_default()),
            complete: unfinished == 0 && !self.results.is_shard(),
            unfinished: Some(unfinished),
            overall_score: stats::total(self.rows().map(|row| row.totals)).value(measure),
            retries: Some(self.rows().map(|row| u64::from(row.retries)).sum()),
            copied_wording: Copied::new(&self.rows().collect::<Vec<_>>()).flagged,
            command: conditions::is_command(manifest),
            judge: manifest.judge.label(),
        }
    }

    fn holds(&self, context: &str) -> bool {
        self.context.as_deref().is_none_or(|chosen| chosen == context)
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.results.rows.iter().filter(|row| self.holds(&row.context))
    }
}

impl SideSummary {
    pub fn is_finished(&self) -> bool {
        self.unfinished == Some(0)
    }

    /// Says why it is not complete.
    pub fn check_whole(&self) -> Result<(), String> {
        match self.unfinished {
            _ if self.complete => Ok(()),
            Some(0) => Err(format!("{} is only one shard", self.name)),
            Some(records) => Err(format!("{} is incomplete, with {} unfinished", self.name, count(records, "record"))),
            None => Err(format!("{} is incomplete", self.name)),
        }
    }

    /// The allow-list for `--hide-ground-truth`.
    pub fn public(&self) -> Self {
        Self {
            name: self.name.clone(),
            judge: self.judge.clone(),
            command: self.command,
            complete: self.complete,
            unfinished: only_zero(self.unfinished),
            retries: only_zero(self.retries),
            copied_wording: self.copied_wording,
            overall_score: self.overall_score.map(rounded),
        }
    }
}
