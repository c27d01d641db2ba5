//! Which models a run asks for, and the [`Model`]s that this comes to.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::endpoint::Endpoint;
use super::file::{Description, ModelsFile};
use super::line::Providers;
use super::model::{Facts, Learnt, Model, Patience, Shared};
use super::price::Price;
use super::throttle::Limits;
use super::{providers, table};
use crate::values::digest::Digest;
use crate::values::identity::ModelIdentity;
use crate::values::words::hinted;

const ALL: &str = "all";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    pub models: Option<PathBuf>,
    pub model: Vec<String>,
    pub judge_model: Option<String>,
    pub context_model: Option<String>,
    pub price: Vec<(String, Price)>,
    pub provider_concurrency: Vec<Limit>,
    pub requests_per_minute: Vec<Limit>,
    pub retries: Option<u32>,
    pub request_timeout: Option<Duration>,
    pub batch: bool,
}

pub struct Chosen {
    pub reviewers: Vec<Model>,
    pub judge: Option<Model>,
    /// For context strategies.
    pub context: Option<Model>,
    /// The models file's `defaults.configs`.
    pub default_contexts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub provider: Option<String>,
    pub most: NonZeroU32,
}

/// The fault, if any, of each account that a run's models use.
type Accounts = BTreeMap<Digest, Arc<OnceLock<String>>>;

impl ModelSpec {
    /// A missing key is no error here, since a dry run needs none: see [`Model::check_key`].
    pub fn resolve_with(&self, shared: &Providers) -> Result<Chosen> {
        let context_id = self.context_model.as_deref().map(str::trim);
        let file = self.models.as_deref().map(ModelsFile::read).transpose()?.unwrap_or_default();
        let judge_id = self.judge_model.as_deref().map(str::trim).or(file.default_judge.as_deref());
        let reviewer_ids = self.reviewer_ids(&file, judge_id)?;

        let mut accounts = Accounts::new();
        let mut models = BTreeMap::new();
        for id in reviewer_ids.iter().copied().chain(judge_id).chain(context_id) {
            models.insert(id, self.build(id, &file, shared, &mut accounts)?);
        }
        self.check_names(&file, &models)?;
        for (id, _) in
            models.iter().filter(|(_, model)| self.batch && !providers::has_batches(&model.0.identity.provider))
        {
            tracing::warn!("--batch is for OpenAI and Anthropic, so {id} is called as usual, at the full price");
        }
        Ok(Chosen {
            reviewers: reviewer_ids.iter().map(|id| models[id].clone()).collect(),
            judge: judge_id.map(|id| models[id].clone()),
            context: context_id.map(|id| models[id].clone()),
            default_contexts: file.default_contexts.clone(),
        })
    }

    fn reviewer_ids<'a>(&'a self, file: &'a ModelsFile, judge: Option<&str>) -> Result<Vec<&'a str>> {
        let reviewers = file.models.iter().filter(|(_, model)| !model.is_judge).map(|(id, _)| id.as_str());
        let all: Vec<&str> =
            reviewers.filter(|&id| ![judge, file.default_judge.as_deref()].contains(&Some(id))).collect();
        let mut ids = Vec::new();
        for given in self.model.iter().map(|id| id.trim()) {
            if given == ALL && all.is_empty() {
                let advice = "give `--models FILE` with at least one model besides the judge";
                return Err(hinted(anyhow!("`--model all` names no model"), advice));
            }
            for id in if given == ALL { all.clone() } else { vec![given] } {
                if !ids.contains(&id) {
                    ids.push(id);
                }
            }
        }
        Ok(ids)
    }

    fn build(&self, id: &str, file: &ModelsFile, shared: &Providers, accounts: &mut Accounts) -> Result<Model> {
        let description = self.describe(id, file)?;
        let facts = self.facts(id, &description);
        let Description { provider, name, access, .. } = description;
        let endpoint =
            Endpoint::find(&provider, &name, &access).with_context(|| format!("cannot use the model {id}"))?;
        let in_file = file.provider(&provider).limits;
        let limits = Limits {
            concurrency: limit_for(&self.provider_concurrency, &provider).or(in_file.concurrency),
            requests_per_minute: limit_for(&self.requests_per_minute, &provider).or(in_file.requests_per_minute),
        };
        let root = endpoint.address.root();
        let account = Digest::of_json(&(&provider, root, endpoint.credentials.digest()));
        Ok(Model(Arc::new(Shared {
            line: shared.line(&provider, root, limits),
            account_fault: accounts.entry(account).or_default().clone(),
            identity: ModelIdentity { id: id.into(), provider, name },
            endpoint,
            facts,
            patience: Patience { retries: self.retries.unwrap_or(6), timeout: self.request_timeout },
            learnt: Learnt::default(),
        })))
    }

    /// `--price` wins over the models file, and that over the table.
    fn facts(&self, id: &str, model: &Description) -> Facts {
        let listing = table::find(&model.provider, &model.name);
        let listed = listing.as_ref().map(table::Listing::price);
        let anthropics = Price { input: 1.0, cache_read: Some(0.1), cache_write: Some(1.25), ..Price::default() };
        let usual = listed.or(providers::caches_on_request(&model.provider, &model.name).then_some(anthropics));
        let flagged = self.price.iter().rfind(|(priced, _)| priced == id).map(|(_, price)| (*price, "--price"));
        let given = flagged.or(model.price.map(|price| (price, "the models file")));
        let given = given.map(|(price, source)| (price.with_cache_like(usual.unwrap_or_default()), source));
        Facts {
            price: given.or(listed.map(|price| (price, table::source()))),
            max_output: model.max_output.or(listing.map(|listing| listing.max_output)),
            max_output_is_chosen: model.max_output.is_some(),
        }
    }

    fn describe(&self, id: &str, file: &ModelsFile) -> Result<Description> {
        if let Some(model) = file.models.get(id) {
            return Ok(model.clone());
        }
        let bare = || providers::of_model(id).filter(|_| self.models.is_none()).map(|provider| (provider, id));
        let named = id.split_once('/').filter(|(provider, name)| !provider.is_empty() && !name.is_empty());
        let Some((provider, name)) = named.or_else(bare) else {
            let ids: Vec<&str> = file.models.keys().map(String::as_str).collect();
            let advice = match &self.models {
                Some(path) if !ids.is_empty() => format!("{} has {}", path.display(), ids.join(", ")),
                _ => "write `provider/name`, such as openai/gpt-4o-mini, or give `--models FILE`".into(),
            };
            return Err(hinted(anyhow!("there is no model {id:?}"), advice));
        };
        let provider = providers::canonical(provider);
        let access = file.provider(&provider).access;
        Ok(Description { provider, name: name.into(), access, price: None, max_output: None, is_judge: false })
    }

    /// A misspelt name would leave a price or a limit unused without a word.
    fn check_names(&self, file: &ModelsFile, models: &BTreeMap<&str, Model>) -> Result<()> {
        for (id, _) in &self.price {
            let known = models.contains_key(id.as_str()) || file.models.contains_key(id);
            ensure!(known, "--price names {id}, which is not one of this run's models");
        }
        let limits = self.provider_concurrency.iter().chain(&self.requests_per_minute);
        for provider in limits.filter_map(|limit| limit.provider.as_ref()) {
            let known = providers::usual_address(provider).is_some()
                || models.values().any(|model| model.identity().provider == *provider)
                || file.models.values().any(|model| model.provider == *provider);
            ensure!(known, "a limit names the provider {provider}, which none of this run's models has");
        }
        Ok(())
    }
}

/// A limit that names the provider wins over one for all.
fn limit_for(limits: &[Limit], provider: &str) -> Option<NonZeroU32> {
    let last = |name: Option<&str>| limits.iter().rfind(|limit| limit.provider.as_deref() == name);
    last(Some(provider)).or(last(None)).map(|limit| limit.most)
}
