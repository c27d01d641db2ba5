//! A command reviewer's folder as an upload: a tar of its plain files. It isn't compressed, so the size limit bounds it.

use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use tar::{Archive, Builder, EntryType, HeaderMode};
use walkdir::WalkDir;

use crate::sandbox::command::Manifest;

const MOST_FILES: usize = 10_000;

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar") && !bytes.starts_with(b"\0asm")
}

/// The same files give the same bytes. Hidden files stay behind, as `.env` and `.git` may hold keys.
pub fn pack(manifest: &Manifest) -> Result<Vec<u8>> {
    let mut tar = Builder::new(Vec::new());
    tar.mode(HeaderMode::Deterministic);
    tar.sparse(false);
    tar.append_path_with_name(&manifest.path, Manifest::FILE)?;
    let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(manifest.folder()).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry?;
        let name = entry.path().strip_prefix(manifest.folder())?;
        ensure!(!entry.path_is_symlink(), "{} is a link, and a board takes only plain files", entry.path().display());
        if entry.file_type().is_file() && name != Manifest::FILE {
            tar.append_path_with_name(entry.path(), name)?;
        }
    }
    Ok(tar.into_inner()?)
}

pub fn unpack(bytes: &[u8], folder: &Path) -> Result<Manifest> {
    for (number, entry) in Archive::new(bytes).entries()?.enumerate() {
        ensure!(number < MOST_FILES, "it has over {MOST_FILES} files");
        let mut entry = entry.context("it is not a valid tar archive")?;
        let (kind, path) = (entry.header().entry_type(), entry.path()?.into_owned());
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "{} leads out of its folder", path.display());
        if kind != EntryType::Directory {
            ensure!(kind == EntryType::Regular, "{} is not a plain file", path.display());
            ensure!(entry.header().mode()? & 0o400 != 0, "{} is not readable", path.display());
            entry.set_mask(0o022);
            entry.unpack_in(folder).ok().with_context(|| format!("cannot unpack {}", path.display()))?;
        }
    }
    ensure!(folder.join(Manifest::FILE).is_file(), "it has no reviewer.toml at its top");
    let manifest = Manifest::read(folder)?;
    ensure!(manifest.image.is_none(), "it names an image, and a board takes no containers");
    Ok(manifest)
}
