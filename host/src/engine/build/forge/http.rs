//! One GET at a time, as GitHub asks, with retries and rate limits.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use url::Url;

use super::{Host, patience};
use crate::services::net;
use crate::storage::environment;
use crate::values::words::{hinted, one_line};

const MOST_WAITS: u32 = 6;
/// When this many addresses in a row get server errors, it is the server that is down.
const MOST_FAILING: u32 = 5;
/// The hourly limit never asks for more.
const LONGEST_WAIT: Duration = Duration::from_secs(65 * 60);
const TIMEOUT: Duration = Duration::from_secs(120);

/// The server can't answer now, and may later.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Outage {
    cause: String,
    /// The server answered, so the trouble may be with this request alone.
    server_error: bool,
}

impl Outage {
    pub fn is_of_one_request(error: &anyhow::Error) -> bool {
        error.downcast_ref::<Self>().is_some_and(|outage| outage.server_error)
    }
}

pub enum Answer {
    Found { body: Vec<u8>, next_page: Option<String> },
    Missing,
    TooLarge,
}

pub struct Http {
    client: reqwest::Client,
    retries: u32,
    pub host: Host,
    pub has_token: bool,
    pub token_variable: &'static str,
    /// Set when an answer says that the hourly limit is spent.
    pause: Option<Duration>,
    failing: u32,
}

impl Http {
    pub fn new(host: Host, api: &Url, retries: u32) -> Result<Self> {
        let mut headers = HeaderMap::new();
        if host == Host::GitHub {
            headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
        }
        let variables = host.token_variables(api);
        if let Some((_, token)) = environment::first_set(&variables)? {
            let mut value = HeaderValue::try_from(format!("Bearer {token}"))
                .with_context(|| format!("the {host} token is malformed"))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let has_token = headers.contains_key(AUTHORIZATION);
        Ok(Self {
            client: net::client().default_headers(headers).timeout(TIMEOUT).build()?,
            retries,
            host,
            has_token,
            token_variable: variables[1],
            pause: None,
            failing: 0,
        })
    }

    pub async fn get(&mut self, url: &Url, media_type: &str, largest: usize) -> Result<Answer> {
        let (mut failures, mut waits) = (0, 0);
        loop {
            if let Some(pause) = self.pause.take() {
                wait_for_rate_limit(self.host, pause).await?;
            }
            let outage = match self.send(url, media_type, largest).await {
                Err(error) => match net::set_up_advice(&error) {
                    Some(advice) => return Err(hinted(error, advice)),
                    None => Outage { cause: one_line(&error.into()), server_error: false },
                },
                Ok((status, headers, body)) if status.is_success() => {
                    (self.pause, self.failing) = (patience::until_reset(&headers), 0);
                    let next_page = net::next_page(&headers).map(str::to_owned);
                    return Ok(body.map_or(Answer::TooLarge, |body| Answer::Found { body, next_page }));
                }
                Ok((status, headers, body)) => {
                    let message = message(&body.unwrap_or_default());
                    let cause = format!("{} answered {status} for {}{message}", self.host, url.path());
                    self.pause = patience::rate_limit(status, &headers, &message, waits);
                    match self.pause {
                        Some(_) if waits == MOST_WAITS => return Err(Outage { cause, server_error: false }.into()),
                        Some(_) => {
                            waits += 1;
                            continue;
                        }
                        None if status.is_server_error() => Outage { cause, server_error: true },
                        None => return refusal(status, cause, self.token_variable),
                    }
                }
            };
            if failures == self.retries {
                self.failing += 1;
                return Err(
                    Outage { server_error: outage.server_error && self.failing < MOST_FAILING, ..outage }.into()
                );
            }
            tokio::time::sleep(Duration::from_millis(500) * 2u32.pow(failures.min(7))).await;
            failures += 1;
        }
    }

    /// The body is None when it is longer than `largest`.
    async fn send(
        &self,
        url: &Url,
        media_type: &str,
        largest: usize,
    ) -> reqwest::Result<(StatusCode, HeaderMap, Option<Vec<u8>>)> {
        const LARGEST_REFUSAL: usize = 1 << 16;
        let mut response = self.client.get(url.clone()).header(ACCEPT, media_type).send().await?;
        let largest = if response.status().is_success() { largest } else { LARGEST_REFUSAL };
        let body = net::read_body(&mut response, largest).await?;
        Ok((response.status(), response.headers().clone(), body))
    }
}

async fn wait_for_rate_limit(host: Host, pause: Duration) -> Result<()> {
    let seconds = pause.as_secs();
    if pause > LONGEST_WAIT {
        return Err(
            Outage { cause: format!("{host}'s rate limit lasts another {seconds} s"), server_error: false }.into()
        );
    }
    tracing::info!("waiting {seconds} s for {host}'s rate limit");
    tokio::time::sleep(pause).await;
    Ok(())
}

fn refusal(status: StatusCode, cause: String, token_variable: &str) -> Result<Answer> {
    match status.as_u16() {
        406 => Ok(Answer::TooLarge),
        403 | 422 if ["too large", "too long", "exceeded the maximum"].iter().any(|words| cause.contains(words)) => {
            Ok(Answer::TooLarge)
        }
        403 if cause.contains("access blocked") => Ok(Answer::Missing),
        404 | 409 | 410 | 422 | 451 => Ok(Answer::Missing),
        401 | 403 => Err(hinted(
            anyhow!(cause),
            format!("set {token_variable} to a token that can read contents and pull requests"),
        )),
        _ => Err(anyhow!(cause)),
    }
}

fn message(body: &[u8]) -> String {
    let value: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    value["message"].as_str().map(|text| format!(": {}", &text[..text.floor_char_boundary(300)])).unwrap_or_default()
}
