//! The public table of prices and limits, as it stood at one commit. See host/prices.

use serde::Deserialize;

use super::price::{LongPrompt, Price};

const TABLE: &str = include_str!("../../../prices/table.csv");

#[derive(Deserialize)]
pub struct Listing {
    provider: String,
    model: String,
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    long_above: Option<u64>,
    long_input: Option<f64>,
    long_output: Option<f64>,
    pub max_output: u64,
}

/// The table's name, commit and date.
pub fn source() -> &'static str {
    TABLE.lines().next().unwrap_or_default().trim_start_matches("# ")
}

pub fn find(provider: &str, model: &str) -> Option<Listing> {
    let provider = if provider == "gemini" { "google" } else { provider };
    let rows = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(TABLE.as_bytes()).into_deserialize();
    rows.map(|row| row.expect("the table is well formed"))
        .find(|row: &Listing| row.provider == provider && row.model == model)
}

impl Listing {
    pub fn price(&self) -> Price {
        let Self { input, output, cache_read, cache_write, .. } = *self;
        let long = || Some(LongPrompt { above: self.long_above?, input: self.long_input?, output: self.long_output? });
        Price { input, output, cache_read, cache_write, long: long() }
    }
}
