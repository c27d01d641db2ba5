//! Says how stored files differ from those that a replay made.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::Difference;
use crate::engine::pipeline::difference;
use crate::storage::files;
use crate::storage::folder::SUMMARY;
use crate::storage::folder::reference::REPORT_FILES;

pub struct Folders<'a> {
    pub stored: &'a Path,
    pub remade: &'a Path,
    /// Whether every record could be made again. If not, its files and the summaries are bound to
    /// differ, which says nothing more.
    pub whole: bool,
    /// Whether the first release began it, so that its files may lack keys that came later.
    pub older: bool,
}

impl Folders<'_> {
    /// Compares what `name` is in the two folders.
    pub fn compare(&self, name: &Path, found: &mut Vec<Difference>) {
        let (ours, theirs) = (self.stored.join(name), self.remade.join(name));
        let is_summary = REPORT_FILES.iter().chain([&SUMMARY]).any(|summary| name.ends_with(summary));
        let cause = match (ours.exists(), theirs.exists()) {
            (_, remade) if !self.whole && (is_summary || !remade) => Ok(None),
            (false, _) => Ok(Some("it is missing".to_owned())),
            (_, false) => Ok(Some("the run did not make it".to_owned())),
            _ if theirs.is_dir() => children(&[&ours, &theirs]).map(|names| {
                names.iter().for_each(|child| self.compare(&name.join(child), found));
                None
            }),
            _ => {
                files::read_json(&ours).and_then(|ours| Ok(difference(&ours, &files::read_json(&theirs)?, self.older)))
            }
        };
        let cause = cause.unwrap_or_else(|error| Some(format!("{error:#}")));
        found.extend(cause.map(|cause| Difference { file: name.to_owned(), cause }));
    }
}

fn children(folders: &[&Path]) -> Result<BTreeSet<std::ffi::OsString>> {
    let mut names = BTreeSet::new();
    for folder in folders {
        names.extend(files::list(folder)?.iter().filter_map(|path| path.file_name().map(ToOwned::to_owned)));
    }
    Ok(names)
}
