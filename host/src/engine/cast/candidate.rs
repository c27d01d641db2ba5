//! What each `--reviewer`, `--judge` and `--context` turns out to be, and which models it takes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};

use crate::sandbox::command::Manifest;
use crate::services::models::{Chosen, Model};
use crate::services::plugin::metadata::{Capability, Metadata};
use crate::services::plugin::{Plugin, Role, oci};
use crate::values::words::hinted;

pub struct Candidate {
    pub role: Role,
    pub reference: String,
    pub name: String,
    pub found: Found,
}

pub enum Found {
    Component(Plugin),
    Command(Manifest),
    /// It is there and can't be used, which is no reason to stop the others.
    Broken(anyhow::Error),
}

impl Candidate {
    pub async fn find(role: Role, reference: &str, stand_ins: &[(String, Plugin)], max_bytes: u64) -> Result<Self> {
        let stand_in = stand_ins.iter().find(|(named, plugin)| plugin.role == role && named == reference);
        let component = |plugin: Plugin| (plugin.name.clone(), Found::Component(plugin));
        let found = match stand_in {
            Some((_, plugin)) => Ok(component(plugin.clone())),
            None if role == Role::Reviewer && Manifest::is_named_by(reference) => {
                Manifest::read(reference.as_ref()).map(|manifest| (manifest.name.clone(), Found::Command(manifest)))
            }
            None => Plugin::find(reference, Some(role), max_bytes).await.map(component),
        };
        let (name, found) = match found {
            Ok(found) => found,
            // A name that leads nowhere is a slip on the command line.
            Err(error) if !Path::new(reference).exists() && !reference.starts_with(oci::SCHEME) => return Err(error),
            Err(error) => (likely_name(reference), Found::Broken(error)),
        };
        Ok(Self { role, reference: reference.to_owned(), name, found })
    }

    pub fn is_command(&self) -> bool {
        Manifest::is_named_by(&self.reference)
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        if let Found::Component(plugin) = &self.found { plugin.metadata.as_ref() } else { None }
    }

    /// None when it doesn't say what it takes.
    pub fn settings(&self) -> Option<&BTreeMap<String, String>> {
        if let Found::Command(it) = &self.found { it.settings.as_ref() } else { Some(&self.metadata()?.settings) }
    }

    /// The models that it runs with, each making an entry.
    pub fn models<'a>(&self, chosen: &'a Chosen) -> Result<&'a [Model]> {
        let (flag, models) = match self.role {
            Role::Reviewer => ("--model", chosen.reviewers.as_slice()),
            Role::Judge => ("--judge-model", chosen.judge.as_slice()),
            Role::Context => ("--context-model", chosen.context.as_slice()),
        };
        match &self.found {
            Found::Component(plugin) if models.is_empty() && plugin.declares(Capability::Llm) => {
                let error = anyhow!("the {} {} needs a model", self.role, self.name);
                Err(hinted(error, format!("name one, as in `{flag} openai/gpt-4o-mini`")))
            }
            Found::Component(plugin) if !plugin.asks_for(Capability::Llm) => Ok(&[]),
            _ => Ok(models),
        }
    }
}

/// What the flags that are meant for a broken one call it.
fn likely_name(reference: &str) -> String {
    let path = Path::new(reference);
    let named = path.parent().filter(|_| path.is_file() && Manifest::is_named_by(reference)).unwrap_or(path);
    let name = named.file_stem().unwrap_or_default().to_string_lossy();
    name.split([':', '@']).next().unwrap_or_default().to_owned()
}
