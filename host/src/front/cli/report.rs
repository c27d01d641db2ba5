//! `reviewbox report`: leaderboards and tables from finished runs.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::front::flags::output::{MeasureArg, OutputArgs, ReferenceArgs};
use crate::front::terminal;
use crate::report::{Contender, Published, Report, export, html, plot};
use crate::storage::files;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders or single entries, the reference harness's included
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Also write the report as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write records.csv, issues.csv and comments.csv, with a row for each, to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "hide_ground_truth")]
    export: Option<PathBuf>,
    /// Also write SVG plots of score against cost and against the context's budget to this folder
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// The figure to order and rank entries by, and to plot
    #[arg(long, value_enum, value_name = "MEASURE", default_value = "strict", ignore_case = true)]
    rank_by: MeasureArg,
    /// Show the paper's published figures too
    #[arg(long)]
    published: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reference: ReferenceArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let mut opener = args.reference.opener();
    let results = opener.all(&args.runs).await?;
    let contenders: Vec<Contender> = results.iter().map(Contender::of).collect();
    let mut report = Report::ranked(&contenders, args.output.ground_truth(), args.rank_by.into());
    report.published = args.published.then_some(Published::OF_PAPER);
    let mut written = Vec::new();
    if let Some(path) = args.html {
        files::write(&path, html::page(&report, &results)?)?;
        written.push(path);
    }
    if let Some(folder) = &args.export {
        written.extend(export::write(&results, folder)?);
    }
    if let Some(folder) = &args.plots {
        written.extend(plot::write(&report, folder)?);
    }
    args.output.print(&report)?;
    written.iter().for_each(|path| terminal::note(format!("Wrote {}", path.display())));
    Ok(Exit::complete_if(opener.found_whole(&results)))
}
