//! Runs plugins, with nothing that they weren't granted.
//!
//! A [`Sandbox`] turns a plugin and its [`Grant`] into a [`Guest`]. Each call of a guest makes a
//! fresh instance (`state`), runs it on the calling thread (`driver`) under a `meter`, and notes its
//! host calls on a [`Tape`]. Each role and each capability has a file.

mod bindings;
mod budget;
mod clock;
pub mod command;
pub mod compile;
mod driver;
mod embed;
pub mod gateway;
mod http;
mod judge;
pub mod limits;
mod llm;
mod log;
mod memory;
mod meter;
pub mod network;
mod request_line;
mod reviewer;
mod source;
mod state;
mod strategy;
mod tape;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use wasmtime::Engine;
use wasmtime::component::InstancePre;

pub use self::budget::Budget;
pub use self::judge::GroundTruth;
use self::limits::Limits;
use self::network::Network;
pub use self::reviewer::Review;
pub use self::source::Change;
use self::state::State;
pub use self::strategy::tokens;
pub use self::tape::Tape;
use crate::services::embed::Embedder;
use crate::services::models::{Activity, Halt, Model};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::{Plugin, Role};
use crate::values::digest::Digest;
use crate::values::identity::{Grants, PluginUse};
use crate::values::usage::Usage;

/// What all the instances of a process share.
pub struct Sandbox {
    pub limits: Limits,
    pub activity: Activity,
    budget: OnceLock<Budget>,
    engine: Engine,
    memory: Arc<memory::Pool>,
    /// Where network calls run, away from the guests' threads.
    runtime: tokio::runtime::Handle,
    halt: Halt,
}

/// What the operator gives one plugin.
#[derive(Clone, Default)]
pub struct Grant {
    pub settings: BTreeMap<String, String>,
    pub model: Option<Model>,
    pub embedder: Option<Embedder>,
    /// Lets a reviewer read the source. The other roles always may.
    pub source: bool,
    pub network: Network,
}

/// A compiled plugin with its grant. Its calls block, so they belong on a thread that may.
#[derive(Clone)]
pub struct Guest {
    pub identity: PluginUse,
    pub role: Role,
    grant: Arc<Grant>,
    sandbox: Arc<Sandbox>,
    template: InstancePre<State>,
    most_instances: usize,
}

/// What became of one instance, when it had a fair go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome<T> {
    #[serde(flatten)]
    pub ending: Ending<T>,
    pub log: String,
    pub refusals: BTreeSet<String>,
    pub usage: Usage,
    /// Its host calls in order, as the store names them.
    pub calls: Vec<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending<T> {
    Returned(T),
    /// The plugin's own fault.
    Failed {
        cause: String,
        timed_out: bool,
    },
}

/// Why an instance had no fair go.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Interruption {
    /// An outage, a spent budget, missing sources, or a replay that went another way.
    #[error("{0}")]
    Unfinished(String),
    /// No other record would fare better: a bad key, a full disk.
    #[error("{0}")]
    Fatal(String),
    /// The run is ending.
    #[error("the run was stopped")]
    Halted,
}

impl From<anyhow::Error> for Interruption {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(crate::values::words::one_line(&error))
    }
}

impl Sandbox {
    pub fn new(limits: Limits) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            engine: compile::engine()?,
            memory: Arc::new(memory::Pool::new(&limits)),
            runtime: tokio::runtime::Handle::current(),
            activity: Activity::default(),
            halt: Halt::default(),
            limits,
            budget: OnceLock::new(),
        }))
    }

    /// Compiles and links a plugin, and checks its exports' types, so that a misfit is refused
    /// before any work.
    pub async fn load(self: &Arc<Self>, plugin: &Plugin, grant: Grant) -> Result<Guest> {
        let link = async {
            let component = compile::load(&self.engine, plugin, &self.limits).await?;
            let template = bindings::link(&self.engine, &component, plugin.role);
            anyhow::Ok((
                template.context("it does not fit the plugin interface")?,
                memory::most_instances(&plugin.bytes)?,
            ))
        };
        let (template, most_instances) =
            link.await.with_context(|| format!("cannot load the {} {}", plugin.role.noun(), plugin.name))?;
        let identity = grant.identify(plugin);
        Ok(Guest {
            identity,
            role: plugin.role,
            grant: Arc::new(grant),
            sandbox: self.clone(),
            template,
            most_instances,
        })
    }

    /// Loads a plugin as a manifest has it, for a [`Tape::replay`]. It gets no real model or network.
    pub async fn load_for_replay(
        self: &Arc<Self>,
        plugin: &Plugin,
        used: &PluginUse,
        embedder: &Embedder,
    ) -> Result<Guest> {
        let embedder = plugin.asks_for(Capability::Embed).then(|| embedder.clone());
        let grant = Grant { settings: used.settings.clone(), source: used.grants.source, embedder, ..Grant::default() };
        let guest = self.load(plugin, grant).await?;
        anyhow::ensure!(
            guest.identity.version == used.version,
            "{} is not of the version that the manifest gives",
            used.name
        );
        Ok(Guest { identity: used.clone(), ..guest })
    }

    /// Only the first budget counts.
    pub fn set_budget(&self, budget: Budget) {
        self.budget.get_or_init(|| budget);
    }

    /// Ends running instances and starts no more calls. Replies on their way are still recorded.
    pub fn halt(&self) {
        self.halt.raise();
    }

    pub fn is_halted(&self) -> bool {
        self.halt.is_raised()
    }

    /// Does a guest's network or embedding work on the main runtime, and blocks until it is done.
    fn wait_for<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Result<T, Interruption> {
        let (sender, receiver) = std::sync::mpsc::sync_channel(1);
        self.runtime.spawn(async move { sender.send(work.await).is_ok() });
        receiver.recv().map_err(|_| Interruption::Halted)
    }
}

impl Grant {
    /// What the manifest says of the plugin under this grant.
    pub fn identify(&self, plugin: &Plugin) -> PluginUse {
        PluginUse {
            name: plugin.name.clone(),
            version: plugin.metadata.as_ref().map(|metadata| metadata.version.clone()),
            digest: plugin.digest.clone(),
            model: self.model.as_ref().map(Model::identity),
            settings: self.settings.clone(),
            grants: Grants { source: self.source, hosts: self.network.hosts() },
        }
    }
}

impl Guest {
    /// The same plugin with another of the run's models.
    pub fn with_model(&self, model: Model) -> Self {
        let identity = PluginUse { model: Some(model.identity()), ..self.identity.clone() };
        Self { identity, grant: Arc::new(Grant { model: Some(model), ..(*self.grant).clone() }), ..self.clone() }
    }

    pub fn with_embedder(&self, embedder: Embedder) -> Self {
        Self { grant: Arc::new(Grant { embedder: Some(embedder), ..(*self.grant).clone() }), ..self.clone() }
    }

    pub fn model(&self) -> Option<&Model> {
        self.grant.model.as_ref()
    }

    pub fn embedder(&self) -> Option<&Embedder> {
        self.grant.embedder.as_ref()
    }
}

impl<T> Ending<T> {
    pub fn returned(self) -> Option<T> {
        match self {
            Self::Returned(value) => Some(value),
            Self::Failed { .. } => None,
        }
    }
}

impl<T> Outcome<T> {
    /// An outcome that no plugin made: a frozen context or a finished review.
    pub fn given(ending: Ending<T>) -> Self {
        Self { ending, log: String::new(), refusals: BTreeSet::new(), usage: Usage::default(), calls: Vec::new() }
    }

    pub fn result(&self) -> Result<&T, &str> {
        match &self.ending {
            Ending::Returned(value) => Ok(value),
            Ending::Failed { cause, .. } => Err(cause),
        }
    }

    pub fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U>) -> Result<Outcome<U>> {
        let ending = match self.ending {
            Ending::Returned(value) => Ending::Returned(convert(value)?),
            Ending::Failed { cause, timed_out } => Ending::Failed { cause, timed_out },
        };
        Ok(Outcome { ending, log: self.log, refusals: self.refusals, usage: self.usage, calls: self.calls })
    }
}

/// A plugin's own words, cut to a length that suits a message.
fn abridge(text: &str) -> String {
    const LONGEST: usize = 1000;
    let text = text.trim();
    if text.len() > LONGEST { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) } else { text.to_owned() }
}
