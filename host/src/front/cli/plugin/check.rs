//! `reviewbox plugin check`.

use anyhow::Result;
use serde::Serialize;

use super::facts::Facts;
use super::trial::Trial;
use super::{needed_flags, quoted};
use crate::engine::cast::CastSpec;
use crate::front::cli::Exit;
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::models::ModelArgs;
use crate::front::terminal;
use crate::report::document::one_row;
use crate::sandbox::limits::Limits;
use crate::services::plugin::{Plugin, Role};

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, a built-in's name or an oci:// reference
    plugin: String,
    /// The role to check, for a name or a component that has several
    #[arg(long)]
    role: Option<Role>,
    /// Only show what the plugin says of itself, and don't compile or run it
    #[arg(long)]
    no_trial: bool,
    /// The task of the sample dataset to try it on [default: the first]
    #[arg(long, value_name = "ID", conflicts_with = "no_trial")]
    task: Option<String>,
    /// The embedder for a plugin that asks for one [default: mpnet]
    #[arg(long, value_name = "mpnet|lexical|DIR")]
    embedder: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    grants: GrantArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    models: ModelArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    #[serde(flatten)]
    facts: &'a Facts,
    trial: Option<&'a Trial>,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let plugin = Plugin::find(&args.plugin, args.role, Limits::from_map(&args.limits.0).max_plugin_size).await?;
    let (limits, grants, models) = (args.limits.0, args.grants.into(), args.models.live()?);
    let spec = CastSpec { limits, grants, models, embedder: args.embedder, ..CastSpec::default() };
    let facts = Facts::of(&plugin);
    let next = format!("next: reviewbox run --{} {}{}", plugin.role, quoted(&args.plugin), needed_flags(&plugin));
    if !args.json {
        terminal::output(&facts)?;
    }

    let trial =
        if args.no_trial { None } else { Some(Trial::run(plugin, &args.plugin, spec, args.task.as_deref()).await?) };
    if args.json {
        terminal::output_json(&Report { format: 1, facts: &facts, trial: trial.as_ref() })?;
    } else if let Some(trial) = &trial {
        terminal::output(format_args!("\n{trial}"))?;
    }
    if trial.as_ref().is_some_and(|trial| trial.passed) {
        terminal::note(format!("\n{}", one_row(&next)));
    }
    Ok(Exit::complete_if(trial.is_none_or(|trial| trial.passed)))
}
