//! Ships a task's changed files and those most likely to be related. Review comments play no part
//! in the choice, or the list of files would give them away.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use reviewbox_sdk::Diff;

use super::forge::wire::TreeItem;
use super::forge::{Change, Forge};
use super::kinds;
use crate::services::source;
use crate::storage::dataset::language;
use crate::storage::dataset::shipped::stays_inside;
use crate::storage::files;

const MOST_RELATED: usize = 20;

pub async fn ship(forge: &mut Forge, repo: &str, change: &Change, folder: &Path) -> Result<()> {
    let (base, head) = (folder.join("base"), folder.join("head"));
    fs_err::create_dir_all(&head)?;
    let diff = Diff::parse(&change.diff);
    for file in diff.files.iter().filter(|file| !file.is_binary && !source::is_link_or_submodule(file)) {
        for (root, commit, path) in [(&base, &change.base, &file.old_path), (&head, &change.head, &file.new_path)] {
            if let Some(path) = path.as_deref().filter(|path| stays_inside(path))
                && let Some(text) = forge.file(repo, commit, path, None).await?
            {
                files::write(&root.join(path), text)?;
            }
        }
    }
    let mut new_paths = diff.files.iter().filter_map(|file| file.new_path.as_deref()).peekable();
    if new_paths.peek().is_some() && !new_paths.any(|path| stays_inside(path) && head.join(path).is_file()) {
        let task = folder.file_name().unwrap_or_default().display();
        tracing::warn!("{task}: {} gave no changed file as text, so its contexts have only the hunks", forge.host);
    }
    let changed: BTreeSet<&str> = diff.files.iter().map(|file| file.path()).collect();
    let purpose = format!("related to {}", change.base);
    for item in forge.survey(repo, &change.head, &purpose, |tree| related(tree, &changed)).await? {
        if let Some(text) = forge.file(repo, &change.head, &item.path, item.sha.as_deref()).await? {
            files::write(&base.join(&item.path), &text)?;
            files::write(&head.join(&item.path), &text)?;
        }
    }
    Ok(())
}

/// Tests named for a changed file, then source files in a changed file's folder.
fn related(mut tree: Vec<TreeItem>, changed: &BTreeSet<&str>) -> Vec<TreeItem> {
    let code = || changed.iter().filter(|path| language::of_path(path).is_some() && !kinds::is_test(path));
    let subjects: BTreeSet<String> = code().map(|path| subject(path)).collect();
    let folders: BTreeSet<&str> = code().map(|path| split(path).0).collect();
    let tests_change = |path: &str| kinds::is_test(path) && subjects.contains(&subject(path));
    let beside_change = |path: &str| folders.contains(split(path).0);
    tree.retain(|TreeItem { path, .. }| {
        let unchanged_code = language::of_path(path).is_some() && !changed.contains(path.as_str());
        unchanged_code && stays_inside(path) && (beside_change(path) || tests_change(path))
    });
    tree.sort_by_cached_key(|item| (!tests_change(&item.path), kinds::is_test(&item.path), !beside_change(&item.path)));
    tree.truncate(MOST_RELATED);
    tree
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// `cart` for `Cart.java`, `test_cart.py` and `cart.spec.ts`.
fn subject(path: &str) -> String {
    let stem = split(path).1.split('.').next().unwrap_or_default().to_lowercase();
    let stem =
        stem.trim_start_matches("test_").trim_end_matches("tests").trim_end_matches("test").trim_end_matches("spec");
    stem.trim_end_matches(['_', '-']).to_owned()
}
