//! `reviewbox review`: one reviewer on the user's own change.

mod change;
mod findings;
mod format;

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use self::findings::Findings;
use self::format::Format;
use super::Exit;
use crate::engine::Engine;
use crate::engine::cast::contexts::Choice;
use crate::engine::cast::{Cast, CastSpec};
use crate::engine::pipeline::{Pipeline, Subject};
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::models::ModelArgs;
use crate::front::terminal;
use crate::sandbox::Change;
use crate::storage::folder::manifest::Participant;

#[derive(clap::Args)]
pub struct Args {
    /// A diff file, `-` for standard input, or a git revision or range such as main...HEAD
    /// [default: standard input if it is piped, else the uncommitted changes]
    #[arg(value_name = "DIFF")]
    change: Option<String>,
    /// A built-in's name, a .wasm file, a command's reviewer.toml or an oci:// reference [default: llm with a model, else rules]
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
    /// Exit with 1 when an issue is this severe or worse, or when a part of the change was not reviewed.
    /// An issue without a severity counts as P2, and one with an unknown severity as P0
    #[arg(long, value_name = "SEVERITY", value_parser = ["P0", "P1", "P2"], ignore_case = true)]
    fail_on: Option<String>,
    /// Let --fail-on pass although a part of the change was not reviewed
    #[arg(long)]
    allow_partial: bool,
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
    if let Choice::Frozen(_) = Choice::parse(&args.context)? {
        bail!("--context {}: only a dataset has frozen contexts; name a strategy", args.context);
    }
    if args.models.judge_model.is_some() {
        bail!("--judge-model is of no use here: your own change has no ground truth to judge by");
    }
    let reviewer = args.reviewer.as_deref().unwrap_or(if args.models.model.is_empty() { "rules" } else { "llm" });
    let (contexts, reviewers) = (vec![args.context], vec![reviewer.to_owned()]);
    let (models, grants, limits) = (args.models.live()?, args.grants.into(), args.limits.0);
    let spec = CastSpec { contexts, reviewers, models, grants, limits, embedder: args.embedder, ..CastSpec::default() };
    let cast = Engine::new()?.solo(&spec).await?;
    let (Participant::Plugin(reviewer) | Participant::Command(reviewer)) = cast.reviewers[0].0.participant() else {
        bail!("this reviewer can't be run");
    };
    let reviewed = match change::read(args.change.as_deref())? {
        Some(change) => review(&cast, &reviewer.name, change).await,
        None => Ok(Findings::default()),
    };
    let Ok(findings) = reviewed.inspect_err(terminal::error) else { return Ok(Exit::Incomplete) };
    let format = if args.json { Format::Json } else { args.format };
    terminal::output(format.render(&reviewer, &findings))?;
    Ok(Exit::complete_if(args.fail_on.is_none_or(|limit| findings.pass(&limit.to_uppercase(), args.allow_partial))))
}

async fn review(cast: &Cast, name: &str, change: Change) -> Result<Findings> {
    let subject = Arc::new(Subject::of_change(change));
    let trail = Pipeline::try_out(&cast.contexts[0], Some(&cast.reviewers[0].0), &subject).await?;
    let shown = trail.text()?;
    let outcome = trail.texts.review.as_ref().ok_or_else(|| anyhow!(trail.interrupted.clone().unwrap_or_default()))?;
    Findings::of(name, &subject.task.pull_request.diff, shown, outcome)
}
