//! Changing a request to suit a model that refused one of its options.

use std::collections::BTreeSet;

use regex::regex;

use super::draft::{Draft, LimitField};
use super::protocol::Protocol;
use super::setting::Setting;
use super::tools::{Mode, ToolChoice};

fn is_refusal(complaint: &str) -> bool {
    let words = regex!(
        "unsupported|(not|n't|no longer) (be |yet |currently )?(support|permitted|allowed|accept|available|enabled)\
        |deprecated|unavailable|unknown|unrecogni[sz]ed|unexpected|forbidden|cannot both|\\bonly\\b|instead|must be one of"
    );
    words.is_match(complaint)
}

/// The most tokens that a complaint allows.
fn ceiling(complaint: &str) -> Option<u64> {
    let bound = regex!(
        "(at most|or equal to|<=|\\d >|\\[1,|between 1 and|(maximum|limit)( of| is|:)|exceed\
        |(?<exclusive>less than|below)) [`(]?(?<number>\\d+)"
    );
    let found = bound.captures(complaint)?;
    let number: u64 = found["number"].parse().ok()?;
    number.checked_sub(found.name("exclusive").is_some().into()).filter(|&most| most > 0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    LeaveOut(Setting),
    RenameMaxTokens,
    LeaveOutMaxTokens,
    LowerMaxTokens(u64),
    FormatInPrompt,
    FreeToolChoice,
    SystemInUser,
    UseResponses,
    LeaveOutReasoning,
    LeaveOutCaching,
}

impl Change {
    /// The change that answers a provider's complaint about this draft, if one does.
    pub fn answering(complaint: &str, draft: &Draft) -> Option<Self> {
        let complaint = complaint.to_lowercase();
        let words: BTreeSet<&str> = complaint.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
        let names = |options: &[&str]| options.iter().any(|option| words.contains(option));
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
        let refused = is_refusal(&complaint);
        let limit = names(&["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"]);
        let ceiling = ceiling(&complaint);
        let format = names(&["response_format", "json_schema", "json_object", "output_format", "mime"])
            || says(&["output_config.format", "text.format", "output format", "structured output"]);
        let system = names(&["system"]) && names(&["role", "roles", "message", "messages", "prompt", "instruction"]);
        let thought = names(&["reasoning", "reasoning_content", "reasoning_details"]) || says(&["encrypted content"]);

        // Leaving out the effort would also do, but that changes what the model is asked.
        let elsewhere = says(&["v1/responses", "responses api"]) || (refused && says(&["in /v1/chat/completions"]));
        let settings = Setting::ALL.map(|setting| (refused && names(&[setting.name()]), Self::LeaveOut(setting)));
        let others = [
            (refused && names(&["effort"]), Self::LeaveOut(Setting::ReasoningEffort)),
            (limit && ceiling.is_some(), Self::LowerMaxTokens(ceiling.unwrap_or_default())),
            (refused && limit, Self::RenameMaxTokens),
            (refused && limit, Self::LeaveOutMaxTokens),
            (refused && (format || names(&["output_config"])), Self::FormatInPrompt),
            (refused && names(&["tool_choice"]), Self::FreeToolChoice),
            ((refused && system) || says(&["roles must alternate", "developer instruction"]), Self::SystemInUser),
            (refused && thought, Self::LeaveOutReasoning),
            (names(&["cache_control"]), Self::LeaveOutCaching),
        ];
        // Every server has its own words, and the only other outcome is a failed record. But `stop` and
        // `seed` are also plain English.
        let is_named = |setting: Setting| names(&[setting.name()]) && !matches!(setting, Setting::Stop | Setting::Seed);
        let merely_named = Setting::ALL
            .map(|setting| (is_named(setting), Self::LeaveOut(setting)))
            .into_iter()
            .chain([(limit, Self::RenameMaxTokens), (limit, Self::LeaveOutMaxTokens), (format, Self::FormatInPrompt)]);
        let candidates =
            [(elsewhere, Self::UseResponses)].into_iter().chain(settings).chain(others).chain(merely_named);
        candidates.filter(|(fits, _)| *fits).map(|(_, change)| change).find(|change| change.alters(draft))
    }

    pub fn alters(self, draft: &Draft) -> bool {
        let (request, is_chat) = (&draft.request, draft.protocol == Protocol::ChatCompletions);
        match self {
            Self::LeaveOut(setting) => request.settings.contains_key(&setting),
            Self::RenameMaxTokens => is_chat && draft.limit_field == LimitField::MaxTokens,
            Self::LeaveOutMaxTokens => is_chat && draft.limit_field == LimitField::MaxCompletionTokens,
            Self::LowerMaxTokens(ceiling) => draft.sends_limit() && draft.limit().tokens > ceiling,
            Self::FormatInPrompt => request.response_format.is_some(),
            Self::FreeToolChoice => {
                !matches!(request.tool_choice, None | Some(ToolChoice::Mode(Mode::Auto | Mode::None)))
            }
            Self::SystemInUser => draft.protocol != Protocol::Anthropic && request.has_system_prompt(),
            Self::UseResponses => is_chat,
            Self::LeaveOutReasoning => {
                let has_thought = || request.answers().any(|answer| *answer != answer.clone().without_thought());
                draft.sends_reasoning && (draft.protocol == Protocol::Responses || (is_chat && has_thought()))
            }
            Self::LeaveOutCaching => draft.asks_for_cache,
        }
    }

    pub fn apply(self, draft: &mut Draft) {
        let note = match self {
            Self::LeaveOut(setting) => {
                draft.request.settings.remove(&setting);
                setting.left_out()
            }
            Self::RenameMaxTokens => {
                draft.limit_field = LimitField::MaxCompletionTokens;
                "max_tokens sent as max_completion_tokens"
            }
            Self::LeaveOutMaxTokens => {
                draft.limit_field = LimitField::None;
                "max_tokens left out"
            }
            Self::LowerMaxTokens(ceiling) => {
                draft.ceiling = Some(ceiling);
                "max_tokens lowered to the model's limit"
            }
            Self::FormatInPrompt => draft.request.move_format_to_prompt(),
            Self::FreeToolChoice => {
                draft.request.tool_choice = Some(ToolChoice::Mode(Mode::Auto));
                "tool_choice sent as auto"
            }
            Self::SystemInUser => draft.request.move_system_prompt_to_user(),
            Self::UseResponses => {
                draft.protocol = Protocol::Responses;
                "sent through the Responses API"
            }
            Self::LeaveOutReasoning => {
                draft.sends_reasoning = false;
                "thought not passed back"
            }
            Self::LeaveOutCaching => {
                draft.asks_for_cache = false;
                "cache_control left out"
            }
        };
        draft.notes.insert(note);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::request::ChatRequest;
    use super::*;

    #[test]
    fn answers_a_refused_option_and_nothing_else() {
        use Change::*;
        use Setting::*;
        let request = json!({
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}],
            "temperature": 0, "top_p": 1, "seed": 1, "max_tokens": 9000, "response_format": {"type": "json_object"},
            "tools": [{"type": "function", "function": {"name": "f"}}], "tool_choice": "required",
        });
        let draft = Draft::new(ChatRequest::parse(&request.to_string()).unwrap(), Protocol::ChatCompletions);
        for (complaint, change) in [
            ("Unsupported value: 'temperature' does not support 0 with this model.", Some(LeaveOut(Temperature))),
            ("`temperature` is deprecated for this model.", Some(LeaveOut(Temperature))),
            ("`temperature` and `top_p` cannot both be specified for this model.", Some(LeaveOut(TopP))),
            ("Invalid JSON payload received. Unknown name \"seed\"", Some(LeaveOut(Seed))),
            ("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.", Some(RenameMaxTokens)),
            ("max_tokens is too large: 9000. This model supports at most 4096 tokens", Some(LowerMaxTokens(4096))),
            ("max_tokens: 9000 > 8192, which is the maximum allowed", Some(LowerMaxTokens(8192))),
            ("the valid range of max_tokens is [1, 8192]", Some(LowerMaxTokens(8192))),
            ("`max_tokens` must be less than or equal to `8000`, as `context_window` is", Some(LowerMaxTokens(8000))),
            ("max_tokens must be less than 2048", Some(LowerMaxTokens(2047))),
            ("max_tokens exceeds the model's maximum of 2048", Some(LowerMaxTokens(2048))),
            ("max_tokens must be between 1 and 4096", Some(LowerMaxTokens(4096))),
            ("Invalid value (max_tokens)", Some(RenameMaxTokens)),
            ("`temperature` must be strictly positive", Some(LeaveOut(Temperature))),
            ("max_tokens: at most 4096, in {\"temperature\": 0}", Some(LowerMaxTokens(4096))),
            ("The prompt must not seed the reply", None),
            ("This response_format type is unavailable now", Some(FormatInPrompt)),
            ("tool_choice: type \"any\" is not supported for this model", Some(FreeToolChoice)),
            ("'messages[0].role' does not support 'system' with this model.", Some(SystemInUser)),
            ("Conversation roles must alternate user/assistant", Some(SystemInUser)),
            ("This model is only supported in v1/responses", Some(UseResponses)),
            ("Unsupported parameter: 'presence_penalty'", None),
            ("property 'reasoning' is unsupported", None),
        ] {
            assert_eq!(Change::answering(complaint, &draft), change, "{complaint}");
        }
    }
}
