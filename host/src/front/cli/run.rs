//! `reviewbox run`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::engine::run::{self, Plan, PlanArgs};
use crate::front::flags::dataset::DatasetArgs;
use crate::front::flags::dataset::SelectionArgs;
use crate::front::flags::grants::GrantArgs;
use crate::front::flags::limits::LimitArgs;
use crate::front::flags::models::ModelArgs;
use crate::front::flags::output::print_run;
use crate::front::flags::sources::SourceArgs;
use crate::front::terminal;
use crate::storage::files;
use crate::storage::folder::RunFolder;
use crate::storage::folder::manifest::Shard;

pub const MOST_CONCURRENCY: u16 = 1024;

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
    #[command(flatten)]
    plan: Flags,
}

#[derive(clap::Args)]
struct Flags {
    /// Reviewers: built-in names, .wasm files or oci:// references
    /// [default: llm with a model, else rules; on the sample, quote and generic too]
    #[arg(long, value_name = "PLUGIN", num_args = 1.., help_heading = "Entries")]
    reviewer: Vec<String>,
    /// Finished reviews in place of a reviewer: JSON Lines files, or folders of SARIF or rdjson
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["reviewer", "context", "model", "repeats"], help_heading = "Entries")]
    reviews: Vec<PathBuf>,
    /// Contexts: the dataset's frozen A, B and C, or strategies, as NAME@TOKENS with a budget
    /// [default: the frozen ones, else diff]
    #[arg(long, alias = "configs", value_name = "PLUGIN", num_args = 1.., value_delimiter = ',', help_heading = "Entries")]
    context: Vec<String>,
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
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000), help_heading = "Entries")]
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

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let dollars = text.trim_start_matches('$').parse().ok();
    dollars.filter(|dollars: &f64| dollars.is_finite() && *dollars >= 0.0).ok_or("expected dollars, such as 20 or 0.50")
}

pub async fn execute(args: Args) -> Result<Exit> {
    let plan = PlanArgs {
        reviewer: args.plan.reviewer,
        reviews: args.plan.reviews,
        context: args.plan.context,
        judge: args.plan.judge,
        embedder: args.plan.embedder,
        name: args.plan.name,
        repeats: args.plan.repeats,
        shard: args.plan.shard,
        dataset: args.plan.dataset.into(),
        selection: args.plan.selection.into(),
        sources: args.plan.sources.into(),
        models: args.plan.models.into(),
        grants: args.plan.grants.into(),
        limits: args.plan.limits.0,
    };
    let plan = Plan::new(&plan, args.dry_run).await?;
    let out = args.out.unwrap_or_else(|| PathBuf::from("runs").join(files::safe_name(&plan.dataset.identity().name)));
    if args.dry_run {
        let estimate = run::estimate(&plan, &out, args.retry_failed)?;
        if args.json {
            terminal::output_json(&estimate)?
        } else {
            terminal::output(estimate)?
        }
        return Ok(Exit::Complete);
    }
    if args.max_cost.is_some() {
        plan.check_prices()?;
    }
    let folder = RunFolder::lock(&out)?;
    let options = run::Options {
        concurrency: args.concurrency.into(),
        replace: args.replace,
        retry_failed: args.retry_failed,
        max_cost: args.max_cost,
    };
    let started = run::start(plan, &folder, options)?;
    // From here on nothing is the command line's fault: a failure leaves the run incomplete.
    let finished = started.finish().await.and_then(|complete| print_run(&out, args.json).map(|()| complete));
    let complete = finished.inspect_err(terminal::error).unwrap_or(false);
    terminal::note(match complete {
        true => {
            format!("results are in {0}; explore them with `reviewbox report {0} --html report.html`", out.display())
        }
        false => format!("the run in {} is incomplete; the same command goes on from here", out.display()),
    });
    Ok(Exit::complete_if(complete))
}
