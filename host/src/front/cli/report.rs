//! `reviewbox report`: leaderboards and tables from finished runs.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::front::flags::output::{OutputArgs, ReferenceArgs};
use crate::front::terminal;
use crate::report::{Report, html};
use crate::storage::files;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders or single entries, the reference harness's included
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Also write the report as one page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
    let mut report = Report::new(&results, args.output.ground_truth());
    if args.published {
        report.add_published();
    }
    if let Some(path) = &args.html {
        files::write(path, html::page(&report, &results)?)?;
    }
    args.output.print(&report)?;
    if let Some(path) = &args.html {
        terminal::note(format!("Wrote {}", path.display()));
    }
    Ok(Exit::complete_if(results.iter().all(|entry| entry.unfinished() == 0)))
}
