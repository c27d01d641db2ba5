//! How results are found and printed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::open::Opener;
use crate::front::terminal;
use crate::report::document::Document;
use crate::report::{GroundTruth, Printable, Report};
use crate::storage::dataset::DatasetSpec;
use crate::values::score::Measure;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
    Csv,
    #[value(alias = "tex")]
    Latex,
}

#[derive(Debug, clap::Args)]
pub struct OutputArgs {
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    /// Short for `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Leave out ground truth and all that could reveal it, for a private dataset
    #[arg(long)]
    hide_ground_truth: bool,
}

impl OutputArgs {
    pub fn ground_truth(&self) -> GroundTruth {
        if self.hide_ground_truth { GroundTruth::Hidden } else { GroundTruth::Shown }
    }

    pub fn print(&self, result: &impl Printable) -> Result<()> {
        match if self.json { Format::Json } else { self.format } {
            Format::Table => terminal::output(result.document().for_terminal()),
            Format::Json => terminal::output_json(result),
            Format::Markdown => terminal::output(result.document().as_markdown()),
            Format::Csv => print_with_warnings(result.csv()?.trim_end(), &result.document()),
            Format::Latex => print_with_warnings(&result.document().as_latex(), &result.document()),
        }
    }
}

/// For a format in which a reader would not see them.
fn print_with_warnings(text: &str, document: &Document) -> Result<()> {
    terminal::output(text)?;
    document.warnings().for_each(terminal::warn);
    Ok(())
}

/// What entries can be ranked and compared by.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum MeasureArg {
    Strict,
    F1,
    Recall,
    Precision,
}

impl From<MeasureArg> for Measure {
    fn from(arg: MeasureArg) -> Self {
        match arg {
            MeasureArg::Strict => Self::Strict,
            MeasureArg::F1 => Self::F1,
            MeasureArg::Recall => Self::Recall,
            MeasureArg::Precision => Self::Precision,
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The reference harness's folders")]
pub struct ReferenceArgs {
    /// Their dataset, to rescore them under both protocols. Without it they have `paper` scores only
    #[arg(long, value_name = "sample|swe-prbench|DIR")]
    dataset: Option<PathBuf>,
    /// The embedder to rescore them with
    #[arg(long, value_name = "mpnet|lexical|DIR", default_value = "mpnet", requires = "dataset")]
    embedder: String,
}

impl ReferenceArgs {
    pub fn opener(self) -> Opener {
        Opener::new(self.dataset.map(|dataset| (DatasetSpec::named(dataset), self.embedder)))
    }
}

/// Prints a run's `summary.json`, as it is or as leaderboards.
pub fn print_run(run: &Path, json: bool) -> Result<()> {
    let report = Report::of_run(run)?;
    if json { terminal::output_json(&report) } else { terminal::output(report.brief().for_terminal()) }
}
