//! `dataset build`: a dataset from GitHub or GitLab, by the paper's method.
//!
//! A repository must reach a `quality` score, and each of its pull requests pass the `filters`,
//! which take ground truth from the `discussion` by the `rubric`. What is kept is written as `rows`,
//! `sources` and frozen contexts into `staging`. The `ledger` records every decision, and `bots` keeps
//! what review bots said.

pub mod bots;
mod contexts;
mod discussion;
mod filters;
mod forge;
mod kinds;
pub mod ledger;
mod quality;
mod repository;
mod rows;
mod rubric;
mod settings;
mod sources;
mod split;
mod staging;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::json;
use url::Url;

use self::bots::Bots;
use self::forge::Forge;
use self::forge::wire::Repository;
pub use self::forge::{Host, Outage};
use self::ledger::{Ledger, Reason, RepositoryOutcome};
pub use self::settings::Settings;
use self::staging::{LEDGER, Staging};
use crate::engine::cast::contexts::Context;
use crate::services::source::SourceSpec;
use crate::storage::files;
use crate::storage::folder::FORMAT;

pub struct BuildSpec {
    pub repositories: Vec<String>,
    pub out: PathBuf,
    pub api_url: Url,
    pub refresh: bool,
    pub retries: u32,
    pub whole_repository: bool,
    pub sources: SourceSpec,
    pub settings: Settings,
}

struct Builder {
    spec: BuildSpec,
    window: Range<DateTime<Utc>>,
    forge: Forge,
    staging: Staging,
    strategies: Vec<Context>,
    bots: Bots,
}

pub async fn build(mut spec: BuildSpec) -> Result<Ledger> {
    let window = spec.settings.fix_window()?;
    let staging = Staging::open(&spec.out, spec.refresh)?;
    let forge = Forge::new(&spec.api_url, spec.retries, staging.answers.clone())?;
    let strategies = contexts::strategies().await?;
    let mut builder = Builder { spec, window, forge, staging, strategies, bots: Bots::default() };
    let (found, mut outcomes) = builder.look_up().await?;
    for repository in &found {
        outcomes.push(builder.repository(repository, &id_prefix(repository, &found)).await?);
    }
    builder.finish(outcomes)
}

/// The repository's name, with its owner's only where another repository has that name too.
fn id_prefix(repository: &Repository, all: &[Repository]) -> String {
    let name = |repository: &Repository| repository.full_name.rsplit('/').next().unwrap_or_default().to_owned();
    match all.iter().filter(|other| name(other).eq_ignore_ascii_case(&name(repository))).count() {
        1 => name(repository),
        _ => repository.full_name.replace('/', "__"),
    }
}

impl Builder {
    /// The repositories that exist, each once, and the outcomes of those that don't.
    async fn look_up(&mut self) -> Result<(Vec<Repository>, Vec<RepositoryOutcome>)> {
        let (mut found, mut missing) = (Vec::<Repository>::new(), Vec::new());
        for name in &self.spec.repositories {
            match self.forge.repository(name).await? {
                Some(repository) if found.iter().any(|other| other.full_name == repository.full_name) => {}
                Some(repository) => found.push(repository),
                None => {
                    let dropped =
                        Reason::NotFound.because("check its name, `--api-url`, and that the token may read it");
                    tracing::warn!("{name}: {dropped}");
                    missing.push(RepositoryOutcome {
                        repo: name.clone(),
                        dropped: Some(dropped),
                        ..Default::default()
                    });
                }
            }
        }
        Ok((found, missing))
    }

    fn finish(self, repositories: Vec<RepositoryOutcome>) -> Result<Ledger> {
        let Self { spec: BuildSpec { settings, out, .. }, staging, bots, .. } = self;
        let pulls = repositories.iter().flat_map(|repo| &repo.pull_requests);
        let funnel = discussion::tally(pulls.filter_map(|pull| Some(pull.dropped.as_ref()?.reason)));
        let tasks = repositories.iter().map(RepositoryOutcome::tasks).sum();
        let complete = !funnel.contains_key(&Reason::Unfinished);
        let mut ledger = Ledger {
            format: FORMAT,
            complete,
            digest: None,
            files_digest: None,
            tasks,
            split: None,
            bots: Vec::new(),
            settings,
            funnel,
            repositories,
        };
        if tasks == 0 {
            if !staging.has_earlier_dataset() {
                files::write_json(&out.join(LEDGER), &ledger)?;
            }
            return Ok(ledger);
        }
        let dataset = staging.dataset()?;
        let ids = split::draw(dataset.tasks(), ledger.settings.split_size, ledger.settings.seed);
        let split = format!("eval_{}", ids.len());
        files::write_json(&staging.root.join(format!("evals/{split}.json")), &json!({"task_ids": ids}))?;
        (ledger.digest, ledger.split) = (Some(dataset.identity().digest), Some(split));
        ledger.bots = bots.write(&staging.root)?;
        ledger.files_digest = Some(staging::files_digest(&staging.root, &json!(ledger))?);
        drop(dataset);
        files::write_json(&staging.root.join(LEDGER), &ledger)?;
        staging.publish()?;
        Ok(ledger)
    }
}
