//! When to ask again, by the rules that GitHub documents. GitLab's limits come with `Retry-After`.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use crate::services::net::header;

/// How long a rate limit's refusal asks us to wait. None when the refusal is about something else.
pub fn rate_limit(status: StatusCode, headers: &HeaderMap, message: &str, earlier_waits: u32) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let unexplained = status == StatusCode::TOO_MANY_REQUESTS || message.to_lowercase().contains("rate limit");
    let stated = number(headers, "retry-after").map(Duration::from_secs).or_else(|| until_reset(headers));
    stated.or_else(|| unexplained.then(|| Duration::from_secs(60) * 2u32.saturating_pow(earlier_waits)))
}

/// The time until the hourly limit is renewed, when it is spent.
pub fn until_reset(headers: &HeaderMap) -> Option<Duration> {
    let reset = number(headers, "x-ratelimit-reset").filter(|_| number(headers, "x-ratelimit-remaining") == Some(0))?;
    // The server's clock, since ours may be wrong.
    let sent = header(headers, "date").and_then(|date| chrono::DateTime::parse_from_rfc2822(date).ok());
    let now = sent.map_or_else(|| chrono::Utc::now().timestamp(), |sent| sent.timestamp());
    Some(Duration::from_secs(reset.saturating_sub(now.unsigned_abs()).saturating_add(1)))
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    header(headers, name)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_follow_the_documented_order() {
        let date = ("date", "Thu, 01 Jan 1970 00:16:40 GMT");
        let spent = [date, ("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1100")];
        let left = [date, ("x-ratelimit-remaining", "9"), ("x-ratelimit-reset", "1100")];
        let secondary = "You have exceeded a secondary rate limit";
        for (status, headers, message, earlier_waits, seconds) in [
            (403, &[spent[1], spent[2], ("retry-after", "7")][..], secondary, 0, Some(7)),
            (403, &spent, "API rate limit exceeded", 0, Some(101)),
            (403, &left, secondary, 0, Some(60)),
            (429, &[], "", 2, Some(240)),
            (403, &left, "Resource not accessible by personal access token", 0, None),
            (404, &spent, "Not Found", 0, None),
        ] {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            let wait = rate_limit(StatusCode::from_u16(status).unwrap(), &headers, message, earlier_waits);
            assert_eq!(wait, seconds.map(Duration::from_secs), "{status} {message}");
        }
    }
}
