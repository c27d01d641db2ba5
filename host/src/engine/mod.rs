//! The work that commands ask for. It knows no terminal: it reports events, and stops on a token.
//!
//! A `cast` is who takes part, loaded and granted. The `pipeline` takes one record through its stages with
//! them. `run`, `verify`, `build` and the commands that try a plugin differ in where its replies come from.

pub mod adjudicate;
pub mod build;
pub mod cast;
pub mod import;
pub mod open;
pub mod pipeline;
pub mod rescore;
pub mod run;
pub mod scoring;
pub mod verify;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::Mutex;

use crate::sandbox::Machine;
use crate::services::embed::Embedder;
use crate::services::models::Providers;

/// What lasts for a process. Any number of runs may share it at once.
pub struct Engine {
    machine: Arc<Machine>,
    providers: Providers,
    embedders: Mutex<BTreeMap<String, Embedder>>,
}

impl Engine {
    pub fn new() -> Result<Self> {
        Ok(Self { machine: Machine::new()?, providers: Providers::default(), embedders: Mutex::default() })
    }

    /// `mpnet`, `lexical` or a model's folder, opened once.
    async fn embedder(&self, choice: &str) -> Result<Embedder> {
        let mut embedders = self.embedders.lock().await;
        if !embedders.contains_key(choice) {
            embedders.insert(choice.to_owned(), Embedder::open(choice).await?);
        }
        Ok(embedders[choice].clone())
    }
}
