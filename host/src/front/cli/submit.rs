//! `reviewbox submit`: sends a reviewer to a `reviewbox-board`, and follows it to its score.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::{RequestBuilder, StatusCode, header};
use serde::de::DeserializeOwned;
use url::Url;

use super::Exit;
use crate::front::board::{Detail, Problem, State, Status, pack};
use crate::front::terminal;
use crate::sandbox::command::Manifest;
use crate::services::net;
use crate::services::plugin::oci::{self, Reference};
use crate::services::plugin::{Plugin, Role};
use crate::storage::environment;
use crate::values::progress::Progress;
use crate::values::words::{hinted, plain};

const TOKEN: &str = "REVIEWBOX_TOKEN";
const LARGEST_ANSWER: usize = 1 << 20;
/// How long `--wait` outlasts a board that doesn't answer, as while it restarts.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
#[command(after_help = "The team's token is read from REVIEWBOX_TOKEN.")]
pub struct Args {
    /// A .wasm file, a built-in's name, an oci:// reference with a digest, or a command's reviewer.toml
    plugin: String,
    /// The board's address
    #[arg(long, value_name = "URL", env = "REVIEWBOX_BOARD")]
    to: Url,
    /// Its name on the leaderboard [default: the plugin's]
    #[arg(long)]
    name: Option<String>,
    /// Follow its progress, and print its score
    #[arg(long)]
    wait: bool,
    /// Make it the team's choice for the final ranking
    #[arg(long)]
    choose: bool,
    /// Print what the board says of it as JSON
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let board = Board::new(args.to)?;
    let status: Status = board.ask(board.client.get(board.url("status")?)).await?;
    let (name, body) = if args.plugin.starts_with(oci::SCHEME) {
        (args.plugin.parse::<Reference>()?.name().to_owned(), args.plugin.into_bytes())
    } else if Manifest::is_named_by(&args.plugin) {
        let manifest = Manifest::read(Path::new(&args.plugin))?;
        (manifest.name.clone(), pack(&manifest)?)
    } else {
        let plugin = Plugin::find(&args.plugin, Some(Role::Reviewer), status.max_upload_bytes).await?;
        (plugin.name, plugin.bytes.into())
    };
    let send = board.client.post(board.url("submissions")?).query(&[("name", args.name.unwrap_or(name))]);
    let mut detail: Detail =
        board.ask(send.header(header::CONTENT_TYPE, "application/octet-stream").body(body)).await?;
    let place = format!("submissions/{}", detail.submission.id);
    if args.choose {
        detail = board.ask(board.client.put(board.url(&format!("{place}/chosen"))?)).await?;
    }
    if args.wait && detail.submission.state.is_pending() {
        terminal::note(describe(&detail));
        if !status.workers.iter().any(|worker| worker.alive) {
            terminal::warn("the board has no worker running just now");
        }
        detail = board.follow(&board.url(&place)?).await?;
    }
    if args.json { terminal::output_json(&detail) } else { terminal::output(describe(&detail)) }?;
    if let Some(kind) = detail.failure.as_ref().filter(|_| detail.submission.state == State::Scored) {
        terminal::warn(format!("some reviews failed and scored 0, mostly because {kind}"));
    }
    if detail.has_feedback {
        terminal::note(format!("every issue and verdict on the open split is at {}", board.address.join(&place)?));
    }
    Ok(Exit::complete_if(!matches!(detail.submission.state, State::Failed | State::Withdrawn)))
}

fn describe(detail: &Detail) -> String {
    let submission = &detail.submission;
    let mut line = format!("{} ({}) {}", submission.name, submission.id, submission.state.word());
    if let Some(score) = submission.score.filter(|_| submission.state == State::Scored) {
        line += &format!(" {score:.3}");
    }
    let interval =
        detail.result.as_ref().map(|result| &result["strict"]["interval"]).filter(|_| submission.score.is_some());
    line.extend(
        interval.and_then(|ends| Some(format!(", 95% interval {:.3}–{:.3}", ends[0].as_f64()?, ends[1].as_f64()?))),
    );
    line.extend(detail.rank.map(|rank| format!(", rank {rank}")));
    line.extend(detail.ahead.filter(|ahead| *ahead > 0).map(|ahead| format!(" behind {ahead}")));
    line.extend(submission.reason.as_ref().map(|reason| format!(": {reason}")));
    plain(&line)
}

struct Board {
    address: Url,
    client: reqwest::Client,
    token: String,
}

/// A failure that may pass.
#[derive(Debug, thiserror::Error)]
#[error("the board is not answering")]
struct Away;

impl Board {
    fn new(mut address: Url) -> Result<Self> {
        ensure!(matches!(address.scheme(), "http" | "https"), "--to is an address like https://board.example.com");
        let token = environment::variable(TOKEN)?;
        let token =
            token.ok_or_else(|| hinted(anyhow!("{TOKEN} is not set"), "the board's operator has your team's token"))?;
        if address.scheme() == "http" && !net::is_loopback(&address) {
            terminal::warn(format!("{address} is plain HTTP, so others on the way can read the token"));
        }
        address.set_path(&format!("{}/", address.path().trim_end_matches('/')));
        // A redirect would turn the upload into a GET.
        let client = net::client().redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { address, client, token: token.trim().to_owned() })
    }

    fn url(&self, route: &str) -> Result<Url> {
        Ok(self.address.join(&format!("api/v1/{route}"))?)
    }

    async fn ask<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let mut response = request.bearer_auth(&self.token).send().await.context(Away)?;
        let status = response.status();
        let body = net::read_body(&mut response, LARGEST_ANSWER).await.context(Away)?.unwrap_or_default();
        let foreign = || format!("{} answered with {status}, and not as a board does", self.address);
        if status.is_success() {
            return serde_json::from_slice(&body).with_context(foreign);
        }
        let error = match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) => anyhow!(problem.error),
            Err(_) => anyhow!(foreign()),
        };
        Err(match status {
            StatusCode::UNAUTHORIZED => {
                hinted(error, format!("check {TOKEN}, or ask the board's operator for a new token"))
            }
            StatusCode::TOO_MANY_REQUESTS => error.context(Busy),
            _ if status.is_server_error() => error.context(Away),
            _ if status.is_redirection() => {
                hinted(error, "give --to the address that it leads to, which may be https://")
            }
            _ => error.context("the board refused"),
        })
    }

    async fn follow(&self, url: &Url) -> Result<Detail> {
        let (mut pause, mut heard) = (Duration::from_millis(250), tokio::time::Instant::now());
        let (mut progress, mut shown, mut reason) = (None, 0, None);
        loop {
            tokio::time::sleep(pause).await;
            pause = pause.mul_f32(1.2).min(Duration::from_secs(5));
            let detail: Detail = match self.ask(self.client.get(url.clone()).timeout(Duration::from_secs(60))).await {
                Err(error) if (error.is::<Away>() || error.is::<Busy>()) && heard.elapsed() < PATIENCE => continue,
                other => other
                    .map_err(|error| hinted(error, "the submission is kept, and the same command follows it again"))?,
            };
            heard = tokio::time::Instant::now();
            let submission = &detail.submission;
            if !submission.state.is_pending() {
                return Ok(detail);
            }
            if submission.reason.is_some() && submission.reason != reason {
                terminal::note(describe(&detail));
            }
            reason.clone_from(&submission.reason);
            if submission.total > 0 {
                let bar =
                    progress.get_or_insert_with(|| Progress::of_items("records", submission.total.unsigned_abs()));
                bar.inc((submission.done - shown).max(0).unsigned_abs());
                shown = shown.max(submission.done);
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the board refused for now")]
struct Busy;
