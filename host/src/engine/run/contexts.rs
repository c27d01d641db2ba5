//! What `--context` names: a frozen context, or a strategy with an optional token budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use crate::sandbox::{Change, Guest};
use crate::services::source::{SourceSpec, Sources};
use crate::storage::dataset::Dataset;
use crate::storage::folder::manifest::ContextOrigin;
use crate::values::task::Task;
use crate::values::words::hinted;

/// The context of every review that was made outside reviewbox.
pub const EXTERNAL: &str = "external";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    /// `A`, `B` or `C`.
    Frozen(&'static str),
    Strategy {
        reference: String,
        budget: Option<u32>,
    },
}

impl Choice {
    pub fn parse(text: &str) -> Result<Self> {
        let spells = |name: &&str| {
            let rest = text.strip_prefix("config_").and_then(|rest| rest.split('_').next());
            rest.unwrap_or(text).eq_ignore_ascii_case(name) && !text.contains('.')
        };
        if let Some(name) = ["A", "B", "C"].into_iter().find(spells) {
            return Ok(Self::Frozen(name));
        }
        // An `oci://` reference may end in `@sha256:…`, and a path may hold an `@`.
        let Some((reference, budget)) = text.rsplit_once('@').filter(|(_, end)| !end.contains([':', '/', '.'])) else {
            return Ok(Self::Strategy { reference: text.to_owned(), budget: None });
        };
        let budget = budget.parse().ok().filter(|&tokens| tokens > 0);
        ensure!(budget.is_some(), "--context {text}: a budget is a whole number of tokens, as in marked@4000");
        ensure!(
            !matches!(Self::parse(reference)?, Self::Frozen(_)),
            "--context {text}: a frozen context takes no budget"
        );
        Ok(Self::Strategy { reference: reference.to_owned(), budget })
    }

    /// The named contexts, or else the dataset's frozen ones, or else `diff`.
    pub fn all(named: &[String], dataset: &Dataset) -> Result<Vec<Self>> {
        let frozen = dataset.frozen_contexts();
        let defaults = if frozen.is_empty() { vec!["diff".to_owned()] } else { frozen.clone() };
        let mut choices = Vec::new();
        for text in if named.is_empty() { &defaults } else { named } {
            let choice = Self::parse(text.trim())?;
            if let Self::Frozen(name) = choice
                && !frozen.iter().any(|has| has == name)
            {
                let error = anyhow!("the dataset {} has no frozen context {name}", dataset.identity().name);
                return Err(hinted(error, format!("`--context layered-{}` builds one like it", name.to_lowercase())));
            }
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        Ok(choices)
    }

    /// `loaded` has each strategy's reference with its guest.
    pub fn ready(&self, loaded: &BTreeMap<&str, &Guest>) -> Result<Context> {
        match self {
            Self::Frozen(name) => Ok(Context { name: (*name).to_owned(), maker: Maker::Frozen }),
            Self::Strategy { reference, budget } => Context::of_strategy(loaded[reference.as_str()].clone(), *budget),
        }
    }
}

/// A context that is ready to give texts.
#[derive(Clone)]
pub struct Context {
    pub name: String,
    pub maker: Maker,
}

#[derive(Clone)]
pub enum Maker {
    Frozen,
    External,
    Strategy { guest: Box<Guest>, budget: Option<u32> },
}

impl Context {
    fn of_strategy(guest: Guest, budget: Option<u32>) -> Result<Self> {
        let plugin = &guest.identity.name;
        let reserved = plugin.eq_ignore_ascii_case(EXTERNAL) || matches!(Choice::parse(plugin), Ok(Choice::Frozen(_)));
        ensure!(
            !reserved,
            "a context strategy can't be called {plugin}, which is another context's name; rename its file"
        );
        let name = budget.map_or_else(|| plugin.clone(), |budget| format!("{plugin}@{budget}"));
        Ok(Self { name, maker: Maker::Strategy { guest: guest.into(), budget } })
    }

    pub fn origin(&self) -> ContextOrigin {
        match &self.maker {
            Maker::Frozen => ContextOrigin::Frozen,
            Maker::External => ContextOrigin::External,
            Maker::Strategy { guest, budget } => {
                ContextOrigin::Strategy { plugin: guest.identity.clone().into(), budget: *budget }
            }
        }
    }
}

/// The part of a task that a strategy may see.
pub fn change(task: &Task, sources: &SourceSpec) -> Change {
    Change { pull_request: task.pull_request.clone(), sources: Arc::new(Sources::of_task(task, sources)) }
}
