//! How one model is reached: its address, its API and its credentials, from the models file and from variables.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use reqwest::header::{HeaderMap, HeaderValue};

use super::address::Address;
use super::credentials::{Credentials, Source};
use super::protocol::Protocol;
use super::providers;
use crate::services::net::is_loopback;
use crate::storage::environment;
use crate::values::words::hinted;

/// What a models file says about reaching a model.
#[derive(Clone, Default)]
pub struct Access {
    pub base_url: Option<String>,
    pub key: Option<Source>,
    pub headers: BTreeMap<String, Source>,
    pub api: Option<Protocol>,
    pub api_version: Option<String>,
}

pub struct Endpoint {
    pub protocol: Protocol,
    pub address: Address,
    pub credentials: Credentials,
    needs_key: bool,
}

impl Endpoint {
    pub fn find(provider: &str, model: &str, access: &Access) -> Result<Self> {
        let chosen = access.api.or((provider == "anthropic").then_some(Protocol::Anthropic));
        let parse = |base: &str| Address::parse(provider, base, chosen == Some(Protocol::Anthropic));
        let url_variables = providers::variables(provider, "BASE_URL");
        let set_url = if access.base_url.is_some() { None } else { environment::first_set(&url_variables)? };
        let mut address = match (&access.base_url, &set_url, providers::usual_address(provider)) {
            (Some(base), ..) => parse(base).context("its base_url is no use")?,
            (_, Some((name, base)), _) => parse(base).with_context(|| format!("{name} is no use"))?,
            (.., Some(base)) => parse(base)?,
            _ => {
                let known = providers::names().join(", ");
                let advice = format!("set {} to its address, or use one of {known}", url_variables[0]);
                return Err(hinted(anyhow!("the provider {provider} has no known address"), advice));
            }
        };
        let protocol = chosen.or(address.names).unwrap_or(Protocol::ChatCompletions);
        if provider == "azure" {
            let version = access.api_version.clone().or(environment::variable("OPENAI_API_VERSION")?);
            address = address.at_azure(model, version.as_deref());
        }
        let credentials =
            Credentials::find(provider, protocol == Protocol::Anthropic, access.key.as_ref(), &access.headers)?;
        let is_local = is_loopback(address.root());

        // A checked-out repository can bring a .env of its own.
        if let (Some((url_variable, _)), Some(place)) = (&set_url, &credentials.outside_dot_env)
            && !is_local
            && environment::of_process(url_variable)?.is_none()
        {
            let error = anyhow!("{url_variable} in .env would redirect a key that is not in .env ({place})");
            return Err(hinted(error, "set both in the environment, or both in .env"));
        }
        let needs_key = access.key.is_some() || (providers::is_hosted(provider) && !is_local);
        Ok(Self { protocol, address, credentials, needs_key })
    }

    pub fn headers(&self) -> Result<HeaderMap> {
        if self.needs_key && !self.credentials.has_key() {
            let advice = format!("set {} in the environment or in .env", self.credentials.key_place);
            return Err(hinted(anyhow!("it has no key"), advice));
        }
        let mut headers = self.credentials.headers()?;
        if self.protocol == Protocol::Anthropic {
            headers.entry("anthropic-version").or_insert(HeaderValue::from_static("2023-06-01"));
        }
        Ok(headers)
    }
}
