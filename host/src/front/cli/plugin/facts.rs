//! What can be said of a plugin without running it.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::HumanBytes;
use serde::Serialize;

use crate::report::document::{Column, Document, Kind, one_row};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::{Plugin, Role};
use crate::values::digest::Digest;

const CAPABILITIES: [(Capability, &str); 4] = [
    (Capability::Llm, "llm"),
    (Capability::Embed, "embed"),
    (Capability::Source, "source"),
    (Capability::Http, "http"),
];

#[derive(Serialize)]
pub struct Facts {
    name: String,
    /// Its name in a run, which the operator chooses.
    runs_as: String,
    /// None when it has no plugin.toml. Its capabilities are then those that it imports.
    version: Option<String>,
    description: String,
    role: Role,
    interface_version: String,
    digest: Digest,
    size: usize,
    capabilities: Vec<&'static str>,
    hosts: Vec<String>,
    settings: BTreeMap<String, String>,
}

impl Facts {
    pub fn of(plugin: &Plugin) -> Self {
        let metadata = plugin.metadata.as_ref();
        let asked = CAPABILITIES.into_iter().filter(|(capability, _)| plugin.asks_for(*capability));
        Self {
            name: metadata.map_or(&plugin.name, |metadata| &metadata.name).clone(),
            runs_as: plugin.name.clone(),
            version: metadata.map(|metadata| metadata.version.clone()),
            description: metadata.map(|metadata| metadata.description.clone()).unwrap_or_default(),
            role: plugin.role,
            interface_version: plugin.interface_version.clone(),
            digest: plugin.digest.clone(),
            size: plugin.bytes.len(),
            capabilities: asked.map(|(_, name)| name).collect(),
            hosts: metadata.map(|metadata| metadata.hosts.clone()).unwrap_or_default(),
            settings: metadata.map(|metadata| metadata.settings.clone()).unwrap_or_default(),
        }
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let alias = if self.runs_as == self.name { String::new() } else { format!(" (runs as {})", self.runs_as) };
        let unknown = "unknown: it has no plugin.toml, so the capabilities are those that it imports";
        let rows = [
            ("name", format!("{}{alias}", self.name)),
            ("version", self.version.clone().unwrap_or(unknown.to_owned())),
            ("description", self.description.clone()),
            ("role", self.role.to_string()),
            ("interface", format!("reviewbox:plugin@{}", self.interface_version)),
            ("digest", format!("sha256:{}", self.digest)),
            ("size", HumanBytes(self.size as u64).to_string()),
            ("capabilities", self.capabilities.join(", ")),
            ("hosts", self.hosts.join(", ")),
        ];
        let mut settings = self.settings.iter().map(|(key, meaning)| format!("{key}: {meaning}"));
        let first = ("settings", settings.next().unwrap_or_default());
        let rows = rows.into_iter().chain([first]).chain(settings.map(|setting| ("", setting)));
        let lines = rows
            .map(|(label, text)| format!("{label:14}{}", if text.is_empty() { "none".into() } else { one_row(&text) }));
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

pub fn table(plugins: &[Facts]) -> String {
    let column = |head, cell: fn(&Facts) -> String| Column::new(head, Kind::Text, plugins.iter().map(cell));
    let columns = vec![
        column("Role", |facts| facts.role.to_string()),
        column("Name", |facts| facts.name.clone()),
        column("Asks for", |facts| facts.capabilities.join(", ")),
        column("Description", |facts| facts.description.clone()),
    ];
    let mut document = Document::default();
    document.table("", 3, columns);
    document.for_terminal()
}
