//! `reviewbox dataset check`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::front::flags::dataset::DatasetArgs;
use crate::front::flags::sources::SourceArgs;
use crate::front::terminal;
use crate::services::catalog;
use crate::storage::dataset::DatasetSpec;
use crate::storage::dataset::check::{self, Level, Report};
use crate::values::words::{count, plain};

#[derive(clap::Args)]
pub struct Args {
    /// The same as `--dataset`
    #[arg(value_name = "NAME|DIR", conflicts_with = "dataset")]
    place: Option<PathBuf>,
    #[command(flatten)]
    location: DatasetArgs,
    #[command(flatten)]
    sources: SourceArgs,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the counts and problems as JSON
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let location = DatasetSpec { dataset: args.place.or(args.location.dataset.clone()), ..args.location.into() };
    let layout = catalog::locate(&location, &args.sources.into()).await?;
    let (is_partial, report) = (layout.is_partial, check::check(layout)?);
    if args.json {
        terminal::output_json(&report)?;
    } else {
        terminal::output(plain(&describe(&report)))?;
    }
    Ok(Exit::complete_if(!is_partial && report.errors == 0 && !(args.strict && report.warnings > 0)))
}

fn describe(report: &Report) -> String {
    let mut lines = Vec::new();
    for problem in &report.problems {
        let level = if problem.level == Level::Error { "error" } else { "warning" };
        lines.push(format!("{}:{}: {level}: {}", problem.file, problem.line, problem.message));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    let counts = &report.counts;
    let tally = |counts: &BTreeMap<String, usize>| {
        let parts: Vec<String> = counts.iter().map(|(name, tasks)| format!("{name} {tasks}")).collect();
        if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
    };
    let digest = report.digest.as_ref().map(|digest| format!(" (digest {})", digest.short()));
    let also = |number: usize, what: &str| if number > 0 { format!(", {number} {what}") } else { String::new() };
    let standings = also(counts.optional_comments, "optional") + &also(counts.wrong_comments, "known to be wrong");
    let facts = [
        ("dataset", format!("{}{}", report.name, digest.unwrap_or_default())),
        (
            "tasks",
            format!(
                "{} from {}{}",
                counts.tasks,
                count(counts.repositories.len(), "repository"),
                also(counts.clean_tasks, "clean")
            ),
        ),
        ("comments", format!("{}, {} with a file and line{standings}", counts.comments, counts.located_comments)),
        ("difficulty", tally(&counts.difficulties)),
        ("languages", tally(&counts.languages)),
        ("contexts", tally(&counts.contexts)),
        ("sources", format!("shipped with {}", count(counts.tasks_with_sources, "task"))),
        ("splits", tally(&counts.splits)),
        ("problems", format!("{}, {}", count(report.errors, "error"), count(report.warnings, "warning"))),
    ];
    lines.push(terminal::facts(facts));
    lines.join("\n")
}
