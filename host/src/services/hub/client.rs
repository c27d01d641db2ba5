//! Requests to the hub, and when to try them again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::header::{HeaderMap, RANGE};
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;
use url::Url;

use super::home_path;
use crate::services::net::{self, header};
use crate::storage::environment::of_process;
use crate::storage::input;
use crate::values::words::hinted;

const MOST_FAULTS: u32 = 4;
const MOST_RATE_LIMITS: u32 = 9;
/// The hub counts requests over five minutes, so a much longer wait isn't its usual limit.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const LONGEST_PAGE: usize = 32 << 20;

/// How to reach the hub.
pub struct Access {
    pub endpoint: String,
    pub token: Option<String>,
    pub offline: bool,
    pub longest_silence: Duration,
}

impl Access {
    pub fn from_environment() -> Result<Self> {
        let is_on = |name| {
            anyhow::Ok(
                of_process(name)?.is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase())),
            )
        };
        let mut token = of_process("HF_TOKEN")?.or(of_process("HUGGING_FACE_HUB_TOKEN")?);
        if token.is_none() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")? {
            token = stored_token();
        }
        let seconds = of_process("HF_HUB_DOWNLOAD_TIMEOUT")?.and_then(|seconds| seconds.parse::<u32>().ok());
        Ok(Self {
            endpoint: of_process("HF_ENDPOINT")?.unwrap_or_else(|| "https://huggingface.co".into()),
            token,
            offline: is_on("HF_HUB_OFFLINE")?,
            longest_silence: Duration::from_secs(seconds.unwrap_or(60).max(1).into()),
        })
    }
}

/// What `hf auth login` saved. Public files need no token, so one that can't be read is no error.
fn stored_token() -> Option<String> {
    let path = home_path(of_process("HF_TOKEN_PATH").ok()?, "token").ok().filter(|path| path.exists())?;
    let token = input::read_text(&path).inspect_err(|error| tracing::warn!("{error:#}")).ok()?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

pub struct Client {
    http: reqwest::Client,
    endpoint: Url,
    token: Option<String>,
    /// Parallel downloads meet a rate limit together, and one of them says so.
    announced_wait: AtomicBool,
}

/// Why one attempt came to nothing.
pub enum Setback {
    /// Another attempt may work.
    Fault(anyhow::Error),
    RateLimit(Option<Duration>),
    /// The hub doesn't have the file, or won't give it to us.
    Refused(anyhow::Error),
    /// This machine's disk or set-up is at fault.
    Local(anyhow::Error),
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        // After a redirect the address carries a signature.
        Self::Fault(error.without_url().into())
    }
}

/// The setbacks since a piece of work last got anywhere.
#[derive(Default)]
pub struct Patience {
    faults: u32,
    rate_limits: u32,
}

impl Client {
    pub fn new(access: &Access) -> Result<Self> {
        ensure!(!access.offline, "it is not in the cache, and HF_HUB_OFFLINE is set");
        let endpoint = Url::parse(&access.endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self {
            http: net::client().read_timeout(access.longest_silence).build()?,
            endpoint: endpoint.context("HF_ENDPOINT is not an http or https address")?,
            token: access.token.clone(),
            announced_wait: AtomicBool::new(false),
        })
    }

    pub fn url(&self, path: &str) -> Url {
        net::under(&self.endpoint, path.split('/'))
    }

    /// One attempt at the content from byte `start` on. A redirect to another host loses the token.
    pub async fn get(&self, url: &Url, start: u64) -> Result<Response, Setback> {
        let mut request = self.http.get(url.clone());
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if start > 0 {
            request = request.header(RANGE, format!("bytes={start}-"));
        }
        let host = url.origin().ascii_serialization();
        let response = request.send().await.map_err(reqwest::Error::without_url);
        let response = response.map_err(|error| {
            let advice = net::set_up_advice(&error);
            let error = anyhow!(error).context(format!("cannot reach {host}"));
            match advice {
                Some(advice) => Setback::Local(hinted(error, advice)),
                None => Setback::Fault(error),
            }
        })?;
        let status = response.status();
        let error = || anyhow!("{host} answered {status}");
        match status.as_u16() {
            200..=299 => Ok(response),
            429 => Err(Setback::RateLimit(asked_wait(response.headers()))),
            408 | 500..=599 => Err(Setback::Fault(error())),
            401 | 403 => Err(Setback::Refused(hinted(error(), "check HF_TOKEN, or `hf auth login`, and HF_ENDPOINT"))),
            _ => Err(Setback::Refused(error())),
        }
    }

    /// One page of a list, and the query that asks for the next.
    pub async fn page<T: DeserializeOwned>(&self, url: &Url) -> Result<(T, Option<String>)> {
        let mut patience = Patience::default();
        loop {
            match self.try_page(url).await {
                Ok(page) => return Ok(page),
                Err(setback) => self.endure(setback, &mut patience).await?,
            }
        }
    }

    async fn try_page<T: DeserializeOwned>(&self, url: &Url) -> Result<(T, Option<String>), Setback> {
        let mut response = self.get(url, 0).await?;
        let body = net::read_body(&mut response, LONGEST_PAGE).await?;
        let body =
            body.ok_or_else(|| Setback::Refused(anyhow!("the hub's answer is over {} MiB", LONGEST_PAGE >> 20)))?;
        let page = serde_json::from_slice(&body).context("the hub's answer is not a list of files");
        Ok((page.map_err(Setback::Fault)?, next_query(response.headers())))
    }

    /// Waits until another attempt is due, or gives up.
    pub async fn endure(&self, setback: Setback, patience: &mut Patience) -> Result<()> {
        match setback {
            Setback::Refused(error) | Setback::Local(error) => Err(error),
            Setback::Fault(error) if patience.faults == MOST_FAULTS => {
                Err(hinted(error, "run the command again to go on where the download stopped"))
            }
            Setback::Fault(_) => {
                tokio::time::sleep(Duration::from_millis(200 << patience.faults)).await;
                patience.faults += 1;
                Ok(())
            }
            Setback::RateLimit(asked) => {
                // A limit that outlasts the wait that it asked for gets longer ones.
                let wait = asked.unwrap_or_default().max(Duration::from_secs(1 << patience.rate_limits));
                patience.rate_limits += 1;
                if wait > LONGEST_WAIT || patience.rate_limits > MOST_RATE_LIMITS {
                    let advice = "run the command again later, or set HF_TOKEN for a higher limit";
                    return Err(hinted(
                        anyhow!("the hub's rate limit holds ({})", StatusCode::TOO_MANY_REQUESTS),
                        advice,
                    ));
                }
                if !self.announced_wait.swap(true, Ordering::Relaxed) {
                    tracing::info!("Waiting {} s for the hub's rate limit", wait.as_secs());
                }
                tokio::time::sleep(wait).await;
                self.announced_wait.store(false, Ordering::Relaxed);
                Ok(())
            }
        }
    }
}

/// From the hub's own `RateLimit: "api";r=0;t=55`, if that is the limit which was spent, or else from
/// `Retry-After`. Both drop the fraction of a second.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let reset = |limit: &str| {
        let number = |name| limit.split(';').find_map(|part| part.trim().strip_prefix(name)?.parse::<u64>().ok());
        number("t=").filter(|_| number("r=") == Some(0))
    };
    let spent = header(headers, "ratelimit").and_then(|limits| limits.split(',').filter_map(reset).max());
    let seconds = spent.or_else(|| header(headers, "retry-after")?.parse().ok())?;
    Some(Duration::from_secs(seconds.saturating_add(1)))
}

/// Only the query is taken, since a mirror's links may name the hub itself.
fn next_query(headers: &HeaderMap) -> Option<String> {
    Some(net::next_page(headers)?.split_once('?')?.1.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(name: &'static str, value: &str) -> HeaderMap {
        HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())])
    }

    #[test]
    fn reads_the_wait_and_the_next_page() {
        assert_eq!(asked_wait(&headers("retry-after", "7")), Some(Duration::from_secs(8)));
        assert_eq!(asked_wait(&headers("ratelimit", "\"resolvers\";r=0;t=55")), Some(Duration::from_secs(56)));
        assert_eq!(asked_wait(&headers("ratelimit", "\"api\";r=12;t=55")), None);
        let link = "<https://hub.test/a?cursor=1>; rel=\"prev\", <https://hub.test/a?cursor=x%3D>; rel=\"next\"";
        assert_eq!(next_query(&headers("link", link)).unwrap(), "cursor=x%3D");
    }
}
