//! `reviewbox dataset`: get, import, check and build datasets.

pub(super) mod import;

use anyhow::Result;

use super::{Exit, dataset_build, dataset_check, dataset_pull};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download a dataset that is known by name, and print its folder
    Pull(dataset_pull::Args),
    /// Make a dataset of another benchmark's own folder
    Import(import::Args),
    /// Count a dataset's tasks and list its problems
    Check(dataset_check::Args),
    /// Make a dataset from pull requests on GitHub or GitLab, by the paper's method
    Build(Box<dataset_build::Args>),
}

pub async fn execute(args: Args) -> Result<Exit> {
    match args.command {
        Command::Pull(args) => dataset_pull::execute(args).await,
        Command::Import(args) => import::execute(args).await,
        Command::Build(args) => dataset_build::execute(*args).await,
        Command::Check(args) => dataset_check::execute(args).await,
    }
}
