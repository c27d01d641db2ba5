//! Which models, and how they are called.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::services::models::{Limit, ModelSpec, Price, canonical};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Models")]
pub struct ModelArgs {
    /// A YAML file of models, providers and prices
    #[arg(long, alias = "model-config", value_name = "FILE")]
    pub models: Option<PathBuf>,
    /// The reviewers' models: `provider/name`, ids of the models file, or `all` (which leaves out the judge)
    #[arg(long, alias = "agent-models", value_name = "ID", num_args = 1.., value_delimiter = ',')]
    pub model: Vec<String>,
    /// The judge's model [default: the models file's]
    #[arg(long, value_name = "ID")]
    pub judge_model: Option<String>,
    /// The model for context strategies that call one
    #[arg(long, value_name = "ID")]
    pub context_model: Option<String>,
    /// A model's price in US dollars per million input and output tokens, and then those read from and written to
    /// its cache [default: from models.dev]
    #[arg(long, value_name = "ID=IN,OUT[,READ[,WRITE]]", value_parser = parse_price)]
    price: Vec<(String, Price)>,
    /// The most calls in flight to a provider [default: no limit]
    #[arg(long, value_name = "[PROVIDER=]N", value_parser = parse_limit)]
    provider_concurrency: Vec<Limit>,
    /// The most requests a minute to a provider [default: no limit]
    #[arg(long, value_name = "[PROVIDER=]N", value_parser = parse_limit)]
    requests_per_minute: Vec<Limit>,
    /// How many more tries a call gets while its provider is busy or down [default: 6]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// How long one try may take [default: 600, and more for a long reply]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    request_timeout: Option<Duration>,
    /// Call OpenAI's and Anthropic's models through their batch APIs: half the price, and up to a day's wait. Only
    /// `reviewbox run` takes it
    #[arg(long, aliases = ["use-anthropic-batch-agent", "use-openai-batch-agent"], overrides_with = "batch")]
    batch: bool,
}

impl ModelArgs {
    /// For a command with no run folder, in which batches would be kept.
    pub fn live(self) -> anyhow::Result<ModelSpec> {
        anyhow::ensure!(!self.batch, "only `reviewbox run` takes `--batch`");
        Ok(self.into())
    }
}

impl From<ModelArgs> for ModelSpec {
    fn from(args: ModelArgs) -> Self {
        Self {
            models: args.models,
            model: args.model,
            judge_model: args.judge_model,
            context_model: args.context_model,
            price: args.price,
            provider_concurrency: args.provider_concurrency,
            requests_per_minute: args.requests_per_minute,
            retries: args.retries,
            request_timeout: args.request_timeout,
            batch: args.batch,
        }
    }
}

fn parse_limit(text: &str) -> Result<Limit> {
    let (provider, number) = text.split_once('=').map_or((None, text), |(name, number)| (Some(name), number));
    let most = number.trim().parse().context("a limit is a whole number from 1")?;
    Ok(Limit { provider: provider.map(canonical), most })
}

fn parse_price(text: &str) -> Result<(String, Price)> {
    let (id, prices) = text.rsplit_once('=').unwrap_or_default();
    let prices: Vec<&str> = prices.split(',').collect();
    ensure!((2..=4).contains(&prices.len()), "write it like openai/gpt-4o=2.50,10");
    Ok((id.trim().into(), Price::parse(prices[0], prices[1], [2, 3].map(|index| prices.get(index).copied()))?))
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).context("give a number of seconds above 0 and up to 86400")
}
