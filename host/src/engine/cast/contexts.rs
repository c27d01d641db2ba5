//! What `--context` names: a frozen context, or a strategy with an optional token budget.

use anyhow::{Result, anyhow, ensure};

use crate::sandbox::Guest;
use crate::storage::dataset::Dataset;
use crate::storage::folder::manifest::ContextOrigin;
use crate::values::words::hinted;

/// The context of every review that was made outside reviewbox.
const EXTERNAL: &str = "external";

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
        let text = text.trim();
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
    pub fn for_dataset(named: &[String], dataset: &Dataset) -> Result<Vec<String>> {
        let frozen = dataset.frozen_contexts();
        let defaults = if frozen.is_empty() { vec!["diff".to_owned()] } else { frozen.clone() };
        let named = if named.is_empty() { &defaults } else { named };
        for text in named {
            if let Self::Frozen(name) = Self::parse(text)?
                && !frozen.iter().any(|has| has == name)
            {
                let error = anyhow!("the dataset {} has no frozen context {name}", dataset.identity().name);
                return Err(hinted(error, format!("`--context layered-{}` builds one like it", name.to_lowercase())));
            }
        }
        Ok(named.to_vec())
    }

    /// With each of `budgets`, if it is a strategy that has none of its own.
    pub(super) fn with_budgets(&self, budgets: &[u32]) -> Vec<Self> {
        match self {
            Self::Strategy { reference, budget: None } if !budgets.is_empty() => budgets
                .iter()
                .map(|&budget| Self::Strategy { reference: reference.clone(), budget: Some(budget) })
                .collect(),
            other => vec![other.clone()],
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
    pub fn external() -> Self {
        Self { name: EXTERNAL.to_owned(), maker: Maker::External }
    }

    /// `variant` tells it from the same strategy with other settings.
    pub fn of_strategy(guest: Guest, variant: &str, budget: Option<u32>) -> Result<Self> {
        let plugin = &guest.identity.name;
        let reserved = plugin.eq_ignore_ascii_case(EXTERNAL) || matches!(Choice::parse(plugin), Ok(Choice::Frozen(_)));
        ensure!(
            !reserved,
            "a context strategy can't be called {plugin}, which is another context's name; rename its file"
        );
        let name = budget.map_or_else(|| format!("{plugin}{variant}"), |budget| format!("{plugin}{variant}@{budget}"));
        Ok(Self { name, maker: Maker::Strategy { guest: guest.into(), budget } })
    }

    pub fn guest(&self) -> Option<&Guest> {
        if let Maker::Strategy { guest, .. } = &self.maker { Some(guest) } else { None }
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
