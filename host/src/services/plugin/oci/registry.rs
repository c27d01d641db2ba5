//! The few calls of the OCI distribution API that an artifact or an image needs.
//!
//! The registry may be a stranger's, so every reply is read up to a bound. `oci-client` reads
//! manifests, tokens and errors whole, which is why it isn't used.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use regex::Regex;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder, Response, StatusCode, redirect};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use url::Url;

use super::artifact::MANIFEST_TYPE;
use super::credentials::{self, Credentials, how_to_log_in};
use super::reference::Reference;
use crate::services::net::{self, is_loopback};
use crate::values::digest::Digest;
use crate::values::progress::Progress;
use crate::values::words::hinted;

/// The distribution specification lets a registry refuse anything larger.
pub const LARGEST_MANIFEST: u64 = 4 << 20;
/// For a token or an error.
const LARGEST_MESSAGE: u64 = 256 << 10;
const MOST_REDIRECTS: usize = 10;
const LONGEST_REQUEST: Duration = Duration::from_secs(1800);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Those of container images.
const OTHER_MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Pull,
    Push,
}

enum Login {
    Basic(String, String),
    Token(String),
}

/// One repository of one registry.
pub struct Registry<'a> {
    reference: &'a Reference,
    access: Access,
    url: Url,
    client: Client,
    login: Option<Login>,
}

impl<'a> Registry<'a> {
    pub fn new(reference: &'a Reference, access: Access) -> Result<Self> {
        let url = reference.url()?;
        let home = url.clone();
        let mut client = client(&url).redirect(redirect::Policy::custom(move |attempt| {
            match check_destination(&home, attempt.url()) {
                Ok(()) if attempt.previous().len() <= MOST_REDIRECTS => attempt.follow(),
                Ok(()) => attempt.error("the registry redirects too often"),
                Err(error) => attempt.error(error),
            }
        }));
        // An upload is silent for as long as it takes.
        if access == Access::Pull {
            client = client.read_timeout(LONGEST_SILENCE);
        }
        Ok(Self { reference, access, url, client: client.build()?, login: None })
    }

    /// The one with this digest, or else the one that the reference's tag names.
    pub async fn manifest(&mut self, pin: Option<&Digest>) -> Result<Vec<u8>> {
        let request = self.client.get(self.manifest_url(pin)?);
        let response = self.call(request.header(ACCEPT, format!("{MANIFEST_TYPE}, {OTHER_MANIFEST_TYPES}"))).await?;
        let manifest = read(response, LARGEST_MANIFEST).await.context("cannot download its manifest")?;
        let digest = Digest::of(&manifest);
        ensure!(
            pin.is_none_or(|pin| *pin == digest),
            "the registry sent a manifest whose digest is sha256:{digest}, not the one pinned"
        );
        Ok(manifest)
    }

    /// After an error, what was written is not to be used.
    pub async fn blob(&mut self, digest: &Digest, size: u64, to: &mut impl Write) -> Result<()> {
        let response = self.call(self.client.get(self.url.join(&format!("blobs/sha256:{digest}"))?)).await?;
        let (bar, mut hasher) = (Progress::of_bytes(self.reference.name(), size), Sha256::new());
        let take = |chunk: &[u8]| {
            bar.inc(chunk.len() as u64);
            hasher.update(chunk);
            to.write_all(chunk)
        };
        read_in_pieces(response, size, take).await.context("cannot download a layer")?;
        ensure!(Digest::from(hasher) == *digest, "the registry sent a layer that does not match its digest");
        Ok(())
    }

    pub async fn put_blob(&mut self, blob: Bytes) -> Result<()> {
        let digest = format!("sha256:{}", Digest::of(&blob));
        if self.send(self.client.head(self.url.join(&format!("blobs/{digest}"))?)).await?.status().is_success() {
            return Ok(());
        }
        // Some registries refuse a POST that gives no length.
        let start = self.client.post(self.url.join("blobs/uploads/")?).header(CONTENT_LENGTH, 0);
        let started = self.call(start).await?;
        let location = net::header(started.headers(), "location");
        let mut url = started.url().join(location.context("the registry gave no address for the upload")?)?;
        check_destination(&self.url, &url)?;
        url.query_pairs_mut().append_pair("digest", &digest);
        self.call(self.client.put(url).header(CONTENT_TYPE, "application/octet-stream").body(blob)).await.map(drop)
    }

    pub async fn put_manifest(&mut self, manifest: Vec<u8>) -> Result<()> {
        let request = self.client.put(self.manifest_url(None)?).header(CONTENT_TYPE, MANIFEST_TYPE).body(manifest);
        self.call(request).await.map(drop)
    }

    fn manifest_url(&self, pin: Option<&Digest>) -> Result<Url> {
        let name = pin.map_or_else(|| self.reference.tag.clone(), |digest| format!("sha256:{digest}"));
        Ok(self.url.join(&format!("manifests/{name}"))?)
    }

    async fn call(&mut self, request: RequestBuilder) -> Result<Response> {
        let response = self.send(request).await?;
        self.require_success(response).await
    }

    /// Logs in and sends again when the registry itself asks, and not a host that it redirected to.
    async fn send(&mut self, request: RequestBuilder) -> Result<Response> {
        let again = request.try_clone().context("the request cannot be repeated")?;
        let response = self.send_once(request).await?;
        if response.status() != StatusCode::UNAUTHORIZED || response.url().origin() != self.url.origin() {
            return Ok(response);
        }
        let challenge = net::header(response.headers(), "www-authenticate");
        self.login = self.log_in(challenge.unwrap_or_default()).await?;
        if self.login.is_some() { self.send_once(again).await } else { Ok(response) }
    }

    async fn send_once(&self, request: RequestBuilder) -> Result<Response> {
        let request = request.build()?;
        let login = self.login.as_ref().filter(|_| request.url().origin() == self.url.origin());
        let request = RequestBuilder::from_parts(self.client.clone(), request);
        let request = match login {
            Some(Login::Basic(username, password)) => request.basic_auth(username, Some(password)),
            Some(Login::Token(token)) => request.bearer_auth(token),
            None => request,
        };
        let response = request.send().await.map_err(unreached);
        response.with_context(|| format!("cannot reach {}", self.reference.host))
    }

    async fn log_in(&self, challenge: &str) -> Result<Option<Login>> {
        let credentials = credentials::find(&self.reference.host)?;
        if !challenge.to_ascii_lowercase().starts_with("bearer") {
            let Some(Credentials::UsernamePassword(username, password)) = credentials else { return Ok(None) };
            return Ok(Some(Login::Basic(username, password)));
        }
        let realm = parameter(challenge, "realm").and_then(|realm| Url::parse(realm).ok());
        let realm = realm.context("the registry asks for a token, but not from where")?;
        check_destination(&self.url, &realm)?;
        let actions = if self.access == Access::Push { "pull,push" } else { "pull" };
        let scope = format!("repository:{}:{actions}", self.reference.repository);
        let query = [("scope", Some(&*scope)), ("service", parameter(challenge, "service"))];
        let request = match credentials {
            // It is an OAuth refresh token. A redirect would send the form on, so none is followed.
            Some(Credentials::IdentityToken(token)) => {
                let grant = [("grant_type", "refresh_token"), ("refresh_token", &token), ("client_id", "reviewbox")];
                let form = [&query[..], &grant.map(|(name, value)| (name, Some(value)))].concat();
                client(&self.url).redirect(redirect::Policy::none()).build()?.post(realm).form(&form)
            }
            Some(Credentials::UsernamePassword(username, password)) => {
                self.client.get(realm).query(&query).basic_auth(username, Some(password))
            }
            None => self.client.get(realm).query(&query),
        };
        let response = request.send().await.map_err(unreached).context("cannot reach the registry's token service")?;
        let reply = read_json(self.require_success(response).await?).await;
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        Ok(Some(Login::Token(token.context("the registry's token service gave no token")?.to_owned())))
    }

    async fn require_success(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let reply = read_json(response).await;
        let reason =
            reply["errors"][0]["message"].as_str().map(|reason| format!(": {reason:.300}")).unwrap_or_default();
        let error = anyhow!("{} answered {status}{reason}", self.reference.host);
        Err(match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => hinted(error, how_to_log_in(&self.reference.host)),
            StatusCode::NOT_FOUND => hinted(error, "check the repository, and the tag or digest"),
            _ => error,
        })
    }
}

fn client(registry: &Url) -> reqwest::ClientBuilder {
    let client = net::client().timeout(LONGEST_REQUEST);
    if is_loopback(registry) { client.no_proxy() } else { client }
}

/// A signed address is as good as a password, so no error may show one.
fn unreached(error: reqwest::Error) -> anyhow::Error {
    match net::set_up_advice(&error) {
        Some(advice) => hinted(error.without_url(), advice),
        None => error.without_url().into(),
    }
}

/// Plain http never leaves this machine, and a registry elsewhere can't point into it.
fn check_destination(registry: &Url, next: &Url) -> Result<()> {
    let allowed = if is_loopback(next) { is_loopback(registry) } else { next.scheme() == "https" };
    ensure!(
        allowed,
        "the registry points to {}, which is not a remote https host",
        next.origin().ascii_serialization()
    );
    Ok(())
}

/// One value in a challenge such as `Bearer realm="https://acme.test/token",service=acme`.
fn parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    let found = Regex::new(&format!(r#"(?i)[ ,]{name}\s*=\s*(?:"([^"]*)"|([^\s,]+))"#)).ok()?.captures(challenge)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

async fn read_in_pieces(
    mut response: Response,
    max_bytes: u64,
    mut take: impl FnMut(&[u8]) -> std::io::Result<()>,
) -> Result<()> {
    let mut length = 0;
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        length += chunk.len() as u64;
        ensure!(length <= max_bytes, "the registry sent more than {max_bytes} bytes");
        take(&chunk)?;
    }
    Ok(())
}

async fn read(response: Response, max_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    read_in_pieces(response, max_bytes, |chunk| bytes.write_all(chunk)).await.map(|()| bytes)
}

/// Null for a reply that is too long or not JSON.
async fn read_json(response: Response) -> Value {
    let bytes = read(response, LARGEST_MESSAGE).await.unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registry_cannot_point_to_plain_http_or_into_this_machine() {
        for (registry, next, allowed) in [
            ("https://a.test", "https://b.test/blob", true),
            ("https://a.test", "http://a.test/blob", false),
            ("https://a.test", "http://localhost:1/", false),
            ("https://a.test", "https://127.0.0.1:1/", false),
            ("http://localhost:1", "http://127.0.0.1:2/token", true),
            ("http://localhost:1", "http://b.test/token", false),
        ] {
            let checked = check_destination(&registry.parse().unwrap(), &next.parse().unwrap());
            assert_eq!(checked.is_ok(), allowed, "{registry} to {next}");
        }
    }

    #[test]
    fn reads_a_challenge() {
        let challenge = r#"Bearer scope="repository:a:pull,push", Realm="https://a.test/token?x=1",service=a.test"#;
        assert_eq!(parameter(challenge, "realm"), Some("https://a.test/token?x=1"));
        assert_eq!(parameter(challenge, "service"), Some("a.test"));
        assert_eq!(parameter(challenge, "error"), None);
    }
}
