//! What every executable of ours does around its command: the runtime, the exit code, and its own children's jobs.

use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use crate::engine::run::MOST_CONCURRENCY;
use crate::sandbox::{self, compile};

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

pub fn main(command: impl AsyncFnOnce() -> Result<Exit>) -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let result = match arguments.next().as_deref() {
        Some(compile::CHILD_COMMAND) => compile::serve(&arguments.collect::<Vec<_>>()).map(|()| Exit::Complete),
        Some(sandbox::command::RELAY) => sandbox::command::relay().map(|()| Exit::Complete),
        _ => run(command),
    };
    ExitCode::from(result.inspect_err(terminal::error).map_or(2, |exit| exit as u8))
}

fn run(command: impl AsyncFnOnce() -> Result<Exit>) -> Result<Exit> {
    allow_more_files();
    // Each call that a command makes to its model has a thread.
    let threads = 2 * usize::from(MOST_CONCURRENCY);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(threads).build()?;
    let result = runtime.block_on(command());
    // After Ctrl-C a guest may still be busy on a thread, and nobody wants its result.
    runtime.shutdown_background();
    result
}

/// The usual soft limit of 1,024 is for programs that call `select`. A run makes do with what it gets.
fn allow_more_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// The most that macOS takes.
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|current| current.max(maximum.map_or(WANTED, |most| most.min(WANTED))));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
