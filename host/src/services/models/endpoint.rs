//! Where a model's requests go, and the key that goes with them.

use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::providers::{self, Protocol};
use crate::services::net::is_loopback;
use crate::storage::environment;
use crate::values::words::hinted;

/// What a models file says about reaching a model.
#[derive(Clone, Default)]
pub struct Access {
    pub base_url: Option<String>,
    pub key: Option<KeySource>,
}

#[derive(Clone)]
pub enum KeySource {
    Written(String),
    Variable(String),
}

pub struct Endpoint {
    pub protocol: Protocol,
    pub url: Url,
    key: Option<String>,
    needs_key: bool,
    /// Where the key is or would be set, for messages.
    pub key_place: String,
}

impl Endpoint {
    pub fn find(provider: &str, access: &Access) -> Result<Self> {
        let url_variables = providers::variables(provider, "BASE_URL");
        let set_url = if access.base_url.is_some() { None } else { first_set(&url_variables)? };
        let url = match (&access.base_url, &set_url, providers::usual_address(provider)) {
            (Some(base), ..) => chat_url(provider, base).context("its base_url is no use")?,
            (_, Some((name, base)), _) => chat_url(provider, base).with_context(|| format!("{name} is no use"))?,
            (.., Some(base)) => chat_url(provider, base)?,
            _ => {
                let known = providers::names().join(", ");
                let advice = format!("set {} to its address, or use one of {known}", url_variables[0]);
                return Err(hinted(anyhow!("the provider {provider} has no known address"), advice));
            }
        };
        let (key, key_place) = find_key(provider, access.key.as_ref())?;

        // A checked-out repository can bring a .env of its own.
        if let Some((url_variable, _)) = &set_url
            && !is_loopback(&url)
            && environment::of_process(url_variable)?.is_none()
            && (matches!(access.key, Some(KeySource::Written(_))) || environment::of_process(&key_place)?.is_some())
        {
            let error = anyhow!("{url_variable} in .env would redirect a key that is not in .env ({key_place})");
            return Err(hinted(error, "set both in the environment, or both in .env"));
        }
        let needs_key = access.key.is_some() || (providers::is_hosted(provider) && !is_loopback(&url));
        Ok(Self { protocol: Protocol::of(provider), url, key, needs_key, key_place })
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    pub fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if self.protocol == Protocol::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let Some(key) = &self.key else {
            let advice = format!("set {} in the environment or in .env", self.key_place);
            return if self.needs_key { Err(hinted(anyhow!("it has no key"), advice)) } else { Ok(headers) };
        };
        if !key.chars().all(|c| c.is_ascii_graphic()) {
            let error = anyhow!("its key has a space or another character that no key has");
            return Err(hinted(error, format!("check {}", self.key_place)));
        }
        let (name, text) = match self.protocol {
            Protocol::Anthropic => (HeaderName::from_static("x-api-key"), key.clone()),
            Protocol::ChatCompletions => (AUTHORIZATION, format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(text)?;
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok(headers)
    }

    /// A server's words about an error, without the key.
    pub fn redact(&self, text: &str) -> String {
        const SHORTEST: usize = 4;
        match &self.key {
            Some(key) if key.len() >= SHORTEST => text.replace(key, "[key]"),
            _ => text.to_owned(),
        }
    }

    /// Takes the key out of a reply. A short key is a placeholder such as `none`, and an ordinary word.
    pub fn redact_reply(&self, reply: &mut Value) {
        const SHORTEST: usize = 8;
        match reply {
            _ if self.key.as_ref().is_none_or(|key| key.len() < SHORTEST) => {}
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_reply(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_reply(field)),
            _ => {}
        }
    }
}

impl fmt::Display for Endpoint {
    /// Without the query, which may hold a secret.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.url[..url::Position::AfterPath])
    }
}

fn find_key(provider: &str, source: Option<&KeySource>) -> Result<(Option<String>, String)> {
    let names = match source {
        Some(KeySource::Written(key)) => return Ok((Some(key.clone()), "api_key in the models file".into())),
        Some(KeySource::Variable(name)) => vec![name.clone()],
        None => providers::variables(provider, "API_KEY"),
    };
    Ok(first_set(&names)?.map_or_else(|| (None, names[0].clone()), |(name, key)| (Some(key), name)))
}

/// The name and value of the first variable that is set.
fn first_set(names: &[String]) -> Result<Option<(String, String)>> {
    for name in names {
        if let Some(value) = environment::variable(name)? {
            return Ok(Some((name.clone(), value)));
        }
    }
    Ok(None)
}

/// The address to post to. People give more or less of the path, so what is missing is added.
fn chat_url(provider: &str, base: &str) -> Result<Url> {
    let mut url = Url::parse(base.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .context("it must be an address that begins with http:// or https://")?;
    ensure!(url.username().is_empty() && url.password().is_none(), "it must not hold a user name or password");
    let path = url.path().trim_end_matches('/');
    let path = match Protocol::of(provider) {
        Protocol::Anthropic => format!("{}/v1/messages", path.trim_end_matches("/messages").trim_end_matches("/v1")),
        Protocol::ChatCompletions => {
            let usual = providers::usual_address(provider).and_then(|address| Url::parse(address).ok());
            // A file written for Gemini's own API names the right host with another path.
            let native = url.host_str() == Some("generativelanguage.googleapis.com") && !path.contains("/openai");
            let path = match &usual {
                Some(usual) if path.is_empty() || native => usual.path().trim_end_matches('/'),
                _ => path.trim_end_matches("/chat/completions"),
            };
            format!("{path}/chat/completions")
        }
    };
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_an_address() {
        let gemini = "https://generativelanguage.googleapis.com";
        for (provider, base, url) in [
            ("anthropic", "http://h", "http://h/v1/messages"),
            ("anthropic", "http://h/proxy/v1/", "http://h/proxy/v1/messages"),
            ("openai", "http://h/v1/", "http://h/v1/chat/completions"),
            ("openai", "http://h/d/chat/completions?api-version=1", "http://h/d/chat/completions?api-version=1"),
            ("ollama", "http://h:1", "http://h:1/v1/chat/completions"),
            ("deepseek", "http://h", "http://h/chat/completions"),
            ("openai_compatible", "http://h", "http://h/chat/completions"),
            ("google", &format!("{gemini}/v1beta"), &format!("{gemini}/v1beta/openai/chat/completions")),
        ] {
            assert_eq!(chat_url(provider, base).unwrap().as_str(), url);
        }
        for base in ["localhost:8080", "", "ftp://h", "http://user:secret@h"] {
            assert!(chat_url("openai", base).is_err(), "{base}");
        }
    }
}
