//! `reviewbox review`: one reviewer on the user's own change.

mod change;
mod findings;
mod format;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use fs_err::File;

use self::findings::{Findings, inert};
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
use crate::storage::input;
use crate::values::task::PullRequest;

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
    /// The pull request's title, for a reviewer or a strategy that reads it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// A file with the pull request's description
    #[arg(long, value_name = "FILE")]
    description_file: Option<PathBuf>,
    /// How to print the issues
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also write the same review to a file in another format, as in markdown=review.md
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    also: Vec<(Format, PathBuf)>,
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

fn format_and_file(text: &str) -> Result<(Format, PathBuf)> {
    let (format, file) =
        text.split_once('=').filter(|(_, file)| !file.is_empty()).context("write it like markdown=review.md")?;
    let format = Format::from_str(format, true).ok().context("the format must be one that --format takes")?;
    Ok((format, file.into()))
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
    let description = args.description_file.as_deref().map(input::read_text).transpose()?.unwrap_or_default();
    let about = PullRequest { title: args.title.unwrap_or_default(), description, ..PullRequest::default() };
    let change = change::read(args.change.as_deref(), about)?;
    // Opened first, so that a wrong path costs no review.
    let files = args.also.iter().map(|(format, path)| Ok((format, File::create(path)?))).collect::<Result<Vec<_>>>()?;
    let reviewed = match change {
        Some(change) => review(&cast, &reviewer.name, change).await,
        None => Ok(Findings::default()),
    };
    let Ok(findings) = reviewed.inspect_err(terminal::error) else { return Ok(Exit::Incomplete) };
    let format = if args.json { Format::Json } else { args.format };
    terminal::output(format.render(&reviewer, &findings))?;
    for (format, mut file) in files {
        writeln!(file, "{}", format.render(&reviewer, &findings))?;
    }
    Ok(Exit::complete_if(args.fail_on.is_none_or(|limit| findings.pass(&limit.to_uppercase(), args.allow_partial))))
}

async fn review(cast: &Cast, name: &str, change: Change) -> Result<Findings> {
    let subject = Arc::new(Subject::of_change(change));
    let reviewer = &cast.reviewers[0].0;
    // A command gets the whole diff, whatever --context says.
    let context = cast.contexts.iter().find(|context| cast.pairs(context, reviewer)).context("it has no context")?;
    let trail = Pipeline::try_out(context, Some(reviewer), &subject).await?;
    let shown = trail.text()?;
    let outcome =
        trail.texts.review.as_ref().ok_or_else(|| anyhow!(inert(trail.interrupted.as_deref().unwrap_or_default())))?;
    Findings::of(name, &subject.task.pull_request.diff, shown, outcome)
}
