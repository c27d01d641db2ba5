//! A folder with a file per task. Files are picked from its listing, so no id is ever used as a path.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::storage::files;
use crate::storage::input::{self, Fields};

pub struct TaskFiles {
    by_name: BTreeMap<String, PathBuf>,
    /// None for an id that several files state.
    by_stated_id: OnceCell<BTreeMap<String, Option<PathBuf>>>,
}

impl TaskFiles {
    /// The children whose names end in `suffix`. A missing folder has none.
    pub fn list(folder: &Path, suffix: &str) -> Result<Self> {
        let children = match fs_err::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            other => other.and_then(Iterator::collect),
        };
        let named = |child: fs_err::DirEntry| {
            Some((child.file_name().to_str()?.strip_suffix(suffix)?.to_owned(), child.path()))
        };
        Ok(Self { by_name: children?.into_iter().filter_map(named).collect(), by_stated_id: OnceCell::new() })
    }

    pub fn named(&self, id: &str) -> Option<&PathBuf> {
        self.by_name.get(id).or_else(|| self.by_name.get(&files::safe_name(id)))
    }

    /// The file named for the task, or else the only one with the task's `task_id` inside. That serves ids
    /// that can't be file names.
    pub fn find(&self, id: &str, is_task: impl Fn(&str) -> bool) -> Option<&PathBuf> {
        let stated_id = |path: &PathBuf| Fields::of(&input::read_json(path).ok()?).ok()?.word("task_id").ok()?;
        let unclaimed = self.by_name.iter().filter(|(name, _)| !is_task(name)).map(|(_, path)| path);
        let by_stated_id = || {
            let mut found = BTreeMap::new();
            for (id, path) in unclaimed.filter_map(|path| Some((stated_id(path)?, path.clone()))) {
                found.entry(id).and_modify(|twin| *twin = None).or_insert(Some(path));
            }
            found
        };
        self.named(id).or_else(|| self.by_stated_id.get_or_init(by_stated_id).get(id)?.as_ref())
    }
}
