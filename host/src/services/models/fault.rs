//! Whose fault it is when a request gets no reply.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::reply::items;

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    /// Has the server's own words, so it may have the key.
    pub cause: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The request itself is at fault.
    Rejected,
    RateLimited,
    Outage,
    TimedOut,
    /// Not the request's fault, but another try would end the same way.
    Hopeless,
    BadKey,
    SpentQuota,
    /// An unknown model, a wrong address or a redirect.
    Misdirected,
}

const BAD_KEY_CODES: [&str; 5] =
    ["invalid_api_key", "authentication_error", "permission_error", "unauthenticated", "permission_denied"];
const BAD_KEY_PHRASES: [&str; 7] = [
    "api key not valid",
    "api key expired",
    "please pass a valid api key",
    "incorrect api key",
    "invalid api key",
    "user location is not supported",
    "this organization has been disabled",
];
const QUOTA_CODES: [&str; 10] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "billing_error",
    "billing_not_active",
    "billing_hard_limit_reached",
    "blocked_api_access",
];
const QUOTA_PHRASES: [&str; 5] = [
    "you have reached your api usage limits",
    "your credit balance is too low",
    "you have reached your specified api usage limits",
    "you have reached your specified workspace api usage limits",
    "insufficient balance",
];
const MODEL_CODES: [&str; 5] =
    ["model_not_found", "model_decommissioned", "model_not_available", "invalid_model", "not_found_error"];
const MODEL_PHRASES: [&str; 8] = [
    "no models loaded",
    "model not exist",
    "invalid model",
    "unknown model",
    "is not a valid model id",
    "model is required",
    "server is pinned to",
    "the supported api model names",
];

impl Fault {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), retry_after: None }
    }

    /// The fault that a response reports, if any. `body` is null when `text` isn't JSON.
    pub fn reported(status: u16, headers: &HeaderMap, text: &str, body: &Value, request: &str) -> Option<Self> {
        // Gemini wraps its errors in a list.
        let body = body.get(0).unwrap_or(body);
        let is_set = |error: &&Value| error.as_object().is_some_and(|fields| !fields.is_empty()) || is_text(error);
        let inner = [&body["error"], &body["choices"][0]["error"]].into_iter().find(is_set);
        let succeeded = (200..300).contains(&status);
        if succeeded && inner.is_none() && body["object"] != "error" {
            return None;
        }
        let error = inner.unwrap_or(body);
        let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str).unwrap_or(text);
        let complaint = Complaint::new(error, message, request);
        let kind = complaint.kind(if succeeded { complaint.implied_status() } else { status });
        let said = if succeeded { format!("an error inside HTTP {status}") } else { format!("HTTP {status}") };
        let cause = match error["param"].as_str().filter(|param| !message.contains(param)) {
            Some(param) => format!("{said}: {message} ({param})"),
            None if message.trim().is_empty() => said,
            None => format!("{said}: {message}"),
        };
        Some(Self { kind, cause, retry_after: retry_after(headers).or_else(|| retry_delay(error)) })
    }
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// A provider's error, in lower case.
struct Complaint<'a> {
    error: &'a Value,
    codes: Vec<String>,
    message: String,
    request: String,
}

impl<'a> Complaint<'a> {
    fn new(error: &'a Value, message: &str, request: &str) -> Self {
        let codes = ["code", "type", "status"].iter().filter_map(|key| error[key].as_str()).map(str::to_lowercase);
        Self { error, codes: codes.collect(), message: message.to_lowercase(), request: request.to_lowercase() }
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    /// A provider may quote the request, and a plugin's own words must not be able to stop a run.
    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| {
            self.message.starts_with(phrase) || (self.message.contains(phrase) && !self.request.contains(phrase))
        })
    }

    fn is_about_the_model_name(&self) -> bool {
        // The opening is the provider's own, so it doesn't matter that the code under review has such words too.
        let missing = self.message.trim_start_matches("the ").starts_with("model ")
            && ["not found", "does not exist"].iter().any(|phrase| self.message.contains(phrase));
        missing || self.error["param"] == "model" || self.says(&MODEL_PHRASES)
    }

    /// A model's API doesn't answer with a page. A proxy or another server does.
    fn is_a_web_page(&self) -> bool {
        ["<html", "<!doctype"].iter().any(|opening| self.message.trim_start().starts_with(opening))
    }

    /// The status that an error inside a success stands for. In doubt it is an outage, since a
    /// rejection fails the record for good.
    fn implied_status(&self) -> u16 {
        let code = &self.error["code"];
        let number = code.as_u64().and_then(|code| code.try_into().ok()).or_else(|| code.as_str()?.parse().ok());
        match number.filter(|number| (400..600).contains(number)) {
            Some(status) => status,
            None if self.has_code(&["rate_limit_error", "rate_limit_exceeded"]) => 429,
            None if self.has_code(&["context_length_exceeded"]) => 400,
            None => 500,
        }
    }

    fn kind(&self, status: u16) -> Kind {
        // Gemini words a minute's limit like a spent quota, and tells them apart only in the details.
        let daily = || self.says(&["per day"]) || self.error["details"].to_string().contains("PerDay");
        match status {
            _ if self.has_code(&QUOTA_CODES) || self.says(&QUOTA_PHRASES) => Kind::SpentQuota,
            _ if self.has_code(&MODEL_CODES) => Kind::Misdirected,
            _ if self.has_code(&BAD_KEY_CODES) => Kind::BadKey,
            402 => Kind::SpentQuota,
            429 if daily() => Kind::SpentQuota,
            // Larger than this account may send in a minute, though not than the model can read.
            413 | 429 if self.says(&["request too large for"]) => Kind::Hopeless,
            429 => Kind::RateLimited,
            403 if self.says(&["was flagged"]) => Kind::Rejected,
            401 | 403 => Kind::BadKey,
            _ if self.says(&BAD_KEY_PHRASES) => Kind::BadKey,
            400 | 422 if self.is_about_the_model_name() => Kind::Misdirected,
            400 if self.is_a_web_page() => Kind::Misdirected,
            // LM Studio.
            400 if self.says(&["the model has crashed"]) => Kind::Outage,
            // vLLM, started without tool calls. That is for the operator to mend.
            400 if self.says(&["--enable-auto-tool-choice"]) => Kind::Hopeless,
            400 | 413 | 422 => Kind::Rejected,
            408 | 409 | 424 | 425 | 498.. => Kind::Outage,
            _ => Kind::Misdirected,
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let milliseconds = || seconds(header("retry-after-ms")?).map(|time| time / 1000);
    let date = |text| (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()).to_std().ok();
    milliseconds().or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| date(text))))
}

/// Gemini's way to say Retry-After.
fn retry_delay(error: &Value) -> Option<Duration> {
    items(&error["details"]).find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reported(status: u16, body: &Value, request: &str) -> Option<Fault> {
        Fault::reported(status, &HeaderMap::new(), &body.to_string(), body, request)
    }

    fn error(code: impl Into<Value>, message: &str) -> Value {
        json!({"error": {"code": code.into(), "message": message}})
    }

    #[test]
    fn sorts_each_providers_errors() {
        let gemini_quota = |id: &str| {
            let details = json!([{"violations": [{"quotaId": id}]}, {"retryDelay": "7s"}]);
            json!([{"error": {"code": 429, "message": "You exceeded your current quota", "details": details}}])
        };
        for (status, body, kind) in [
            (400, error("context_length_exceeded", "too long"), Kind::Rejected),
            (413, Value::Null, Kind::Rejected),
            (422, json!({"object": "error", "message": {"detail": []}}), Kind::Rejected),
            (403, error(403, "Your input was flagged"), Kind::Rejected),
            (401, json!({"detail": "Unauthorized"}), Kind::BadKey),
            (400, json!([error(400, "Please pass a valid API key")]), Kind::BadKey),
            (402, error("", ""), Kind::SpentQuota),
            (429, error("insufficient_quota", ""), Kind::SpentQuota),
            (429, error("project_spend_limit_exceeded", ""), Kind::SpentQuota),
            (429, error("", "You have reached your API usage limits: ..."), Kind::SpentQuota),
            (400, error("", "Your credit balance is too low"), Kind::SpentQuota),
            (429, error("rate_limit_exceeded", "Rate limit reached on tokens per day"), Kind::SpentQuota),
            (429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), Kind::SpentQuota),
            (429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), Kind::RateLimited),
            (413, error("rate_limit_exceeded", "Request too large for model m"), Kind::Hopeless),
            (404, Value::Null, Kind::Misdirected),
            (307, Value::Null, Kind::Misdirected),
            (400, json!({"object": "error", "type": "invalid_model"}), Kind::Misdirected),
            (400, error("", "Model Not Exist"), Kind::Misdirected),
            (400, error(400, "model 'm' not found"), Kind::Misdirected),
            (400, json!({"detail": "Server is pinned to 'a'; requested 'b'."}), Kind::Misdirected),
            (400, json!({"error": {"message": "Load one first.", "param": "model"}}), Kind::Misdirected),
            (400, json!({"error": "No models loaded"}), Kind::Misdirected),
            (400, json!({"error": "The model has crashed without additional information"}), Kind::Outage),
            (200, json!({"error": {"message": "upstream failed", "type": "invalid_request_error"}}), Kind::Outage),
            (408, Value::Null, Kind::Outage),
            (529, error("", "Overloaded"), Kind::Outage),
            (200, json!({"error": "upstream died"}), Kind::Outage),
            (200, json!({"choices": [{"message": {"content": "["}, "error": {"code": 502}}]}), Kind::Outage),
            (200, error(429, ""), Kind::RateLimited),
            (200, error("401", ""), Kind::BadKey),
            (200, error("context_length_exceeded", ""), Kind::Rejected),
        ] {
            assert_eq!(reported(status, &body, "").unwrap().kind, kind, "{status} {body}");
        }
        assert_eq!(reported(429, &gemini_quota(""), "").unwrap().retry_after, Some(Duration::from_secs(7)));
        assert!(reported(200, &json!({"error": null, "choices": []}), "").is_none());
    }

    #[test]
    fn a_plugins_quoted_words_do_not_stop_the_run() {
        for words in ["Invalid API key", "Your credit balance is too low", "invalid model"] {
            let body = error("", &format!("'{words}' is not a tool's name"));
            assert_eq!(reported(400, &body, &json!({"name": words}).to_string()).unwrap().kind, Kind::Rejected);
        }
    }

    #[test]
    fn a_wrong_model_or_address_is_never_the_reviewers_fault() {
        let missing = error(400, "model 'm' not found");
        assert_eq!(reported(400, &missing, "raise KeyError('not found')").unwrap().kind, Kind::Misdirected);
        let page = "<html>\r\n<head><title>400 The plain HTTP request was sent to HTTPS port</title>";
        let kind = |status| Fault::reported(status, &HeaderMap::new(), page, &Value::Null, "<html>").unwrap().kind;
        assert_eq!([kind(400), kind(413)], [Kind::Misdirected, Kind::Rejected]);
    }

    #[test]
    fn reads_retry_after_in_each_form() {
        let read = |name: &'static str, value: &str| {
            retry_after(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(read("retry-after", "1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(read("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        let date = (Utc::now() + Duration::from_secs(100)).format("%a, %d %b %Y %H:%M:%S GMT").to_string();
        assert!((50..=100).contains(&read("retry-after", &date).unwrap().as_secs()));
        for value in ["-1", "NaN", "1e400", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"] {
            assert_eq!(read("retry-after", value), None, "{value}");
        }
    }
}
