//! The data folder, and the database that goes with it.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use super::db::{Database, Location};
use crate::storage::files;
use crate::values::words::hinted;

pub const SQLITE_FILE: &str = "board.sqlite";
/// Keeps a command that lacks `--database` from starting a second, empty board in the folder.
pub const POSTGRES_MARK: &str = "uses-postgresql";
pub const COMPONENTS: &str = "components";
pub const RUNS: &str = "runs";

#[derive(clap::Args)]
pub struct DataArgs {
    /// The board's folder: uploads, run folders and the SQLite database. It is as secret as the dataset
    #[arg(long, value_name = "DIR", env = "REVIEWBOX_BOARD_DATA")]
    data: PathBuf,
    /// A postgres:// URL in place of SQLite, for several machines that share the folder
    #[arg(long, value_name = "URL", env = "REVIEWBOX_BOARD_DATABASE", hide_env_values = true)]
    database: Option<String>,
}

#[derive(Clone)]
pub struct Data {
    pub root: PathBuf,
    pub location: Location,
    pub db: Database,
}

impl DataArgs {
    pub async fn open_or_create(&self) -> Result<Data> {
        let root = std::path::absolute(&self.data)?;
        let location = self.location(root.join(SQLITE_FILE))?;
        // SQLite's migrations have no lock of their own.
        let _alone = files::lock(&root.join(".lock"))?;
        let db = Database::open(&location).await?;
        if self.database.is_some() {
            files::write(&root.join(POSTGRES_MARK), "")?;
        }
        Ok(Data { root, location, db })
    }

    pub async fn open(&self) -> Result<Data> {
        if ![SQLITE_FILE, POSTGRES_MARK].iter().any(|name| self.data.join(name).exists()) {
            let error = anyhow!("there is no board in {}", self.data.display());
            return Err(hinted(error, "give the folder that `reviewbox-board serve` was given as `--data`"));
        }
        self.open_or_create().await
    }

    fn location(&self, sqlite: PathBuf) -> Result<Location> {
        let folder = self.data.display();
        let Some(url) = &self.database else {
            if self.data.join(POSTGRES_MARK).exists() {
                let error = anyhow!("the board in {folder} keeps its accounts in PostgreSQL");
                return Err(hinted(error, "add `--database URL`, or set REVIEWBOX_BOARD_DATABASE"));
            }
            return Ok(Location::Sqlite(sqlite));
        };
        ensure!(!sqlite.exists(), "the board in {folder} keeps its accounts in SQLite, so it takes no --database");
        // The URL may hold a password, so no message quotes it.
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
        url.map(Location::Postgres).context("--database is a URL like postgres://USER:PASSWORD@HOST/NAME")
    }
}

impl Data {
    /// A plugin goes by its file's name, so no upload can pose as a built-in or claim another's grant.
    pub fn component(&self, digest: &str) -> PathBuf {
        self.root.join(COMPONENTS).join(format!("{digest}.wasm"))
    }

    /// The folder of a command reviewer.
    pub fn command(&self, digest: &str) -> PathBuf {
        self.root.join(COMPONENTS).join(digest)
    }

    pub fn run(&self, submission: &str) -> PathBuf {
        self.root.join(RUNS).join(submission)
    }
}
