//! Bounds the caches that grow with every upload, refused ones included.

use std::time::Duration;

use anyhow::Result;

use crate::services::cache::{self, KINDS, Pruning};
use crate::storage::files;
use crate::values::words::one_line;

const GROWING: [&str; 2] = ["compiled", "oci"];
const EVERY: Duration = Duration::from_secs(60);

pub async fn keep_within(max_bytes: u64) {
    loop {
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || prune(max_bytes)).await {
            tracing::warn!("cannot prune the cache: {}", one_line(&error));
        }
        tokio::time::sleep(EVERY).await;
    }
}

fn prune(max_bytes: u64) -> Result<()> {
    let (root, mut items) = (files::cache_root()?, Vec::new());
    for kind in KINDS.iter().filter(|kind| GROWING.contains(&kind.name)) {
        items.extend(cache::items(&root, kind)?);
    }
    Pruning { older_than: None, max_bytes: Some(max_bytes), dry_run: false }.apply(&root, items).map(drop)
}
