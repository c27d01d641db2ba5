//! `reviewbox dataset`: get, import, check and build datasets.

mod build;
mod check;
mod import;
mod pull;

use anyhow::Result;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download a dataset that is known by name, and print its folder
    Pull(pull::Args),
    /// Make a dataset of another benchmark's own folder
    Import(import::Args),
    /// Count a dataset's tasks and list its problems
    Check(check::Args),
    /// Make a dataset from pull requests on GitHub or GitLab, by the paper's method
    Build(Box<build::Args>),
}

pub async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Pull(args) => pull::execute(args).await,
        Command::Import(args) => import::execute(args).await,
        Command::Build(args) => build::execute(*args).await,
        Command::Check(args) => check::execute(args).await,
    }
}
