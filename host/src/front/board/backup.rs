//! A copy of a board that is in use.
//!
//! The database goes first, so each submission that it calls scored has its whole run folder in the copy.
//! One that was being scored resumes from whatever the copy has.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use url::Url;
use walkdir::WalkDir;

use super::data::{COMPONENTS, Data, POSTGRES_MARK, RUNS, SQLITE_FILE};
use super::db::Location;
use super::uploads;
use crate::storage::files;

const POSTGRES_DUMP: &str = "board.dump";

pub async fn write(data: &Data, out: &Path) -> Result<()> {
    let out = std::path::absolute(out)?;
    ensure!(!out.exists(), "{} is there already, and a backup replaces nothing", out.display());
    ensure!(!out.starts_with(&data.root), "a backup can't be inside the board's own folder");
    let parent = out.parent().context("a backup needs a folder of its own")?;
    fs_err::create_dir_all(parent)?;
    // Only a whole backup gets the name.
    let copy = tempfile::Builder::new().prefix(files::PARTIAL_PREFIX).tempdir_in(parent)?;
    let _kept = uploads::hold(data).await?;
    match &data.location {
        Location::Sqlite(_) => {
            data.db.copy_sqlite_to(copy.path().join(SQLITE_FILE).to_str().context("that path is not UTF-8")?).await?;
        }
        Location::Postgres(url) => {
            dump(url, &copy.path().join(POSTGRES_DUMP))?;
            files::write(&copy.path().join(POSTGRES_MARK), "")?;
        }
    }
    for folder in [COMPONENTS, RUNS].map(|name| data.root.join(name)).iter().filter(|folder| folder.exists()) {
        // Backwards, a store's calls come after the outcomes and receipts that name them.
        for file in WalkDir::new(folder).sort_by(|a, b| b.file_name().cmp(a.file_name())) {
            match file.map_err(Into::into).and_then(|file| copy_one(&file, &data.root, copy.path())) {
                // A worker has just renamed or replaced it.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                other => other?,
            }
        }
    }
    Ok(fs_err::rename(copy.keep(), out)?)
}

fn copy_one(file: &walkdir::DirEntry, from: &Path, to: &Path) -> std::io::Result<()> {
    let place = to.join(file.path().strip_prefix(from).map_err(std::io::Error::other)?);
    if file.file_type().is_dir() { fs_err::create_dir(place) } else { fs_err::copy(file.path(), place).map(drop) }
}

fn dump(url: &Url, file: &Path) -> Result<()> {
    let mut command = Command::new("pg_dump");
    let mut url = url.clone();
    // Any user of the machine can read a program's arguments.
    if let Some(password) = url.password() {
        command.env("PGPASSWORD", &*percent_decode_str(password).decode_utf8_lossy());
        url.set_password(None).ok().context("the database's URL has no host")?;
    }
    command.args(["--format=custom", "--no-owner", "--dbname", url.as_str(), "--file"]).arg(file);
    let status = command.status().context("cannot run pg_dump, which comes with PostgreSQL's client")?;
    ensure!(status.success(), "pg_dump failed");
    Ok(())
}
