//! Runs plugins, with nothing that they weren't granted.
//!
//! A [`Machine`] compiles plugins, and lasts for a process. A [`Sandbox`] lasts for a run, and turns a compiled
//! plugin and its [`Grant`] into a [`Guest`]. Each call of a guest is a [`Session`]: it makes a fresh instance
//! (`state`), runs it on the calling thread (`driver`) under a `meter`, and notes its host calls on a [`Tape`].
//! Each role and each capability has a file. A `command` has a session too, and reaches its model by the `gateway`.

mod bindings;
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
mod machine;
mod memory;
mod meter;
pub mod network;
mod outcome;
mod request_line;
mod reviewer;
mod session;
mod source;
mod state;
mod strategy;
pub mod tape;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use wasmtime::component::InstancePre;

pub use self::judge::GroundTruth;
use self::limits::Limits;
pub use self::llm::Line;
pub use self::machine::{Compiled, Machine};
use self::network::Network;
pub use self::outcome::{Ending, Interruption, Outcome};
pub use self::reviewer::Review;
pub use self::session::Session;
pub use self::source::Change;
use self::state::State;
pub use self::strategy::tokens;
pub use self::tape::Tape;
use crate::services::embed::Embedder;
use crate::services::models::{Activity, Model};
use crate::services::plugin::{Plugin, Role};
use crate::values::digest::Digest;
use crate::values::identity::{Grants, PluginUse};

/// What the instances of one run share.
pub struct Sandbox {
    pub limits: Limits,
    pub activity: Arc<Activity>,
    /// Ends running instances and lets no call start. Replies on their way are still recorded.
    pub stop: CancellationToken,
    machine: Arc<Machine>,
    memory: Arc<memory::Pool>,
    /// Where network calls run, away from the guests' threads.
    runtime: tokio::runtime::Handle,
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

impl Sandbox {
    pub fn new(machine: &Arc<Machine>, limits: Limits) -> Arc<Self> {
        let (memory, runtime) = (machine.memory(&limits), tokio::runtime::Handle::current());
        let (activity, stop) = Default::default();
        Arc::new(Self { limits, activity, stop, machine: machine.clone(), memory, runtime })
    }

    pub async fn compile(&self, plugin: &Plugin) -> Result<Compiled> {
        self.machine.compile(plugin, &self.limits).await
    }

    pub fn guest(self: &Arc<Self>, plugin: &Plugin, compiled: &Compiled, grant: Grant) -> Guest {
        let identity = PluginUse {
            name: plugin.name.clone(),
            version: plugin.metadata.as_ref().map(|metadata| metadata.version.clone()),
            digest: plugin.digest.clone(),
            model: grant.model.as_ref().map(Model::identity),
            settings: grant.settings.clone(),
            grants: Grants { source: grant.source, hosts: grant.network.hosts(), ..Grants::default() },
        };
        let Compiled { template, most_instances } = compiled.clone();
        Guest { identity, role: plugin.role, grant: Arc::new(grant), sandbox: self.clone(), template, most_instances }
    }

    pub fn is_halted(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Does a guest's network or embedding work on the main runtime, and blocks until it is done.
    fn wait_for<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Result<T, Interruption> {
        let (sender, receiver) = std::sync::mpsc::sync_channel(1);
        self.runtime.spawn(async move { sender.send(work.await).is_ok() }.in_current_span());
        receiver.recv().map_err(|_| Interruption::Halted)
    }
}

impl Guest {
    /// The same plugin with another handle to its embedder, if it has one.
    pub fn with_embedder(&self, embedder: &Embedder) -> Self {
        let embedder = self.embedder().map(|_| embedder.clone());
        Self { grant: Arc::new(Grant { embedder, ..(*self.grant).clone() }), ..self.clone() }
    }

    pub fn model(&self) -> Option<&Model> {
        self.grant.model.as_ref()
    }

    pub fn embedder(&self) -> Option<&Embedder> {
        self.grant.embedder.as_ref()
    }
}

impl Tape {
    /// Checks a stored outcome's calls, and writes any of their receipts that is lost. A damaged call is a flaw.
    pub fn check_stored(&self, calls: &[Digest]) -> Result<()> {
        self.mend::<llm::Answer, http::Exchange>(calls)
    }
}

/// A plugin's own words, cut to a length that suits a message.
fn abridge(text: &str) -> String {
    const LONGEST: usize = 1000;
    let text = text.trim();
    if text.len() > LONGEST { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) } else { text.to_owned() }
}
