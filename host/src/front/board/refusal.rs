//! The errors whose words a stranger may read. Of any other, they learn only that it happened.

use anyhow::{Result, ensure};
use http::StatusCode;

use crate::values::words::plain;

const LONGEST_NAME: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    pub retry_after_seconds: Option<u64>,
}

pub fn refuse(status: StatusCode, message: impl Into<String>) -> anyhow::Error {
    Refusal { status, message: plain(&message.into()), retry_after_seconds: None }.into()
}

/// Refuses what will be accepted in that many seconds.
pub fn refuse_for(seconds: u64, status: StatusCode, message: impl Into<String>) -> anyhow::Error {
    Refusal { status, message: message.into(), retry_after_seconds: Some(seconds.max(1)) }.into()
}

/// Another team's submission gets the same answer as one that never was.
pub fn no_such_submission() -> anyhow::Error {
    refuse(StatusCode::NOT_FOUND, "there is no such submission")
}

/// A team's or a submission's name: one short line, with nothing that steers a terminal or reorders text.
pub fn checked_name(name: &str) -> Result<String> {
    let words = name.split_whitespace().collect::<Vec<_>>().join(" ");
    ensure!(
        (1..=LONGEST_NAME).contains(&words.chars().count()) && plain(&words) == words,
        refuse(StatusCode::BAD_REQUEST, format!("a name is 1 to {LONGEST_NAME} printable characters"))
    );
    Ok(words)
}
