//! `reviewbox review`: one reviewer on the user's own change.

mod change;
mod format;

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use self::format::Format;
use super::Exit;
use crate::engine::run::contexts::Choice;
use crate::engine::run::solo::{self, Setup};
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::models::ModelArgs;
use crate::front::terminal;
use crate::sandbox::{Change, Guest};
use crate::services::plugin::{Plugin, Role};
use crate::services::source::coverage;
use crate::values::review::Issue;
use crate::values::words::some_of;

#[derive(clap::Args)]
pub struct Args {
    /// A diff file, `-` for standard input, or a git revision or range such as main...HEAD
    /// [default: standard input if it is piped, else the uncommitted changes]
    #[arg(value_name = "DIFF")]
    change: Option<String>,
    /// A built-in's name, a .wasm file or an oci:// reference [default: llm with a model, else rules]
    #[arg(long, value_name = "PLUGIN")]
    reviewer: Option<String>,
    /// The context strategy, as NAME@TOKENS with a budget
    #[arg(long, value_name = "PLUGIN", default_value = "diff")]
    context: String,
    /// How to print the issues
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Exit with 1 when an issue is this severe or worse. One without a severity counts as P2
    #[arg(long, value_name = "SEVERITY", value_parser = ["P0", "P1", "P2"], ignore_case = true)]
    fail_on: Option<String>,
    /// The embedder, for a plugin that asks for one [default: mpnet]
    #[arg(long, value_name = "mpnet|lexical|DIR")]
    embedder: Option<String>,
    #[command(flatten)]
    models: ModelArgs,
    #[command(flatten)]
    grants: GrantArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let Choice::Strategy { reference: strategy, budget } = Choice::parse(&args.context)? else {
        bail!("--context {}: only a dataset has frozen contexts; name a strategy", args.context);
    };
    if args.models.judge_model.is_some() {
        bail!("--judge-model is of no use here: your own change has no ground truth to judge by");
    }
    let reviewer = args.reviewer.as_deref().unwrap_or(if args.models.model.is_empty() { "rules" } else { "llm" });
    let limits = args.limits.0;
    let plugins = [
        Plugin::find(&strategy, Some(Role::Context), limits.max_plugin_size).await?,
        Plugin::find(reviewer, Some(Role::Reviewer), limits.max_plugin_size).await?,
    ];
    let change = change::read(args.change.as_deref())?;
    let guests = Setup { limits, grants: args.grants.into(), models: args.models.into(), embedder: args.embedder }
        .load(&plugins)
        .await?;
    let (strategy, reviewer) = (&guests[0], &guests[1]);

    let reviewed = match change {
        Some(change) => review(strategy, budget, reviewer, change).await,
        None => Ok(Vec::new()),
    };
    let Ok(issues) = reviewed.inspect_err(terminal::error) else { return Ok(Exit::Incomplete) };
    let format = if args.json { Format::Json } else { args.format };
    terminal::output(format.render(&reviewer.identity, &issues))?;
    let fails =
        |issue: &Issue| args.fail_on.as_ref().is_some_and(|limit| *format::severity(issue) <= *limit.to_uppercase());
    Ok(Exit::complete_if(!issues.iter().any(fails)))
}

async fn review(strategy: &Guest, budget: Option<u32>, reviewer: &Guest, change: Change) -> Result<Vec<Issue>> {
    let text: Arc<str> = solo::build_context(strategy, change.clone(), budget).await?.into();
    let left_out = coverage::files_left_out(&change.pull_request.diff, &text);
    if !left_out.is_empty() {
        terminal::warn(format!(
            "the context leaves out added lines of {}; `--context diff` shows them all",
            some_of(&left_out)
        ));
    }
    let outcome = solo::call(reviewer, move |guest, tape| guest.review(text, &change, tape)).await?;
    let name = &reviewer.identity.name;
    outcome.log.lines().for_each(|line| terminal::note(format!("{name} | {line}")));
    let review = outcome.result().map_err(|cause| anyhow!("the reviewer {name} {cause}"))?;
    outcome.refusals.iter().for_each(|refusal| terminal::warn(format!("{name} {refusal}")));
    Ok(review.issues.clone())
}
