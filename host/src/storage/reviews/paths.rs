//! Turns the paths that a tool reports into the repository's own. It uses no ground truth.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use reviewbox_sdk::Diff;

use crate::values::review::Issue;
use crate::values::task::TaskInfo;

/// Returns the absolute paths that it had to leave as they were.
pub fn make_relative(issues: &mut [Issue], task: &TaskInfo, diff: &Diff) -> Vec<String> {
    let changed: BTreeSet<&str> = diff.files.iter().map(|file| file.path()).collect();
    let name = task.repo.as_deref().and_then(|repo| repo.rsplit('/').next());
    let mut paths: Vec<&mut String> = issues.iter_mut().filter_map(|issue| issue.file.as_mut()).collect();
    relativise(&mut paths, &changed, &task.id, name);
    let unplaced: BTreeSet<String> =
        paths.into_iter().filter(|path| is_absolute(path)).map(|path| path.clone()).collect();
    unplaced.into_iter().collect()
}

fn relativise(paths: &mut [&mut String], changed: &BTreeSet<&str>, task_id: &str, repository: Option<&str>) {
    for path in paths.iter_mut() {
        let plain = path.strip_prefix("file:").unwrap_or(path).replace('\\', "/");
        **path = plain.trim_start_matches("./").to_owned();
    }
    let outside: Vec<&str> = paths.iter().map(|path| path.as_str()).filter(|path| !changed.contains(path)).collect();
    let absolute: Vec<&str> = outside.iter().copied().filter(|path| is_absolute(path)).collect();
    let root = up_to(&outside, &format!("{task_id}/head/"))
        .or_else(|| root_of_changed(&absolute, changed))
        .or_else(|| up_to(&absolute, &format!("/{task_id}/")))
        .or_else(|| up_to(&absolute, &format!("/{}/", repository?)));
    let Some(root) = root.map(str::to_owned) else { return };
    for path in paths.iter_mut().filter(|path| path.starts_with(&root)) {
        path.drain(..root.len());
    }
}

/// Whether the path may be something other than the repository's own.
pub fn is_unusual(path: &str) -> bool {
    is_absolute(path) || path.contains('\\') || path.starts_with("./") || path.starts_with("file:")
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/', ..])
}

fn up_to<'a>(paths: &[&'a str], folder: &str) -> Option<&'a str> {
    paths.iter().find_map(|path| Some(&path[..path.find(folder)? + folder.len()]))
}

/// Of the folders under which some path is a changed file, the one that holds the most paths.
fn root_of_changed<'a>(paths: &[&'a str], changed: &BTreeSet<&str>) -> Option<&'a str> {
    let splits = paths.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| path.split_at(at + 1)));
    let roots = splits.filter(|(_, rest)| changed.contains(rest)).map(|(root, _)| root);
    roots.max_by_key(|root| (paths.iter().filter(|path| path.starts_with(root)).count(), Reverse(root.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_the_repositorys() {
        let changed = BTreeSet::from(["shop/cart.py", "setup.py"]);
        for (reported, expected) in [
            ("./shop/cart.py shop\\tax.py", "shop/cart.py shop/tax.py"),
            ("file:///work/shop/shop/shop/cart.py file:///work/shop/shop/lib/x.py", "shop/cart.py lib/x.py"),
            ("C:\\src\\shop\\cart.py C:\\src\\docs\\conf.py", "shop/cart.py docs/conf.py"),
            ("/r/vendor/setup.py /r/shop/cart.py", "vendor/setup.py shop/cart.py"),
            ("data/sources/shop__7/head/vendor/setup.py", "vendor/setup.py"),
            ("/checkouts/shop__7/lib/x.py", "lib/x.py"),
            ("/home/me/shop/lib/x.py", "lib/x.py"),
            ("/elsewhere/x.py", "/elsewhere/x.py"),
        ] {
            let mut paths: Vec<String> = reported.split(' ').map(str::to_owned).collect();
            relativise(&mut paths.iter_mut().collect::<Vec<_>>(), &changed, "shop__7", Some("shop"));
            assert_eq!(paths.join(" "), expected);
        }
    }
}
