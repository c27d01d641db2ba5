//! The options that a call can do without.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    TopP,
    Temperature,
    FrequencyPenalty,
    PresencePenalty,
    Seed,
    Stop,
    ReasoningEffort,
    Verbosity,
    ParallelToolCalls,
}

const LEFT_OUT: &str = " left out";

impl Setting {
    /// `top_p` comes first, so that it is the one to go where a model takes either it or `temperature`.
    pub const ALL: [Self; 9] = [
        Self::TopP,
        Self::Temperature,
        Self::FrequencyPenalty,
        Self::PresencePenalty,
        Self::Seed,
        Self::Stop,
        Self::ReasoningEffort,
        Self::Verbosity,
        Self::ParallelToolCalls,
    ];

    /// As chat completions have it.
    pub fn name(self) -> &'static str {
        self.left_out().trim_end_matches(LEFT_OUT)
    }

    /// The note of a call that went without it.
    pub fn left_out(self) -> &'static str {
        match self {
            Self::TopP => "top_p left out",
            Self::Temperature => "temperature left out",
            Self::FrequencyPenalty => "frequency_penalty left out",
            Self::PresencePenalty => "presence_penalty left out",
            Self::Seed => "seed left out",
            Self::Stop => "stop left out",
            Self::ReasoningEffort => "reasoning_effort left out",
            Self::Verbosity => "verbosity left out",
            Self::ParallelToolCalls => "parallel_tool_calls left out",
        }
    }
}
