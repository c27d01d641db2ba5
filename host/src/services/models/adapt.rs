//! Changing a request to suit a model that refused one of its options.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::providers::Protocol;
use super::request::{ChatRequest, Mode, ToolChoice};
use crate::values::digest::Digest;

pub const FORMAT_IN_PROMPT: &str = "response_format moved to the prompt";

/// `top_p` comes first, so that it is the one to go where a model takes either it or `temperature`.
const OPTIONS: [&str; 8] = [
    "top_p",
    "temperature",
    "frequency_penalty",
    "presence_penalty",
    "seed",
    "stop",
    "reasoning_effort",
    "parallel_tool_calls",
];

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let words = "unsupported|(not|n't|no longer) (be |yet |currently )?(support|permitted|allowed|accept|available|enabled)\
        |deprecated|unavailable|unknown|unrecogni[sz]ed|unexpected|forbidden|cannot both|\\bonly\\b|instead|must be one of";
    Regex::new(words).expect("the pattern is valid")
});

static CEILING: LazyLock<Regex> = LazyLock::new(|| {
    let inclusive = r"at most|or equal to|<=|\d >|\[1,|between 1 and|(?:maximum|limit)(?: of| is|:)|exceed";
    let pattern = format!(r"(?:{inclusive}|(?<exclusive>less than|below)) [`(]?(?<number>\d+)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The most tokens that a complaint allows.
fn ceiling(complaint: &str) -> Option<u64> {
    let found = CEILING.captures(complaint)?;
    let number: u64 = found["number"].parse().ok()?;
    number.checked_sub(found.name("exclusive").is_some().into()).filter(|&most| most > 0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    LeaveOut(&'static str),
    RenameMaxTokens,
    LeaveOutMaxTokens,
    LowerMaxTokens(u64),
    FormatInPrompt,
    FreeToolChoice,
}

impl Change {
    /// Enough for every option to be refused once.
    pub const MOST_IN_A_CALL: usize = 16;

    /// The change that answers a provider's complaint about this request, if one does.
    pub fn answering(complaint: &str, request: &ChatRequest, protocol: Protocol) -> Option<Self> {
        let complaint = complaint.to_lowercase();
        let words: BTreeSet<&str> = complaint.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
        let names = |options: &[&str]| options.iter().any(|option| words.contains(option));
        let refused = REFUSAL.is_match(&complaint);
        let limit = names(&["max_tokens", "max_completion_tokens"]) && !names(&["context"]);
        let ceiling = ceiling(&complaint);
        let renamable = limit && protocol == Protocol::ChatCompletions;
        let format = names(&["response_format", "json_schema", "json_object", "output_format", "mime"])
            || complaint.contains("output_config.format")
            || complaint.contains("output format");

        let options = OPTIONS.map(|option| (refused && names(&[option]), Self::LeaveOut(option)));
        let others = [
            (refused && names(&["effort"]), Self::LeaveOut("reasoning_effort")),
            (limit && ceiling.is_some(), Self::LowerMaxTokens(ceiling.unwrap_or_default())),
            (refused && renamable, Self::RenameMaxTokens),
            (refused && renamable, Self::LeaveOutMaxTokens),
            (refused && (format || names(&["output_config"])), Self::FormatInPrompt),
            (refused && names(&["tool_choice"]), Self::FreeToolChoice),
        ];
        // Every server has its own words, and the only other outcome is a failed record. But `stop` and
        // `seed` are also plain English.
        let merely_named = OPTIONS
            .map(|option| (names(&[option]) && !["stop", "seed"].contains(&option), Self::LeaveOut(option)))
            .into_iter()
            .chain([
                (renamable, Self::RenameMaxTokens),
                (renamable, Self::LeaveOutMaxTokens),
                (format, Self::FormatInPrompt),
            ]);
        let candidates = options.into_iter().chain(others).chain(merely_named);
        candidates.filter(|(fits, _)| *fits).map(|(_, change)| change).find(|change| change.subject(request).is_some())
    }

    /// What was refused, or None if the change would do nothing to this request.
    fn subject(self, request: &ChatRequest) -> Option<Digest> {
        // A provider may quote these parts, so a refusal that they could have staged holds for them alone.
        let quotable = json!([request.tools, request.response_format, request.options.get("stop")]).to_string();
        let scope = |word: &str| Some(&quotable).filter(|text| text.to_lowercase().contains(word));
        let limit = |applies: &dyn Fn(u64) -> bool| {
            request.max_tokens.filter(|&most| applies(most)).map(|_| Digest::of_json(&scope("_tokens")))
        };
        match self {
            // All options, since one may be refused only beside another.
            Self::LeaveOut(option) => {
                request.options.get(option).map(|_| Digest::of_json(&(&request.options, scope(option))))
            }
            Self::RenameMaxTokens => limit(&|_| !request.max_tokens_renamed),
            Self::LeaveOutMaxTokens => limit(&|_| request.max_tokens_renamed),
            Self::LowerMaxTokens(ceiling) => limit(&|most| most > ceiling),
            Self::FormatInPrompt => {
                request.response_format.as_ref().map(|format| Digest::of_json(&(format, &request.tools)))
            }
            Self::FreeToolChoice => match &request.tool_choice {
                None | Some(ToolChoice::Mode(Mode::Auto | Mode::None)) => None,
                Some(choice) => Some(Digest::of_json(&(choice, &quotable))),
            },
        }
    }

    /// Returns the note that the record keeps.
    pub fn apply(self, request: &mut ChatRequest) -> String {
        match self {
            Self::LeaveOut(option) => {
                request.options.shift_remove(option);
                format!("{option} left out")
            }
            Self::RenameMaxTokens => {
                request.max_tokens_renamed = true;
                "max_tokens sent as max_completion_tokens".into()
            }
            Self::LeaveOutMaxTokens => {
                request.max_tokens = None;
                "max_tokens left out".into()
            }
            Self::LowerMaxTokens(ceiling) => {
                request.cap_max_tokens(ceiling);
                format!("max_tokens lowered to {ceiling}")
            }
            Self::FormatInPrompt => {
                request.move_format_to_prompt();
                FORMAT_IN_PROMPT.into()
            }
            Self::FreeToolChoice => {
                request.tool_choice = Some(ToolChoice::Mode(Mode::Auto));
                "tool_choice sent as auto".into()
            }
        }
    }
}

/// A change with what called for it. It is made again only to a request that asks for the same,
/// so one plugin's odd request changes nobody else's.
#[derive(Clone, PartialEq, Eq)]
pub struct Lesson {
    change: Change,
    subject: Option<Digest>,
}

impl Lesson {
    pub fn new(change: Change, refused: &ChatRequest) -> Self {
        Self { change, subject: change.subject(refused) }
    }
}

/// The changes that have led to a reply from one model, so that later calls skip the refusal.
#[derive(Default)]
pub struct Lessons(Vec<Lesson>);

impl Lessons {
    const MOST: usize = 64;

    pub fn learn(&mut self, lessons: Vec<Lesson>) {
        for lesson in lessons {
            if self.0.len() < Self::MOST && !self.0.contains(&lesson) {
                self.0.push(lesson);
            }
        }
    }

    /// Returns the notes of the changes made.
    pub fn apply(&self, request: &mut ChatRequest) -> BTreeSet<String> {
        let mut notes = BTreeSet::new();
        for lesson in &self.0 {
            if lesson.change.subject(request) == lesson.subject {
                notes.insert(lesson.change.apply(request));
            }
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn request(mut fields: Value) -> ChatRequest {
        fields["messages"] = json!([{"role": "user", "content": "hi"}]);
        ChatRequest::parse(&fields.to_string()).unwrap()
    }

    #[test]
    fn answers_a_refused_option_and_nothing_else() {
        use Change::*;
        let request = request(json!({
            "temperature": 0, "top_p": 1, "seed": 1, "max_tokens": 9000, "response_format": {"type": "json_object"},
            "tools": [{"type": "function", "function": {"name": "f"}}], "tool_choice": "required",
        }));
        for (complaint, change) in [
            ("Unsupported value: 'temperature' does not support 0 with this model.", Some(LeaveOut("temperature"))),
            ("`temperature` is deprecated for this model.", Some(LeaveOut("temperature"))),
            ("`temperature` and `top_p` cannot both be specified for this model.", Some(LeaveOut("top_p"))),
            ("Invalid JSON payload received. Unknown name \"seed\"", Some(LeaveOut("seed"))),
            ("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.", Some(RenameMaxTokens)),
            ("max_tokens is too large: 9000. This model supports at most 4096 tokens", Some(LowerMaxTokens(4096))),
            ("max_tokens: 9000 > 8192, which is the maximum allowed", Some(LowerMaxTokens(8192))),
            ("the valid range of max_tokens is [1, 8192]", Some(LowerMaxTokens(8192))),
            ("`max_tokens` must be less than or equal to `8000`, as `context_window` is", Some(LowerMaxTokens(8000))),
            ("max_tokens must be less than 2048", Some(LowerMaxTokens(2047))),
            ("max_tokens exceeds the model's maximum of 2048", Some(LowerMaxTokens(2048))),
            ("max_tokens must be between 1 and 4096", Some(LowerMaxTokens(4096))),
            ("Invalid value (max_tokens)", Some(RenameMaxTokens)),
            ("`temperature` must be strictly positive", Some(LeaveOut("temperature"))),
            ("temperature must be 1 for this model", Some(LeaveOut("temperature"))),
            ("max_tokens: at most 4096, in {\"temperature\": 0}", Some(LowerMaxTokens(4096))),
            ("The prompt must not seed the reply", None),
            ("This response_format type is unavailable now", Some(FormatInPrompt)),
            ("tool_choice: type \"any\" is not supported for this model", Some(FreeToolChoice)),
            ("'max_tokens' is too large. The context length is 4096 tokens (9000 > 4096 - 100)", None),
            ("prompt is too long: 250000 tokens > 200000 maximum", None),
            ("Unsupported parameter: 'presence_penalty'", None),
            ("messages: roles must alternate", None),
        ] {
            assert_eq!(Change::answering(complaint, &request, Protocol::ChatCompletions), change, "{complaint}");
        }
    }

    #[test]
    fn a_lesson_applies_only_to_requests_that_ask_for_the_same() {
        let staged = json!({"max_tokens": 9, "stop": "max_tokens: at most 1"});
        let mut lessons = Lessons::default();
        lessons.learn(vec![
            Lesson::new(Change::LeaveOut("temperature"), &request(json!({"temperature": 2}))),
            Lesson::new(Change::LowerMaxTokens(1), &request(staged)),
        ]);
        assert!(lessons.apply(&mut request(json!({"temperature": 0, "max_tokens": 9}))).is_empty());

        let mut same = request(json!({"temperature": 2}));
        assert_eq!(lessons.apply(&mut same), BTreeSet::from(["temperature left out".into()]));
        assert_eq!(same, request(json!({})));
    }
}
