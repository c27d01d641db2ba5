//! `reviewbox plugin`.

mod check;
mod dev;
mod facts;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValue;
use serde_json::json;

use self::facts::Facts;
use super::Exit;
use crate::front::flags::limits::LimitArgs;
use crate::front::terminal;
use crate::sandbox::limits::Limits;
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::scaffold::{self, Language};
use crate::services::plugin::{Plugin, Role, build, builtin, oci};
use crate::storage::files;
use crate::values::words::hinted;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in plugins
    List {
        /// Print JSON, with each plugin's settings
        #[arg(long)]
        json: bool,
    },
    /// Start a plugin project, with a test
    New {
        /// The plugin's name, and the folder to make. It may be a path
        name: PathBuf,
        /// What the plugin is for
        #[arg(long, default_value = "reviewer")]
        role: Role,
        /// The language to write it in
        #[arg(long, default_value = "rust")]
        lang: Language,
    },
    /// Build a project into NAME.wasm
    Build {
        /// The folder that has its plugin.toml
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Build a project at every save, score it on three tasks or those you choose, and show what changed
    Dev(Box<dev::Args>),
    /// Show what a plugin is and asks for, then try it on a sample task
    Check(Box<check::Args>),
    /// Publish a plugin to an OCI registry, and print its pinned reference
    Push {
        /// A .wasm file, a built-in's name or an oci:// reference
        plugin: String,
        /// oci://HOST/REPOSITORY:TAG
        reference: String,
        #[command(flatten)]
        size: SizeArgs,
    },
    /// Download a plugin from an OCI registry, and print its pinned reference
    Pull {
        /// oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@sha256:HEX
        reference: String,
        /// The file to write or replace [default: NAME.wasm, which is never replaced]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        size: SizeArgs,
    },
}

impl clap::ValueEnum for Role {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(if *self == Self::Context { "context" } else { self.noun() }))
    }
}

impl clap::ValueEnum for Language {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Rust, Self::Python, Self::Js]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Rust => PossibleValue::new("rust"),
            Self::Python => PossibleValue::new("python").alias("py"),
            Self::Js => PossibleValue::new("js").alias("javascript"),
        })
    }
}

#[derive(clap::Args)]
#[command(mut_arg("max_plugin_size", size_flag))]
pub struct SizeArgs {
    #[arg(long)]
    max_plugin_size: Option<u64>,
}

/// The one limit that bears on a plugin that isn't run, with `run`'s own help and units.
fn size_flag(flag: clap::Arg) -> clap::Arg {
    let limits = <LimitArgs as clap::Args>::augment_args(clap::Command::default());
    limits.get_arguments().find(|limit| limit.get_id() == flag.get_id()).cloned().unwrap_or(flag)
}

impl SizeArgs {
    fn max_bytes(&self) -> u64 {
        self.max_plugin_size.unwrap_or(Limits::default().max_plugin_size)
    }
}

pub async fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::List { json } => list(json)?,
        Command::New { name, role, lang } => new(&name, role, lang)?,
        Command::Build { dir } => build(&dir)?,
        Command::Dev(args) => return dev::execute(*args).await,
        Command::Check(args) => return check::execute(*args).await,
        Command::Push { plugin, reference, size } => push(&plugin, &reference, size.max_bytes()).await?,
        Command::Pull { reference, out, size } => {
            pull(&reference, out, size.max_bytes()).await.with_context(|| format!("cannot pull {reference}"))?;
        }
    }
    Ok(Exit::Complete)
}

fn list(json: bool) -> Result<()> {
    let read = |found: builtin::Builtin| Plugin::from_bytes(found.name, found.bytes.to_vec(), Some(found.role));
    let plugins: Vec<Plugin> = builtin::all().map(read).collect::<Result<_>>()?;
    let plugins: Vec<Facts> = plugins.iter().map(Facts::of).collect();
    if json {
        return terminal::output_json(&json!({"format": 1, "plugins": plugins}));
    }
    terminal::output(facts::table(&plugins))?;
    terminal::note("\n`reviewbox plugin check NAME --no-trial` shows a plugin's settings");
    Ok(())
}

fn new(folder: &Path, role: Role, language: Language) -> Result<()> {
    scaffold::create(folder, role, language)?;
    terminal::note(format!(
        "made a {} in {}\nnext:\n  cd {}\n  {}\n  reviewbox plugin build",
        role.noun(),
        folder.join(language.source()).display(),
        quoted(&folder.to_string_lossy()),
        language.setup(),
    ));
    Ok(())
}

fn build(project: &Path) -> Result<()> {
    let (plugin, path) = build::build(project)?;
    let path = path.strip_prefix(".").unwrap_or(&path).to_string_lossy();
    terminal::output(&path)?;
    terminal::note(format!("next: reviewbox plugin check {}{}", quoted(&path), needed_flags(&plugin)));
    Ok(())
}

async fn push(plugin: &str, reference: &str, max_bytes: u64) -> Result<()> {
    let cannot_push = || format!("cannot push to {reference}");
    let reference: oci::Reference = reference.parse().with_context(cannot_push)?;
    let plugin = Plugin::find(plugin, None, max_bytes).await?;
    terminal::note(format!("pushing {} to {reference}", plugin.name));
    terminal::output(oci::push(&plugin, &reference).await.with_context(cannot_push)?)
}

async fn pull(reference: &str, out: Option<PathBuf>, max_bytes: u64) -> Result<()> {
    let reference: oci::Reference = reference.parse()?;
    let (component, pinned) = oci::pull(&reference, max_bytes).await?;
    let plugin = Plugin::from_bytes(reference.name(), component, None)?;
    let path = out.clone().unwrap_or_else(|| format!("{}.wasm", plugin.name).into());
    if out.is_none() && std::fs::read(&path).is_ok_and(|there| there != plugin.bytes) {
        let advice = format!("`--out {}` replaces it", path.display());
        return Err(hinted(anyhow!("another {} is already here", path.display()), advice));
    }
    files::write(&path, &plugin.bytes)?;
    terminal::note(format!("wrote {}", path.display()));
    terminal::output(pinned)
}

/// The flags that give a plugin what it asks for, each after a space.
fn needed_flags(plugin: &Plugin) -> String {
    let mut flags = String::new();
    match plugin.role {
        Role::Reviewer if plugin.declares(Capability::Llm) => flags += " --model PROVIDER/MODEL",
        Role::Judge if plugin.declares(Capability::Llm) => flags += " --judge-model PROVIDER/MODEL",
        Role::Context if plugin.declares(Capability::Llm) => flags += " --context-model PROVIDER/MODEL",
        _ => {}
    }
    if plugin.role == Role::Reviewer {
        if plugin.declares(Capability::Source) {
            flags += " --allow source";
        }
        for host in plugin.metadata.iter().flat_map(|metadata| &metadata.hosts) {
            flags += &format!(" --allow-host {}", quoted(host));
        }
    }
    flags
}

/// A word as it must be typed in a shell.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "+-./:=@_".contains(c) || (cfg!(windows) && c == '\\');
    if word.chars().all(is_plain) { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
