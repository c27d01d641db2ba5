//! What `dataset build` takes and keeps. The defaults are the paper's.

use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use url::Url;

use super::sources::SourceArgs;
use crate::engine::build::{BuildSpec, Host, Settings};

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The repositories to take pull requests from, by name or by address
    #[arg(value_name = "OWNER/REPO", required = true, value_parser = repository_name)]
    repositories: Vec<Named>,
    /// The dataset's folder. The same command resumes a build there
    #[arg(long, value_name = "DIR", default_value = "datasets/built")]
    pub out: PathBuf,
    /// https://HOST/api/v3 for GitHub Enterprise Server, or https://HOST/api/v4 for GitLab [default: that of
    /// github.com, or of gitlab.com for an address there]
    #[arg(long, value_name = "URL", value_parser = http_url)]
    api_url: Option<Url>,
    /// Ask the server again, in place of the answers kept from an earlier build in this folder
    #[arg(long)]
    refresh: bool,
    /// How often to repeat a request that fails
    #[arg(long, value_name = "N", default_value_t = 4)]
    retries: u32,
    /// Ship no files: make the contexts from whole commits, which git fetches (--repos implies this)
    #[arg(long)]
    whole_repository: bool,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    settings: Thresholds,
}

impl TryFrom<BuildArgs> for BuildSpec {
    type Error = anyhow::Error;

    fn try_from(args: BuildArgs) -> Result<Self> {
        let BuildArgs { repositories, out, api_url, refresh, retries, whole_repository, sources, settings } = args;
        let api_url = api_url.map_or_else(|| public_api(&repositories), Ok)?;
        // Only GitLab has groups within groups.
        if let Some(nested) = repositories.iter().find(|named| named.name.matches('/').count() > 1)
            && Host::of(&api_url) == Host::GitHub
        {
            bail!("{}: {EXPECTED_NAME}", nested.name);
        }
        Ok(Self {
            repositories: repositories.into_iter().map(|named| named.name).collect(),
            out,
            api_url,
            refresh,
            retries,
            whole_repository,
            sources: sources.into(),
            settings: settings.into(),
        })
    }
}

fn public_api(repositories: &[Named]) -> Result<Url> {
    let hosts = repositories.iter().filter_map(|named| Some(named.host.as_ref()?.trim_start_matches("www.")));
    let mut hosts: Vec<&str> = hosts.collect();
    hosts.dedup();
    Ok(Url::parse(match hosts[..] {
        [] | ["github.com"] => "https://api.github.com",
        ["gitlab.com"] => "https://gitlab.com/api/v4",
        [host] => bail!("for {host}, add `--api-url https://{host}/api/v3` on GitHub, or `.../api/v4` on GitLab"),
        [first, second, ..] => bail!("a build reads one server, but these addresses are on {first} and {second}"),
    })?)
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Thresholds")]
struct Thresholds {
    /// Keep pull requests opened on this day or later [default: six months before --until]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    since: Option<NaiveDate>,
    /// Keep pull requests merged on this day or earlier [default: 30 days ago]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    until: Option<NaiveDate>,
    /// The repository quality score to reach, out of 100
    #[arg(long, value_name = "SCORE", default_value_t = 60.0, value_parser = up_to::<100>)]
    min_rqs: f64,
    /// The review value score that a pull request must reach, out of 1
    #[arg(long, value_name = "SCORE", default_value_t = 0.3, value_parser = up_to::<1>)]
    min_rvs: f64,
    /// How many ground-truth comments a pull request needs
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = at_least_one)]
    min_comments: usize,
    /// How many words a ground-truth comment needs
    #[arg(long, value_name = "N", default_value_t = 10)]
    min_words: usize,
    /// The largest share of a pull request's comments that may be by bots or models
    #[arg(long, value_name = "SHARE", default_value_t = 0.3, value_parser = up_to::<1>)]
    max_ai_share: f64,
    /// Drop pull requests with a larger diff
    #[arg(long, value_name = "N", default_value_t = 1 << 20, value_parser = at_least_one)]
    max_diff_bytes: usize,
    /// Keep this many of a repository's pull requests, newest first
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = at_least_one)]
    max_per_repo: usize,
    /// Take this account for a bot too (may be repeated)
    #[arg(long = "bot", value_name = "LOGIN")]
    bots: Vec<String>,
    /// Keep private repositories
    #[arg(long)]
    allow_private: bool,
    /// How many tasks to draw for the split
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = at_least_one)]
    split_size: usize,
    /// Decides which tasks are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl From<Thresholds> for Settings {
    fn from(flags: Thresholds) -> Self {
        Self {
            since: flags.since,
            until: flags.until,
            min_rqs: flags.min_rqs,
            min_rvs: flags.min_rvs,
            min_comments: flags.min_comments,
            min_words: flags.min_words,
            max_ai_share: flags.max_ai_share,
            max_diff_bytes: flags.max_diff_bytes,
            max_per_repo: flags.max_per_repo,
            bots: flags.bots,
            allow_private: flags.allow_private,
            split_size: flags.split_size,
            seed: flags.seed,
        }
    }
}

const EXPECTED_NAME: &str = "expected a name such as pallets/flask";

#[derive(Clone)]
struct Named {
    name: String,
    host: Option<String>,
}

/// Also takes the repository's address, as it is copied from a browser.
fn repository_name(text: &str) -> Result<Named, &'static str> {
    let url = Url::parse(text).ok();
    // What follows `/-/` is a page of a project on GitLab.
    let path = url.as_ref().map_or(text, Url::path).split("/-/").next().unwrap_or_default();
    let name = path.trim_matches('/').trim_end_matches(".git");
    let is_name = |part: &str| {
        !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let valid = name.contains('/') && name.split('/').all(is_name);
    let host = url.as_ref().and_then(Url::host_str).map(str::to_owned);
    valid.then(|| Named { name: name.to_owned(), host }).ok_or(EXPECTED_NAME)
}

fn http_url(text: &str) -> Result<Url, &'static str> {
    let plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    Url::parse(text)
        .ok()
        .filter(plain)
        .ok_or("expected an http or https URL; a token goes in a variable such as GITHUB_TOKEN")
}

fn date(text: &str) -> Result<NaiveDate, &'static str> {
    let four_digit_year = text.find('-') == Some(4);
    text.parse().ok().filter(|_| four_digit_year).ok_or("expected a date such as 2026-01-31")
}

fn up_to<const MOST: u8>(text: &str) -> Result<f64, String> {
    let in_range = |number: &f64| (0.0..=MOST.into()).contains(number);
    text.parse().ok().filter(in_range).ok_or_else(|| format!("expected a number from 0 to {MOST}"))
}

fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("expected a whole number, 1 or more")
}
