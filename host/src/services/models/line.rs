//! The way to one provider at one address, which all its models share: the connections and the throttle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::address::shown;
use super::fault::{Fault, Kind};
use super::throttle::{Limits, Throttle};
use crate::services::net;

pub const LARGEST_REPLY: usize = 8 << 20;
/// A connection that ends this soon, without a word, was stale or turned away. No model has worked on it.
const AT_ONCE: Duration = Duration::from_secs(1);

/// What the runs of one process share: each provider's connections and throttle.
#[derive(Default)]
pub struct Providers(Mutex<BTreeMap<String, Arc<Line>>>);

impl Providers {
    pub(super) fn line(&self, provider: &str, root: &Url, limits: Limits) -> Arc<Line> {
        let new = || Line { root: root.clone(), throttle: Throttle::new(limits), client: Mutex::default() }.into();
        self.0.lock().entry(format!("{provider} {} {limits:?}", shown(root))).or_insert_with(new).clone()
    }
}

pub struct Line {
    root: Url,
    pub throttle: Throttle,
    client: Mutex<Option<Client>>,
}

impl Line {
    /// Made on first use, since loading the system's certificates takes a while.
    pub fn client(&self) -> Result<Client, Fault> {
        let mut made = self.client.lock();
        if let Some(client) = &*made {
            return Ok(client.clone());
        }
        // A redirect would take the key and the code under review somewhere else.
        let builder = net::client().redirect(reqwest::redirect::Policy::none());
        let builder = match (net::is_loopback(&self.root), self.root.scheme()) {
            (true, "http") => builder.no_proxy().tls_certs_only([]),
            (true, _) => builder.no_proxy(),
            (false, _) => builder,
        };
        Ok(made.insert(builder.build().map_err(|error| self.broken(error, false))?).clone())
    }

    /// The JSON of a success. `sent` is the body, whose words an error may quote.
    pub async fn json(&self, request: RequestBuilder, sent: &[u8]) -> Result<Value, Fault> {
        self.read(self.send(request).await?, sent).await
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let started = Instant::now();
        request.send().await.map_err(|error| {
            let arrived = error.is_timeout() || started.elapsed() > AT_ONCE;
            self.broken(error, arrived)
        })
    }

    pub async fn read(&self, mut response: Response, sent: &[u8]) -> Result<Value, Fault> {
        let succeeded = response.status().is_success();
        let bytes =
            net::read_body(&mut response, LARGEST_REPLY).await.map_err(|error| self.broken(error, succeeded))?;
        let Some(bytes) = bytes else {
            let kind = if succeeded { Kind::Oversize } else { Kind::Outage };
            let cause = format!("the reply is over {} MiB", LARGEST_REPLY >> 20);
            return Err(Fault { may_be_billed: succeeded, ..Fault::new(kind, cause) });
        };
        let text = String::from_utf8_lossy(&bytes);
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        match Fault::reported(response.status().as_u16(), response.headers(), &text, &body, sent) {
            Some(fault) => Err(fault),
            None if body.is_null() => Err(Fault::new(Kind::Outage, format!("the reply is not JSON: {text}"))),
            None => Ok(body),
        }
    }

    pub fn broken(&self, error: reqwest::Error, arrived: bool) -> Fault {
        let address = shown(&self.root);
        let connected = !error.is_connect() && !error.is_builder();
        let kind = match net::set_up_advice(&error) {
            Some(advice) => Kind::Unreachable(advice),
            None if net::is_out_of_files(&error) => Kind::OutOfFiles,
            None if error.is_timeout() && connected => Kind::TimedOut,
            None => Kind::Outage,
        };
        let error = anyhow::Error::new(error.without_url());
        let cause = match kind {
            Kind::TimedOut => format!("{address} did not answer in time"),
            _ if connected => format!("lost the connection to {address}: {}", error.root_cause()),
            _ => format!("cannot reach {address}: {}", error.root_cause()),
        };
        Fault { may_be_billed: arrived && connected, ..Fault::new(kind, cause) }
    }
}
