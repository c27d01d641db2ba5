//! `reviewbox dataset pull`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::Exit;
use crate::front::terminal;
use crate::services::catalog;
use crate::services::catalog::public::{self, Download, Revision};
use crate::storage::dataset::DatasetSpec;
use crate::storage::files;
use crate::values::words::{count, hinted};

#[derive(clap::Args)]
pub struct Args {
    /// The pinned revision, or another by its commit
    #[arg(value_name = "swe-prbench[@COMMIT]", default_value = public::NAME)]
    name: PathBuf,
    /// Also copy the files to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let revision = Revision::named(&args.name)?;
    let revision =
        revision.with_context(|| format!("only {} can be pulled, not {}", public::NAME, args.name.display()))?;
    let download = match revision.download().await {
        Ok(download) => download,
        Err(error) => {
            terminal::error(&error);
            return Ok(Exit::Incomplete);
        }
    };
    let dataset = catalog::open(&DatasetSpec::named(args.name)).await?;
    if let Some(out) = &args.out {
        copy(&download, out)?;
    }
    terminal::note(format!("{} has {}", public::NAME, count(dataset.tasks().len(), "task")));
    terminal::output(args.out.unwrap_or(download.folder).display())?;
    Ok(Exit::Complete)
}

fn copy(download: &Download, out: &Path) -> Result<()> {
    for file in &download.files {
        let (from, to) = (download.folder.join(&file.path), out.join(&file.path));
        let bytes = fs::read(&from).with_context(|| format!("cannot read {}", from.display()))?;
        match fs::read(&to) {
            Ok(present) if present == bytes => {}
            Ok(_) => {
                return Err(hinted(
                    anyhow!("{} exists and differs", to.display()),
                    "choose another folder with `--out`",
                ));
            }
            Err(_) => files::write(&to, bytes)?,
        }
    }
    Ok(())
}
