//! The command line. Each command has a file with its arguments and an `execute`.

mod adjudicate;
mod agreement;
mod cache;
mod compare;
mod context;
mod dataset;
mod doctor;
mod merge;
mod plugin;
mod report;
mod review;
mod run;
mod score;
mod show;
mod submit;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::front::flags::config;
use crate::front::logging::LogArgs;
use crate::front::process::{self, Exit};
use crate::front::terminal;

/// Benchmarks AI code reviewers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "reviewbox", version, max_term_width = 100)]
pub(super) struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run reviewers on a dataset, judge their issues and print the leaderboard
    Run(Box<run::Args>),
    /// Replay a run from its recorded calls, and name whatever differs
    Verify(verify::Args),
    /// Join the folders of a sharded run
    Merge(merge::Args),
    /// Review your own change with any reviewer
    Review(Box<review::Args>),
    /// Show and measure what reviewers are given
    #[command(subcommand)]
    Context(Box<context::Command>),
    /// Get, check and build datasets
    #[command(subcommand)]
    Dataset(dataset::Command),
    /// Score stored verdicts again, of reviewbox or of the reference harness
    Score(score::Args),
    /// Show leaderboards and tables, or write them as an HTML page
    Report(report::Args),
    /// Test whether one entry or context scores better than another
    Compare(compare::Args),
    /// Measure how far judges agree with each other, or with a file of labels
    Agreement(agreement::Args),
    /// List, write, build, check and publish plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print one record: its context, calls, issues, verdicts and misses
    Show(show::Args),
    /// Decide on issues that several entries raised and the ground truth lacks
    Adjudicate(adjudicate::Args),
    /// Show what the caches hold, or prune them
    Cache(cache::Args),
    /// Check the keys, the model, the sandbox, the toolchains and the caches, and say how to mend each
    Doctor(Box<doctor::Args>),
    /// Send a reviewer to a leaderboard
    Submit(submit::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    process::main(async || {
        let cli = Cli::parse_from(config::expand(Cli::command(), "run", std::env::args_os().collect())?);
        cli.log.start()?;
        execute(cli.command).await
    })
}

async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::execute(*args).await,
        Command::Verify(args) => verify::execute(args).await,
        Command::Merge(args) => merge::execute(&args),
        Command::Review(args) => review::execute(*args).await,
        Command::Plugin(args) => plugin::execute(args).await,
        Command::Context(args) => context::execute(*args).await,
        Command::Dataset(args) => dataset::execute(args).await,
        Command::Score(args) => score::execute(args).await,
        Command::Report(args) => report::execute(args).await,
        Command::Compare(args) => compare::execute(args).await,
        Command::Agreement(args) => agreement::execute(args).await,
        Command::Show(args) => show::execute(args).await,
        Command::Adjudicate(args) => adjudicate::execute(args).await,
        Command::Cache(args) => cache::execute(args).await,
        Command::Doctor(args) => doctor::execute(*args).await,
        Command::Submit(args) => submit::execute(args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "reviewbox", &mut script);
            terminal::output(String::from_utf8_lossy(&script))?;
            Ok(Exit::Complete)
        }
    }
}
