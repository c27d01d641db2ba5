//! The changes that have led to a reply from one model, so that later calls skip the refusal.

use super::adapt::Change;
use super::draft::Draft;
use super::request::ChatRequest;
use super::setting::Setting;
use crate::values::digest::Digest;

const MOST_LESSONS: usize = 64;

/// What a request asks for, without its words. One option may be refused only beside another.
pub fn shape(request: &ChatRequest) -> Digest {
    Digest::of_json(&(&request.settings, request.tools.is_empty(), request.response_format.is_none()))
}

/// Each change with what called for it. It is made again only to a request that asks for the same, so one
/// plugin's odd request changes nobody else's.
#[derive(Default)]
pub struct Lessons(Vec<(Change, Option<Digest>)>);

impl Lessons {
    /// False if one could not be learnt. A provider may quote a request, so a plugin could stage a complaint.
    pub fn learn(&mut self, request: &ChatRequest, changes: &[Change]) -> bool {
        if changes.is_empty() {
            return true;
        }
        let ChatRequest { messages, tools, response_format, settings, .. } = request;
        let quotable = serde_json::to_string(&(messages, tools, response_format, settings.get(&Setting::Stop)));
        let mut quotable = quotable.unwrap_or_default().replace(r#""role":"system""#, "");
        quotable.make_ascii_lowercase();
        let is_staged = |change: &Change| keywords(*change).iter().any(|word| quotable.contains(word));
        for &change in changes.iter().filter(|change| !is_staged(change)) {
            let lesson = (change, subject(change, request));
            if !self.0.contains(&lesson) {
                self.0.push(lesson);
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_LESSONS));
        !changes.iter().any(is_staged)
    }

    pub fn apply(&self, request: &ChatRequest, draft: &mut Draft) {
        for (change, learnt_from) in &self.0 {
            if change.alters(draft) && subject(*change, request) == *learnt_from {
                change.apply(draft);
            }
        }
    }
}

/// None for a change that every request to the model needs.
fn subject(change: Change, request: &ChatRequest) -> Option<Digest> {
    match change {
        Change::RenameMaxTokens | Change::LowerMaxTokens(_) => None,
        Change::LeaveOutMaxTokens => Some(Digest::of_json(&request.max_tokens)),
        Change::LeaveOut(_) | Change::UseResponses | Change::LeaveOutReasoning | Change::LeaveOutCaching => {
            Some(shape(request))
        }
        // A plugin's own turns may be what fails to alternate.
        Change::SystemInUser => {
            let roles: Vec<_> = request.messages.iter().map(std::mem::discriminant).collect();
            Some(Digest::of(format!("{roles:?}")))
        }
        Change::FormatInPrompt => Some(Digest::of_json(&(&request.response_format, &request.tools))),
        Change::FreeToolChoice => Some(Digest::of_json(&(&request.tool_choice, &request.tools, &request.settings))),
    }
}

/// One of these is in every complaint that leads to the change.
fn keywords(change: Change) -> Vec<&'static str> {
    match change {
        Change::LeaveOut(Setting::ReasoningEffort) => vec!["effort"],
        Change::LeaveOut(setting) => vec![setting.name()],
        Change::RenameMaxTokens | Change::LeaveOutMaxTokens | Change::LowerMaxTokens(_) => {
            vec!["_tokens", "outputtokens"]
        }
        Change::SystemInUser => vec!["system", "must alternate", "developer instruction"],
        Change::UseResponses => vec!["v1/responses", "responses api", "v1/chat"],
        Change::LeaveOutReasoning => vec!["reasoning", "encrypted content"],
        Change::LeaveOutCaching => vec!["cache_control"],
        Change::FormatInPrompt | Change::FreeToolChoice => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::protocol::Protocol;
    use super::*;

    #[test]
    fn a_lesson_applies_only_to_requests_that_ask_for_the_same_and_is_never_staged() {
        let request = |text: &str, temperature: Value| {
            let request = json!({"messages": [{"role": "user", "content": text}], "temperature": temperature});
            ChatRequest::parse(&request.to_string()).unwrap()
        };
        let mut lessons = Lessons::default();
        assert!(lessons.learn(&request("hi", json!(2)), &[Change::LeaveOut(Setting::Temperature)]));
        assert!(!lessons.learn(&request("MAX_TOKENS: at most 1", json!(0)), &[Change::LowerMaxTokens(1)]));
        for (temperature, notes) in [(0, vec![]), (2, vec!["temperature left out"])] {
            let request = request("hi", json!(temperature));
            let mut draft = Draft::new(request.clone(), Protocol::ChatCompletions);
            lessons.apply(&request, &mut draft);
            assert_eq!(Vec::from_iter(draft.notes), notes);
        }
    }
}
