//! `reviewbox verify`.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::Exit;
use crate::engine::Engine;
use crate::engine::pipeline::Replayed;
use crate::engine::verify::{Filter, Findings, Verifier};
use crate::front::terminal;
use crate::sandbox::Ending;
use crate::services::catalog;
use crate::storage::dataset::DatasetSpec;
use crate::values::words::{count, one_line, plain};

#[derive(clap::Args)]
pub struct Args {
    /// The run folder
    run: PathBuf,
    /// Also check that the run's tasks and frozen contexts are this dataset's
    #[arg(long, value_name = "sample|swe-prbench|DIR", conflicts_with = "task")]
    dataset: Option<PathBuf>,
    /// The model that the run was scored with, unless that was `lexical`
    #[arg(long, value_name = "mpnet|DIR", default_value = "mpnet")]
    embedder: String,
    /// Replay only this task's records, and show each plugin's log and result
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// With --task: only this entry's record
    #[arg(long, value_name = "NAME", requires = "task")]
    entry: Option<String>,
    /// With --task: only this context's record
    #[arg(long, value_name = "NAME", requires = "task")]
    context: Option<String>,
    /// With --task: only this repeat's record
    #[arg(long, value_name = "N", requires = "task")]
    repeat: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let engine = Engine::new()?;
    let verifier = Verifier::open(&engine, &args.run, &args.embedder)?;
    if let Some(task) = args.task {
        let filter = Filter { task, entry: args.entry, context: args.context, repeat: args.repeat };
        return show_replays(verifier.replay(&filter).await?, args.json);
    }
    let dataset = match args.dataset {
        Some(path) => Some(Arc::new(catalog::open(&DatasetSpec::named(path)).await?)),
        None => None,
    };
    let findings = verifier.verify(dataset).await?;
    if args.json {
        terminal::output_json(&findings)?
    } else {
        terminal::output(plain(&describe(&findings)?))?
    }
    Ok(Exit::complete_if(findings.differences.is_empty()))
}

fn describe(findings: &Findings) -> Result<String> {
    let mut text = String::new();
    for difference in &findings.differences {
        writeln!(text, "{}: {}", difference.file.display(), difference.cause)?;
    }
    if findings.timed_out > 0 {
        writeln!(text, "Not replayed: {} that ended at the time limit.", count(findings.timed_out, "plugin run"))?;
    }
    if findings.commands > 0 {
        let reviews = count(findings.commands, "review");
        writeln!(text, "Not replayed: {reviews} by a command, which shares the host's kernel and can't be replayed.")?;
    }
    if findings.incomplete_entries > 0 && findings.differences.is_empty() {
        writeln!(
            text,
            "The run is incomplete: records of {} are unfinished.",
            count(findings.incomplete_entries, "entry")
        )?;
    }
    let checked =
        format!("{} and replayed {}", count(findings.records, "record"), count(findings.replayed, "plugin run"));
    match findings.differences.len() {
        0 => write!(text, "Checked {checked}: nothing differs.")?,
        differences => write!(text, "Checked {checked}: {}.", count(differences, "difference"))?,
    }
    Ok(text)
}

fn show_replays(replays: Vec<(PathBuf, Result<Vec<Replayed>>)>, as_json: bool) -> Result<Exit> {
    let same = replays
        .iter()
        .all(|(_, stages)| stages.as_ref().is_ok_and(|stages| stages.iter().all(|stage| stage.difference.is_none())));
    if as_json {
        let records = replays.iter().map(|(file, stages)| {
            json!({"file": file, "stages": stages.as_ref().ok(), "error": stages.as_ref().err().map(one_line)})
        });
        terminal::output_json(&json!({"records": records.collect::<Vec<_>>()}))?;
        return Ok(Exit::complete_if(same));
    }
    for (file, stages) in replays {
        let mut text = format!("{}\n", file.display());
        match stages {
            Ok(stages) => stages.iter().try_for_each(|stage| describe_stage(stage, &mut text))?,
            Err(error) => writeln!(text, "  {}", one_line(&error))?,
        }
        terminal::output(plain(&text))?;
    }
    Ok(Exit::complete_if(same))
}

fn describe_stage(stage: &Replayed, text: &mut String) -> std::fmt::Result {
    let (role, plugin) = (stage.role.noun(), &stage.plugin);
    match &stage.ending {
        // A review's `raw` is all of it, and the rest is what the host read from that.
        Ending::Returned(value) => match value["raw"].as_str() {
            Some(raw) => writeln!(text, "  the {role} {plugin} returned {raw}")?,
            None if value.is_array() => writeln!(text, "  the {role} {plugin} returned {value}")?,
            None => writeln!(
                text,
                "  the {role} {plugin} built store/texts/{}.txt",
                value["text"].as_str().unwrap_or_default()
            )?,
        },
        Ending::Failed { cause, .. } => writeln!(text, "  the {role} {plugin} {cause}")?,
    }
    stage.log.lines().try_for_each(|line| writeln!(text, "    | {line}"))?;
    stage.difference.iter().try_for_each(|difference| writeln!(text, "    this differs from the run: {difference}"))
}
