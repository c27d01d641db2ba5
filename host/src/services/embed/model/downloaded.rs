//! Looks for the default model without downloading it.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{COMMIT, Model, NAME, REPO, remote_files};
use crate::services::hub::Repo;
use crate::values::words::hinted;

pub enum DefaultModel {
    /// In this folder, with the published weights.
    At(PathBuf),
    /// The next use downloads so many bytes.
    Lacks(u64),
}

impl DefaultModel {
    /// A run goes by the files' sizes. This also reads the weights.
    pub async fn find() -> Result<Self> {
        let folder = Repo::model(REPO, COMMIT)?.snapshot();
        let files = remote_files();
        let lacking = files.iter().filter(|file| !file.is_at(&folder.join(&file.path))).map(|file| file.size).sum();
        if lacking > 0 {
            return Ok(Self::Lacks(lacking));
        }
        let checked = Model::from_folder(&folder).await.and_then(|model| {
            ensure!(model.identity.name == NAME, "its weights are not the published ones");
            Ok(())
        });
        checked.map_err(|error| {
            // The snapshot only links to the content, which is beside it.
            let whole = folder.ancestors().nth(2).unwrap_or(&folder).display();
            hinted(
                error.context(format!("{NAME} is damaged")),
                format!("delete {whole}, and the next run downloads it"),
            )
        })?;
        Ok(Self::At(folder))
    }
}
