//! Results that people can read: leaderboards, comparisons, judge agreement and the HTML page.
//!
//! [`results::Results`] holds an entry's numbers without its texts. From
//! those come a [`Report`], a [`compare::Comparisons`] or an [`agreement::Agreement`], which is what
//! `--json` prints. Every other format is drawn from that value alone, so what is left out of it
//! shows nowhere; only the page's task views go back to the records.

pub mod agreement;
pub mod compare;
mod conditions;
pub mod csv;
pub mod document;
pub mod html;
mod leaderboard;
pub mod notes;
mod problems;
mod published;
pub mod results;
mod summary;
mod tables;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::document::Document;
use self::leaderboard::Leaderboard;
use self::published::Published;
use self::results::Results;
use self::summary::Summary;
use self::tables::Detail;
use crate::storage::files;
use crate::storage::folder;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    format: u32,
    entries: Vec<Summary>,
    leaderboards: Vec<Leaderboard>,
    ground_truth_hidden: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    published: Option<Published>,
}

/// Whether a result may say anything of single tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GroundTruth {
    Shown,
    Hidden,
}

impl Report {
    /// The entries' names must differ.
    pub fn new(results: &[Results], ground_truth: GroundTruth) -> Self {
        let mut entries: Vec<Summary> = results.iter().map(Summary::new).collect();
        let ground_truth_hidden = ground_truth == GroundTruth::Hidden;
        if ground_truth_hidden {
            entries.iter_mut().for_each(Summary::hide_ground_truth);
        }
        let leaderboards = leaderboard::rank(results, &mut entries);
        Self { format: folder::FORMAT, entries, leaderboards, ground_truth_hidden, published: None }
    }

    pub fn add_published(&mut self) {
        self.published = Some(Published::of_paper());
    }

    /// A leaderboard's entries, best first.
    fn members(&self, leaderboard: &Leaderboard) -> Vec<&Summary> {
        leaderboard.entries.iter().filter_map(|name| self.entries.iter().find(|entry| entry.name == *name)).collect()
    }
}

/// A result that can be printed in every format.
pub trait Printable: Serialize {
    fn document(&self) -> Document;
    fn csv(&self) -> Result<String>;
}

impl Printable for Report {
    fn document(&self) -> Document {
        tables::document(self, Detail::Full)
    }

    fn csv(&self) -> Result<String> {
        csv::of_report(self)
    }
}

/// Writes the run's `summary.json`, whose only timings are under keys named `latency_ms`. Gives the
/// folders of the complete entries.
pub fn finish(run: &Path) -> Result<Vec<PathBuf>> {
    let mut results = folder::entries(run)?.into_iter().map(Results::read).collect::<Result<Vec<_>>>()?;
    results::name_apart(&mut results);
    files::write_json(&run.join(folder::SUMMARY), &Report::new(&results, GroundTruth::Shown))?;
    Ok(results.into_iter().filter(|results| results.unfinished() == 0).map(|results| results.folder).collect())
}

/// The same for a `replay` of the run at `original`, whose store has its tasks and texts.
pub fn finish_replay(replay: &Path, _original: &Path) -> Result<Vec<PathBuf>> {
    finish(replay)
}

impl Report {
    /// What [`finish`] wrote.
    pub fn of_run(run: &Path) -> Result<Self> {
        files::read_json(&run.join(folder::SUMMARY))
    }

    /// The leaderboards alone.
    pub fn brief(&self) -> Document {
        tables::document(self, Detail::Brief)
    }
}
