//! A dataset that is being written. It is made aside and then moved in, so a command that stops leaves no half of one.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

use super::{Dataset, DatasetSpec, Layout, index, location};
use crate::storage::files;

pub const ROWS: &str = "prs.jsonl";

pub struct Draft {
    /// Named as `out` is, since a dataset goes by its folder's name.
    pub root: PathBuf,
    out: PathBuf,
    rows: fs_err::File,
    _aside: TempDir,
    _made: Made,
}

/// The output folder, if the draft made it. It goes again when nothing came of the draft.
struct Made(Option<PathBuf>);

impl Drop for Made {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(fs_err::remove_dir);
    }
}

impl Draft {
    pub fn new(out: &Path) -> Result<Self> {
        let made = Made((!out.exists()).then(|| out.to_owned()));
        fs_err::create_dir_all(out)?;
        let aside = tempfile::Builder::new().prefix(files::PARTIAL_PREFIX).tempdir_in(out)?;
        let root = aside.path().join(location::name_of(out));
        fs_err::create_dir(&root)?;
        Ok(Self { rows: fs_err::File::create(root.join(ROWS))?, root, out: out.to_owned(), _aside: aside, _made: made })
    }

    /// `stem` names the task's files.
    pub fn add(&mut self, stem: &str, row: &Value, annotation: &Value) -> Result<()> {
        files::write_json(&self.root.join(format!("annotations/{stem}_human.json")), annotation)?;
        Ok(self.rows.write_all(format!("{row}\n").as_bytes())?)
    }

    /// Reads it as a run would, but warns of nothing, since the paths are not yet the final ones.
    pub fn read(&self) -> Result<Dataset> {
        let (dataset, problems) = index::read(Layout::find(&DatasetSpec::named(self.root.join(ROWS)), None)?)?;
        problems.refuse(&dataset.layout.check_command).map(|()| dataset)
    }

    /// Takes the place of all that `out` holds. A folder without rows is no dataset, so they go first and come last.
    pub fn publish(self) -> Result<()> {
        self.rows.sync_all()?;
        files::remove(&self.out.join(ROWS))?;
        files::list(&self.out)?.iter().try_for_each(|old| files::remove(old))?;
        let mut parts = files::list(&self.root)?;
        parts.sort_by_key(|part| part.ends_with(ROWS));
        for part in parts {
            fs_err::rename(&part, self.out.join(part.strip_prefix(&self.root)?))?;
        }
        Ok(())
    }
}
