//! `reviewbox run`.

mod estimate;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::Exit;
use crate::engine::Engine;
use crate::engine::run::{Event, Finished, Plan, RunSpec};
use crate::front::flags::output::print_run;
use crate::front::flags::run::RunArgs;
use crate::front::{signals, terminal};
use crate::values::progress::Progress;
use crate::values::words::count;

/// How often progress is written where there is no terminal to show a bar.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// The run folder. The same command on the same folder resumes [default: runs/DATASET]
    #[arg(long, alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print summary.json in place of the leaderboard
    #[arg(long)]
    json: bool,
    /// A TOML file of these same options
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the plan and an estimate of its cost, and call no model
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    spec: RunArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let (engine, spec) = (Engine::new()?, RunSpec { out: args.out, ..args.spec.into() });
    if args.dry_run {
        return dry_run(&engine.plan_dry(spec).await?, args.json);
    }
    let is_sweep = args.config.is_some() || !spec.cast.grants.sweep.is_empty() || !spec.cast.budgets.is_empty();
    let plan = engine.plan(spec).await?;
    if let Some(estimate) = is_sweep.then(|| block_in_place(|| plan.estimate())).transpose()?
        && estimate.models.iter().any(|load| load.calls > 0)
    {
        terminal::note(format!("{estimate}\n"));
    }
    let watcher = Mutex::new(None::<Watcher>);
    let events = |event: Event| Watcher::hear(&mut watcher.lock(), event);
    let finished = signals::stopping_on_signal(async |cancel| plan.run(&events, cancel).await).await;
    drop(watcher);
    let Some(Finished { folder, is_complete, problems, .. }) = finished.transpose()? else {
        return Ok(Exit::Incomplete);
    };
    problems.iter().for_each(terminal::error);
    let is_complete = print_run(&folder, args.json).inspect_err(terminal::error).is_ok() && is_complete;
    terminal::note(match is_complete {
        true => {
            format!("results are in {0}; explore them with `reviewbox report {0} --html report.html`", folder.display())
        }
        false => format!("the run in {} is incomplete; the same command goes on from here", folder.display()),
    });
    Ok(Exit::complete_if(is_complete))
}

fn dry_run(plan: &Plan, json: bool) -> Result<Exit> {
    let estimate = block_in_place(|| plan.estimate())?;
    if json { terminal::output_json(&estimate) } else { terminal::output(estimate) }?;
    plan.left_out().iter().for_each(terminal::error);
    Ok(Exit::complete_if(plan.left_out().is_empty()))
}

/// Shows how far the run has got.
struct Watcher {
    bar: Progress,
    done: usize,
    records: usize,
    logged: Instant,
}

impl Watcher {
    fn hear(watcher: &mut Option<Self>, event: Event) {
        match (event, watcher) {
            (Event::Started { dataset, entries, tasks, records }, watcher) => {
                let (entries, tasks) = (count(entries, "entry"), count(tasks, "task"));
                terminal::note(format!("running {entries} on {tasks} of {dataset}: {}", count(records, "record")));
                let bar = Progress::of_items("records", records as u64);
                *watcher = Some(Self { bar, done: 0, records, logged: Instant::now() });
            }
            (Event::Record { entry, record }, Some(watcher)) => {
                tracing::debug!(entry, task = record.task.id, context = record.context, status = ?record.status, "a record is done");
                watcher.done += 1;
                watcher.bar.inc(1);
            }
            (Event::Calls(calls), Some(watcher)) => {
                watcher.bar.set_message(calls.to_string());
                if watcher.logged.elapsed() > LOG_INTERVAL && !std::io::stderr().is_terminal() {
                    terminal::note(format!("{}/{} records {calls}", watcher.done, watcher.records).trim_end());
                    watcher.logged = Instant::now();
                }
            }
            (_, None) => {}
        }
    }
}
