//! One repository's way through a build.

use anyhow::{Result, bail, ensure};
use reviewbox_sdk::Diff;

use super::discussion::Discussion;
use super::filters::{self, Candidate};
use super::forge::Outage;
use super::forge::wire::{Pull, Repository, TreeItem};
use super::ledger::{Dropped, PullOutcome, Reason, RepositoryOutcome};
use super::quality::{RepositoryFacts, Rqs};
use super::rubric::Exclusion;
use super::{Builder, contexts, kinds, rows, sources};
use crate::storage::files;
use crate::values::progress::Progress;
use crate::values::words::one_line;

/// How many of the latest merged pull requests show a repository's review culture.
const CULTURE_SAMPLE: usize = 30;

impl Builder {
    pub(super) async fn repository(&mut self, repository: &Repository, id_prefix: &str) -> Result<RepositoryOutcome> {
        let mut outcome = RepositoryOutcome { repo: repository.full_name.clone(), ..Default::default() };
        if repository.private && !self.spec.settings.allow_private {
            outcome.dropped = Some(Reason::Private.because("`--allow-private` keeps it"));
            return Ok(outcome);
        }
        tracing::info!("reading {}", repository.full_name);
        let pulls = match self.forge.closed_pulls(&repository.full_name, self.window.start).await {
            Ok(pulls) => pulls,
            Err(error) => return Ok(RepositoryOutcome { dropped: Some(error.downcast()?), ..outcome }),
        };
        let rqs = self.quality(repository, &pulls).await?;
        (outcome.rqs, outcome.rqs_breakdown) = (Some(rqs.score()), Some(rqs));
        if rqs.score() < self.spec.settings.min_rqs {
            outcome.dropped = Some(Reason::LowRqs.because(format!("`--min-rqs` is {}", self.spec.settings.min_rqs)));
            return Ok(outcome);
        }
        let bar = Progress::of_items(&repository.full_name, pulls.len() as u64);
        let mut kept = 0;
        for pull in &pulls {
            let mut result = PullOutcome { pr_number: pull.number, ..Default::default() };
            let id = format!("{id_prefix}__{}", pull.number);
            match self.pull(repository, pull, &id, kept, &mut result).await {
                Ok(()) => (result.task_id, kept) = (Some(id), kept + 1),
                Err(error) if Outage::is_of_one_request(&error) => {
                    result.dropped = Some(Reason::Unfinished.because(error.to_string()));
                }
                Err(error) => result.dropped = Some(error.downcast::<Dropped>()?),
            }
            outcome.pull_requests.push(result);
            bar.set_message(format!("{kept} kept"));
            bar.inc(1);
        }
        Ok(outcome)
    }

    async fn quality(&mut self, repository: &Repository, pulls: &[Pull]) -> Result<Rqs> {
        let (repo, end) = (&repository.full_name, self.window.end);
        let merged: Vec<&Pull> = pulls.iter().filter(|pull| pull.merged_at.is_some_and(|at| at < end)).collect();
        let tests_and_ci =
            |tree: Vec<TreeItem>| [kinds::is_test, kinds::is_ci].map(|kind| tree.iter().any(|item| kind(&item.path)));
        let [has_tests, has_ci] =
            self.forge.survey(repo, &repository.default_branch, "tests and CI", tests_and_ci).await?;
        let last_merge = merged.iter().filter_map(|pull| pull.merged_at).max();
        let mut facts = RepositoryFacts {
            days_since_last_merge: last_merge.and_then(|at| (end - at).num_days().try_into().ok()),
            has_tests,
            has_ci,
            merged: merged.len(),
            stars: repository.stargazers_count,
            ..Default::default()
        };
        let mut outage = None;
        for pull in merged.into_iter().take(CULTURE_SAMPLE) {
            let comments = match self.discussion(repository, pull).await {
                Ok(discussion) => discussion.comments,
                Err(error) if error.is::<Dropped>() => continue,
                Err(error) if Outage::is_of_one_request(&error) => {
                    outage = Some(error);
                    continue;
                }
                Err(error) => return Err(error),
            };
            for (_, exclusion) in comments.iter().filter(|(comment, _)| comment.in_reply_to_id.is_none()) {
                facts.threads += usize::from(*exclusion != Some(Exclusion::ByAuthor));
                facts.substantive_threads += usize::from(matches!(exclusion, None | Some(Exclusion::OtherCommit)));
            }
        }
        let rqs = Rqs::of(&facts);
        // No repository is dropped for what the server failed to give.
        outage.filter(|_| rqs.score() < self.spec.settings.min_rqs).map_or(Ok(rqs), Err)
    }

    async fn discussion(&mut self, repository: &Repository, pull: &Pull) -> Result<Discussion> {
        Ok(Discussion::of(pull, self.forge.comments(&repository.full_name, pull.number).await?, &self.spec.settings))
    }

    /// Adds the pull request as a task, or fails with `Dropped`.
    async fn pull(
        &mut self,
        repository: &Repository,
        pull: &Pull,
        id: &str,
        kept: usize,
        result: &mut PullOutcome,
    ) -> Result<()> {
        filters::by_listing(pull, self.window.end, &self.spec.settings)?;
        let most = self.spec.settings.max_per_repo;
        ensure!(kept < most, Reason::RepositoryFull.because(format!("`--max-per-repo` is {most}")));
        let discussion = self.discussion(repository, pull).await?;
        result.excluded_comments = discussion.exclusions();
        self.bots.observe(&repository.full_name, pull, &discussion, &self.spec.settings);
        let candidate = filters::by_content(&mut self.forge, repository, pull, discussion, &self.spec.settings).await?;
        self.add_task(id, &candidate).await?;
        self.bots.add_task(id, &repository.full_name, pull, &candidate.discussion, &self.spec.settings);
        Ok(())
    }

    async fn add_task(&mut self, id: &str, candidate: &Candidate<'_>) -> Result<()> {
        let (root, name) = (self.staging.root.clone(), files::safe_name(id));
        let folder = root.join("sources").join(&name);
        if !self.spec.whole_repository && self.spec.sources.repos.is_none() {
            let shipped = sources::ship(&mut self.forge, &candidate.repository.full_name, &candidate.change, &folder);
            shipped.await.or_else(|error| files::remove(&folder).and(Err(error)))?;
        }
        let diff = Diff::parse(&candidate.change.diff);
        let row = rows::row(id, candidate, &diff);
        let shipped = Some(folder.clone()).filter(|folder| folder.exists());
        let texts = match contexts::freeze(&self.strategies, &row, shipped, &self.spec.sources).await {
            Ok(texts) => texts,
            Err(error) => {
                files::remove(&folder)?;
                bail!(Reason::Unfinished.because(one_line(&error)));
            }
        };
        for (context, text) in texts {
            let path = root.join(format!("contexts/config_{context}/{name}.json"));
            files::write_json(&path, &rows::context(id, candidate, &diff, context, &text))?;
        }
        files::write_json(
            &root.join(format!("annotations/{name}_human.json")),
            &rows::annotation(id, candidate, &diff),
        )?;
        self.staging.add_row(&row)
    }
}
