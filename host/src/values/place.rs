//! The one rule that turns the path a reviewer wrote into a file of the change. It uses no ground truth.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use reviewbox_sdk::Diff;
use reviewbox_sdk::diff::Status;

use super::review::Issue;
use super::task::TaskInfo;

/// What diff tools put before a path.
const SIDES: [&str; 12] = ["a", "b", "c", "i", "o", "w", "old", "new", "base", "head", "before", "after"];

/// Gives each issue's file the name that it has in `diff`, and moves a `path:line` into the issue's lines.
/// Returns how many issues name a file that the change does not have.
pub fn place(issues: &mut [Issue], diff: &str, task: Option<&TaskInfo>) -> usize {
    if issues.iter().all(|issue| issue.file.is_none()) {
        return 0;
    }
    let diff = Diff::parse(diff);
    let change = Files::of(&diff);
    let is_astray = |issue: &Issue| issue.file.as_deref().is_some_and(|path| change.named(path) != Some(path));
    let mut astray: Vec<&mut Issue> = issues.iter_mut().filter(|issue| is_astray(issue)).collect();
    astray.iter_mut().for_each(|issue| tidy(issue, &change));

    let repository = task.and_then(|task| task.repo.as_deref());
    let paths: Vec<&str> = astray.iter().filter_map(|issue| issue.file.as_deref()).collect();
    let root = root(&paths, &change, task.map(|task| task.id.as_str()), repository).unwrap_or_default().to_owned();
    for path in astray.iter_mut().filter_map(|issue| issue.file.as_mut()) {
        *path = match path.strip_prefix(&root).filter(|_| !root.is_empty() && change.named(path).is_none()) {
            Some(inside) => change.find(inside, None).unwrap_or(inside),
            None => change.find(path, repository).unwrap_or(path),
        }
        .to_owned();
    }
    astray.iter().filter(|issue| is_astray(issue)).count()
}

/// Whether a path begins at a root, a drive or a URL's scheme, and so tells of the machine that it came from.
pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'~', b'/', ..] | [_, b':', b'/' | b'\\', ..])
        || path.starts_with("file:")
        || path.contains("://")
}

/// Each name that a changed file has or had, with the name that it has now.
struct Files<'a> {
    by_name: HashMap<&'a str, &'a str>,
    /// The names backwards and in lower case, so that those with one ending lie together.
    by_ending: OnceCell<BTreeMap<String, Option<&'a str>>>,
}

impl<'a> Files<'a> {
    fn of(diff: &'a Diff) -> Self {
        let renamed = diff.files.iter().filter(|file| file.status == Status::Renamed);
        let old_names = renamed.filter_map(|file| Some((file.old_path.as_deref()?, file.path())));
        let by_name = old_names.chain(diff.files.iter().map(|file| (file.path(), file.path()))).collect();
        Self { by_name, by_ending: OnceCell::new() }
    }

    fn named(&self, path: &str) -> Option<&'a str> {
        self.by_name.get(path).copied()
    }

    /// Only a known folder is cut from the front: `vendor/setup.py` is not the change's `setup.py`.
    fn find(&self, path: &str, repository: Option<&str>) -> Option<&'a str> {
        let path = path.trim_start_matches("../");
        let name = repository.and_then(|repository| repository.rsplit('/').next());
        let folders = SIDES.into_iter().chain(repository).chain(name);
        let mut inner = folders.filter_map(|folder| path.strip_prefix(folder)?.strip_prefix('/'));
        self.named(path).or_else(|| inner.find_map(|path| self.named(path))).or_else(|| self.ending_in(path))
    }

    /// The only file whose last folders and name are these, in any letter case.
    fn ending_in(&self, path: &str) -> Option<&'a str> {
        let backwards = |path: &str| path.to_lowercase().chars().rev().chain(['/']).collect::<String>();
        let by_ending = self.by_ending.get_or_init(|| {
            let mut by_ending = BTreeMap::new();
            for (name, &file) in &self.by_name {
                let only = by_ending.entry(backwards(name)).or_insert(Some(file));
                *only = only.filter(|&other| other == file);
            }
            by_ending
        });
        let ending = backwards(path);
        let mut files = by_ending.range(ending.clone()..).take_while(|(name, _)| name.starts_with(&ending));
        let first = *files.next()?.1;
        first.filter(|_| files.all(|(_, file)| *file == first))
    }
}

/// Leaves a bare path with forward slashes and no dot segments.
fn tidy(issue: &mut Issue, change: &Files) {
    static WITH_LINES: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(?: ?: ?L?|#L?|,? \(?[Ll]ines? |\()([0-9]+)(?:[:,C][0-9]+)?";
        Regex::new(&format!(r"^(.+?){start}(?: ?[-–] ?L?([0-9]+)(?:[:,C][0-9]+)?)?[):]?$")).expect("it is valid")
    });
    let bare = |text: &str| text.trim_matches(|c: char| c.is_whitespace() || "`\"'*<>".contains(c)).to_owned();
    let Some(written) = issue.file.as_deref().filter(|path| change.named(path).is_none()) else { return };
    let mut path = bare(written);
    if let Some(found) = WITH_LINES.captures(&path).filter(|_| change.named(&path).is_none()) {
        let number = |group| found.get(group)?.as_str().parse::<u32>().ok().filter(|&line| line > 0);
        issue.line = issue.line.or(number(2));
        issue.end_line = issue.end_line.or(number(3).filter(|&end| issue.line.is_some_and(|line| end > line)));
        path = bare(&found[1]);
    }
    if let Some(local) = path.strip_prefix("file:") {
        path = percent_decode_str(local).decode_utf8_lossy().into_owned();
    }
    issue.file = Some(if path.contains("://") { path } else { without_dots(&path) }).filter(|path| !path.is_empty());
}

fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    format!("{}{}", if path.starts_with(['/', '\\']) { "/" } else { "" }, parts.join("/"))
}

/// The folder in which the reviewer had the repository.
fn root<'a>(paths: &[&'a str], change: &Files, task_id: Option<&str>, repository: Option<&str>) -> Option<&'a str> {
    let absolute: Vec<&str> = paths.iter().copied().filter(|path| is_absolute(path)).collect();
    let up_to = |paths: &[&'a str], folder: String| {
        paths.iter().find_map(|path| Some(&path[..path.find(&folder)? + folder.len()]))
    };
    task_id
        .and_then(|id| up_to(paths, format!("{id}/head/")))
        .or_else(|| root_of_changed(&absolute, change))
        .or_else(|| up_to(&absolute, format!("/{}/", task_id?)))
        .or_else(|| up_to(&absolute, format!("/{}/", repository?.rsplit('/').next()?)))
}

/// Of the folders under which some path is a changed file, the one that holds the most paths.
fn root_of_changed<'a>(paths: &[&'a str], change: &Files) -> Option<&'a str> {
    const MOST_FOLDERS: usize = 64;
    let mut folders: BTreeMap<&str, (usize, bool)> = BTreeMap::new();
    for path in paths {
        for (folder, rest) in path.match_indices('/').take(MOST_FOLDERS).map(|(at, _)| path.split_at(at + 1)) {
            let (held, is_root) = folders.entry(folder).or_default();
            *held += 1;
            *is_root |= change.named(rest).is_some();
        }
    }
    let roots = folders.into_iter().filter(|(_, (_, is_root))| *is_root);
    roots.max_by_key(|(root, (held, _))| (*held, Reverse(root.len()))).map(|(root, _)| root)
}

#[cfg(test)]
mod tests;
