//! What a batch leaves on disk, so that a later process can go on with it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::services::models::draft::Terms;
use crate::services::models::protocol::Protocol;
use crate::storage::files;
use crate::values::digest::Digest;

/// Written before a batch is submitted, and removed once its results are on disk.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    /// Ours, and random. The id of each request begins with it.
    pub name: Digest,
    pub protocol: Protocol,
    pub written_at: DateTime<Utc>,
    /// The provider's, once it is known.
    pub id: Option<String>,
    pub calls: Vec<(Digest, Terms)>,
}

impl Intent {
    pub fn request_id(&self, index: usize) -> String {
        format!("{}-{index}", self.name.short())
    }

    pub fn call(&self, request_id: &str) -> Option<&(Digest, Terms)> {
        self.calls.get(request_id.strip_prefix(self.name.short())?.strip_prefix('-')?.parse::<usize>().ok()?)
    }
}

/// One call's result, as the response that it would have got live.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub terms: Terms,
    pub status: u16,
    pub body: Value,
}

pub struct Store(pub PathBuf);

impl Store {
    pub fn intent_path(&self, name: &Digest) -> PathBuf {
        self.0.join("sent").join(format!("{name}.json"))
    }

    pub fn delivery_path(&self, key: &Digest) -> PathBuf {
        self.0.join("results").join(format!("{key}.json"))
    }

    /// A damaged one is an error, since without it a batch could be paid for twice.
    pub fn intents(&self) -> Result<Vec<Intent>> {
        files::list(&self.0.join("sent"))?.iter().map(|path| files::read_json(path)).collect()
    }

    pub fn has_deliveries(&self) -> Result<bool> {
        Ok(!files::list(&self.0.join("results"))?.is_empty())
    }

    pub fn delivery(&self, key: &Digest) -> Result<Option<Delivery>> {
        let read = files::read_json_if_present(&self.delivery_path(key));
        Ok(files::unless_flawed(read, "its call is made again")?.flatten())
    }
}

pub async fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let (path, bytes) = (path.to_owned(), serde_json::to_vec(value)?);
    tokio::task::spawn_blocking(move || files::write_durably(&path, bytes)).await?
}
