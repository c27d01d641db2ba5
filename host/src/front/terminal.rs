//! What the user sees: results on stdout; progress, warnings and errors on stderr.

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tracing::Level;

use crate::values::words::{explain, one_line, plain};

// There is one terminal, and every bar and message must take turns on it.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
/// Whether standard error is a log for machines.
static LOGGED: AtomicBool = AtomicBool::new(false);

pub fn set_logged(logged: bool) {
    LOGGED.store(logged, Ordering::Relaxed);
}

/// Prints a result and a newline. A reader that has had enough, such as `head`, is no error.
pub fn output(text: impl Display) -> Result<()> {
    match BARS.suspend(|| writeln!(std::io::stdout(), "{text}")) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn output_json(value: &impl serde::Serialize) -> Result<()> {
    output(serde_json::to_string_pretty(value)?)
}

/// Names and their values, a pair to a line.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    facts.into_iter().map(|(name, value)| format!("{name:<12}{value}")).collect::<Vec<_>>().join("\n")
}

/// Says what is going on, unless `--quiet` was given.
pub fn note(message: impl Display) {
    tracing::info!("{message}");
}

pub fn warn(message: impl Display) {
    tracing::warn!("{message}");
}

pub fn error(error: &anyhow::Error) {
    if LOGGED.load(Ordering::Relaxed) {
        return tracing::error!("{}", one_line(error));
    }
    let (causes, advice) = explain(error);
    say(Level::ERROR, &causes);
    advice.for_each(|advice| to_stderr(format!("  {} {}", style("hint:").cyan().for_stderr(), plain(advice))));
}

pub fn say(level: Level, message: &str) {
    /// Several steps of a command may come upon the same damaged file.
    static LAST_WARNINGS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
    let message = plain(message);
    if level == Level::WARN {
        let mut last = LAST_WARNINGS.lock();
        if last.contains(&message) {
            return;
        }
        last.truncate(15);
        last.push_front(message.clone());
    }
    to_stderr(match level {
        Level::ERROR => format!("{} {message}", style("error:").red().bold().for_stderr()),
        Level::WARN => format!("{} {message}", style("warning:").yellow().bold().for_stderr()),
        _ => message,
    });
}

fn to_stderr(line: String) {
    // With stderr gone there is nowhere left to report that.
    let _ = Stderr.write_all((line + "\n").as_bytes());
}

/// Standard error, in turn with the bars.
pub struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn bar() -> ProgressBar {
    BARS.add(ProgressBar::no_length())
}

pub fn bar_style(counts_bytes: bool) -> ProgressStyle {
    let amount = if counts_bytes { "{bytes}/{total_bytes} {bytes_per_sec}" } else { "{pos}/{len} {elapsed}" };
    ProgressStyle::with_template(&format!("{{prefix}} {{bar:30}} {amount} {{wide_msg}}"))
        .expect("the template is valid")
}
