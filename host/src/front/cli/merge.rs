//! `reviewbox merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::front::flags::output::print_run;
use crate::report;
use crate::storage::folder::RunFolder;
use crate::storage::folder::merge::Shards;

#[derive(clap::Args)]
pub struct Args {
    /// The run folders of all the shards
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The run folder to make
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print summary.json in place of the leaderboard
    #[arg(long)]
    json: bool,
}

pub fn execute(args: &Args) -> Result<Exit> {
    let shards = Shards::check(&args.runs)?;
    let folder = RunFolder::lock(&args.out)?;
    shards.write(&folder)?;
    report::finish(&folder.path)?;
    print_run(&folder.path, args.json)?;
    Ok(Exit::Complete)
}
