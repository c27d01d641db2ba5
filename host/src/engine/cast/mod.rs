//! Who takes part in a command: contexts, reviewers and judges, each found, granted and compiled.
//!
//! Every reference becomes a `candidate`, and gets its `grants`. `load` then makes it join the [`Cast`] once for each of
//! its models and each combination of its settings.

mod candidate;
pub mod contexts;
mod grants;
mod load;
mod reviewer;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use self::candidate::Candidate;
use self::contexts::{Choice, Context, Maker};
pub use self::grants::GrantSpec;
use self::load::{Loaded, Loader, Variants};
pub use self::reviewer::Reviewer;
use super::Engine;
use crate::sandbox::command::Manifest;
use crate::sandbox::limits::{self, Limits};
use crate::sandbox::{Guest, Sandbox};
use crate::services::models::{Chosen, Model, ModelSpec};
use crate::services::plugin::{Plugin, Role};
use crate::values::words::hinted;

/// The context of every record of a command, which is given the whole diff.
const WHOLE_DIFF: &str = "diff";

/// Plugins go by a built-in's name, a file or an `oci://` reference.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CastSpec {
    pub contexts: Vec<String>,
    /// In tokens. Each strategy without a budget of its own takes part once with each.
    pub budgets: Vec<u32>,
    pub reviewers: Vec<String>,
    pub judges: Vec<String>,
    pub models: ModelSpec,
    pub grants: GrantSpec,
    pub limits: limits::Given,
    /// `mpnet`, which is the default, `lexical` or a model's folder.
    pub embedder: Option<String>,
}

impl CastSpec {
    pub fn embedder(&self) -> &str {
        self.embedder.as_deref().unwrap_or("mpnet")
    }

    pub fn add(&mut self, role: Role, reference: String) {
        match role {
            Role::Reviewer => self.reviewers.push(reference),
            Role::Judge => self.judges.push(reference),
            Role::Context => self.contexts.push(reference),
        }
    }
}

/// What a cast depends on besides its spec.
#[derive(Default)]
pub struct Setting {
    /// What some references stand for: older builds of built-ins, or a plugin that was read already.
    pub stand_ins: Vec<(String, Plugin)>,
    /// What no command may be shown.
    pub hidden: Vec<PathBuf>,
    /// Needs no key and downloads no embedder.
    pub is_dry: bool,
}

pub struct Cast {
    pub sandbox: Arc<Sandbox>,
    pub contexts: Vec<Context>,
    pub reviewers: Variants<Reviewer>,
    pub judges: Variants<Guest>,
    pub plugins: Vec<Plugin>,
    /// Why a reviewer or a judge takes no part.
    pub left_out: Vec<anyhow::Error>,
    /// Whether `diff` is among the contexts only because a command needs it.
    diff_is_for_commands: bool,
}

impl Engine {
    /// The cast of a command that tries plugins outside a run. Each of them must load.
    pub async fn solo(&self, spec: &CastSpec) -> Result<Cast> {
        self.solo_with(spec, Vec::new()).await
    }

    /// As [`Self::solo`], with [`Setting::stand_ins`].
    pub async fn solo_with(&self, spec: &CastSpec, stand_ins: Vec<(String, Plugin)>) -> Result<Cast> {
        let models = spec.models.resolve_with(&self.providers)?;
        ensure!(models.reviewers.len() <= 1, "this command takes one model");
        let setting = Setting { stand_ins, hidden: spec.models.models.iter().cloned().collect(), is_dry: false };
        let mut cast = self.cast(spec, &models, &setting).await?;
        ensure!(cast.reviewers.len().max(cast.judges.len()) <= 1, "this command takes one value of a setting");
        cast.left_out.pop().map_or(Ok(cast), Err)
    }

    pub(super) async fn cast(&self, spec: &CastSpec, models: &Chosen, setting: &Setting) -> Result<Cast> {
        limits::check(&spec.limits)?;
        let sandbox = Sandbox::new(&self.machine, Limits::from_map(&spec.limits));
        let (mut choices, whole_diff) = (choices(spec)?, Choice::parse(WHOLE_DIFF)?);
        let diff_is_for_commands =
            !choices.contains(&whole_diff) && spec.reviewers.iter().any(|it| Manifest::is_named_by(it));
        choices.extend(diff_is_for_commands.then_some(whole_diff));
        let candidates = find_all(spec, &choices, setting, sandbox.limits.max_plugin_size).await?;
        let given = spec.grants.resolve(&candidates)?;
        let models = candidates.iter().map(|candidate| candidate.models(models)).collect::<Result<Vec<_>>>()?;
        if !setting.is_dry {
            models.iter().copied().flatten().try_for_each(Model::check_key)?;
        }
        let loader = Loader { engine: self, sandbox: &sandbox, spec, setting };
        let (mut named, mut loading) = (Vec::new(), Vec::new());
        for ((candidate, given), models) in candidates.into_iter().zip(&given).zip(models) {
            named.push((candidate.role, candidate.reference));
            loading.push(loader.load(candidate.found, given, models));
        }
        let loaded = join_all(loading).await;

        let (contexts, reviewers, judges, plugins, left_out) = Default::default();
        let mut cast = Cast { sandbox, contexts, reviewers, judges, plugins, left_out, diff_is_for_commands };
        let (mut strategies, mut lacking) = (Vec::new(), Vec::new());
        for ((role, reference), loaded) in named.into_iter().zip(loaded) {
            match loaded? {
                Loaded::Broken(error) => lacking.push((role, error)),
                Loaded::Command(variants) => cast.reviewers.extend(variants),
                Loaded::Component(plugin, guests) => {
                    cast.plugins.push(*plugin);
                    for (guest, variant) in guests {
                        match role {
                            Role::Reviewer => cast.reviewers.push((Reviewer::Component(guest), variant)),
                            Role::Judge => cast.judges.push((guest, variant)),
                            Role::Context => strategies.push((reference.clone(), guest, variant)),
                        }
                    }
                }
            }
        }
        for (role, error) in lacking {
            let is_needed = match role {
                Role::Reviewer => cast.reviewers.is_empty(),
                Role::Judge => cast.judges.is_empty(),
                // Every entry needs every context.
                Role::Context => true,
            };
            if is_needed {
                return Err(error);
            }
            cast.left_out.push(error);
        }
        cast.contexts = ready_contexts(&choices, &strategies)?;
        Ok(cast)
    }
}

fn choices(spec: &CastSpec) -> Result<Vec<Choice>> {
    ensure!(!spec.budgets.contains(&0), "--budget is a whole number of tokens, from 1");
    let (mut choices, mut took_budget) = (Vec::new(), spec.budgets.is_empty());
    for text in &spec.contexts {
        let named = Choice::parse(text)?;
        for choice in named.with_budgets(&spec.budgets) {
            took_budget |= choice != named;
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
    }
    ensure!(took_budget, "--budget is for context strategies without a budget of their own, and there is none");
    Ok(choices)
}

/// Each plugin of the spec, once.
async fn find_all(spec: &CastSpec, choices: &[Choice], setting: &Setting, max_bytes: u64) -> Result<Vec<Candidate>> {
    let mut references: Vec<(Role, &String)> = spec.reviewers.iter().map(|it| (Role::Reviewer, it)).collect();
    references.extend(spec.judges.iter().map(|it| (Role::Judge, it)));
    for choice in choices {
        if let Choice::Strategy { reference, .. } = choice {
            references.push((Role::Context, reference));
        }
    }
    let (mut candidates, mut seen) = (Vec::<Candidate>::new(), BTreeSet::new());
    references.retain(|reference| seen.insert(*reference));
    for (role, reference) in references {
        let new = Candidate::find(role, reference, &setting.stand_ins, max_bytes).await?;
        if candidates.iter().any(|other| other.role == role && other.name.eq_ignore_ascii_case(&new.name)) {
            let error = anyhow!("{reference} is the second {} called {}", role.noun(), new.name);
            return Err(hinted(error, "rename its file, or run it on its own with `--name`"));
        }
        candidates.push(new);
    }
    Ok(candidates)
}

fn ready_contexts(choices: &[Choice], strategies: &[(String, Guest, String)]) -> Result<Vec<Context>> {
    let mut contexts = Vec::new();
    for choice in choices {
        match choice {
            Choice::Frozen(name) => contexts.push(Context { name: (*name).to_owned(), maker: Maker::Frozen }),
            Choice::Strategy { reference, budget } => {
                for (_, guest, variant) in strategies.iter().filter(|(loaded, ..)| loaded == reference) {
                    contexts.push(Context::of_strategy(guest.clone(), variant, *budget)?);
                }
            }
        }
    }
    Ok(contexts)
}

impl Cast {
    /// Whether the reviewer has records under the context.
    pub fn pairs(&self, context: &Context, reviewer: &Reviewer) -> bool {
        let is_diff = context.name == WHOLE_DIFF;
        if reviewer.is_command() { is_diff } else { !(is_diff && self.diff_is_for_commands) }
    }

    pub fn has_command(&self) -> bool {
        self.reviewers.iter().any(|(reviewer, _)| reviewer.is_command())
    }

    /// Every model that takes part, with the role that has it.
    pub fn models(&self) -> impl Iterator<Item = (Role, &Model)> {
        let contexts = self.contexts.iter().filter_map(|context| Some((Role::Context, context.guest()?.model()?)));
        let reviewers = self.reviewers.iter().filter_map(|(reviewer, _)| Some((Role::Reviewer, reviewer.model()?)));
        contexts.chain(reviewers).chain(self.judges.iter().filter_map(|(judge, _)| Some((Role::Judge, judge.model()?))))
    }
}
