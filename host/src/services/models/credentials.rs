//! The key and the other headers that go with a model's requests. All are secret.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::providers;
use crate::storage::environment;
use crate::values::digest::Digest;
use crate::values::words::hinted;

const AZURE_TOKEN: &str = "AZURE_OPENAI_AD_TOKEN";
const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

#[derive(Clone)]
pub enum Source {
    Written(String),
    Variable(String),
}

pub struct Credentials {
    key: Option<String>,
    key_header: &'static str,
    /// Where the key is or would be set, for messages.
    pub key_place: String,
    others: HeaderMap,
    /// Where a secret is set, if one is set anywhere but in `.env`.
    pub outside_dot_env: Option<String>,
}

impl Credentials {
    pub fn find(
        provider: &str,
        is_anthropic: bool,
        key: Option<&Source>,
        headers: &BTreeMap<String, Source>,
    ) -> Result<Self> {
        let mut found = Self {
            key: None,
            key_header: if is_anthropic { "x-api-key" } else { "authorization" },
            key_place: "api_key in the models file".into(),
            others: HeaderMap::new(),
            outside_dot_env: None,
        };
        let usual = || -> Result<Source> {
            let mut names = providers::variables(provider, "API_KEY");
            let first = names[0].clone();
            names.splice(..0, (provider == "azure").then(|| AZURE_TOKEN.into()));
            Ok(Source::Variable(environment::first_set(&names)?.map_or(first, |(name, _)| name.into())))
        };
        let source = key.cloned().map_or_else(usual, Ok)?;
        if let Source::Variable(name) = &source {
            found.key_place.clone_from(name);
        }
        found.key = found.look_up(&source)?;
        if provider == "azure" && found.key_place != AZURE_TOKEN {
            found.key_header = "api-key";
        }
        found.add_headers(provider, headers)?;
        Ok(found)
    }

    /// Those of the models file win over those of the variables that the providers' own clients read.
    fn add_headers(&mut self, provider: &str, in_file: &BTreeMap<String, Source>) -> Result<()> {
        let account = [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")];
        for (name, variable) in account.into_iter().filter(|_| provider == "openai") {
            if let Some(value) = self.look_up(&Source::Variable(variable.into()))? {
                self.add_header(name, &value).with_context(|| format!("{variable} is no use"))?;
            }
        }
        for variable in providers::variables(provider, "CUSTOM_HEADERS") {
            let lines = self.look_up(&Source::Variable(variable.clone()))?.unwrap_or_default();
            for line in lines.lines().filter(|line| !line.trim().is_empty()) {
                let header = line.split_once(':').context("write `Name: value` on each line");
                let added = header.and_then(|(name, value)| self.add_header(name, value));
                added.with_context(|| format!("{variable} is no use"))?;
            }
        }
        for (name, source) in in_file {
            let value =
                self.look_up(source)?.with_context(|| format!("the variable for its header {name} is not set"))?;
            self.add_header(name, &value).with_context(|| format!("its header {name} is no use"))?;
        }
        Ok(())
    }

    fn add_header(&mut self, name: &str, value: &str) -> Result<()> {
        self.others.insert(HeaderName::try_from(name.trim())?, secret(value.trim())?);
        Ok(())
    }

    fn look_up(&mut self, source: &Source) -> Result<Option<String>> {
        let (value, outside) = match source {
            Source::Written(value) => (Some(value.clone()), Some("the models file".into())),
            Source::Variable(name) => {
                (environment::variable(name)?, environment::of_process(name)?.map(|_| name.clone()))
            }
        };
        self.outside_dot_env = self.outside_dot_env.take().or(outside);
        Ok(value)
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some() || KEY_HEADERS.iter().any(|name| self.others.contains_key(*name))
    }

    pub fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if let Some(key) = &self.key {
            if !key.chars().all(|c| c.is_ascii_graphic()) {
                let error = anyhow!("its key has a space or another character that no key has");
                return Err(hinted(error, format!("check {}", self.key_place)));
            }
            let scheme = if self.key_header == "authorization" { "Bearer " } else { "" };
            headers.insert(self.key_header, secret(&format!("{scheme}{key}"))?);
        }
        headers.extend(self.others.clone());
        Ok(headers)
    }

    /// The same for two models whose calls go on one account.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&self.secrets().collect::<Vec<_>>())
    }

    /// A server's words about an error, without the secrets.
    pub fn redact(&self, text: &str) -> String {
        self.redact_from(4, text)
    }

    /// Takes the secrets out of a reply. A short one is a placeholder such as `none`, and an ordinary word.
    pub fn redact_reply(&self, reply: &mut Value) {
        match reply {
            Value::String(text) => *text = self.redact_from(8, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_reply(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_reply(field)),
            _ => {}
        }
    }

    fn redact_from(&self, shortest: usize, text: &str) -> String {
        let secrets = self.secrets().filter(|secret| secret.len() >= shortest);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"))
    }

    fn secrets(&self) -> impl Iterator<Item = &str> {
        let values = self.others.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let bare = values.map(|value| value.trim_start_matches("Bearer ").trim_start_matches("Basic "));
        self.key.as_deref().into_iter().chain(bare)
    }
}

fn secret(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(text)?;
    value.set_sensitive(true);
    Ok(value)
}
