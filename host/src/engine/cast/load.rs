//! Compiles or sets up one candidate, once for each of its models and each combination of its settings.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::candidate::Found;
use super::grants::Given;
use super::reviewer::{Program, Reviewer};
use super::{CastSpec, Setting};
use crate::engine::Engine;
use crate::sandbox::command::{Command, CommandGrant, Manifest};
use crate::sandbox::limits::Limits;
use crate::sandbox::{Grant, Guest, Sandbox};
use crate::services::embed::Embedder;
use crate::services::models::Model;
use crate::services::plugin::Plugin;
use crate::services::plugin::metadata::Capability;

/// Each with the words that tell it from the same one with other settings.
pub type Variants<T> = Vec<(T, String)>;

pub enum Loaded {
    Component(Box<Plugin>, Variants<Guest>),
    Command(Variants<Reviewer>),
    /// By a fault of its own.
    Broken(anyhow::Error),
}

pub struct Loader<'a> {
    pub engine: &'a Engine,
    pub sandbox: &'a Arc<Sandbox>,
    pub spec: &'a CastSpec,
    pub setting: &'a Setting,
}

impl Loader<'_> {
    pub async fn load(&self, found: Found, given: &Given, models: &[Model]) -> Result<Loaded> {
        let models: Vec<Option<Model>> =
            if models.is_empty() { vec![None] } else { models.iter().cloned().map(Some).collect() };
        match found {
            Found::Broken(error) => Ok(Loaded::Broken(error)),
            Found::Component(plugin) => self.component(plugin, given, &models).await,
            Found::Command(manifest) => {
                Ok(self.command(&manifest, given, &models).await.unwrap_or_else(Loaded::Broken))
            }
        }
    }

    async fn component(&self, plugin: Plugin, given: &Given, models: &[Option<Model>]) -> Result<Loaded> {
        let compiled = match self.sandbox.compile(&plugin).await {
            Ok(compiled) => compiled,
            Err(error) => return Ok(Loaded::Broken(error)),
        };
        let embeds = plugin.asks_for(Capability::Embed) && !self.setting.is_dry;
        let embedder = if embeds { Some(self.engine.embedder(self.spec.embedder()).await?) } else { None };
        let (network, mut members) = (given.network()?, Vec::new());
        for (variant, settings) in given.variants()? {
            for model in models.iter().cloned() {
                let (settings, embedder) = (settings.clone(), embedder.as_ref().map(Embedder::with_own_line));
                let grant = Grant { settings, model, embedder, source: given.source, network: network.clone() };
                members.push((self.sandbox.guest(&plugin, &compiled, grant), variant.clone()));
            }
        }
        Ok(Loaded::Component(plugin.into(), members))
    }

    async fn command(&self, manifest: &Manifest, given: &Given, models: &[Option<Model>]) -> Result<Loaded> {
        ensure!(
            !(self.spec.models.batch && models[0].is_some()),
            "`--batch` can't serve a command reviewer, which may ask something else each time it starts; \
             run it without `--batch`"
        );
        let (limits, mut members) = (Limits::for_command(&self.spec.limits), Vec::new());
        for (variant, settings) in given.variants()? {
            let grant = CommandGrant {
                settings,
                source: given.source,
                paths: given.paths.clone(),
                has_model: models[0].is_some(),
            };
            let command = Arc::new(Command::load(manifest.clone(), grant, &self.setting.hidden, &limits).await?);
            for model in models.iter().cloned() {
                let mut identity = command.identity();
                identity.model = model.as_ref().map(Model::identity);
                identity.grants.paths = given.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
                let (command, sandbox, limits) = (command.clone(), self.sandbox.clone(), limits.clone());
                let program = Program { command, identity, model, sandbox, limits };
                members.push((Reviewer::Command(program.into()), variant.clone()));
            }
        }
        Ok(Loaded::Command(members))
    }
}
