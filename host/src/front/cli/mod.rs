//! The command line. Each command has a file with its arguments and an `execute`.

mod adjudicate;
mod agreement;
mod cache;
mod compare;
mod config;
mod context;
mod context_measure;
mod context_show;
mod dataset;
mod dataset_build;
mod dataset_check;
mod dataset_pull;
mod merge;
mod plugin;
mod relay;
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

use crate::front::logging::LogArgs;
use crate::front::terminal;
use crate::sandbox::compile;

/// Benchmarks AI code reviewers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "reviewbox", version, max_term_width = 100)]
struct Cli {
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
    Context(Box<context::Args>),
    /// Get, check and build datasets
    Dataset(dataset::Args),
    /// Score stored verdicts again, of reviewbox or of the reference harness
    Score(score::Args),
    /// Show leaderboards and tables, or write them as an HTML page
    Report(report::Args),
    /// Test whether one entry or context scores better than another
    Compare(compare::Args),
    /// Measure how far judges agree with each other, or with a file of labels
    Agreement(agreement::Args),
    /// List, write, build, check and publish plugins
    Plugin(plugin::Args),
    /// Print one record: its context, calls, issues, verdicts and misses
    Show(show::Args),
    /// Decide on issues that several entries raised and the ground truth lacks
    Adjudicate(adjudicate::Args),
    /// Show what the caches hold, or prune them
    Cache(cache::Args),
    /// Send a reviewer to a leaderboard
    Submit(submit::Args),
    #[command(name = "internal-relay", hide = true)]
    Relay(relay::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = compile::CHILD_COMMAND, hide = true)]
    Compile { max_memory: u64, timeout_ms: u64 },
}

/// How a command ended that could do its work. An error is bad usage or input, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Complete = 0,
    /// Work is unfinished, or a check or gate failed.
    Incomplete = 1,
}

impl Exit {
    pub fn complete_if(condition: bool) -> Self {
        if condition { Self::Complete } else { Self::Incomplete }
    }
}

pub fn main() -> ExitCode {
    match parse_and_execute() {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            terminal::error(&error);
            ExitCode::from(2)
        }
    }
}

fn parse_and_execute() -> Result<Exit> {
    let cli = Cli::parse_from(config::expand(Cli::command(), std::env::args_os().collect())?);
    cli.log.start()?;
    // Every record in flight has a thread.
    let threads = 2 * usize::from(run::MOST_CONCURRENCY);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(threads).build()?;
    let result = runtime.block_on(execute(cli.command));
    // After Ctrl-C a guest may still be busy on a thread, and nobody wants its result.
    runtime.shutdown_background();
    result
}

async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::execute(*args).await,
        Command::Verify(args) => verify::execute(args).await,
        Command::Merge(args) => merge::execute(&args),
        Command::Review(args) => review::execute(*args).await,
        Command::Plugin(args) => plugin::execute(args).await,
        Command::Compile { max_memory, timeout_ms } => compile::serve(max_memory, timeout_ms).map(|()| Exit::Complete),
        Command::Context(args) => context::execute(*args).await,
        Command::Dataset(args) => dataset::execute(args).await,
        Command::Score(args) => score::execute(args).await,
        Command::Report(args) => report::execute(args).await,
        Command::Compare(args) => compare::execute(args).await,
        Command::Agreement(args) => agreement::execute(args).await,
        Command::Show(args) => show::execute(args).await,
        Command::Adjudicate(args) => adjudicate::execute(args).await,
        Command::Cache(args) => cache::execute(args).await,
        Command::Submit(args) => submit::execute(args).await,
        Command::Relay(args) => relay::execute(args).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "reviewbox", &mut script);
            terminal::output(String::from_utf8_lossy(&script))?;
            Ok(Exit::Complete)
        }
    }
}
