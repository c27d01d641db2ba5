//! What must be the same for two entries' scores to be comparable, and words for what isn't.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::storage::folder::manifest::{ContextOrigin, ContextPlan, Manifest, Participant};
use crate::values::identity::{Identity, PluginUse};

/// How much the host knows of what a reviewer could reach. Each kind has leaderboards of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// In the sandbox, with no network.
    #[default]
    Sealed,
    /// In the sandbox, with hosts granted to the reviewer.
    Open,
    /// Given with `--reviews`.
    External,
    /// Made by the reference harness.
    Reference,
}

impl Access {
    pub fn of(manifest: &Manifest) -> Self {
        match &manifest.reviewer {
            Participant::Reviews(_) => Self::External,
            Participant::Stored { .. } => Self::Reference,
            Participant::Plugin(plugin) | Participant::Command(plugin) if !plugin.grants.hosts.is_empty() => Self::Open,
            Participant::Plugin(_) | Participant::Command(_) => Self::Sealed,
        }
    }

    pub fn ran_here(self) -> bool {
        matches!(self, Self::Sealed | Self::Open)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Sealed => "sealed",
            Self::Open => "open",
            Self::External => "external",
            Self::Reference => "reference",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Dataset,
    Tasks,
    Contexts,
    Source,
    Embedder,
    Judge,
    Access,
}

/// One way in which an entry was run unlike another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub condition: Condition,
    /// Such as "judge (similarity, not llm)". It names no task and quotes no setting's value.
    pub text: String,
}

/// How `this` differs from `other`. Entries with no difference are ranked together.
pub fn differences(this: &Manifest, other: &Manifest) -> Vec<Difference> {
    let source = |manifest| if has_source(manifest) { "granted" } else { "withheld" };
    let same_dataset = this.dataset.digest == other.dataset.digest;
    [
        (Condition::Dataset, "dataset", identity(&this.dataset, &other.dataset)),
        (Condition::Tasks, "tasks", tasks(this, other).filter(|_| same_dataset)),
        (Condition::Contexts, "contexts", contexts(this, other)),
        (Condition::Source, "source", unlike(source(this), source(other))),
        (Condition::Embedder, "embedder", identity(&this.embedder, &other.embedder)),
        (Condition::Judge, "judge", participant(&this.judge, &other.judge)),
        (Condition::Access, "access", unlike(Access::of(this).word(), Access::of(other).word())),
    ]
    .into_iter()
    .filter_map(|(condition, what, how)| Some(Difference { condition, text: format!("{what} ({})", how?) }))
    .collect()
}

pub fn listed(differences: &[Difference]) -> String {
    differences.iter().map(|difference| difference.text.as_str()).collect::<Vec<_>>().join("; ")
}

/// None for reviews or verdicts that were made elsewhere.
pub fn plugin_of(participant: &Participant) -> Option<&PluginUse> {
    if let Participant::Plugin(plugin) | Participant::Command(plugin) = participant { Some(plugin) } else { None }
}

pub fn has_source(manifest: &Manifest) -> bool {
    plugin_of(&manifest.reviewer).is_some_and(|plugin| plugin.grants.source)
}

pub fn is_command(manifest: &Manifest) -> bool {
    matches!(manifest.reviewer, Participant::Command(_))
}

pub fn task_ids(manifest: &Manifest) -> BTreeSet<&String> {
    manifest.contexts.iter().flat_map(|context| &context.tasks).collect()
}

fn unlike(this: &str, other: &str) -> Option<String> {
    (this != other).then(|| format!("{this}, not {other}"))
}

fn identity(this: &Identity, other: &Identity) -> Option<String> {
    let digests = unlike(this.digest.short(), other.digest.short())?;
    unlike(&this.name, &other.name).or_else(|| Some(format!("another version of {}: {digests}", this.name)))
}

fn tasks(this: &Manifest, other: &Manifest) -> Option<String> {
    let (these, others) = (task_ids(this), task_ids(other));
    let shared = these.intersection(&others).count();
    (these != others).then(|| format!("{} against {}, with {shared} in common", these.len(), others.len()))
}

fn contexts(this: &Manifest, other: &Manifest) -> Option<String> {
    fn by_name(manifest: &Manifest) -> BTreeMap<&str, &ContextPlan> {
        manifest.contexts.iter().map(|context| (context.name.as_str(), context)).collect()
    }
    let (these, others) = (by_name(this), by_name(other));
    if !these.keys().eq(others.keys()) {
        let names = |contexts: BTreeMap<&str, _>| contexts.into_keys().collect::<Vec<_>>().join(" ");
        return Some(format!("{}, not {}", names(these), names(others)));
    }
    let same_tasks = task_ids(this) == task_ids(other);
    these.values().zip(others.values()).find_map(|(this, other)| {
        let how = origin(&this.origin, &other.origin)
            .or_else(|| (same_tasks && this.tasks != other.tasks).then(|| "other tasks".to_owned()))?;
        Some(format!("{}: {how}", this.name))
    })
}

fn origin(this: &ContextOrigin, other: &ContextOrigin) -> Option<String> {
    use ContextOrigin::Strategy;
    match (this, other) {
        (Strategy { plugin: this, budget }, Strategy { plugin: other, budget: other_budget }) => {
            plugin(this, other).or_else(|| (budget != other_budget).then(|| "another budget".to_owned()))
        }
        _ => (this != other).then(|| "made in another way".to_owned()),
    }
}

fn participant(this: &Participant, other: &Participant) -> Option<String> {
    match (this, other) {
        (Participant::Plugin(this), Participant::Plugin(other)) => plugin(this, other),
        _ if this == other => None,
        _ => unlike(&this.label(), &other.label()).or_else(|| Some("run by another harness".to_owned())),
    }
}

fn plugin(this: &PluginUse, other: &PluginUse) -> Option<String> {
    // A model's id is only what one user calls it.
    let model = |plugin: &PluginUse| match &plugin.model {
        Some(model) => format!("{}/{}", model.provider, model.name),
        None => "no model".to_owned(),
    };
    let build = |plugin: &PluginUse| Identity { name: plugin.name.clone(), digest: plugin.digest.clone() };
    let mut keys = this.settings.keys().chain(other.settings.keys());
    let setting = keys.find(|key| this.settings.get(*key) != other.settings.get(*key));
    identity(&build(this), &build(other))
        .or_else(|| unlike(&model(this), &model(other)))
        .or_else(|| setting.map(|key| format!("setting `{key}`")))
        .or_else(|| (this.grants != other.grants).then(|| "other grants".to_owned()))
}
