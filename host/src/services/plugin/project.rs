//! A plugin's project while its author edits it: what has changed, and the quickest build that shows it.
//!
//! Building a Python component and compiling its interpreter take many seconds, whatever the edit. So a Python
//! project is built once around `reload.py`, which runs later edits of its modules from a setting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::{Role, build};
use crate::storage::{files, input};

const RELOAD: &str = include_str!("reload.py");
/// These two are in `reload.py` too.
const SETTING: &str = "edited_sources";
pub const NEEDS_WHOLE_BUILD: &str = "this edit needs a whole build";
const SDK: &str = "reviewbox_sdk";
/// What tools and runs write.
const NOT_SOURCES: [&str; 4] = ["target", "node_modules", "__pycache__", "runs"];

/// Each source file's time and size, by its path in the project.
type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

pub struct Project {
    folder: PathBuf,
    stamps: Stamps,
    /// The last whole build of a Python project, and the files that it was of.
    reloading: Option<(Built, Stamps)>,
    stage: TempDir,
}

#[derive(Clone)]
pub struct Built {
    pub role: Role,
    pub path: PathBuf,
    /// As `--set` takes it.
    pub setting: Option<String>,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let stage = TempDir::new().context("cannot make a temporary folder")?;
        Ok(Self { folder: folder.to_owned(), stamps: Stamps::new(), reloading: None, stage })
    }

    /// Whether a source was saved, added or removed since this was last asked.
    pub fn has_changed(&mut self) -> bool {
        let is_source = |found: &DirEntry| {
            let name = found.file_name().to_string_lossy();
            let is_made =
                name.ends_with(".wasm") || name.ends_with('~') || name == "Cargo.lock" || NOT_SOURCES.contains(&&*name);
            found.depth() == 0
                || !(name.starts_with('.') || is_made || found.path().join("store").join("plugins").is_dir())
        };
        // An editor's own files come and go while the folder is read.
        let stamp = |found: DirEntry| {
            let metadata = found.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((
                found.path().strip_prefix(&self.folder).ok()?.to_owned(),
                (metadata.modified().ok()?, metadata.len()),
            ))
        };
        let stamps =
            WalkDir::new(&self.folder).into_iter().filter_entry(is_source).flatten().filter_map(stamp).collect();
        std::mem::replace(&mut self.stamps, stamps) != self.stamps
    }

    /// With `whole`, nothing of an earlier build is used.
    pub fn build(&mut self, whole: bool) -> Result<Built> {
        if !(cfg!(unix) && self.folder.join("plugin.py").is_file()) {
            let (plugin, path) = build::build(&self.folder)?;
            return Ok(Built { role: plugin.role, path, setting: None });
        }
        let others = |stamps: &Stamps| Vec::from_iter(stamps.clone().into_iter().filter(|(path, _)| !is_module(path)));
        if let Some((built, stamps)) = self.reloading.as_ref().filter(|_| !whole)
            && others(stamps) == others(&self.stamps)
        {
            let read =
                |path: &PathBuf| Ok((path.to_string_lossy().into_owned(), input::read_text(&self.folder.join(path))?));
            let sources: BTreeMap<_, _> =
                self.stamps.keys().filter(|path| is_module(path)).map(read).collect::<Result<_>>()?;
            let setting = format!("{}.{SETTING}={}", built.role, serde_json::to_string(&sources)?);
            return Ok(Built { setting: Some(setting), ..built.clone() });
        }
        self.reloading = None;
        let (plugin, path) = build::build(&self.stage_for_reloading()?)?;
        let built = Built { role: plugin.role, path, setting: None };
        self.reloading = Some((built.clone(), self.stamps.clone()));
        Ok(built)
    }

    /// A copy of the project, with `reload.py` in front of its plugin.py.
    fn stage_for_reloading(&self) -> Result<PathBuf> {
        let stage = self.stage.path().join("project");
        files::remove(&stage)?;
        for path in self.stamps.keys() {
            let name = if path == "plugin.py" { Path::new("_plugin_as_built.py") } else { path };
            files::write(&stage.join(name), fs_err::read(self.folder.join(path))?)?;
        }
        files::write(&stage.join("plugin.py"), RELOAD)?;
        #[cfg(unix)]
        fs_err::os::unix::fs::symlink(std::path::absolute(self.folder.join(".venv"))?, stage.join(".venv"))?;

        let path = self.folder.join("plugin.toml");
        let mut metadata: toml::Table =
            input::read_text(&path)?.parse().with_context(|| format!("cannot build from {}", path.display()))?;
        if let Some(settings) = metadata.entry("settings").or_insert_with(|| toml::Table::new().into()).as_table_mut() {
            settings.insert(SETTING.into(), "The project's modules, as `plugin dev` last saw them".into());
        }
        files::write(&stage.join("plugin.toml"), metadata.to_string()).map(|()| stage)
    }
}

fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "py") && !path.starts_with(SDK)
}
