//! Where a model's requests go. People give more or less of the path, so what is missing is added.

use anyhow::{Context, Result, ensure};
use url::Url;

use super::protocol::Protocol;
use super::providers;
use crate::services::net;

pub struct Address {
    /// Up to the name of the API, as in `https://api.openai.com/v1`.
    root: Url,
    /// For Azure's dated API, which has it in the path.
    deployment: Option<String>,
    /// The API that the given address ended in.
    pub names: Option<Protocol>,
}

impl Address {
    pub fn parse(provider: &str, base: &str, is_anthropic: bool) -> Result<Self> {
        let mut root = Url::parse(base.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("it must be an address that begins with http:// or https://")?;
        ensure!(root.username().is_empty() && root.password().is_none(), "it must not hold a user name or password");
        let path = root.path().trim_end_matches('/');
        let names = Protocol::ALL.into_iter().find(|protocol| path.ends_with(protocol.path()));
        let path = path.trim_end_matches(names.map_or("", Protocol::path));
        // A file written for Gemini's own API names the right host with another path.
        let is_native = root.host_str() == Some("generativelanguage.googleapis.com") && !path.contains("/openai");
        let path = match providers::usual_address(provider).and_then(|address| Url::parse(address).ok()) {
            _ if is_anthropic => format!("{}/v1", path.trim_end_matches("/v1")),
            Some(usual) if path.is_empty() || is_native => usual.path().into(),
            _ => path.into(),
        };
        root.set_path(&path);
        Ok(Self { root, deployment: None, names })
    }

    /// With a date it is Azure's dated API, and otherwise `/openai/v1`.
    pub fn at_azure(mut self, model: &str, version: Option<&str>) -> Self {
        let path = self.root.path().trim_end_matches('/').to_owned();
        let (resource, rest) = path.rsplit_once("/openai").unwrap_or((&path, ""));
        let has_version = self.root.query_pairs().any(|(name, _)| name == "api-version");
        let version = version.filter(|version| version.starts_with(|c: char| c.is_ascii_digit()));
        if rest == "/v1" || !(has_version || version.is_some()) {
            self.root.set_path(&format!("{resource}/openai/v1"));
            return self;
        }
        self.root.set_path(&format!("{resource}/openai"));
        if let Some(version) = version.filter(|_| !has_version) {
            self.root.query_pairs_mut().append_pair("api-version", version);
        }
        Self { deployment: Some(rest.strip_prefix("/deployments/").unwrap_or(model).into()), ..self }
    }

    pub fn root(&self) -> &Url {
        &self.root
    }

    pub fn of(&self, protocol: Protocol) -> Url {
        match &self.deployment {
            Some(name) if protocol == Protocol::ChatCompletions => {
                self.at(["deployments", name, "chat", "completions"])
            }
            _ => self.at(protocol.path().split('/').skip(1)),
        }
    }

    pub fn at<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Url {
        net::under(&self.root, parts)
    }
}

/// Without the query, which may hold a secret.
pub fn shown(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}
