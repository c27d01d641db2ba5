//! The front ends, which alone know flags, the terminal, signals and exit codes.

pub mod board;
pub mod cli;
mod flags;
mod logging;
mod process;
mod signals;
mod terminal;
