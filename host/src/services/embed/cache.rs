//! Vectors on disk, a file each, named by their text's digest.
//!
//! A file is renamed into place, so processes can share the folder, and ends with a checksum, so a
//! damaged one is only a miss.

use std::fs;
use std::path::PathBuf;
use std::sync::Once;

use sha2::{Digest as _, Sha256};

use super::Vector;
use crate::storage::files;
use crate::values::digest::Digest;

const CHECKSUM_BYTES: usize = 32;

pub struct Cache {
    folder: PathBuf,
    warning: Once,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, warning: Once::new() }
    }

    pub fn get(&self, key: &Digest) -> Option<Vector> {
        let bytes = fs::read(self.path(key)).ok()?;
        let (values, stored) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        (checksum(key, values) == *stored)
            .then(|| values.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }

    /// A cache that can't be written costs only time, so that is a warning.
    pub fn put(&self, key: &Digest, vector: &[f32]) {
        let mut bytes: Vec<u8> = vector.iter().flat_map(|value| value.to_le_bytes()).collect();
        bytes.extend(checksum(key, &bytes));
        if let Err(error) = files::write(&self.path(key), bytes) {
            self.warning.call_once(|| tracing::warn!("embeddings are not being cached: {error:#}"));
        }
    }

    fn path(&self, key: &Digest) -> PathBuf {
        self.folder.join(&key.short()[..2]).join(key.to_string())
    }
}

fn checksum(key: &Digest, values: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new_with_prefix(key.to_string()).chain_update(values).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(folder.path().into()), Digest::of("text"));
        cache.put(&key, &[0.6, -0.8]);
        assert_eq!(*cache.get(&key).unwrap(), [0.6, -0.8]);

        let whole = fs::read(cache.path(&key)).unwrap();
        let flipped = [&[!whole[0]], &whole[1..]].concat();
        for damaged in [&whole[..0], &whole[..whole.len() - 4], &flipped, &vec![0; whole.len()]] {
            fs::write(cache.path(&key), damaged).unwrap();
            assert_eq!(cache.get(&key), None);
        }
    }
}
