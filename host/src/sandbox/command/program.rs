//! A loaded command, and one record of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::contract::{self, Commits};
use super::exposure::Hidden;
use super::folder::Folder;
use super::jail::mounts::{self, View};
use super::jail::relay::Program;
pub use super::jail::relay::serve as relay;
use super::jail::{self, Cell, Jail, Staging};
use super::{CommandGrant, Manifest, checkout, watch};
use crate::sandbox::limits::Limits;
use crate::sandbox::meter::Stop;
use crate::sandbox::{Change, Interruption, Outcome, Review, Session, abridge, gateway};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::oci::image::{self, Image};
use crate::storage::folder::record::Fault;
use crate::values::digest::Digest;
use crate::values::identity::{Grants, PluginUse};
use crate::values::task::PullRequest;
use crate::values::words::{hinted, one_line};

/// The files that the host may have open for one record: its sandbox's, its checkout's and its gateway's.
pub const MOST_FILES: usize = 24 + gateway::MOST_FILES;
/// The kernel's limit on one variable.
const LONGEST_VARIABLE: usize = 128 << 10;

pub struct Command {
    identity: PluginUse,
    jail: Jail,
    /// Without the contract's variables, which differ by record.
    program: Program,
    _folder: Folder,
}

impl Command {
    /// `hidden` are the run's dataset, folder and other files. This makes one sandbox on trial, so that
    /// a wrong set-up is refused before any work.
    pub async fn load(manifest: Manifest, grant: CommandGrant, hidden: &[PathBuf], limits: &Limits) -> Result<Self> {
        let load = async {
            let bubblewrap = jail::find_bubblewrap()?;
            check_needs(&manifest, &grant)?;
            let granted = check_mounts(&manifest, &grant, &Hidden::new(hidden)?)?;
            let image = match &manifest.image {
                Some(reference) => Some(image::pull(reference, limits.max_image_size).await?),
                None => None,
            };
            let program = program(&manifest, &grant, image.as_ref())?;
            let folder = Folder::open(manifest.folder())?;
            // The image's digest is in the manifest, and that is in the folder.
            let file = manifest.path.file_name().map(|name| name.to_string_lossy());
            let identity = PluginUse {
                name: manifest.name.clone(),
                version: manifest.version.clone(),
                digest: Digest::of_json(&(file, &folder.digest)),
                model: None,
                settings: grant.settings.clone(),
                grants: Grants { source: grant.source, ..Grants::default() },
            };
            let view = View { image: image.map(|image| image.root), plugin: folder.path.clone(), granted };
            let command = Self { identity, jail: Jail::new(bubblewrap, view)?, program, _folder: folder };
            command.prepare(Staging::new()?, &PullRequest::default(), &Commits::default(), limits)?;
            anyhow::Ok(command)
        };
        load.await.with_context(|| format!("cannot use the reviewer {}", manifest.name))
    }

    pub fn identity(&self) -> PluginUse {
        self.identity.clone()
    }

    /// Blocks until nothing of the program is left.
    pub fn review(&self, change: &Change, session: Session) -> Result<Outcome<Review>, Interruption> {
        let unfinished = |error: anyhow::Error| Interruption::Unfinished(one_line(&error));
        let (meter, staging) = (&session.meter, Staging::new()?);
        let checkout = self.identity.grants.source.then(|| checkout::write(change, &staging.checkout()));
        let commits = checkout.transpose().context("cannot make the checkout").map_err(unfinished)?.unwrap_or_default();
        let mut cell = self.prepare(staging, &change.pull_request, &commits, &meter.limits).map_err(unfinished)?;
        let log = || String::from_utf8_lossy(&meter.readings().log).into_owned();
        let result = match watch::run(&mut cell, &session).map_err(unfinished)? {
            Ok(status) if status.success() => {
                let review = contract::review(&cell.handles.work, &change.pull_request, &commits, &meter.limits);
                review.map_err(|cause| with_last_words(cause, &log()))
            }
            Ok(status) => {
                // Nothing in the sandbox can signal bubblewrap itself.
                let code = status.code().ok_or_else(|| unfinished(anyhow!("bubblewrap ended: {status}")))?;
                let cause = abridge(&with_last_words(crash(code), &log()));
                Err(meter.stop(Stop::Failed(Fault::Crash, cause)).to_string())
            }
            Err(stopped) => Err(stopped.to_string()),
        };
        session.finish(result)
    }

    fn prepare(&self, mut staging: Staging, change: &PullRequest, commits: &Commits, limits: &Limits) -> Result<Cell> {
        staging.add(contract::DIFF, &change.diff)?;
        staging.add(contract::PR_JSON, &contract::pr_json(change, commits))?;
        let mut program = self.program.clone();
        program.env.extend(contract::variables(&self.identity.name, commits));
        self.jail.prepare(staging, program, limits)
    }
}

/// Without them it could only fail every record, and be ranked for it.
fn check_needs(manifest: &Manifest, grant: &CommandGrant) -> Result<()> {
    let lacks = |capability, is_given: bool| manifest.capabilities.contains(&capability) && !is_given;
    if lacks(Capability::Llm, grant.has_model) {
        return Err(hinted(anyhow!("it needs a model"), "add `--model`"));
    }
    if lacks(Capability::Source, grant.source) {
        return Err(hinted(anyhow!("it needs a checkout"), format!("add `--allow {}=source`", manifest.name)));
    }
    Ok(())
}

/// Returns the granted paths as they were typed and as they really are, since an installed tool may name either.
fn check_mounts(manifest: &Manifest, grant: &CommandGrant, hidden: &Hidden) -> Result<Vec<PathBuf>> {
    hidden.check(manifest.folder())?;
    if manifest.image.is_none() {
        mounts::system().iter().try_for_each(|path| hidden.check_path(path))?;
    }
    let mut granted = BTreeSet::new();
    for path in &grant.paths {
        let real = fs_err::canonicalize(path).context("--allow-path")?;
        hidden.check(&real)?;
        let typed = Some(std::path::absolute(path)?).filter(|typed| typed.iter().all(|part| part != ".."));
        granted.extend(typed.into_iter().chain([real]));
    }
    let own = [contract::PLUGIN, contract::REPO, contract::OUT_FOLDER, contract::HOME, contract::DIFF, "/tmp", "/etc"];
    for path in &granted {
        let covered = own.iter().find(|own| Path::new(own).starts_with(path));
        ensure!(covered.is_none(), "--allow-path {} would cover a folder of the sandbox's own", path.display());
    }
    // What is in a granted folder is there already, and may be a link that can't be mounted on.
    let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|folder| granted.contains(folder));
    Ok(granted.iter().filter(is_outermost).cloned().collect())
}

fn program(manifest: &Manifest, grant: &CommandGrant, image: Option<&Image>) -> Result<Program> {
    let launch = image.map(|image| &image.launch);
    let mut env: BTreeMap<String, String> = contract::usual_variables();
    env.extend(launch.iter().flat_map(|launch| launch.env.clone()));
    env.extend(contract::client_variables());
    env.extend(manifest.env.clone());
    for (key, value) in &grant.settings {
        let name = contract::setting_variable(key);
        let fits = name.len() + value.len() + 2 <= LONGEST_VARIABLE && !value.contains('\0');
        ensure!(fits, "the setting `{key}` can't be a variable: it is over 128 KiB, or has a NUL character");
        env.insert(name, value.clone());
    }
    let mut path = Vec::new();
    for folder in &grant.paths {
        let folder = fs_err::canonicalize(folder)?;
        let programs = ["bin", "node_modules/.bin"].map(|name| folder.join(name)).into_iter().find(|it| it.is_dir());
        path.push(programs.unwrap_or(folder).to_string_lossy().into_owned());
    }
    path.extend(env.remove("PATH"));
    env.insert("PATH".to_owned(), path.join(":"));

    let own = Some(&manifest.command).filter(|command| !command.is_empty());
    let command = own.or(launch.map(|launch| &launch.command)).cloned().unwrap_or_default();
    ensure!(!command.is_empty(), "its image has no entry point, so it needs a `command`");
    let folder = launch.map_or(contract::REPO, |launch| &launch.folder).into();
    Ok(Program { command, helpers: manifest.programs.clone(), env, folder })
}

/// Bubblewrap gives a signal as a shell does.
fn crash(code: i32) -> String {
    match code {
        129..=192 => format!("crashed: exit code {code}, which is that of signal {}", code - 128),
        _ => format!("crashed: exit code {code}"),
    }
}

fn with_last_words(fault: String, log: &str) -> String {
    let mut lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take(3).collect();
    lines.reverse();
    if lines.is_empty() { fault } else { format!("{fault}; its log ends: {}", abridge(&lines.join(" "))) }
}
