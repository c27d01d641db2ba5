//! What all the runs of a process share: the wasmtime engine, the built-in plugins compiled, and memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use wasmtime::Engine;
use wasmtime::component::InstancePre;

use super::limits::Limits;
use super::memory::{self, Pool};
use super::state::State;
use super::{bindings, compile};
use crate::services::plugin::{Plugin, Role, builtin};
use crate::values::digest::Digest;

pub struct Machine {
    engine: Engine,
    /// Other plugins are without number, and load quickly from the disk's cache.
    builtins: Mutex<BTreeMap<(Role, Digest), Compiled>>,
    /// By the two limits that shape one.
    pools: Mutex<BTreeMap<(u64, u64), Arc<Pool>>>,
}

#[derive(Clone)]
pub struct Compiled {
    pub(super) template: InstancePre<State>,
    pub(super) most_instances: usize,
}

impl Machine {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Arc::new(Self { engine: compile::engine()?, builtins: Mutex::default(), pools: Mutex::default() }))
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn memory(&self, limits: &Limits) -> Arc<Pool> {
        let key = (limits.max_total_memory, limits.max_memory);
        self.pools.lock().entry(key).or_insert_with(|| Pool::new(limits).into()).clone()
    }

    /// Also links the plugin and checks its exports' types, so that a misfit is refused before any work.
    pub async fn compile(&self, plugin: &Plugin, limits: &Limits) -> Result<Compiled> {
        let key = (plugin.role, plugin.digest.clone());
        if let Some(compiled) = self.builtins.lock().get(&key) {
            return Ok(compiled.clone());
        }
        let compiled = compile::load(&self.engine, plugin, limits).await.and_then(|component| {
            let template = bindings::link(&self.engine, &component, plugin.role);
            let template = template.context("it does not fit the plugin interface")?;
            Ok(Compiled { template, most_instances: memory::most_instances(&plugin.bytes)? })
        });
        let compiled = compiled.with_context(|| format!("cannot load the {} {}", plugin.role.noun(), plugin.name))?;
        if builtin::find(&plugin.name, Some(plugin.role)) == Some(&plugin.bytes) {
            self.builtins.lock().insert(key, compiled.clone());
        }
        Ok(compiled)
    }
}
