//! Everything that an entry's results depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::FORMAT;
use crate::values::digest::Digest;
use crate::values::identity::{Identity, PluginUse, Role};
use crate::values::is_default;
use crate::values::usage::Tariff;

/// The [`Manifest::revision`] of new entries.
pub const REVISION: u32 = 1;
pub const MOST_REPEATS: u32 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub dataset: Identity,
    pub reviewer: Participant,
    pub judge: Participant,
    pub embedder: Identity,
    pub repeats: u32,
    /// The limits that differ from the defaults, which later versions may raise.
    pub limits_set: BTreeMap<String, u64>,
    /// Every limit that was in force.
    pub limits: BTreeMap<String, u64>,
    pub shard: Option<Shard>,
    /// Made by `score` from stored verdicts, so the store has none of its work.
    #[serde(default)]
    pub rescored: bool,
    /// The rules that its records are made by, which stay the same when it is resumed. Under 0, an issue's path
    /// stays as it was written, and files may lack keys that came later.
    #[serde(default, skip_serializing_if = "is_default")]
    pub revision: u32,
    /// What each model cost when the entry was last run, and where that is from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prices: BTreeMap<String, Tariff>,
    pub contexts: Vec<ContextPlan>,
}

impl Manifest {
    /// For reviews and verdicts that were made outside reviewbox. It plans no context yet.
    pub fn outside(name: String, dataset: Identity, reviewer: Participant, judge: String, embedder: Identity) -> Self {
        Self {
            format: FORMAT,
            name,
            dataset,
            reviewer,
            judge: Participant::Stored { name: judge },
            embedder,
            repeats: 1,
            limits_set: BTreeMap::new(),
            limits: BTreeMap::new(),
            shard: None,
            rescored: true,
            revision: REVISION,
            prices: BTreeMap::new(),
            contexts: Vec::new(),
        }
    }

    /// Holds its numbers to what the flags take.
    pub(super) fn check(&self) -> Result<(), String> {
        if !(1..=MOST_REPEATS).contains(&self.repeats) {
            return Err(format!("it has {} repeats, where 1 to {MOST_REPEATS} can be", self.repeats));
        }
        match self.shard.filter(|shard| !shard.is_valid()) {
            Some(shard) => Err(format!("there can be no shard {shard}")),
            None => Ok(()),
        }
    }

    /// Each plugin that it names, with its role.
    pub fn plugins(&self) -> impl Iterator<Item = (Role, &PluginUse)> {
        let strategies = self.contexts.iter().filter_map(|context| match &context.origin {
            ContextOrigin::Strategy { plugin, .. } => Some((Role::Context, &**plugin)),
            ContextOrigin::Frozen | ContextOrigin::External => None,
        });
        let others = [(Role::Reviewer, &self.reviewer), (Role::Judge, &self.judge)].into_iter();
        strategies.chain(others.filter_map(|(role, participant)| match participant {
            Participant::Plugin(plugin) => Some((role, plugin)),
            _ => None,
        }))
    }

    /// The (context, task id) pairs that each repeat owes. A shard owes only its share.
    pub fn planned(&self) -> impl Iterator<Item = (&ContextPlan, &str)> {
        self.contexts
            .iter()
            .flat_map(|context| context.tasks.iter().map(move |task| (context, task.as_str())))
            .filter(|(_, task)| self.shard.is_none_or(|shard| shard.holds(task)))
    }

    /// What keeps results under the two manifests from being one entry's, in words. More tasks,
    /// contexts or repeats don't, as they only add records.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let mut found = Vec::new();
        let mut compare = |what: &str, old: Value, new: Value| describe_change(what, &old, &new, &mut found);
        compare("dataset digest", json!(self.dataset.digest), json!(new.dataset.digest));
        compare("reviewer", json!(self.reviewer), json!(new.reviewer));
        compare("judge", json!(self.judge), json!(new.judge));
        if self.embedder.digest != new.embedder.digest {
            compare("embedder", json!(self.embedder), json!(new.embedder));
        }
        compare("limit", json!(self.limits_set), json!(new.limits_set));
        compare(
            "shard",
            json!(self.shard.map(|shard| shard.to_string())),
            json!(new.shard.map(|shard| shard.to_string())),
        );
        for old in &self.contexts {
            if let Some(new) = new.contexts.iter().find(|new| new.name.eq_ignore_ascii_case(&old.name)) {
                compare("context", json!(old.name), json!(new.name));
                compare(&format!("context {}", old.name), json!(old.origin), json!(new.origin));
            }
        }
        found
    }

    /// Adds the tasks and contexts that the other plans.
    pub fn extend(&mut self, other: &Self) {
        for context in &other.contexts {
            match self.contexts.iter_mut().find(|known| known.name == context.name) {
                Some(known) => known.tasks.extend(context.tasks.iter().cloned()),
                None => self.contexts.push(context.clone()),
            }
        }
    }
}

fn describe_change(what: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    let show = |value: &Value| match value {
        Value::Null => "not set".to_owned(),
        Value::String(text) if text.len() > 40 => format!("{:?}…", &text[..text.floor_char_boundary(12)]),
        other => other.to_string(),
    };
    match old.as_object().zip(new.as_object()) {
        Some((old_fields, new_fields)) => {
            for key in old_fields.keys().chain(new_fields.keys()).collect::<BTreeSet<_>>() {
                describe_change(&format!("{what} {key}"), &old[key], &new[key], found);
            }
        }
        None if old != new => found.push(format!("{what} was {} and is now {}", show(old), show(new))),
        None => {}
    }
}

/// Where an entry's issues or verdicts come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Participant {
    Plugin(PluginUse),
    /// A program, which shares the host's kernel and can't be replayed.
    Command(PluginUse),
    /// Finished reviews, given with `--reviews`.
    Reviews(Identity),
    /// Output of another harness, known only by the name in its files.
    Stored {
        name: String,
    },
}

impl Participant {
    /// Whether its context's text is all that it was given.
    pub fn sees_only_context(&self) -> bool {
        matches!(self, Self::Plugin(plugin) | Self::Command(plugin) if !plugin.grants.source)
    }

    /// The built-in `llm` plugins go by their model, as in the reference harness.
    pub fn label(&self) -> String {
        match self {
            Self::Plugin(plugin) | Self::Command(plugin) => match &plugin.model {
                Some(model) if plugin.name == "llm" => model.id.clone(),
                Some(model) => format!("{}+{}", plugin.name, model.id),
                None => plugin.name.clone(),
            },
            Self::Reviews(Identity { name, .. }) | Self::Stored { name } => name.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextPlan {
    pub name: String,
    pub origin: ContextOrigin,
    /// The ids of the tasks to review under this context, over all shards.
    pub tasks: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ContextOrigin {
    /// One of the dataset's own, which the dataset's digest covers.
    Frozen,
    /// Unknown, because the review was made outside reviewbox.
    External,
    Strategy {
        plugin: Box<PluginUse>,
        budget: Option<u32>,
    },
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index)
    }

    /// Decided by the id alone, so a task stays in its shard when others are added.
    pub fn holds(self, task_id: &str) -> bool {
        Digest::of(task_id)
            .number()
            .checked_rem(self.count.into())
            .is_some_and(|rest| rest + 1 == u64::from(self.index))
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|shard| shard.is_valid()).ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
