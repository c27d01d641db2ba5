//! `reviewbox-board`, the submission service: a second front end on the engine.
//!
//! `http` takes requests to the `service`, whose `intake` checks an upload and records it in the `db`. The
//! `queue` hands it to a `worker`, which runs it into a run folder of its own in the `data` folder, under the
//! `settings` that `serve` stored. `standings` ranks those folders' entries.

mod admin;
mod archive;
mod backup;
mod caches;
mod data;
mod db;
mod go;
mod http;
mod intake;
mod outcome;
mod queue;
mod refusal;
mod serve;
mod service;
mod settings;
mod standings;
mod uploads;
mod views;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use self::archive::pack;
pub use self::db::submissions::State;
pub use self::http::Problem;
pub use self::views::{Detail, Status};
use crate::front::flags::config;
use crate::front::logging::LogArgs;
use crate::front::process::{self, Exit};
use crate::front::signals::stopping_on_signal;

/// Runs a leaderboard: teams submit reviewers, workers score them, and every score can be replayed.
#[derive(Parser)]
#[command(name = "reviewbox-board", version, max_term_width = 100)]
pub(super) struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the site and the API, and score submissions as `reviewbox run` would with the same flags
    Serve(Box<serve::Args>),
    /// Score submissions for a `serve` that has the same folder and database
    Worker(worker::Args),
    #[command(flatten)]
    Admin(admin::Command),
}

pub fn main() -> ExitCode {
    process::main(async || {
        let cli = Cli::parse_from(config::expand(Cli::command(), "serve", std::env::args_os().collect())?);
        cli.log.start()?;
        let ended = match cli.command {
            Command::Serve(args) => stopping_on_signal(async |stop| serve::execute(*args, stop).await).await,
            Command::Worker(args) => stopping_on_signal(async |stop| worker::execute(args, stop).await).await,
            Command::Admin(command) => Some(admin::execute(command).await),
        };
        Ok(Exit::complete_if(ended.transpose()?.is_some()))
    })
}
