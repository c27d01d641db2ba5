//! Turns `run`'s flags into a plan. Whatever is wrong with them is found here, before any work.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use futures_util::future::try_join_all;

use super::GrantSpec;
use super::contexts::{self, Choice, Context, Maker};
use crate::sandbox::limits::Limits;
use crate::sandbox::{Grant, Guest, Sandbox};
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::services::models::{Chosen, Model, ModelSpec};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::{Plugin, Role};
use crate::services::source::SourceSpec;
use crate::storage::dataset::{Dataset, DatasetSpec, Selection};
use crate::storage::folder::manifest::{Participant, Shard};
use crate::storage::folder::store::Charge;
use crate::storage::reviews::Reviews;
use crate::values::task::TaskInfo;
use crate::values::words::{hinted, some_of};

pub struct PlanArgs {
    pub reviewer: Vec<String>,
    pub reviews: Vec<PathBuf>,
    pub context: Vec<String>,
    pub judge: Vec<String>,
    pub embedder: String,
    pub name: Option<String>,
    pub repeats: u32,
    pub shard: Option<Shard>,
    pub dataset: DatasetSpec,
    pub selection: Selection,
    pub sources: SourceSpec,
    pub models: ModelSpec,
    pub grants: GrantSpec,
    pub limits: Limits,
}

pub struct Plan {
    pub dataset: Dataset,
    /// Of all shards.
    pub tasks: Vec<TaskInfo>,
    pub shard: Option<Shard>,
    pub repeats: u32,
    pub name: Option<String>,
    pub contexts: Vec<Context>,
    pub reviewers: Vec<Reviewer>,
    pub judges: Vec<Guest>,
    /// None in a dry run, which shouldn't download a model.
    pub embedder: Option<Embedder>,
    pub sources: SourceSpec,
    pub sandbox: Arc<Sandbox>,
    pub plugins: Vec<Plugin>,
}

pub enum Reviewer {
    Plugin(Guest),
    Reviews(Reviews),
}

impl Reviewer {
    pub fn participant(&self) -> Participant {
        match self {
            Self::Plugin(guest) => Participant::Plugin(guest.identity.clone()),
            Self::Reviews(reviews) => Participant::Reviews(reviews.identity()),
        }
    }

    pub fn guest(&self) -> Option<&Guest> {
        match self {
            Self::Plugin(guest) => Some(guest),
            Self::Reviews(_) => None,
        }
    }
}

impl Plan {
    pub async fn new(args: &PlanArgs, dry_run: bool) -> Result<Self> {
        let models = args.models.resolve()?;
        let dataset = catalog::open(&args.dataset).await?;
        let tasks = dataset.select(&args.selection)?;
        ensure!(!tasks.is_empty(), "no task was chosen");
        let reviews = args.reviews.iter().map(|path| Reviews::open(path, &dataset, &tasks).map(Reviewer::Reviews));
        let mut reviewers = reviews.collect::<Result<Vec<_>>>()?;
        let named_contexts = if args.context.is_empty() { &models.default_contexts } else { &args.context };
        let choices = if reviewers.is_empty() { Choice::all(named_contexts, &dataset)? } else { Vec::new() };

        let sandbox = Sandbox::new(args.limits.clone())?;
        let references = args.references(&models, &choices);
        let plugins = find_plugins(&references, sandbox.limits.max_plugin_size).await?;
        let grants = args.grants.resolve(&plugins)?;
        let models_of = plugins.iter().map(|plugin| models_for(plugin, &models)).collect::<Result<Vec<_>>>()?;
        check_models(args, &plugins, &models_of, dry_run)?;

        let load = plugins.iter().zip(grants).map(|(plugin, grant): (_, Grant)| sandbox.load(plugin, grant));
        let mut guests = try_join_all(load).await?;
        let embedder = if dry_run { None } else { Some(Embedder::open(&args.embedder).await?) };
        for (guest, plugin) in guests.iter_mut().zip(&plugins) {
            if let Some(embedder) = embedder.as_ref().filter(|_| plugin.asks_for(Capability::Embed)) {
                *guest = guest.with_embedder(embedder.clone());
            }
        }

        let mut judges = Vec::new();
        for (guest, models) in guests.iter().zip(models_of) {
            let mut variants: Vec<Guest> = models.iter().map(|model| guest.with_model(model.clone())).collect();
            variants.extend(models.is_empty().then(|| guest.clone()));
            match guest.role {
                Role::Reviewer => reviewers.extend(variants.into_iter().map(Reviewer::Plugin)),
                Role::Judge => judges.extend(variants),
                Role::Context => {}
            }
        }
        let contexts = ready_contexts(&choices, &references, &guests)?;
        let (shard, repeats, name, sources) = (args.shard, args.repeats, args.name.clone(), args.sources.clone());
        let plan = Self {
            dataset,
            tasks,
            shard,
            repeats,
            name,
            contexts,
            reviewers,
            judges,
            embedder,
            sources,
            sandbox,
            plugins,
        };
        plan.check_frozen_contexts()?;
        super::entries::names(&plan)?;
        Ok(plan)
    }

    /// Whether the task is reviewed under the context, in any shard.
    pub fn covers(&self, context: &Context, task: &TaskInfo) -> bool {
        !matches!(context.maker, Maker::Frozen) || self.dataset.has_frozen(&task.id, &context.name)
    }

    pub fn tasks_of_shard(&self) -> impl Iterator<Item = &TaskInfo> {
        self.tasks.iter().filter(|task| self.shard.is_none_or(|shard| shard.holds(&task.id)))
    }

    /// How many records this command makes, over all its entries.
    pub fn records(&self) -> usize {
        let covered = |task| self.contexts.iter().filter(move |context| self.covers(context, task));
        self.tasks_of_shard().flat_map(covered).count()
            * self.repeats as usize
            * self.reviewers.len()
            * self.judges.len()
    }

    fn models(&self) -> impl Iterator<Item = &Model> {
        self.reviewers.iter().filter_map(Reviewer::guest).chain(&self.judges).filter_map(Guest::model)
    }

    /// An earlier call that had no price is taken to have been to this run's dearest model.
    pub fn cost_of(&self, charge: &Charge) -> f64 {
        let Some((input, output)) = charge.unpriced_tokens else { return charge.cost_usd };
        self.models().filter_map(Model::price).map(|price| price.cost(input, output)).fold(0.0, f64::max)
    }

    /// A budget can't hold for a model without a price.
    pub fn check_prices(&self) -> Result<()> {
        let Some(model) = self.models().find(|model| model.price().is_none()) else { return Ok(()) };
        let id = model.identity().id;
        let advice = format!("add `--price {id}=IN,OUT` in dollars per million tokens, or give it in the models file");
        Err(hinted(anyhow!("--max-cost needs the price of {id}"), advice))
    }

    fn check_frozen_contexts(&self) -> Result<()> {
        for context in &self.contexts {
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

impl PlanArgs {
    /// Each plugin of the run, once.
    fn references(&self, models: &Chosen, contexts: &[Choice]) -> Vec<(Role, String)> {
        let or_else = |named: &[String], defaults: &[&str]| match named {
            [] => defaults.iter().map(ToString::to_string).collect(),
            named => named.to_vec(),
        };
        let default_reviewers: &[&str] = match () {
            () if !self.reviews.is_empty() => &[],
            () if !models.reviewers.is_empty() => &["llm"],
            () if self.dataset.dataset.is_none() && self.dataset.prs.is_none()
                || self.dataset.dataset == Some("sample".into()) =>
            {
                &["rules", "quote", "generic"]
            }
            () => &["rules"],
        };
        let reviewers = or_else(&self.reviewer, default_reviewers);
        let judges = or_else(&self.judge, if models.judge.is_some() { &["llm"] } else { &["similarity"] });
        let strategies = contexts.iter().filter_map(|choice| match choice {
            Choice::Strategy { reference, .. } => Some((Role::Context, reference.clone())),
            Choice::Frozen(_) => None,
        });
        let with_role = |role| move |reference| (role, reference);
        let all =
            reviewers.into_iter().map(with_role(Role::Reviewer)).chain(judges.into_iter().map(with_role(Role::Judge)));
        let mut seen = BTreeSet::new();
        all.chain(strategies).filter(|reference| seen.insert(reference.clone())).collect()
    }
}

async fn find_plugins(references: &[(Role, String)], max_bytes: u64) -> Result<Vec<Plugin>> {
    let mut plugins: Vec<Plugin> = Vec::new();
    for (role, reference) in references {
        let plugin = Plugin::find(reference, Some(*role), max_bytes).await?;
        if plugins.iter().any(|other| other.role == *role && other.name.eq_ignore_ascii_case(&plugin.name)) {
            let error = anyhow!("{reference} is the run's second {} called {}", role.noun(), plugin.name);
            return Err(hinted(error, "rename its file, or run it on its own with `--name`"));
        }
        plugins.push(plugin);
    }
    Ok(plugins)
}

/// The models that the plugin runs with, each making an entry.
pub(super) fn models_for<'a>(plugin: &Plugin, chosen: &'a Chosen) -> Result<&'a [Model]> {
    let (models, flag) = match plugin.role {
        Role::Reviewer => (chosen.reviewers.as_slice(), "--model"),
        Role::Judge => (chosen.judge.as_slice(), "--judge-model"),
        Role::Context => return Ok(&[]),
    };
    if models.is_empty() && plugin.declares(Capability::Llm) {
        let error = anyhow!("the {} {} needs a model", plugin.role, plugin.name);
        return Err(hinted(error, format!("name one, as in `{flag} openai/gpt-4o-mini`")));
    }
    Ok(if plugin.asks_for(Capability::Llm) { models } else { &[] })
}

fn check_models(args: &PlanArgs, plugins: &[Plugin], models_of: &[&[Model]], dry_run: bool) -> Result<()> {
    let named = [
        (Role::Reviewer, "--model", !args.models.model.is_empty()),
        (Role::Judge, "--judge-model", args.models.judge_model.is_some()),
    ];
    for (role, flag, _) in named.into_iter().filter(|(.., named)| *named) {
        if !plugins.iter().zip(models_of).any(|(plugin, models)| plugin.role == role && !models.is_empty()) {
            return Err(hinted(
                anyhow!("{flag} names a model, but no {role} of this run uses one"),
                format!("add `--{role} llm`, or list \"llm\" among the capabilities in your plugin.toml"),
            ));
        }
    }
    if dry_run { Ok(()) } else { models_of.iter().copied().flatten().try_for_each(Model::check_key) }
}

fn ready_contexts(choices: &[Choice], references: &[(Role, String)], guests: &[Guest]) -> Result<Vec<Context>> {
    if choices.is_empty() {
        return Ok(vec![Context { name: contexts::EXTERNAL.to_owned(), maker: Maker::External }]);
    }
    let strategies = references.iter().zip(guests).filter(|((role, _), _)| *role == Role::Context);
    let loaded = strategies.map(|((_, reference), guest)| (reference.as_str(), guest)).collect();
    choices.iter().map(|choice| choice.ready(&loaded)).collect()
}
