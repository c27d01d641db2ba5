//! A reviewer's way to its vendor's API: the granted hosts, their secrets, and a client that checks
//! every redirect and every resolved address.

mod secret;

use std::collections::BTreeSet;
use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header};
use reqwest::dns::{Name, Resolve, Resolving};
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::secret::Secret;
use super::limits::as_usize;
use crate::services::net;
use crate::values::host::{self, Host};

const MOST_REDIRECTS: usize = 5;

/// The host sets the first two. The others could get a secret back in a form that redaction misses.
const DROPPED_HEADERS: [header::HeaderName; 5] =
    [header::HOST, header::CONTENT_LENGTH, header::ACCEPT_ENCODING, header::RANGE, header::IF_RANGE];

/// The default reaches nothing.
#[derive(Clone, Default)]
pub struct Network {
    hosts: Arc<BTreeSet<Host>>,
    secrets: Vec<Secret>,
    client: Option<reqwest::Client>,
}

pub(super) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// How long the plugin will wait for a response to begin.
    pub patience: Option<Duration>,
}

/// As the tape keeps it.
#[derive(Serialize, Deserialize)]
pub(super) struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Body {
    Text(String),
    Hex(String),
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Hex(hex::encode(error.as_bytes())), Self::Text)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Failure {
    /// Says what the plugin did: "tried to reach …".
    Denied(String),
    Unreachable(String),
    GaveUp(String),
    TooLarge,
    TimedOut,
}

impl Network {
    pub fn new(hosts: BTreeSet<Host>, secrets: Vec<Secret>) -> Result<Self> {
        if hosts.is_empty() {
            return Ok(Self::default());
        }
        let hosts = Arc::new(hosts);
        // A proxy would resolve names where they can't be checked.
        let builder = net::client().no_proxy().redirect(reqwest::redirect::Policy::none());
        let client = builder.dns_resolver(CheckedResolver(hosts.clone())).build()?;
        Ok(Self { hosts, secrets, client: Some(client) })
    }

    pub fn hosts(&self) -> BTreeSet<String> {
        self.hosts.iter().map(ToString::to_string).collect()
    }

    pub(super) async fn send(&self, mut request: Request, max_bytes: u64) -> Result<Response, Failure> {
        for name in DROPPED_HEADERS {
            request.headers.remove(name);
        }
        let mut how = "tried to reach";
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send_once(&request, how).await?;
            match redirect_target(&response) {
                Some(target) => request.follow(response.status(), target),
                None => return self.read(response, max_bytes).await,
            }
            how = "was redirected to";
        }
        Err(Failure::Denied(format!("was redirected more than {MOST_REDIRECTS} times")))
    }

    async fn send_once(&self, request: &Request, how: &str) -> Result<reqwest::Response, Failure> {
        let url = &request.url;
        let host = Host::of(url).ok_or_else(|| self.denied(format!("{how} a URL without a host")))?;
        let Some(client) = self.client.as_ref().filter(|_| self.hosts.iter().any(|granted| granted.covers(url))) else {
            return Err(self.denied(format!("{how} {host}, which this run does not allow (--allow-host {host})")));
        };
        if [Method::CONNECT, Method::TRACE].contains(&request.method) {
            return Err(self.denied(format!("used the HTTP method {}, which is never allowed", request.method)));
        }
        let mut headers = request.headers.clone();
        for secret in self.secrets.iter().filter(|secret| secret.host.covers(url)) {
            if url.scheme() != "https" && !host.is_private() {
                return Err(self.denied(format!("{how} {host} without TLS, which would expose its secret")));
            }
            headers.insert(secret.header.clone(), secret.value.clone());
        }
        let sent = client.request(request.method.clone(), url.clone()).headers(headers).body(request.body.clone());
        let answered = tokio::time::timeout(request.patience.unwrap_or(Duration::MAX), sent.send()).await;
        let gave_up = |_| Failure::GaveUp(self.redact_text(format!("gave up waiting for {host}").as_bytes()));
        answered.map_err(gave_up)?.map_err(|error| self.failure(&error, &host))
    }

    async fn read(&self, mut response: reqwest::Response, max_bytes: u64) -> Result<Response, Failure> {
        let broken = |_| Failure::Unreachable("got a reply that broke off".to_owned());
        let body =
            net::read_body(&mut response, as_usize(max_bytes)).await.map_err(broken)?.ok_or(Failure::TooLarge)?;
        // Redaction changes the length.
        let kept = response.headers().iter().filter(|(name, _)| *name != header::CONTENT_LENGTH);
        let headers = kept.map(|(name, value)| (name.to_string(), self.redact_text(value.as_bytes()))).collect();
        Ok(Response { status: response.status().as_u16(), headers, body: self.redact(body).into() })
    }

    fn failure(&self, error: &reqwest::Error, host: &Host) -> Failure {
        let cause = std::iter::successors(Some(error as &dyn Error), |&cause| cause.source()).last().unwrap_or(error);
        match cause.downcast_ref() {
            Some(PrivateAddress(address)) => self.denied(format!(
                "tried to reach {host}, which leads to the private address {address}; --allow-host must name that too"
            )),
            None => Failure::Unreachable(self.redact_text(format!("could not reach {host}: {cause}").as_bytes())),
        }
    }

    fn denied(&self, what: String) -> Failure {
        Failure::Denied(self.redact_text(what.as_bytes()))
    }

    fn redact(&self, bytes: Vec<u8>) -> Vec<u8> {
        self.secrets.iter().fold(bytes, |bytes, secret| secret.redact(&bytes))
    }

    fn redact_text(&self, bytes: &[u8]) -> String {
        String::from_utf8_lossy(&self.redact(bytes.to_vec())).into_owned()
    }
}

fn redirect_target(response: &reqwest::Response) -> Option<Url> {
    let redirects = matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308);
    let location = response.headers().get(header::LOCATION).filter(|_| redirects)?;
    response.url().join(location.to_str().ok()?).ok()
}

impl Request {
    /// Changes the request as a browser would.
    fn follow(&mut self, status: StatusCode, target: Url) {
        if status == StatusCode::SEE_OTHER || (status.as_u16() < 303 && self.method == Method::POST) {
            (self.method, self.body) = (Method::GET, Bytes::new());
            self.headers.remove(header::CONTENT_TYPE);
        }
        if target.origin() != self.url.origin() {
            self.headers.remove(header::AUTHORIZATION);
            self.headers.remove(header::COOKIE);
        }
        self.url = target;
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is a private address")]
struct PrivateAddress(IpAddr);

/// The client connects to the very addresses that were checked, so a name can't change in between.
struct CheckedResolver(Arc<BTreeSet<Host>>);

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let hosts = self.0.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (allowed, refused): (Vec<SocketAddr>, Vec<_>) =
                found.partition(|address| host::allows_address(&hosts, address.ip()));
            match refused.iter().min() {
                Some(address) if allowed.is_empty() => Err(PrivateAddress(address.ip()).into()),
                _ => Ok(Box::new(allowed.into_iter()) as _),
            }
        })
    }
}
