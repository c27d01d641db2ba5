//! Checks of the set-up, outside a run: which keys are set, and whether a model answers.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::address::shown;
use super::call::Caller;
use super::credentials::Credentials;
use super::endpoint::{Access, Endpoint};
use super::{ChatRequest, Model, Reply, providers};
use crate::values::digest::Digest;

/// Each hosted provider, with the variable that holds its key if one is set. No call is made.
pub fn keys() -> impl Iterator<Item = (&'static str, Result<Option<String>>)> {
    // `google` is another name for `gemini`.
    let hosted = providers::names().into_iter().filter(|name| providers::is_hosted(name) && *name != "google");
    hosted.map(|provider| (provider, key(provider).with_context(|| format!("cannot use {provider}"))))
}

fn key(provider: &str) -> Result<Option<String>> {
    if !Credentials::find(provider, false, None, &BTreeMap::new())?.has_key() {
        return Ok(None);
    }
    let endpoint = Endpoint::find(provider, "", &Access::default())?;
    endpoint.headers()?;
    Ok(Some(endpoint.credentials.key_place))
}

impl Model {
    /// Where its requests go, and with which key, in words that hold no secret.
    pub fn route(&self) -> String {
        let Endpoint { address, credentials, .. } = &self.0.endpoint;
        let key = if credentials.has_key() { &credentials.key_place } else { "no key" };
        format!("at {}, with {key}", shown(address.root()))
    }

    /// Makes one small call, which is paid for.
    pub async fn greet(&self) -> Result<Reply> {
        let request = json!({"messages": [{"role": "user", "content": "Say OK."}], "max_tokens": 16});
        let request = ChatRequest::parse(&request.to_string()).map_err(|cause| anyhow!(cause))?;
        let (activity, stop, budgets, batches) = Default::default();
        Ok(self.call(&request, &Caller { activity, stop, budgets, batches, key: Digest::of("") }).await.result?)
    }
}
