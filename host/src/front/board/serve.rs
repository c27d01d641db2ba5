//! `reviewbox-board serve`.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use axum::serve::ListenerExt;
use chrono::{DateTime, Utc};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::data::{Data, DataArgs};
use super::db::submissions::Arrival;
use super::http::{self, HttpArgs};
use super::intake::Intake;
use super::queue::Queue;
use super::refusal::checked_name;
use super::service::Service;
use super::settings::{Entrant, Open, Quotas, Settings};
use super::standings::Standings;
use super::{caches, uploads, worker};
use crate::engine::Engine;
use crate::engine::run::RunSpec;
use crate::front::flags::run::{RunArgs, parse_dollars};
use crate::front::terminal;
use crate::sandbox::limits::Unit;
use crate::services::plugin::{Plugin, Role, oci};
use crate::storage::files;
use crate::values::words::{count, hinted};

const BASELINES: [&str; 3] = ["rules", "quote", "generic"];
/// How long the requests and the work under way get to end, after a signal.
const GRACE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// Where to listen. Port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// A TOML file of these same options
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The site's title
    #[arg(long, default_value = "reviewbox")]
    title: String,
    /// How many submissions this process scores at once. 0 leaves them to `reviewbox-board worker`
    #[arg(long, value_name = "N", default_value_t = 1)]
    workers: u16,
    /// How long a worker may be silent before another takes over its submissions
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(3..=86_400))]
    lease: u32,
    /// Score no baselines. Otherwise they are --reviewer, or rules, quote and generic
    #[arg(long, conflicts_with = "reviewer")]
    no_baselines: bool,
    /// Also run each submission on this split, and show its team everything there
    #[arg(long, value_name = "NAME|FILE")]
    open_split: Option<PathBuf>,
    /// Show each team everything on the ranked tasks, which are otherwise hidden
    #[arg(long, conflicts_with = "open_split")]
    open: bool,
    /// When submissions close, as in 2027-03-01T12:00:00Z. The leaderboard is then the final ranking
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    deadline: Option<i64>,
    /// Take oci:// digests under this place, and pull them with your logins
    #[arg(long, value_name = "HOST[/PATH]", value_parser = parse_registry)]
    allow_registry: Vec<String>,
    /// Also take command reviewers, which share this machine's kernel and can't be replayed
    #[arg(long)]
    allow_commands: bool,
    /// The most submissions from a team in any 24 hours [default: no limit]
    #[arg(long, value_name = "N")]
    submissions_per_day: Option<u32>,
    /// The most US dollars that a team's submissions may cost. --max-cost is for the whole board
    #[arg(long, value_name = "USD", value_parser = parse_dollars)]
    max_cost_per_team: Option<f64>,
    /// The most that each machine's cache keeps of compiled and pulled components
    #[arg(long, value_name = "SIZE", default_value = "10GiB", value_parser = |text: &str| Unit::Size.parse(text))]
    max_cache_size: u64,
    #[command(flatten)]
    http: HttpArgs,
    #[command(flatten, next_help_heading = "Runs")]
    run: RunArgs,
}

fn parse_time(text: &str) -> Result<i64, &'static str> {
    let time = text.trim().parse::<DateTime<Utc>>();
    time.map(|time| time.timestamp())
        .map_err(|_| "give the time and its zone, as in 2027-03-01T12:00:00Z or 2027-03-01T12:00:00+01:00")
}

fn parse_registry(text: &str) -> Result<String, &'static str> {
    let place = text.trim().to_lowercase();
    let place = place.trim_start_matches(oci::SCHEME).trim_end_matches('/');
    let is_place = format!("{place}/plugin").parse::<oci::Reference>().is_ok();
    is_place.then(|| place.to_owned()).ok_or("expected a registry's host, and a path if you like, as in ghcr.io/acme")
}

pub async fn execute(args: Args, stop: &CancellationToken) -> Result<()> {
    let run = RunSpec::from(args.run);
    let baselines = match &run.cast.reviewers[..] {
        [] if args.no_baselines => Vec::new(),
        [] => BASELINES.map(String::from).into(),
        named => named.to_vec(),
    };
    let settings = Arc::new(Settings {
        title: args.title,
        working_folder: std::env::current_dir()?,
        open: args.open_split.map(Open::Split).or(args.open.then_some(Open::Ranked)),
        quotas: Quotas {
            per_day: args.submissions_per_day,
            team_cost: args.max_cost_per_team,
            total_cost: run.max_cost,
        },
        deadline: args.deadline,
        registries: args.allow_registry,
        allows_commands: args.allow_commands,
        lease_seconds: args.lease,
        max_cache_bytes: args.max_cache_size,
        run,
    });
    refuse_unfit_flags(&settings)?;
    let (data, engine) = (args.data.open_or_create().await?, Arc::new(Engine::new()?));
    let listener = TcpListener::bind(&args.listen).await;
    let listener = listener.map_err(|error| {
        hinted(anyhow!("cannot listen on {}: {error}", args.listen), "choose another `--listen HOST:PORT`")
    })?;
    let Some(ready) = stop.run_until_cancelled(prepare(&data, &engine, &settings, &baselines)).await else {
        return Ok(());
    };
    let queue = ready?;
    tokio::spawn(caches::keep_within(settings.max_cache_bytes));
    tokio::spawn(uploads::keep_pruned(data.clone()));

    let service = Service {
        data: data.clone(),
        standings: Standings::start(data.clone(), settings.clone()),
        settings,
        queue: queue.clone(),
        intake: Intake::new()?,
    };
    terminal::output(format!("listening on http://{}", listener.local_addr()?))?;
    let routes = http::router(service, &args.http).into_make_service_with_connect_info::<SocketAddr>();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serve = axum::serve(listener, routes).with_graceful_shutdown(stop.clone().cancelled_owned());
    let work = async {
        if let Some(at_once) = NonZeroU16::new(args.workers) {
            worker::work(data, queue, engine, at_once, stop.clone()).await;
        }
    };
    let out_of_grace = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        (served, ()) = async { tokio::join!(serve, work) } => Ok(served?),
        () = out_of_grace => Ok(()),
    }
}

fn refuse_unfit_flags(settings: &Settings) -> Result<()> {
    let run = &settings.run;
    let unfit = [
        ("--reviews", !run.reviews.is_empty()),
        ("--shard", run.shard.is_some()),
        ("--name", run.name.is_some()),
        ("--sweep", !run.cast.grants.sweep.is_empty()),
        ("--retry-failed", run.retry_failed),
    ];
    if let Some((flag, _)) = unfit.iter().find(|(_, is_given)| *is_given) {
        bail!("a board takes no {flag}");
    }
    ensure!(run.cast.judges.len() <= 1, "a board has one judge");
    ensure!(run.cast.models.model.len() <= 1, "a board gives reviewers one model");
    ensure!(
        run.cast.grants.allow_host.is_empty() || matches!(settings.open, Some(Open::Ranked)),
        hinted(
            anyhow!("--allow-host would let a reviewer send hidden tasks away"),
            "add `--open` if the tasks are public"
        )
    );
    Ok(())
}

/// Stores the settings and the baselines once they are known to work.
async fn prepare(data: &Data, engine: &Engine, settings: &Settings, baselines: &[String]) -> Result<Queue> {
    let _kept = uploads::hold(data).await?;
    let keep = async |reference: &str| {
        let plugin = Plugin::find(reference, Some(Role::Reviewer), settings.max_upload_bytes()).await?;
        let digest = plugin.digest.to_string();
        files::write_durably(&data.component(&digest), &plugin.bytes)?;
        let trial =
            RunSpec { out: Some(data.run("trial")), ..settings.ranked_run(&Entrant::open(data, &digest)?, "trial") };
        anyhow::Ok((Arrival { name: checked_name(&plugin.name)?, digest, source: None }, trial))
    };
    let (_, mut trial) = keep(if settings.has_model() { "llm" } else { "generic" }).await?;
    trial.max_cost = trial.max_cost.or(settings.quotas.team_cost);
    let open = settings.open_run(&trial);
    let ranked = engine.plan(trial).await?;
    if let Some(open) = open {
        let open = engine.plan(open).await.context("cannot use --open-split")?;
        let shared = open.tasks.iter().filter(|task| ranked.tasks.iter().any(|other| other.id == task.id)).count();
        if shared > 0 {
            tracing::warn!(
                "teams will see the answers to {}; choose a --split apart from the open one",
                count(shared, "ranked task")
            );
        }
    }

    let mut arrivals: Vec<Arrival> = Vec::new();
    for reference in baselines {
        let (arrival, trial) = keep(reference).await?;
        engine.plan(trial).await.with_context(|| format!("cannot use the baseline {reference}"))?;
        if arrivals.iter().all(|other| other.digest != arrival.digest) {
            arrivals.push(arrival);
        }
    }
    let queue = Queue::open(data, settings.lease_seconds).await?;
    if data.db.save_settings(settings).await? {
        tracing::info!("the flags have changed; if they change scores, run `reviewbox-board rejudge`");
    }
    data.db.set_baselines(&arrivals).await?;
    Ok(queue)
}
