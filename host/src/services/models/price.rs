//! What a model's tokens cost.

use anyhow::{Context, Result};

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Price {
    input: f64,
    output: f64,
}

impl Price {
    pub fn parse(input: &str, output: &str) -> Result<Self> {
        let dollars = |text: &str| {
            let price = text.trim().trim_start_matches('$').parse().ok();
            // The upper bound keeps every sum finite.
            let price = price.filter(|price| (0.0..1e12).contains(price));
            price.with_context(|| format!("{text:?} is not a price in dollars per million tokens, such as 2.50"))
        };
        Ok(Self { input: dollars(input)?, output: dollars(output)? })
    }

    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        (input_tokens as f64 * self.input + output_tokens as f64 * self.output) / 1e6
    }
}
