//! What all outgoing HTTP shares.

use std::time::Duration;

use reqwest::header::{HeaderMap, LINK};
use url::{Host, Url};

/// A client builder with reviewbox's name and connection timeout.
pub fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("reviewbox/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(30))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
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
