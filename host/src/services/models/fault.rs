//! Whose fault it is when a request gets no reply.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::complaint::Complaint;
use super::protocol::items;
use super::window::Overflow;
use crate::services::net::header;

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    /// Has the server's own words, so it may have the key.
    pub cause: String,
    pub retry_after: Option<Duration>,
    /// Set where a request was rejected for its length.
    pub overflow: Option<Overflow>,
    /// The model may have worked on the request.
    pub may_be_billed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The request itself is at fault.
    Rejected,
    /// A filter in front of the model refused it.
    Filtered,
    BadToolCall,
    /// The reply is too large to hold.
    Oversize,
    RateLimited,
    Outage,
    TimedOut,
    /// This process has no file descriptor left for a connection.
    OutOfFiles,
    /// More than the account may send in a minute.
    OverAllowance,
    BadKey,
    /// The key may be good for other models.
    Forbidden,
    SpentQuota,
    /// Providers count these for each model.
    DailyLimit,
    /// An unknown model, a wrong address or a redirect.
    Misdirected,
    /// A certificate or a proxy is in the way. It holds what to change.
    Unreachable(&'static str),
    RejectsAll,
    NoTools,
}

impl Kind {
    /// Whether the same request could get through later.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::RateLimited | Self::Outage | Self::TimedOut | Self::OutOfFiles)
    }
}

impl Fault {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), retry_after: None, overflow: None, may_be_billed: false }
    }

    /// A rejection that may as well be the set-up's fault as the request's.
    pub fn is_unexplained(&self) -> bool {
        self.kind == Kind::Rejected && self.overflow.is_none()
    }

    /// The fault that a response reports, if any. `body` is null when `text` isn't JSON.
    pub fn reported(status: u16, headers: &HeaderMap, text: &str, body: &Value, request: &[u8]) -> Option<Self> {
        let succeeded = (200..300).contains(&status);
        if succeeded && error_in(body).is_none() && body["object"] != "error" {
            return None;
        }
        let outer = error_in(body).unwrap_or(body);
        // OpenRouter passes on its upstream's error as a string, which is often JSON.
        let raw = &outer["metadata"]["raw"];
        let upstream = raw.as_str().and_then(|raw| serde_json::from_str(raw).ok()).unwrap_or_else(|| raw.clone());
        let upstream = error_in(&upstream).unwrap_or(&upstream);
        let mut message = if body.is_null() { text.into() } else { describe(outer) };
        if !upstream.is_null() {
            message += &format!(": {}", describe(upstream));
        }
        let complaint = Complaint::new(&[outer, upstream], &message, request);
        let kind = complaint.kind(if succeeded { complaint.implied_status() } else { status });
        let said = if succeeded { format!("an error inside HTTP {status}") } else { format!("HTTP {status}") };
        Some(Self {
            kind,
            cause: if message.trim().is_empty() { said } else { format!("{said}: {message}") },
            retry_after: retry_after(headers).or_else(|| retry_delay(outer)),
            overflow: complaint.overflow().filter(|_| kind == Kind::Rejected),
            may_be_billed: kind == Kind::BadToolCall,
        })
    }
}

fn error_in(body: &Value) -> Option<&Value> {
    // Gemini wraps its errors in a list.
    let body = body.get(0).unwrap_or(body);
    let is_set = |error: &&Value| error.as_object().is_some_and(|fields| !fields.is_empty()) || is_text(error);
    [&body["error"], &body["choices"][0]["error"]].into_iter().find(is_set)
}

/// An error's message, with the fields that add to it.
fn describe(error: &Value) -> String {
    let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
    // Written anew, so that no escape hides the key from redaction.
    let mut message = message.map_or_else(|| error.to_string(), Into::into);
    if let Some(param) = error["param"].as_str().filter(|param| !message.contains(param)) {
        message += &format!(" ({param})");
    }
    if let (Some(prompt), Some(window)) = (error["n_prompt_tokens"].as_u64(), error["n_ctx"].as_u64()) {
        message += &format!(" (the prompt has {prompt} tokens, and the window {window})");
    }
    if let Some(written) = error["failed_generation"].as_str() {
        message += &format!(" (it wrote: {written})");
    }
    message
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let milliseconds = || seconds(header(headers, "retry-after-ms")?).map(|time| time / 1000);
    let date = |text| (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()).to_std().ok();
    milliseconds().or_else(|| header(headers, "retry-after").and_then(|text| seconds(text).or_else(|| date(text))))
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
        Fault::reported(status, &HeaderMap::new(), &body.to_string(), body, request.as_bytes())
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
            (403, error(403, "Your input was flagged"), Kind::Filtered),
            (401, json!({"detail": "Unauthorized"}), Kind::BadKey),
            (400, json!([error(400, "Please pass a valid API key")]), Kind::BadKey),
            (402, error("", ""), Kind::SpentQuota),
            (429, error("insufficient_quota", ""), Kind::SpentQuota),
            (429, error("project_spend_limit_exceeded", ""), Kind::SpentQuota),
            (429, error("", "You have reached your API usage limits: ..."), Kind::SpentQuota),
            (400, error("", "Your credit balance is too low"), Kind::SpentQuota),
            (429, error("rate_limit_exceeded", "Rate limit reached on tokens per day"), Kind::DailyLimit),
            (429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), Kind::DailyLimit),
            (429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), Kind::RateLimited),
            (413, error("rate_limit_exceeded", "Request too large for model m"), Kind::OverAllowance),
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
        let kind = |status| Fault::reported(status, &HeaderMap::new(), page, &Value::Null, b"<html>").unwrap().kind;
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
