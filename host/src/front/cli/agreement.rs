//! `reviewbox agreement`: how far judges agree with each other, or with a file of labels.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::Exit;
use crate::front::flags::output::{OutputArgs, ReferenceArgs};
use crate::report::agreement::Agreement;
use crate::values::words::hinted;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders or single entries, whose judges are compared on the reviews that they share
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Labels to compare with, as JSON Lines or CSV: `task_id`, `reviewer`, and either `issue_index` with
    /// `label` or `comment_id` with `caught`
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reference: ReferenceArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let mut opener = args.reference.opener();
    let results = opener.all(&args.runs).await?;
    if let Some(entry) = results.iter().find(|entry| entry.paper_only) {
        let error = anyhow!("{} is the reference harness's, whose folder lacks the ground truth", entry.name);
        return Err(hinted(error, "add `--dataset DIR`"));
    }
    args.output.print(&Agreement::new(&results, &args.labels, args.output.ground_truth())?)?;
    Ok(Exit::complete_if(opener.found_whole(&results)))
}
