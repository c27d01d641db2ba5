//! `--set`, `--sweep`, the `--allow` flags and `--secret`, each resolved to the one plugin it is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use crate::sandbox::network::{Network, Secret};
use crate::services::plugin::metadata::Capability;
use crate::storage::environment;
use crate::storage::files;
use crate::storage::input;
use crate::values::digest::Digest;
use crate::values::host::Host;
use crate::values::identity::Role;
use crate::values::words::hinted;

const MOST_VARIANTS: usize = 1000;

/// Each is worded as its flag is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrantSpec {
    pub set: Vec<String>,
    pub sweep: Vec<String>,
    pub allow: Vec<String>,
    pub allow_path: Vec<String>,
    pub allow_host: Vec<String>,
    pub secret: Vec<String>,
    pub agent_max_tokens: Option<u32>,
}

#[derive(Default)]
pub struct Given {
    /// Each setting's values. It has several where it is swept.
    settings: BTreeMap<String, Vec<String>>,
    pub source: bool,
    pub paths: Vec<PathBuf>,
    hosts: BTreeSet<Host>,
    secrets: Vec<Secret>,
}

impl Given {
    pub fn network(&self) -> Result<Network> {
        Network::new(self.hosts.clone(), self.secrets.clone())
    }

    /// Every combination of its settings, each with the words that tell it from the others.
    pub fn variants(&self) -> Result<Vec<(String, BTreeMap<String, String>)>> {
        let mut variants = vec![(String::new(), BTreeMap::new())];
        for (key, values) in &self.settings {
            ensure!(
                variants.len() * values.len() <= MOST_VARIANTS,
                "--sweep gives a plugin over {MOST_VARIANTS} variants"
            );
            let with = |(name, settings): &(String, BTreeMap<_, _>), value: &String| {
                let is_short = value.len() <= 24 && files::safe_name(value) == *value;
                let word = if is_short { value.clone() } else { Digest::of(value).short().to_owned() };
                let name = if values.len() > 1 { format!("{name}+{key}-{word}") } else { name.clone() };
                (name, settings.clone().into_iter().chain([(key.clone(), value.clone())]).collect())
            };
            variants =
                variants.iter().flat_map(|variant| values.iter().map(move |value| with(variant, value))).collect();
        }
        Ok(variants)
    }
}

impl GrantSpec {
    /// What each is given, but for a model and an embedder.
    pub fn resolve(&self, plugins: &[Candidate]) -> Result<Vec<Given>> {
        let mut given: Vec<Given> = plugins.iter().map(|_| Given::default()).collect();
        let max_tokens = self.agent_max_tokens.map(|tokens| format!("reviewer.max_tokens={tokens}"));
        for text in self.set.iter().chain(&max_tokens) {
            let (name, value) = text.split_once('=').with_context(|| format!("--set {text} has no `=VALUE`"))?;
            set(plugins, &mut given, name, &[value]).with_context(|| format!("--set {name}"))?;
        }
        let mut swept: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for text in &self.sweep {
            let (name, values) = text.split_once('=').with_context(|| format!("--sweep {text} has no `=VALUES`"))?;
            swept.entry(name).or_default().extend(values.split(',').map(str::trim));
        }
        for (name, values) in swept {
            set(plugins, &mut given, name, &values).with_context(|| format!("--sweep {name}"))?;
        }
        for text in &self.allow_path {
            let (reviewer, path) = for_reviewer(plugins, "--allow-path", text)?;
            ensure!(
                plugins[reviewer].is_command(),
                "--allow-path is only for a command reviewer: a component has no files"
            );
            given[reviewer].paths.push(path.into());
        }
        for text in &self.allow {
            let (reviewer, grant) = for_reviewer(plugins, "--allow", text)?;
            ensure!(grant == "source", "--allow {text}: the only such grant is `source`");
            given[reviewer].source = true;
        }
        for text in &self.allow_host {
            let (reviewer, host) = for_reviewer(plugins, "--allow-host", text)?;
            ensure!(!plugins[reviewer].is_command(), "--allow-host is not for a command, which reaches only its model");
            given[reviewer].hosts.insert(host.parse().map_err(|cause| anyhow!("--allow-host: {cause}"))?);
        }
        for text in &self.secret {
            let (reviewer, secret) = for_reviewer(plugins, "--secret", text)?;
            let secret = read_secret(secret, &given[reviewer].hosts)?;
            given[reviewer].secrets.push(secret);
        }
        plugins.iter().zip(&given).for_each(|(plugin, given)| warn_of_unmet(plugin, given));
        Ok(given)
    }
}

fn set(plugins: &[Candidate], given: &mut [Given], name: &str, values: &[&str]) -> Result<()> {
    let readings = name.rmatch_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
    let named = |selector: &str| -> Vec<usize> {
        let by_role = Role::ALL.into_iter().find(|role| role.to_string() == selector);
        let fits = |plugin: &Candidate| by_role.map_or(is_named(plugin, selector), |role| plugin.role == role);
        (0..plugins.len()).filter(|&at| fits(&plugins[at])).collect()
    };
    let mut readings = readings.map(|(selector, key)| (named(selector), key));
    let Some((named, key)) = readings.find(|(named, _)| !named.is_empty()) else {
        return Err(hinted(
            anyhow!("it names none of the plugins"),
            format!("write PLUGIN.KEY, with one of: {}", names(plugins)),
        ));
    };
    let known = |at: &usize| plugins[*at].settings();
    let takers: Vec<usize> =
        named.iter().copied().filter(|at| known(at).is_none_or(|keys| keys.contains_key(key))).collect();
    let Some(&first) = takers.first() else {
        let keys: Vec<&str> = named.iter().filter_map(known).flat_map(BTreeMap::keys).map(String::as_str).collect();
        let advice = if keys.is_empty() { "it has none".to_owned() } else { format!("it has: {}", keys.join(", ")) };
        return Err(hinted(anyhow!("{} has no setting `{key}`", plugins[named[0]].name), advice));
    };
    if let Some(&other) = takers.iter().find(|&&at| plugins[at].role != plugins[first].role) {
        let (one, other) = (plugins[first].role, plugins[other].role);
        return Err(hinted(
            anyhow!("it names both a {one} and a {other}"),
            format!("write `{one}.{key}` or `{other}.{key}`"),
        ));
    }
    let read = |value: &&str| match value.strip_prefix('@') {
        Some(literal) if literal.starts_with('@') => Ok(literal.to_owned()),
        Some(path) => Ok(input::read_text(Path::new(path))?.replace("\r\n", "\n")),
        None => Ok((*value).to_owned()),
    };
    let values: Vec<String> = values.iter().map(read).collect::<Result<_>>()?;
    for at in takers {
        let range = plugins[at].metadata().and_then(|metadata| metadata.ranges.get(key));
        range.map_or(Ok(()), |range| values.iter().try_for_each(|value| range.check(value)))?;
        given[at].settings.insert(key.to_owned(), values.clone());
    }
    Ok(())
}

/// By its name, or by the path that it was loaded from.
fn is_named(plugin: &Candidate, selector: &str) -> bool {
    let as_path =
        selector.ends_with(".wasm") && Path::new(selector).file_stem().is_some_and(|stem| stem == &*plugin.name);
    plugin.name == selector || as_path
}

fn names(plugins: &[Candidate]) -> String {
    plugins.iter().map(|plugin| &*plugin.name).collect::<Vec<_>>().join(", ")
}

/// Splits `[PLUGIN=]REST` into the reviewer's place and the rest. An error leaves out the rest,
/// which may be a key that was typed by mistake.
fn for_reviewer<'a>(plugins: &[Candidate], flag: &str, text: &'a str) -> Result<(usize, &'a str)> {
    let (name, rest) = text.split_once('=').map_or((None, text), |(name, rest)| (Some(name), rest));
    let fits = |plugin: &Candidate| name.is_none_or(|name| is_named(plugin, name));
    let mut reviewers = (0..plugins.len()).filter(|&at| plugins[at].role == Role::Reviewer && fits(&plugins[at]));
    match (reviewers.next(), reviewers.next(), name) {
        (Some(reviewer), None, _) => Ok((reviewer, rest)),
        (Some(first), Some(_), _) => Err(hinted(
            anyhow!("{flag} must say which reviewer it is for"),
            format!("write it like `{flag} {}=…`", plugins[first].name),
        )),
        (None, _, Some(name)) if !plugins.iter().any(fits) => {
            bail!("{flag} names {name}, which is none of: {}", names(plugins))
        }
        (None, ..) => bail!(
            "{flag} is only for a reviewer plugin: judges and context strategies never get HTTP, and always the source"
        ),
    }
}

fn read_secret(text: &str, granted: &BTreeSet<Host>) -> Result<Secret> {
    let (variable, target) = text.split_once('@').context("--secret is written [PLUGIN=]VARIABLE@HOST[/HEADER]")?;
    let (host, header) = target.split_once('/').map_or((target, None), |(host, header)| (host, Some(header)));
    let host: Host = host.parse().map_err(|cause| anyhow!("--secret: {cause}"))?;
    if !granted.contains(&host) {
        return Err(hinted(
            anyhow!("--secret is for {host}, which that reviewer may not reach"),
            format!("add `--allow-host {host}`"),
        ));
    }
    let key =
        environment::variable(variable)?.with_context(|| format!("--secret: the variable {variable} is not set"))?;
    Secret::new(host, header, &key).with_context(|| format!("--secret: cannot send {variable}"))
}

/// A plugin may do without what it asks for, so this is no error.
fn warn_of_unmet(plugin: &Candidate, given: &Given) {
    let name = &plugin.name;
    if plugin.role == Role::Reviewer
        && plugin.metadata().is_some_and(|it| it.capabilities.contains(&Capability::Source))
        && !given.source
    {
        tracing::warn!(
            "{name} asks to read the source, and will see only its context; `--allow {name}=source` lets it"
        );
    }
    let asked = plugin.metadata().and_then(|metadata| metadata.hosts.first());
    if let Some(host) = asked.filter(|_| plugin.role == Role::Reviewer && given.hosts.is_empty()) {
        tracing::warn!("{name} asks to reach {host}, and may not; `--allow-host {name}={host}` lets it");
    }
}
