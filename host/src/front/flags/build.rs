//! What `dataset build` takes and keeps. The defaults are the paper's.

use std::path::PathBuf;

use chrono::NaiveDate;
use url::Url;

use super::sources::SourceArgs;
use crate::engine::build::{BuildSpec, Settings};

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The repositories to take pull requests from
    #[arg(value_name = "OWNER/REPO", required = true, value_parser = repository_name)]
    repositories: Vec<String>,
    /// The dataset's folder. The same command resumes a build there
    #[arg(long, value_name = "DIR", default_value = "datasets/built")]
    pub out: PathBuf,
    /// For GitHub Enterprise Server, https://HOST/api/v3
    #[arg(long, value_name = "URL", default_value = "https://api.github.com", value_parser = http_url)]
    api_url: Url,
    /// Ask GitHub again, in place of the answers kept from an earlier build in this folder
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

impl From<BuildArgs> for BuildSpec {
    fn from(
        BuildArgs { repositories, out, api_url, refresh, retries, whole_repository, sources, settings }: BuildArgs,
    ) -> Self {
        Self {
            repositories,
            out,
            api_url,
            refresh,
            retries,
            whole_repository,
            sources: sources.into(),
            settings: settings.into(),
        }
    }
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
    fn from(
        Thresholds {
            since,
            until,
            min_rqs,
            min_rvs,
            min_comments,
            min_words,
            max_ai_share,
            max_diff_bytes,
            max_per_repo,
            bots,
            allow_private,
            split_size,
            seed,
        }: Thresholds,
    ) -> Self {
        Self {
            since,
            until,
            min_rqs,
            min_rvs,
            min_comments,
            min_words,
            max_ai_share,
            max_diff_bytes,
            max_per_repo,
            bots,
            allow_private,
            split_size,
            seed,
        }
    }
}

/// Also takes the repository's address, as it is copied from a browser.
fn repository_name(text: &str) -> Result<String, &'static str> {
    let path = Url::parse(text).map_or_else(|_| text.to_owned(), |url| url.path().to_owned());
    let name = path.trim_matches('/').trim_end_matches(".git");
    let is_name = |part: &str| {
        !part.trim_matches('.').is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    let valid = name.split_once('/').is_some_and(|(owner, repo)| is_name(owner) && is_name(repo));
    valid.then(|| name.to_owned()).ok_or("expected a name such as pallets/flask")
}

fn http_url(text: &str) -> Result<Url, &'static str> {
    let plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    Url::parse(text).ok().filter(plain).ok_or("expected an http or https URL; a token goes in GITHUB_TOKEN")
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
