//! `reviewbox plugin dev`: build, score and show what changed, at every save.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;

use super::trial::{issue_row, label};
use crate::engine::Engine;
use crate::engine::run::{Event, RunSpec};
use crate::front::flags::run::RunArgs;
use crate::front::process::Exit;
use crate::front::{signals, terminal};
use crate::report::document::one_row;
use crate::report::results::verdict_on;
use crate::services::plugin::project::{Built, NEEDS_WHOLE_BUILD, Project};
use crate::storage::folder::record::Record;
use crate::values::review::Issue;
use crate::values::stats;
use crate::values::words::count;

const USUAL_TASKS: usize = 3;
const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// The folder that has its plugin.toml
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The run folder, whose replies later tries reuse [default: DIR/runs/dev]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Stop after this many tries
    #[arg(long, value_name = "N")]
    tries: Option<NonZeroUsize>,
    #[command(flatten)]
    spec: RunArgs,
}

/// By entry, context, task and repeat.
type Records = BTreeMap<(String, String, String, u32), Record>;

pub async fn execute(args: Args) -> Result<Exit> {
    let out = Some(args.out.unwrap_or_else(|| args.dir.join("runs").join("dev")));
    let mut spec = RunSpec { out, replace: true, reuse_replies: true, ..args.spec.into() };
    if spec.selection.split.is_none() && spec.selection.tasks.is_empty() {
        spec.selection.limit = spec.selection.limit.or(NonZeroUsize::new(USUAL_TASKS));
    }
    anyhow::ensure!(args.dir.join("plugin.toml").is_file(), "there is no plugin.toml in {}", args.dir.display());
    let (engine, mut project) = (Engine::new()?, Project::open(&args.dir)?);
    let watch = async |cancel: &CancellationToken| {
        let (mut last, mut went_well) = (None::<Records>, false);
        for number in 1..=args.tries.map_or(usize::MAX, NonZeroUsize::get) {
            while !project.has_changed() {
                if cancel.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await.is_none() {
                    return Ok(Exit::Complete);
                }
            }
            // An editor empties a file before it writes it, and may save several.
            while cancel.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await.is_some() && project.has_changed() {}
            // A mistake in the code is no reason to stop watching.
            let tried = build_and_score(&engine, &mut project, &spec, cancel).await.inspect_err(terminal::error);
            went_well = tried.is_ok();
            if let Ok(records) = tried {
                terminal::output(describe(number, &records, last.as_ref())?)?;
                last = Some(records);
            }
            terminal::note(format!("watching {}; Ctrl-C stops", args.dir.display()));
        }
        Ok(Exit::complete_if(went_well))
    };
    signals::stopping_on_signal(watch).await.unwrap_or(Ok(Exit::Incomplete))
}

async fn build_and_score(
    engine: &Engine,
    project: &mut Project,
    spec: &RunSpec,
    cancel: &CancellationToken,
) -> Result<Records> {
    let records = score(engine, block_in_place(|| project.build(false))?, spec.clone(), cancel).await?;
    if records.values().any(|record| record.status.cause().is_some_and(|cause| cause.contains(NEEDS_WHOLE_BUILD))) {
        return score(engine, block_in_place(|| project.build(true))?, spec.clone(), cancel).await;
    }
    Ok(records)
}

async fn score(engine: &Engine, built: Built, mut spec: RunSpec, cancel: &CancellationToken) -> Result<Records> {
    spec.cast.add(built.role, built.path.to_string_lossy().into());
    spec.cast.grants.set.extend(built.setting);
    let records = Mutex::new(Records::new());
    let keep = |event: Event| {
        if let Event::Record { entry, record } = event {
            let key = (entry.to_owned(), record.context.clone(), record.task.id.clone(), record.repeat);
            records.lock().insert(key, record.clone());
        }
    };
    let finished = engine.plan(spec).await?.run(&keep, cancel).await?;
    let records = records.into_inner();
    // An unfinished record's cause is shown with the record.
    finished.problems.iter().filter(|_| records.values().all(Record::is_finished)).for_each(terminal::error);
    Ok(records)
}

fn describe(number: usize, records: &Records, last: Option<&Records>) -> Result<String> {
    let strict = |record: &Record| record.strict.as_ref().map(|score| score.overall);
    let mean = |records: &Records| stats::mean(records.values().filter_map(strict));
    let mut text = format!(
        "try {number}: strict {} on {}",
        change(mean(records), last.and_then(mean)),
        count(records.len(), "record")
    );
    let has_several = records.keys().map(|(entry, context, ..)| (entry, context)).collect::<BTreeSet<_>>().len() > 1;
    for (key @ (entry, context, task, _), record) in records {
        let before = last.and_then(|last| last.get(key));
        let name = if has_several { format!("{task} ({entry}, {context})") } else { task.clone() };
        write!(text, "\n  {}  {}", one_row(&name), change(strict(record), before.and_then(strict)))?;
        record.status.cause().map_or(Ok(()), |cause| write!(text, "\n    ! {}", one_row(cause)))?;
        let (now, before) = (lines(record), before.map(lines).unwrap_or_default());
        before.difference(&now).try_for_each(|line| write!(text, "\n    - {line}"))?;
        now.difference(&before).try_for_each(|line| write!(text, "\n    + {line}"))?;
    }
    Ok(text + "\n")
}

/// Each issue with its label.
fn lines(record: &Record) -> BTreeSet<String> {
    let line = |issue: &Issue| {
        let label = verdict_on(record, issue).map(|verdict| format!("[{}] ", label(verdict)));
        label.unwrap_or_default() + &issue_row(issue)
    };
    record.issues.iter().map(line).collect()
}

fn change(now: Option<f64>, before: Option<f64>) -> String {
    match (now, before) {
        (None, _) => "no score".to_owned(),
        (Some(now), Some(before)) if (now - before).abs() >= 0.0005 => format!("{now:.3} ({:+.3})", now - before),
        (Some(now), _) => format!("{now:.3}"),
    }
}
