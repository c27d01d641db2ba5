//! Where a path leads.

use std::io;
use std::path::{Path, PathBuf};

/// As `canonicalize`, for a path whose last parts may not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in &std::path::absolute(path)? {
        if part == ".." {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
