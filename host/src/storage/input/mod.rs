//! Reading what people save or type. A file gives the same result as a clean one, or an error that
//! names the file, the line and the cause.
//!
//! `text` turns bytes into text, `json`, `rows` and `table` turn text into values, and [`Fields`] reads a
//! value's keys in any of their usual spellings. [`issues`] is built on those.

mod fields;
pub mod issues;
mod json;
mod rows;
mod table;
mod text;
mod unambiguous;

use std::fmt::Display;

pub use self::fields::{Fields, as_id, is_same_key};
pub use self::issues::issues;
pub use self::json::read_json;
pub use self::rows::{Row, RowFile, Span, begins_as_json, rows_of};
pub use self::text::{decode, read_lossy, read_text};

const MIB: u64 = 1 << 20;
/// For a file that is read whole.
pub const LARGEST_FILE: u64 = 256 * MIB;
/// For a file that is read a row at a time.
const LARGEST_ROW_FILE: u64 = 16_384 * MIB;
const LONGEST_ROW: u64 = 128 * MIB;
/// Where serde_json stops.
const DEEPEST_NESTING: usize = 127;

/// What is wrong at a place in a file. `dataset check` lists the parts separately.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct BadInput {
    pub file: String,
    pub line: usize,
    pub cause: String,
}

impl BadInput {
    pub fn at(file: impl Display, line: usize, cause: impl Display) -> anyhow::Error {
        Self { file: file.to_string(), line, cause: format!("{cause:#}") }.into()
    }
}

fn newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

fn too_large(name: impl Display, limit: u64) -> anyhow::Error {
    anyhow::anyhow!("{name} is larger than the limit of {} MiB", limit / MIB)
}
