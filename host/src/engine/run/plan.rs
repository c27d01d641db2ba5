//! Turns a [`RunSpec`] into a plan. Whatever is wrong with it is found here, before any work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::{RunSpec, upgrade};
use crate::engine::Engine;
use crate::engine::cast::contexts::{Choice, Context, Maker};
use crate::engine::cast::{Cast, CastSpec, Reviewer, Setting};
use crate::sandbox::limits;
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::services::models::Chosen;
use crate::storage::dataset::Dataset;
use crate::storage::files;
use crate::storage::folder::manifest::Participant;
use crate::storage::reviews::Reviews;
use crate::values::identity::Role;
use crate::values::task::TaskInfo;
use crate::values::words::{hinted, some_of};

pub struct Plan {
    pub(super) spec: RunSpec,
    pub(super) out: PathBuf,
    pub(super) dataset: Arc<Dataset>,
    /// Of all shards.
    pub tasks: Vec<TaskInfo>,
    pub(super) cast: Cast,
    /// For each reviewer, the name of its entry under each judge.
    pub(super) names: Vec<Vec<String>>,
    /// None in a dry run, which shouldn't download a model.
    pub(super) embedder: Option<Embedder>,
}

impl Engine {
    pub async fn plan(&self, spec: RunSpec) -> Result<Plan> {
        let mut plan = self.plan_with(spec, false).await?;
        for (flag, _) in plan.spec.ceilings() {
            if let Some((_, model)) = plan.cast.models().find(|(_, model)| model.price().is_none()) {
                let id = model.identity().id;
                let advice =
                    format!("add `--price {id}=IN,OUT` in dollars per million tokens, or give it in the models file");
                return Err(hinted(anyhow!("{flag} needs the price of {id}"), advice));
            }
        }
        plan.embedder = Some(self.embedder(plan.spec.cast.embedder()).await?);
        Ok(plan)
    }

    /// A plan that needs no key, and can only be estimated.
    pub async fn plan_dry(&self, spec: RunSpec) -> Result<Plan> {
        self.plan_with(spec, true).await
    }

    async fn plan_with(&self, spec: RunSpec, is_dry: bool) -> Result<Plan> {
        spec.check()?;
        let models = spec.cast.models.resolve_with(&self.providers)?;
        let dataset = catalog::open_with(&spec.dataset, &spec.sources).await?;
        let tasks = dataset.select(&spec.selection)?;
        ensure!(!tasks.is_empty(), "no task was chosen");
        let out =
            spec.out.clone().unwrap_or_else(|| Path::new("runs").join(files::safe_name(&dataset.identity().name)));
        let (reviews, unread) = open_reviews(&spec.reviews, &dataset, &tasks)?;

        let wanted = with_defaults(&spec, &models, &dataset)?;
        let mut setting = Setting { is_dry, hidden: hidden(&spec, &out, &dataset), ..Setting::default() };
        let mut cast = self.cast(&wanted, &models, &setting).await?;
        if !spec.replace {
            setting.stand_ins = upgrade::stand_ins(&out, &wanted, &cast, &names(&spec, &reviews, &cast)?.concat())?;
        }
        if !setting.stand_ins.is_empty() {
            cast = self.cast(&wanted, &models, &setting).await?;
        }
        if cast.has_command() && spec.cast.contexts.iter().any(|context| context != "diff") {
            tracing::warn!("a command is given the whole diff, so its records are under the context diff alone");
        }
        check_models_are_used(&spec.cast, &cast)?;
        let names = names(&spec, &reviews, &cast)?;
        if !reviews.is_empty() {
            (cast.reviewers, cast.contexts) = (reviews, vec![Context::external()]);
        }
        cast.left_out.extend(unread);
        cast.left_out
            .extend(dataset.is_partial().then(|| anyhow!("the dataset lacks tasks whose diffs could not be had")));
        let plan = Plan { spec, out, dataset: dataset.into(), tasks, cast, names, embedder: None };
        plan.check_frozen_contexts().map(|()| plan)
    }
}

impl Plan {
    /// Whether the task is reviewed under the context, in any shard.
    pub(super) fn covers(&self, context: &Context, task: &TaskInfo) -> bool {
        !matches!(context.maker, Maker::Frozen) || self.dataset.has_frozen(&task.id, &context.name)
    }

    pub(super) fn tasks_of_shard(&self) -> impl Iterator<Item = &TaskInfo> {
        self.tasks.iter().filter(|task| self.spec.shard.is_none_or(|shard| shard.holds(&task.id)))
    }

    /// How many records it makes, over all its entries.
    pub fn records(&self) -> usize {
        let reviews = |context| {
            let tasks = self.tasks_of_shard().filter(|task| self.covers(context, task)).count();
            tasks * self.reviewers_under(context).count()
        };
        self.cast.contexts.iter().map(reviews).sum::<usize>() * self.spec.repeats as usize * self.cast.judges.len()
    }

    /// By their places in the cast.
    pub(super) fn reviewers_under(&self, context: &Context) -> impl Iterator<Item = usize> {
        (0..self.cast.reviewers.len()).filter(|&at| self.cast.pairs(context, &self.cast.reviewers[at].0))
    }

    /// Whether any record may wait on a model, a host or a command.
    pub(super) fn calls_out(&self) -> bool {
        self.cast.models().next().is_some() || self.cast.has_command() || !self.spec.cast.grants.allow_host.is_empty()
    }

    pub(super) fn limits_set(&self) -> limits::Given {
        limits::changed(&self.spec.cast.limits, self.cast.has_command())
    }

    fn check_frozen_contexts(&self) -> Result<()> {
        for context in &self.cast.contexts {
            let lacking: Vec<_> =
                self.tasks.iter().filter(|task| !self.covers(context, task)).map(|task| &task.id).collect();
            ensure!(
                lacking.len() < self.tasks.len(),
                "none of the chosen tasks has the frozen context {}",
                context.name
            );
            if !lacking.is_empty() {
                tracing::warn!("left out under {}, having no such context: {}", context.name, some_of(&lacking));
            }
        }
        Ok(())
    }
}

type Reviewers = Vec<(Reviewer, String)>;

/// Those that can be read, and why the others can't. A file that is not there is a slip on the command line.
fn open_reviews(paths: &[PathBuf], dataset: &Dataset, tasks: &[TaskInfo]) -> Result<(Reviewers, Vec<anyhow::Error>)> {
    let (mut reviews, mut unread) = (Vec::new(), Vec::new());
    for path in paths {
        match Reviews::open(path, dataset, tasks) {
            Ok(read) => reviews.push((Reviewer::Reviews(read.into()), String::new())),
            Err(error) if !path.exists() => return Err(error),
            Err(error) => unread.push(error),
        }
    }
    if reviews.is_empty() && !unread.is_empty() { Err(unread.swap_remove(0)) } else { Ok((reviews, unread)) }
}

fn with_defaults(spec: &RunSpec, models: &Chosen, dataset: &Dataset) -> Result<CastSpec> {
    let mut cast = spec.cast.clone();
    if cast.judges.is_empty() {
        cast.judges.push(if models.judge.is_some() { "llm" } else { "similarity" }.into());
    }
    if !spec.reviews.is_empty() {
        return Ok(cast);
    }
    if cast.reviewers.is_empty() {
        let is_sample = spec.dataset.dataset.as_ref().map_or(spec.dataset.prs.is_none(), |name| name == "sample");
        let offline: &[&str] = if is_sample { &["rules", "quote", "generic"] } else { &["rules"] };
        cast.reviewers =
            if models.reviewers.is_empty() { offline } else { &["llm"] }.iter().map(|&it| it.into()).collect();
    }
    cast.contexts =
        Choice::for_dataset(if cast.contexts.is_empty() { &models.default_contexts } else { &cast.contexts }, dataset)?;
    Ok(cast)
}

/// The files and folders that hold answers or keys.
fn hidden(spec: &RunSpec, out: &Path, dataset: &Dataset) -> Vec<PathBuf> {
    let others = [&spec.sources.repos, &spec.cast.models.models].into_iter().flatten();
    others.map(PathBuf::as_path).chain([out]).chain(dataset.parts()).map(Path::to_owned).collect()
}

fn check_models_are_used(CastSpec { models, .. }: &CastSpec, cast: &Cast) -> Result<()> {
    let named = [
        (Role::Reviewer, "--model", !models.model.is_empty(), "add `--reviewer llm`, or list"),
        (Role::Judge, "--judge-model", models.judge_model.is_some(), "add `--judge llm`, or list"),
        (Role::Context, "--context-model", models.context_model.is_some(), "list"),
    ];
    for (role, flag, is_named, advice) in named {
        if is_named && cast.left_out.is_empty() && cast.models().all(|(user, _)| user != role) {
            let error = anyhow!("{flag} names a model, but no {} of this run uses one", role.noun());
            return Err(hinted(error, format!("{advice} \"llm\" among the capabilities in your plugin.toml")));
        }
    }
    Ok(())
}

fn names(spec: &RunSpec, reviews: &Reviewers, cast: &Cast) -> Result<Vec<Vec<String>>> {
    let reviewers = if reviews.is_empty() { &cast.reviewers } else { reviews };
    let has_one = spec.name.is_none() || reviewers.len() == 1;
    ensure!(has_one, "--name is for one reviewer with one model, and this run has {}", reviewers.len());
    let mut seen = BTreeSet::new();
    let mut name = |(reviewer, variant): &(Reviewer, String), judge: String| {
        let reviewer = spec.name.clone().unwrap_or_else(|| reviewer.participant().label() + variant);
        let name = match spec.name.is_some() && cast.judges.len() == 1 {
            true => reviewer,
            false => files::safe_name(&format!("{reviewer}__judge_{judge}").replace(['/', ':'], "_")),
        };
        let twin = || {
            hinted(
                anyhow!("two entries would be called {name}"),
                "rename one's file, or run it on its own with `--name`",
            )
        };
        ensure!(seen.insert(name.to_lowercase()), twin());
        Ok(name)
    };
    let judges =
        || cast.judges.iter().map(|(judge, variant)| Participant::Plugin(judge.identity.clone()).label() + variant);
    reviewers.iter().map(|reviewer| judges().map(|judge| name(reviewer, judge)).collect()).collect()
}
