//! What all outgoing HTTP shares. Proxies come from `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`.

use std::error::Error;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Certificate;
use reqwest::header::{HeaderMap, LINK};
use url::{Host, Url};

use crate::storage::{environment, input};
use crate::values::words::one_line;

/// Not read from `.env`, which a checked-out repository can bring.
const CA_FILE: &str = "REVIEWBOX_CA_FILE";
/// Each takes a file descriptor.
const MOST_IDLE_CONNECTIONS: usize = 16;

/// A client builder with reviewbox's name, its connection timeout and the operator's certificate authorities.
pub fn client() -> reqwest::ClientBuilder {
    let authorities = authorities().inspect_err(|error| tracing::warn!("{}", one_line(error))).unwrap_or_default();
    reqwest::Client::builder()
        .user_agent(concat!("reviewbox/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(30))
        .pool_max_idle_per_host(MOST_IDLE_CONNECTIONS)
        .tls_certs_merge(authorities)
}

/// Those to trust besides the system's.
pub fn authorities() -> Result<Vec<Certificate>> {
    let Some(path) = environment::of_process(CA_FILE)? else { return Ok(Vec::new()) };
    let read = || {
        let certificates = Certificate::from_pem_bundle(input::read_text(path.as_ref())?.as_bytes())?;
        ensure!(!certificates.is_empty(), "{path} holds no certificate in PEM form");
        Ok(certificates)
    };
    read().with_context(|| format!("cannot use {CA_FILE}"))
}

/// What to change, if the error comes from this machine's set-up and no retry would help.
pub fn set_up_advice(error: &reqwest::Error) -> Option<&'static str> {
    causes(error).find_map(|cause| match cause.to_string().to_lowercase() {
        said if said.contains("unknownissuer") || said.contains("not trusted") => {
            Some("to trust a private certificate authority, set REVIEWBOX_CA_FILE to its PEM file")
        }
        said if said.contains("invalid peer certificate") => {
            Some("check the address, the server's certificate and this machine's clock")
        }
        said if said.contains("proxy auth") => Some(PROXY_ADVICE),
        _ => None,
    })
}

pub const PROXY_ADVICE: &str = "check the user name and password in HTTPS_PROXY or HTTP_PROXY";

pub fn is_out_of_files(error: &reqwest::Error) -> bool {
    causes(error).any(|cause| cause.to_string().contains("Too many open files"))
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A header's text, without surrounding space.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// `root` with more segments. Each is escaped, slashes too, so one that a server chose leads nowhere else.
pub fn under<'a>(root: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = root.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// The address that a `Link` header gives for the next page.
pub fn next_page(headers: &HeaderMap) -> Option<&str> {
    let values = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let mut links = values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, relation)| relation.replace('"', "").contains("rel=next")).map(|(address, _)| address)
}

/// The body, or None as soon as it is over `largest` bytes.
pub async fn read_body(response: &mut reqwest::Response, largest: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > largest {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}
