//! Results that people can read: leaderboards, comparisons, judge agreement, single records and the HTML page.
//!
//! [`results::Results`] holds an entry's numbers without its texts. From
//! those come a [`Report`], a [`compare::Comparisons`] or an [`agreement::Agreement`], which is what
//! `--json` prints. Every other format, and every plot, is drawn from that value alone, so what is left
//! out of it shows nowhere. Only `show`, `export` and the page's task views go back to the records.

pub mod agreement;
pub mod compare;
pub mod conditions;
pub mod csv;
pub mod document;
pub mod export;
mod hiding;
pub mod html;
mod leaderboard;
pub mod notes;
pub mod plot;
mod published;
pub mod results;
pub mod show;
pub mod summary;
mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::document::Document;
pub use self::document::Printable;
pub use self::hiding::GroundTruth;
pub use self::leaderboard::Contender;
use self::leaderboard::Leaderboard;
pub use self::published::Published;
use self::results::{Results, Truths};
use self::summary::Summary;
use self::tables::Detail;
use crate::storage::files;
use crate::storage::folder;
use crate::storage::folder::store::Store;
use crate::values::score::Measure;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    format: u32,
    pub entries: Vec<Summary>,
    pub leaderboards: Vec<Leaderboard>,
    #[serde(default)]
    ranked_by: Measure,
    ground_truth_hidden: bool,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub published: Option<Published>,
}

impl Report {
    /// Ranked by `strict`. The entries' names must differ.
    pub fn new(results: &[Results], ground_truth: GroundTruth) -> Self {
        Self::ranked(&Vec::from_iter(results.iter().map(Contender::of)), ground_truth, Measure::Strict)
    }

    /// Reads no file. The contenders' names must differ.
    pub fn ranked<'a>(
        contenders: impl IntoIterator<Item = &'a Contender>,
        ground_truth: GroundTruth,
        ranked_by: Measure,
    ) -> Self {
        let (entries, leaderboards) = leaderboard::rank(&Vec::from_iter(contenders), ground_truth, ranked_by);
        let ground_truth_hidden = ground_truth == GroundTruth::Hidden;
        Self { format: folder::FORMAT, entries, leaderboards, ranked_by, ground_truth_hidden, published: None }
    }

    /// What [`finish`] wrote.
    pub fn of_run(run: &Path) -> Result<Self> {
        files::read_json(&run.join(folder::SUMMARY))
    }

    /// A leaderboard's entries, best first.
    fn members(&self, leaderboard: &Leaderboard) -> Vec<&Summary> {
        let by_name: BTreeMap<&String, &Summary> = self.entries.iter().map(|entry| (&entry.name, entry)).collect();
        leaderboard.entries.iter().filter_map(|name| by_name.get(name).copied()).collect()
    }

    /// The leaderboards alone.
    pub fn brief(&self) -> Document {
        tables::document(self, Detail::Brief)
    }
}

impl Printable for Report {
    fn document(&self) -> Document {
        tables::document(self, Detail::Full)
    }

    fn csv(&self) -> Result<String> {
        tables::csv(self)
    }
}

/// Writes the run's `summary.json`, whose only timings are under keys named `latency_ms`. Gives the
/// folders of the complete entries.
pub fn finish(run: &Path) -> Result<Vec<PathBuf>> {
    summarise(run, &Store::of_run(run), false)
}

/// The same for a `replay` of the run at `original`, whose store has its tasks and texts.
pub fn finish_replay(replay: &Path, original: &Path) -> Result<Vec<PathBuf>> {
    let stored = files::read_json::<Value>(&original.join(folder::SUMMARY));
    summarise(replay, &Store::of_run(original), stored.is_ok_and(|summary| summary.get("ranked_by").is_none()))
}

fn summarise(run: &Path, store: &Store, as_first_released: bool) -> Result<Vec<PathBuf>> {
    let mut truths = Truths::default();
    let results = folder::entries(run)?.into_iter().map(|entry| Results::read_with(entry, store, &mut truths));
    let mut results = results.collect::<Result<Vec<_>>>()?;
    results::name_apart(&mut results);
    let mut report = Report::new(&results, GroundTruth::Shown);
    if as_first_released {
        // Its ranks could go backwards down the table.
        report.entries.iter_mut().for_each(|entry| entry.rank = entry.beaten_by.map(|better| better + 1));
    }
    files::write_json(&run.join(folder::SUMMARY), &report)?;
    Ok(results.into_iter().filter(|results| results.unfinished() == 0).map(|results| results.folder).collect())
}
