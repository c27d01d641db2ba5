//! Removes the uploads that only withdrawn submissions had. Taking a withdrawal back sends the bytes again.
//!
//! An upload that the database has never heard of stays, since that may be the wrong database.

use std::fs::File;
use std::time::Duration;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::data::{COMPONENTS, Data};
use crate::storage::files;
use crate::values::words::one_line;

const LOCK: &str = ".uploads.lock";
const EVERY: Duration = Duration::from_secs(60);

/// No process prunes until this is dropped. It is held from storing an upload until its submission is recorded.
pub async fn hold(data: &Data) -> Result<Option<File>> {
    let path = data.root.join(LOCK);
    spawn_blocking(move || files::lock_shared(&path)).await?
}

pub async fn keep_pruned(data: Data) {
    loop {
        if let Err(error) = prune(&data).await {
            tracing::warn!("cannot prune the uploads: {}", one_line(&error));
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn prune(data: &Data) -> Result<()> {
    let Some(_alone) = files::try_lock(&data.root.join(LOCK))? else { return Ok(()) };
    let (unneeded, folder) = (data.db.withdrawn_digests().await?, data.root.join(COMPONENTS));
    let remove = move || {
        for upload in fs_err::read_dir(&folder)? {
            let path = upload?.path();
            let digest = path.file_stem().unwrap_or_default().to_string_lossy();
            if files::is_partial(&path) {
                files::remove(&path)?;
            } else if unneeded.contains(&*digest) {
                // Half of a command's folder must not pass for the whole.
                let doomed = folder.join(format!("{}{digest}", files::PARTIAL_PREFIX));
                fs_err::rename(&path, &doomed)?;
                files::remove(&doomed)?;
            }
        }
        Ok(())
    };
    spawn_blocking(remove).await?
}
