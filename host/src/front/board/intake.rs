//! From a stranger's bytes to a queued submission.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::{Stream, StreamExt};
use http::StatusCode;
use tokio::sync::{Mutex, Semaphore};

use super::db::submissions::{Arrival, Submission};
use super::db::teams::Team;
use super::refusal::{checked_name, refuse};
use super::service::Service;
use super::settings::Settings;
use super::{archive, uploads};
use crate::sandbox::{Machine, Sandbox};
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::oci::{self, Reference};
use crate::services::plugin::{Plugin, Role};
use crate::storage::files;
use crate::values::digest::Digest;
use crate::values::words::one_line;

/// Each may take `--max-compile-memory`.
const COMPILERS: usize = 2;
const NO_MODEL: &str = "it needs a model, and this board gives reviewers no model";
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub struct Upload {
    pub name: Option<String>,
    pub bytes: Vec<u8>,
}

pub struct Intake {
    machine: Arc<Machine>,
    /// A team has one upload in memory and one compiler at a time, however many it sends.
    doors: Mutex<HashMap<String, Arc<Mutex<()>>>>,
    compilers: Semaphore,
}

impl Intake {
    pub fn new() -> Result<Self> {
        Ok(Self { machine: Machine::new()?, doors: Mutex::default(), compilers: Semaphore::new(COMPILERS) })
    }
}

impl Service {
    /// Reads an upload when it is the team's turn. Also says whether it was queued just now.
    pub async fn accept(
        &self,
        team: &Team,
        upload: impl Future<Output = Result<Upload>>,
    ) -> Result<(Submission, bool)> {
        self.ensure_open()?;
        let door = self.intake.doors.lock().await.entry(team.name.clone()).or_default().clone();
        let _inside = door.lock().await;
        let Upload { name, bytes } = upload.await?;
        // An upload that was kept open past the deadline is late.
        self.ensure_open()?;
        let name = checked_name(name.as_ref().unwrap_or(&team.name))?;
        let (bytes, source) = self.pull_if_reference(bytes).await?;
        let (digest, bytes) = tokio::task::spawn_blocking(|| (Digest::of(&bytes).to_string(), bytes)).await?;
        let (db, quotas) = (&self.data.db, &self.settings.quotas);
        if let Some(known) = db.known_or_room(team, &digest, quotas).await? {
            return Ok((known, false));
        }
        let _kept = uploads::hold(&self.data).await?;
        if archive::is_archive(&bytes) {
            self.keep_command(bytes, &digest).await?;
        } else {
            let plugin =
                self.check(bytes).await.map_err(|error| unusable(format!("cannot use it: {}", one_line(&error))))?;
            let path = self.data.component(&digest);
            tokio::task::spawn_blocking(move || files::write_durably(&path, plugin.bytes)).await??;
        }
        let id = db.admit(team, &Arrival { name, digest, source }, quotas).await?;
        Ok((db.submission(&id).await?, true))
    }

    async fn pull_if_reference(&self, bytes: Vec<u8>) -> Result<(Vec<u8>, Option<String>)> {
        if !bytes.starts_with(oci::SCHEME.as_bytes()) {
            return Ok((bytes, None));
        }
        let reference: Reference =
            String::from_utf8_lossy(&bytes).trim().parse().map_err(|error| unusable(one_line(&error)))?;
        let (source, allowed) = (reference.to_string(), &self.settings.registries);
        ensure!(!allowed.is_empty(), unusable("this board takes no oci:// references; send the component itself"));
        ensure!(
            allowed.iter().any(|start| source.starts_with(&format!("{}{start}/", oci::SCHEME))),
            unusable(format!("this board takes references only under {}", allowed.join(", ")))
        );
        ensure!(
            source.contains("@sha256:"),
            unusable("a tag can move, so give the reference with its digest, as `reviewbox plugin push` prints it")
        );
        let pulled = oci::pull(&reference, self.settings.max_upload_bytes()).await;
        let (bytes, _) = pulled.map_err(|error| unusable(format!("cannot pull {source}: {}", one_line(&error))))?;
        Ok((bytes, Some(source)))
    }

    async fn keep_command(&self, bytes: Vec<u8>, digest: &str) -> Result<()> {
        ensure!(
            self.settings.allows_commands,
            unusable("it is a command reviewer, and this board takes only components")
        );
        let (folder, has_model) = (self.data.command(digest), self.settings.has_model());
        let has_source = !self.settings.run.cast.grants.allow.is_empty();
        let keep = move || {
            let scratch = tempfile::Builder::new().prefix(files::PARTIAL_PREFIX).tempdir_in(files::parent(&folder))?;
            let place = format!("{}{}", scratch.path().display(), std::path::MAIN_SEPARATOR);
            let why = |error| unusable(format!("cannot use it: {}", one_line(&error).replace(&place, "")));
            let needs = archive::unpack(&bytes, scratch.path()).map_err(why)?.capabilities;
            ensure!(has_model || !needs.contains(&Capability::Llm), unusable(NO_MODEL));
            ensure!(
                has_source || !needs.contains(&Capability::Source),
                unusable("it needs the source, which this board withholds")
            );
            files::sync_tree(scratch.path())?;
            // Another team may have sent the same.
            fs_err::rename(scratch.path(), &folder)
                .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
            files::sync_folder(files::parent(&folder))
        };
        tokio::task::spawn_blocking(keep).await?
    }

    async fn check(&self, bytes: Vec<u8>) -> Result<Plugin> {
        ensure!(!bytes.is_empty(), "it is empty");
        let plugin = Plugin::from_bytes("the upload", bytes, Some(Role::Reviewer))?;
        ensure!(self.settings.has_model() || !plugin.declares(Capability::Llm), NO_MODEL);
        let _compiler = self.intake.compilers.acquire().await?;
        Sandbox::new(&self.intake.machine, self.settings.limits()).compile(&plugin).await?;
        Ok(plugin)
    }
}

fn unusable(why: impl Into<String>) -> anyhow::Error {
    refuse(StatusCode::UNPROCESSABLE_ENTITY, why)
}

pub fn too_large(settings: &Settings) -> anyhow::Error {
    let limit = ByteSize(settings.max_upload_bytes());
    refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("it is over this board's limit of {limit} for a component"))
}

/// Reads a body, or a form's field, of at most the size limit.
pub async fn read<E: Display>(
    mut body: impl Stream<Item = Result<Bytes, E>> + Unpin,
    settings: &Settings,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let stalled = |_| refuse(StatusCode::REQUEST_TIMEOUT, "the upload stalled");
    while let Some(piece) = tokio::time::timeout(LONGEST_SILENCE, body.next()).await.map_err(stalled)? {
        let piece = piece.map_err(|error| refuse(StatusCode::BAD_REQUEST, format!("the upload broke off: {error}")))?;
        ensure!((bytes.len() + piece.len()) as u64 <= settings.max_upload_bytes(), too_large(settings));
        bytes.extend_from_slice(&piece);
    }
    Ok(bytes)
}
