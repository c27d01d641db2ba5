//! Sorting a provider's error, by its codes first and then by its words.

use serde_json::Value;

use super::fault::Kind;
use super::window::Overflow;
use crate::services::net::PROXY_ADVICE;

const BAD_KEY_CODES: &[&str] = &["invalid_api_key", "authentication_error", "unauthenticated"];
const BAD_KEY_PHRASES: &[&str] = &[
    "api key not valid",
    "api key expired",
    "please pass a valid api key",
    "incorrect api key",
    "invalid api key",
    "user location is not supported",
    "this organization has been disabled",
];
const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "budget_exceeded",
    "billing_error",
    "billing_not_active",
    "billing_hard_limit_reached",
    "blocked_api_access",
];
const QUOTA_PHRASES: &[&str] = &[
    "you have reached your api usage limits",
    "your credit balance is too low",
    "you have reached your specified api usage limits",
    "you have reached your specified workspace api usage limits",
    "insufficient balance",
    "budget has been exceeded",
];
const MODEL_CODES: &[&str] =
    &["model_not_found", "model_decommissioned", "model_not_available", "invalid_model", "not_found_error"];
const MODEL_PHRASES: &[&str] = &[
    "no models loaded",
    "model not exist",
    "invalid model",
    "unknown model",
    "is not a valid model id",
    "model is required",
    "server is pinned to",
    "the supported api model names",
];

const FILTER_CODES: &[&str] = &["content_filter", "content_policy_violation", "cyber_policy"];
/// Ollama, vLLM, llama.cpp, Groq and OpenRouter.
const NO_TOOLS_PHRASES: &[&str] = &[
    "does not support tools",
    "--enable-auto-tool-choice",
    "requires --jinja",
    "`tool calling` is not supported",
    "no endpoints found that support tool use",
];

/// A provider's error, in lower case.
pub struct Complaint<'a> {
    error: &'a Value,
    codes: Vec<String>,
    message: String,
    request: String,
}

impl<'a> Complaint<'a> {
    /// `errors` are the error and those that it wraps.
    pub fn new(errors: &[&'a Value], message: &str, request: &[u8]) -> Self {
        let codes = errors.iter().flat_map(|error| ["code", "type", "status"].map(|key| error[key].as_str()));
        let mut request = String::from_utf8_lossy(request).into_owned();
        request.make_ascii_lowercase();
        let codes = codes.flatten().map(str::to_lowercase).collect();
        Self { error: errors[0], codes, message: message.to_lowercase(), request }
    }

    pub fn overflow(&self) -> Option<Overflow> {
        Overflow::read(self.error, &self.message, &self.codes)
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    /// A provider may quote the request, and a plugin's own words must not be able to stop another's calls.
    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| {
            self.message.starts_with(phrase) || (self.message.contains(phrase) && !self.request.contains(phrase))
        })
    }

    fn is_about_the_model_name(&self) -> bool {
        // The opening is the provider's own, so it doesn't matter that the code under review has such words too.
        let missing = self.message.trim_start_matches("the ").starts_with("model ")
            && ["not found", "does not exist"].iter().any(|phrase| self.message.contains(phrase));
        missing || self.error["param"] == "model" || self.says(MODEL_PHRASES)
    }

    /// A model's API doesn't answer with a page. A proxy or another server does.
    fn is_a_web_page(&self) -> bool {
        ["<html", "<!doctype"].iter().any(|opening| self.message.trim_start().starts_with(opening))
    }

    /// The status that an error inside a success stands for. In doubt it is an outage, since a
    /// rejection fails the record for good.
    pub fn implied_status(&self) -> u16 {
        let code = &self.error["code"];
        let number = code.as_u64().and_then(|code| code.try_into().ok()).or_else(|| code.as_str()?.parse().ok());
        match number.filter(|number| (400..600).contains(number)) {
            Some(status) => status,
            None if self.has_code(&["rate_limit_error", "rate_limit_exceeded"]) => 429,
            None if self.has_code(&["context_length_exceeded"]) => 400,
            None => 500,
        }
    }

    pub fn kind(&self, status: u16) -> Kind {
        // Gemini words a minute's limit like a spent quota, and tells them apart only in the details.
        let daily = || self.says(&["per day"]) || self.error["details"].to_string().contains("PerDay");
        match status {
            // OpenRouter, while the calls in flight could pass the balance.
            _ if self.error["metadata"]["reason"] == "in_flight_budget_exhausted" => Kind::RateLimited,
            _ if self.has_code(&["tool_use_failed"]) => Kind::BadToolCall,
            _ if self.has_code(FILTER_CODES) => Kind::Filtered,
            400 | 403 if self.says(&["was flagged", "content management policy"]) => Kind::Filtered,
            _ if self.says(NO_TOOLS_PHRASES) => Kind::NoTools,
            // These come with any status, and a changed request gets past them.
            _ if self.says(&["system role not supported", "only supported in v1/responses"]) => Kind::Rejected,
            _ if self.has_code(&["exceed_context_size_error"]) => Kind::Rejected,
            _ if self.has_code(QUOTA_CODES) || self.says(QUOTA_PHRASES) => Kind::SpentQuota,
            _ if self.has_code(MODEL_CODES) => Kind::Misdirected,
            _ if self.has_code(BAD_KEY_CODES) => Kind::BadKey,
            402 => Kind::SpentQuota,
            429 if daily() => Kind::DailyLimit,
            // Larger than this account may send in a minute, though not than the model can read.
            413 | 429 if self.says(&["request too large for"]) => Kind::OverAllowance,
            429 => Kind::RateLimited,
            401 => Kind::BadKey,
            403 => Kind::Forbidden,
            _ if self.has_code(&["permission_error", "permission_denied"]) => Kind::Forbidden,
            407 => Kind::Unreachable(PROXY_ADVICE),
            _ if self.says(BAD_KEY_PHRASES) => Kind::BadKey,
            400 | 422 if self.is_about_the_model_name() => Kind::Misdirected,
            400 if self.is_a_web_page() => Kind::Misdirected,
            // LM Studio.
            400 if self.says(&["the model has crashed"]) => Kind::Outage,
            400 | 413 | 422 => Kind::Rejected,
            408 | 409 | 424 | 425 | 498.. => Kind::Outage,
            _ => Kind::Misdirected,
        }
    }
}
