//! Everything that an entry's results depend on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::values::digest::Digest;
use crate::values::identity::{Identity, PluginUse};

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
    pub contexts: Vec<ContextPlan>,
}

impl Manifest {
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
    /// Finished reviews, given with `--reviews`.
    Reviews(Identity),
    /// Output of another harness, known only by the name in its files.
    Stored {
        name: String,
    },
}

impl Participant {
    /// The built-in `llm` plugins go by their model, as in the reference harness.
    pub fn label(&self) -> String {
        match self {
            Self::Plugin(plugin) => match &plugin.model {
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
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
