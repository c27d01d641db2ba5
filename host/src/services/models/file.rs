//! The models file: the reference harness's YAML, with limits per provider as well.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::credentials::Source;
use super::endpoint::Access;
use super::price::Price;
use super::protocol::Protocol;
use super::providers;
use super::throttle::Limits;
use crate::storage::input;
use crate::values::words::hinted;

#[derive(Default)]
pub struct ModelsFile {
    providers: BTreeMap<String, Provider>,
    /// Judges too.
    pub models: BTreeMap<String, Description>,
    pub default_judge: Option<String>,
    pub default_contexts: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Provider {
    pub access: Access,
    pub limits: Limits,
}

/// One model, before any variable is looked up.
#[derive(Clone)]
pub struct Description {
    pub provider: String,
    pub name: String,
    pub access: Access,
    pub price: Option<Price>,
    pub max_output: Option<u64>,
    pub is_judge: bool,
}

impl ModelsFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&input::read_text(path)?).with_context(|| format!("cannot use the models file {}", path.display()))
    }

    pub fn provider(&self, name: &str) -> Provider {
        self.providers.get(name).cloned().unwrap_or_default()
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        // A snippet of the file could show a key.
        let options = serde_saphyr::options! { with_snippet: false };
        let raw: RawFile = serde_saphyr::from_str_with_options::<Option<_>>(text, options)?.unwrap_or_default();
        let mut file = Self::default();
        for (name, provider) in raw.providers.unwrap_or_default() {
            let provider = provider.unwrap_or_default();
            let access = provider.access(&Access::default()).with_context(|| format!("providers.{name}"))?;
            file.providers.insert(providers::canonical(&name), Provider { access, limits: provider.limits() });
        }
        let judges = raw.judge.unwrap_or_default();
        let only_judge = judges.keys().next().filter(|_| judges.len() == 1).cloned();
        for (section, models) in [("models", raw.models.unwrap_or_default()), ("judge", judges)] {
            for (id, model) in models {
                let model = file.describe(&model).with_context(|| format!("{section}.{id}"))?;
                let is_same = |first: &Description| (&first.provider, &first.name) == (&model.provider, &model.name);
                ensure!(
                    file.models.get(&id).is_none_or(is_same),
                    "models.{id} and judge.{id} are different models; give each its own id"
                );
                file.models.entry(id).or_insert(model).is_judge |= section == "judge";
            }
        }
        ensure!(!file.models.is_empty() || !file.providers.is_empty(), "it has no `models`, `judge` or `providers`");

        let defaults = raw.defaults.unwrap_or_default();
        if defaults.batch_api == Some(true) {
            tracing::warn!("batch_api in the models file is ignored; only `--batch` sends calls in batches");
        }
        file.default_judge = filled(&defaults.judge_model).or(only_judge);
        file.default_contexts = match defaults.configs {
            Some(Names::List(names)) => names,
            Some(Names::Text(text)) => text.replace(',', " ").split_whitespace().map(Into::into).collect(),
            None => Vec::new(),
        };
        Ok(file)
    }

    fn describe(&self, model: &RawItem) -> Result<Description> {
        let provider = providers::canonical(&filled(&model.provider).context("it has no `provider`")?);
        ensure!(model.limits() == Limits::default(), "limits belong under providers.{provider}");
        let cache = [&model.cost_cache_read_per_mtok, &model.cost_cache_write_per_mtok].map(Option::as_deref);
        let price = match (&model.cost_input_per_mtok, &model.cost_output_per_mtok) {
            (Some(input), Some(output)) => Some(Price::parse(input, output, cache)?),
            (None, None) if cache == [None; 2] => None,
            _ => bail!("it needs both cost_input_per_mtok and cost_output_per_mtok, or no price at all"),
        };
        Ok(Description {
            name: filled(&model.model).context("it has no `model`")?,
            access: model.access(&self.provider(&provider).access)?,
            provider,
            price,
            max_output: model.max_output_tokens.map(NonZeroU64::get),
            is_judge: false,
        })
    }
}

#[derive(Default, Deserialize)]
struct RawFile {
    defaults: Option<RawDefaults>,
    providers: Option<BTreeMap<String, Option<RawItem>>>,
    models: Option<BTreeMap<String, RawItem>>,
    judge: Option<BTreeMap<String, RawItem>>,
}

#[derive(Default, Deserialize)]
struct RawDefaults {
    judge_model: Option<String>,
    configs: Option<Names>,
    batch_api: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of contexts, such as [A, B, C]")]
enum Names {
    List(Vec<String>),
    Text(String),
}

/// A provider or a model. Other keys, such as `tier` and `note`, are the author's own.
#[derive(Default, Deserialize)]
struct RawItem {
    provider: Option<String>,
    model: Option<String>,
    base_url: Option<String>,
    api_key: Option<String>,
    api_key_env: Option<String>,
    cost_input_per_mtok: Option<String>,
    cost_output_per_mtok: Option<String>,
    cost_cache_read_per_mtok: Option<String>,
    cost_cache_write_per_mtok: Option<String>,
    max_output_tokens: Option<NonZeroU64>,
    api: Option<Protocol>,
    api_version: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    headers_env: Option<BTreeMap<String, String>>,
    concurrency: Option<NonZeroU32>,
    requests_per_minute: Option<NonZeroU32>,
}

impl RawItem {
    fn access(&self, inherited: &Access) -> Result<Access> {
        let key = match (filled(&self.api_key), filled(&self.api_key_env)) {
            (Some(key), _) => Some(Source::Written(key)),
            (None, Some(name)) if is_variable_name(&name) => Some(Source::Variable(name)),
            // Not quoted, as it is probably the key itself.
            (None, Some(_)) => {
                let advice = "name the variable that holds the key, such as OPENAI_API_KEY";
                return Err(hinted(anyhow!("its api_key_env is not the name of a variable"), advice));
            }
            (None, None) => inherited.key.clone(),
        };
        let mut headers = inherited.headers.clone();
        for (name, value) in self.headers.iter().flatten() {
            headers.insert(name.to_lowercase(), Source::Written(value.clone()));
        }
        for (name, variable) in self.headers_env.iter().flatten() {
            ensure!(is_variable_name(variable), "its headers_env.{name} is not the name of a variable");
            headers.insert(name.to_lowercase(), Source::Variable(variable.clone()));
        }
        Ok(Access {
            base_url: filled(&self.base_url).or_else(|| inherited.base_url.clone()),
            key,
            headers,
            api: self.api.or(inherited.api),
            api_version: filled(&self.api_version).or_else(|| inherited.api_version.clone()),
        })
    }

    fn limits(&self) -> Limits {
        Limits { concurrency: self.concurrency, requests_per_minute: self.requests_per_minute }
    }
}

/// Some keys are only letters, digits and `_` too, but they are long and mix the two cases.
fn is_variable_name(text: &str) -> bool {
    let mixed = text.contains(char::is_lowercase) && text.contains(char::is_uppercase);
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !(mixed && text.len() >= 32)
}

fn filled(text: &Option<String>) -> Option<String> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::words::one_line;

    #[test]
    fn a_model_overrides_its_provider() {
        let file = ModelsFile::parse(
            "defaults: {configs: 'A, C'}
providers:
  OpenAI: {base_url: 'http://a', api_key: written, requests_per_minute: 30}
  groq:
models:
  plain: &plain {provider: openai, model: 4.10, tier: budget, cost_input_per_mtok: 2, cost_output_per_mtok: '$1.5'}
  own: {<<: *plain, base_url: 'http://b', api_key_env: MINE}
judge:
  wise: {provider: groq, model: big}",
        )
        .unwrap();
        let (plain, own) = (&file.models["plain"], &file.models["own"]);
        assert_eq!((plain.name.as_str(), plain.access.base_url.as_deref()), ("4.10", Some("http://a")));
        assert_eq!(plain.price.unwrap().cost(1_000_000, 2_000_000), 5.0);
        assert!(matches!(&plain.access.key, Some(Source::Written(key)) if key == "written"));
        assert!(matches!(&own.access.key, Some(Source::Variable(name)) if name == "MINE"));
        assert_eq!(own.access.base_url.as_deref(), Some("http://b"));
        assert_eq!(file.provider("openai").limits.requests_per_minute, NonZeroU32::new(30));
        assert_eq!(file.default_judge.as_deref(), Some("wise"));
        assert_eq!(file.default_contexts, ["A", "C"]);
    }

    #[test]
    fn errors_name_the_place_and_never_a_key() {
        for (text, cause) in [
            ("", "no `models`"),
            ("models:\n  a: {model: x}", "models.a: it has no `provider`"),
            ("judge:\n  a: {provider: x}", "judge.a: it has no `model`"),
            ("models:\n  a: {provider: x, model: y, cost_input_per_mtok: 1}", "needs both"),
            ("models:\n  a: {provider: x, model: y, cost_input_per_mtok: -1, cost_output_per_mtok: 1}", "not a price"),
            ("models:\n  a: {provider: x, model: y, concurrency: 1}", "under providers.x"),
            ("models:\n  a: {provider: x, model: y}\n  a: {provider: x, model: z}", "line 3"),
            ("models:\n  a: {provider: x, model: y}\njudge:\n  a: {provider: x, model: z}", "different models"),
            ("providers:\n  x: {api_key: sk-secret, concurrency: 0}", "line 2"),
            ("providers:\n  x:\n    api_key: sk-secret\n   base_url: [", "line 4"),
            ("providers:\n  x: {api_key_env: sk-secret}", "not the name of a variable"),
            ("providers:\n  x: sk-secret", "line 2"),
        ] {
            let error = one_line(&ModelsFile::parse(text).err().expect(text));
            assert!(error.contains(cause) && !error.contains("secret"), "{text}: {error}");
        }
    }
}
