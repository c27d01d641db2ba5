//! The flags that make a [`RunSpec`].

use std::path::PathBuf;

use super::dataset::{DatasetArgs, SelectionArgs};
use super::grants::GrantArgs;
use super::limits::LimitArgs;
use super::models::ModelArgs;
use super::sources::SourceArgs;
use crate::engine::cast::CastSpec;
use crate::engine::run::{MOST_CONCURRENCY, RunSpec};
use crate::storage::folder::manifest::{MOST_REPEATS, Shard};

#[derive(clap::Args)]
pub struct RunArgs {
    /// How many records are reviewed at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_CONCURRENCY)))]
    concurrency: u16,
    /// Replace entries of the same name that were made another way. Stored work is kept
    #[arg(long)]
    replace: bool,
    /// Give failed records another go. Reports show that this was done
    #[arg(long)]
    retry_failed: bool,
    /// Spend at most this many US dollars in the run folder, earlier runs in it included
    #[arg(long, value_name = "USD", value_parser = parse_dollars)]
    max_cost: Option<f64>,
    /// Spend at most this many US dollars on each entry's reviewer and judge
    #[arg(long, value_name = "USD", value_parser = parse_dollars)]
    max_cost_per_entry: Option<f64>,
    /// Take a reply from the run folder where a request is identical, even if the plugin has changed. Reports show that this was done
    #[arg(long)]
    reuse_replies: bool,
    /// Reviewers: built-in names, .wasm files, oci:// references or a command's reviewer.toml
    /// [default: llm with a model, else rules; on the sample, quote and generic too]
    #[arg(long, value_name = "PLUGIN", num_args = 1.., help_heading = "Entries")]
    reviewer: Vec<String>,
    /// Finished reviews in place of a reviewer: JSON Lines or CSV files, or folders of SARIF or rdjson
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["reviewer", "context", "model", "repeats"], help_heading = "Entries")]
    reviews: Vec<PathBuf>,
    /// Contexts: the dataset's frozen A, B and C, or strategies, as NAME@TOKENS with a budget
    /// [default: the frozen ones, else diff]
    #[arg(long, alias = "configs", value_name = "PLUGIN", num_args = 1.., value_delimiter = ',', help_heading = "Entries")]
    context: Vec<String>,
    /// Budgets in tokens. Each strategy without one of its own makes a context with each
    #[arg(long, value_name = "TOKENS", num_args = 1.., value_delimiter = ',', help_heading = "Entries")]
    budget: Vec<u32>,
    /// Judges [default: llm with a judge model, else similarity]
    #[arg(long, value_name = "PLUGIN", num_args = 1.., help_heading = "Entries")]
    judge: Vec<String>,
    /// The embedder for scoring: mpnet, lexical, or a model's folder
    #[arg(long, value_name = "mpnet|lexical|DIR", default_value = "mpnet", help_heading = "Entries")]
    embedder: String,
    /// The entry's name. With several judges, `__judge_JUDGE` is added to it
    #[arg(long, help_heading = "Entries")]
    name: Option<String>,
    /// Review and judge each record this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_REPEATS)), help_heading = "Entries")]
    repeats: u32,
    /// Do only part I of N of the tasks. `reviewbox merge` joins the parts
    #[arg(long, value_name = "I/N", help_heading = "Tasks")]
    shard: Option<Shard>,
    #[command(flatten, next_help_heading = "Tasks")]
    dataset: DatasetArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    models: ModelArgs,
    #[command(flatten)]
    grants: GrantArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl From<RunArgs> for RunSpec {
    fn from(args: RunArgs) -> Self {
        let cast = CastSpec {
            contexts: args.context,
            budgets: args.budget,
            reviewers: args.reviewer,
            judges: args.judge,
            models: args.models.into(),
            grants: args.grants.into(),
            limits: args.limits.0,
            embedder: Some(args.embedder),
        };
        Self {
            out: None,
            dataset: args.dataset.into(),
            selection: args.selection.into(),
            shard: args.shard,
            sources: args.sources.into(),
            cast,
            reviews: args.reviews,
            name: args.name,
            repeats: args.repeats,
            concurrency: args.concurrency,
            replace: args.replace,
            retry_failed: args.retry_failed,
            reuse_replies: args.reuse_replies,
            max_cost: args.max_cost,
            max_cost_per_entry: args.max_cost_per_entry,
        }
    }
}

pub fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let dollars = text.trim_start_matches('$').parse().ok();
    dollars.filter(|dollars: &f64| dollars.is_finite() && *dollars >= 0.0).ok_or("expected dollars, such as 20 or 0.50")
}
