//! Calls, tokens, money and time.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::is_default;

/// What one plugin spent on one record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub llm_calls: u64,
    /// Calls to a model with no known price, which `cost_usd` leaves out.
    pub unpriced_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Of the input tokens, those that the provider read from its cache.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cached_tokens: u64,
    /// Of the output tokens, those spent on thought.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reasoning_tokens: u64,
    /// Calls that the model, or a filter before it, refused to answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused_calls: u64,
    /// Calls for which the server counted far fewer tokens than were sent, so that it may have cut the prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cut_prompts: u64,
    /// Calls that `--reuse-replies` answered with a reply that other work paid for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reused_calls: u64,
    pub cost_usd: f64,
    /// The guest's own time plus its model's, without queueing or retries.
    pub latency_ms: f64,
    /// How requests were changed to suit the model, such as a dropped `temperature`.
    pub adaptations: BTreeSet<String>,
}

impl AddAssign<&Usage> for Usage {
    fn add_assign(&mut self, other: &Usage) {
        self.llm_calls = self.llm_calls.saturating_add(other.llm_calls);
        self.unpriced_calls = self.unpriced_calls.saturating_add(other.unpriced_calls);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(other.reasoning_tokens);
        self.refused_calls = self.refused_calls.saturating_add(other.refused_calls);
        self.cut_prompts = self.cut_prompts.saturating_add(other.cut_prompts);
        self.reused_calls = self.reused_calls.saturating_add(other.reused_calls);
        self.cost_usd += other.cost_usd;
        self.latency_ms += other.latency_ms;
        self.adaptations.extend(other.adaptations.iter().cloned());
    }
}

/// What a model's tokens were taken to cost, in US dollars per million.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tariff {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    /// `--price`, the models file, or the public table and its commit.
    pub source: String,
}
