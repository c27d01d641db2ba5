//! From a pull request to a [`Candidate`], or to the `Dropped` error of the first filter that it fails.

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, Utc};
use regex::regex;
use reviewbox_sdk::Diff;
use reviewbox_sdk::diff::LineKind;

use super::discussion::Discussion;
use super::forge::wire::{Pull, Repository, login};
use super::forge::{Change, Forge};
use super::ledger::Reason;
use super::quality::{self, PullFacts};
use super::rubric::{self, Exclusion};
use super::{Settings, kinds};
use crate::storage::dataset::rvs::Rvs;
use crate::values::words::count;

/// A pull request that passed every filter.
pub struct Candidate<'a> {
    pub repository: &'a Repository,
    pub pull: &'a Pull,
    pub discussion: Discussion,
    pub change: Change,
    pub facts: PullFacts,
    pub rvs: Rvs,
}

/// The filters that cost no request.
pub fn by_listing(pull: &Pull, window_end: DateTime<Utc>, settings: &Settings) -> Result<()> {
    let Some(merged) = pull.merged_at else { bail!(Reason::NotMerged.because("it was closed without a merge")) };
    ensure!(merged < window_end, Reason::TooRecent.because(format!("it was merged on {}", merged.date_naive())));
    let automated = rubric::is_bot(pull.user.as_ref(), settings) && reads_as_bump(pull);
    ensure!(!automated, Reason::DependencyBump.because(format!("{} opened it", login(pull.user.as_ref()))));
    Ok(())
}

pub async fn by_content<'a>(
    forge: &mut Forge,
    repository: &'a Repository,
    pull: &'a Pull,
    discussion: Discussion,
    settings: &Settings,
) -> Result<Candidate<'a>> {
    by_discussion(&discussion, settings)?;
    let repo = &repository.full_name;
    let base = discussion.ground_truth().find_map(|comment| comment.base.as_ref()).unwrap_or(&pull.base.sha);
    let change = forge.change(repo, base, &discussion.commit, settings.max_diff_bytes).await?;
    let diff = Diff::parse(&change.diff);
    by_diff(pull, &diff)?;

    let reviews = forge.reviews(repo, pull.number).await?;
    let mut by_people = reviews.iter().filter(|review| !rubric::is_bot(review.user.as_ref(), settings));
    let facts = PullFacts {
        comments: discussion.ground_truth().count(),
        reviewers: discussion.reviewers(),
        changes_requested: by_people.any(|review| review.state == "CHANGES_REQUESTED"),
        replies: discussion.excluded(Exclusion::Reply),
        lines_added: diff.added_lines().count(),
        lines_removed: diff.lines().filter(|line| line.kind == LineKind::Removed).count(),
        files: diff.files.len(),
        changes_tests: diff.files.iter().any(|file| kinds::is_test(file.path())),
        fixes_bug: fixes_bug(pull),
    };
    let rvs = quality::rvs(&facts);
    ensure!(rvs.score() >= settings.min_rvs, Reason::LowRvs.because(format!("its RVS is {}", rvs.score())));
    Ok(Candidate { repository, pull, discussion, change, facts, rvs })
}

fn by_discussion(discussion: &Discussion, settings: &Settings) -> Result<()> {
    let (kept, all) = (discussion.ground_truth().count(), discussion.comments.len());
    let of_all = |some: usize| format!("{some} of {}", count(all, "comment"));
    ensure!(
        kept >= settings.min_comments,
        Reason::TooFewComments.because(format!("{} can be ground truth", of_all(kept)))
    );
    let automated = discussion.excluded(Exclusion::BotOrAi);
    ensure!(
        automated as f64 / all as f64 <= settings.max_ai_share,
        Reason::TooManyAiComments.because(of_all(automated))
    );
    Ok(())
}

fn by_diff(pull: &Pull, diff: &Diff) -> Result<()> {
    if let Some(problem) = diff.problems.first() {
        bail!(Reason::BadDiff.because(problem.to_string()));
    }
    ensure!(diff.lines().next().is_some(), Reason::BadDiff.because("it changes no line of text"));
    let only = |kind: fn(&str) -> bool| diff.files.iter().all(|file| kind(file.path()));
    let files = || format!("it changes {}", count(diff.files.len(), "file"));
    ensure!(!(only(kinds::lists_dependencies) && reads_as_bump(pull)), Reason::DependencyBump.because(files()));
    ensure!(!only(kinds::is_documentation), Reason::OnlyDocumentation.because(files()));
    ensure!(!only(|path| kinds::is_test(path) || kinds::is_documentation(path)), Reason::OnlyTests.because(files()));
    Ok(())
}

fn reads_as_bump(pull: &Pull) -> bool {
    let bump = regex!(
        r"(?i-u)\b(bump\w*|deps|dependenc\w+|autoupdate|lock ?file|dependabot|renovate|up(date|grade) (?u:.+) to v?\d+)\b"
    );
    headings(pull).chain([login(pull.user.as_ref())]).any(|text| bump.is_match(text))
}

fn fixes_bug(pull: &Pull) -> bool {
    let fix = regex!(r"(?i-u)\b((bug|hot)?fix(es|ed|ing)?|bugs?|regression|crash(es)?)\b");
    headings(pull).any(|text| fix.is_match(text))
}

fn headings(pull: &Pull) -> impl Iterator<Item = &str> {
    pull.labels.iter().map(|label| label.name.as_str()).chain([pull.title.as_str()])
}
