//! What a model's tokens cost.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::values::usage::Tariff;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub(super) input: f64,
    pub(super) output: f64,
    pub(super) cache_read: Option<f64>,
    pub(super) cache_write: Option<f64>,
    pub(super) long: Option<LongPrompt>,
}

/// The prices of a whole call whose input is over `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongPrompt {
    pub above: u64,
    pub input: f64,
    pub output: f64,
}

/// What a call is billed for. The cache's tokens are part of the input.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Price {
    /// `cache` has the prices of a read and of a write.
    pub fn parse(input: &str, output: &str, cache: [Option<&str>; 2]) -> Result<Self> {
        let dollars = |text: &str| {
            let price = text.trim().trim_start_matches('$').parse::<f64>().ok();
            // The upper bound keeps every sum finite.
            let price = price.filter(|price| (0.0..1e12).contains(price));
            price.with_context(|| format!("{text:?} is not a price in dollars per million tokens, such as 2.50"))
        };
        let [read, write] = cache.map(|text| text.map(dollars).transpose());
        Ok(Self {
            input: dollars(input)?,
            output: dollars(output)?,
            cache_read: read?,
            cache_write: write?,
            long: None,
        })
    }

    /// Fills in the cache's prices, in the proportion to the input's that `usual` has.
    pub(super) fn with_cache_like(self, usual: Self) -> Self {
        let scaled = |price: Option<f64>| price.filter(|_| usual.input > 0.0).map(|p| p / usual.input * self.input);
        let cache_read = self.cache_read.or(scaled(usual.cache_read));
        Self { cache_read, cache_write: self.cache_write.or(scaled(usual.cache_write)), ..self }
    }

    pub(super) fn halved(self) -> Self {
        let long = self.long.map(|long| LongPrompt { input: long.input / 2.0, output: long.output / 2.0, ..long });
        Self { input: self.input / 2.0, output: self.output / 2.0, long, ..Self::default() }.with_cache_like(self)
    }

    /// For the tokens of any number of calls, none cached and none long.
    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        (input_tokens as f64 * self.input + output_tokens as f64 * self.output) / 1e6
    }

    pub(super) fn of_call(self, tokens: Tokens) -> f64 {
        let price = self.for_input(tokens.input);
        let fresh = tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        let cached = tokens.cache_read as f64 * price.cache_read.unwrap_or(price.input)
            + tokens.cache_write as f64 * price.cache_write.unwrap_or(price.input);
        price.cost(fresh, tokens.output) + cached / 1e6
    }

    /// The most that this much input can cost, and what each token of output then adds.
    pub(super) fn at_worst(self, input_tokens: u64) -> (f64, f64) {
        let price = self.for_input(input_tokens);
        let dearest = [price.cache_read, price.cache_write].into_iter().flatten().fold(price.input, f64::max);
        (input_tokens as f64 * dearest / 1e6, price.output / 1e6)
    }

    pub(super) fn tariff(self, source: &str) -> Tariff {
        let Self { input, output, .. } = self;
        let (cache_read, cache_write) = (self.cache_read.unwrap_or(input), self.cache_write.unwrap_or(input));
        Tariff { input, output, cache_read, cache_write, source: source.into() }
    }

    fn for_input(self, tokens: u64) -> Self {
        match self.long.filter(|long| tokens > long.above) {
            Some(LongPrompt { input, output, .. }) => Self { input, output, ..Self::default() }.with_cache_like(self),
            None => self,
        }
    }
}
