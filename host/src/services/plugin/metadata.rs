//! A plugin's `plugin.toml`, which its component carries in a custom section.
//!
//! It is the plugin's own word: it says what to offer and what to show, and grants nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Role;

pub const SECTION: &str = "reviewbox:manifest";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metadata {
    pub name: String,
    pub version: String,
    #[serde(default)]
    pub description: String,
    pub role: Role,
    #[serde(default)]
    pub capabilities: Vec<Capability>,
    #[serde(default)]
    pub hosts: Vec<String>,
    /// What each setting does.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// For the settings that are numbers. A plugin that met a bad one would only fail every record.
    #[serde(default)]
    pub ranges: BTreeMap<String, Range>,
}

/// The least and the most.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a range is two numbers, such as [1, 10] or [0.0, 2.0]")]
pub enum Range {
    Whole([i64; 2]),
    Real([f64; 2]),
}

impl Range {
    pub fn check(self, value: &str) -> Result<()> {
        match self {
            Self::Whole([least, most]) => ensure!(
                value.trim().parse().is_ok_and(|value: i64| (least..=most).contains(&value)),
                "{value:?} is not a whole number from {least} to {most}"
            ),
            Self::Real([least, most]) => ensure!(
                value.trim().parse().is_ok_and(|value: f64| (least..=most).contains(&value)),
                "{value:?} is not a number from {least} to {most}"
            ),
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    Llm,
    Embed,
    Source,
    Http,
}

impl Capability {
    /// The import that gives it.
    pub fn interface(self) -> &'static str {
        match self {
            Self::Llm => "reviewbox:plugin/llm",
            Self::Embed => "reviewbox:plugin/embed",
            Self::Source => "reviewbox:plugin/source",
            Self::Http => "wasi:http/outgoing-handler",
        }
    }
}

impl Metadata {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        const LARGEST: usize = 64 << 10;
        ensure!(bytes.len() <= LARGEST, "its plugin.toml is over the limit of {LARGEST} bytes");
        toml::from_slice(bytes).context("its plugin.toml is not valid")
    }
}
