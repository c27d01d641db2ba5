//! The files that a merge copies. All are checked against each other before any is written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::storage::files;
use crate::storage::folder::ledger::Receipt;
use crate::storage::folder::store::{RECEIPTS, Stage, Taped};
use crate::values::digest::Digest;

/// What two goes at the same work differ in. A stored call holds its timing, so its digest is one too.
const TIMINGS: [&str; 2] = ["latency_ms", "calls"];

#[derive(Default)]
pub struct Copies {
    /// By target.
    sources: BTreeMap<PathBuf, PathBuf>,
    /// Receipts whose target is taken, with that target.
    second_receipts: Vec<(PathBuf, PathBuf)>,
}

impl Copies {
    /// Plans to copy the files that the target lacks. One that it has must be of the same work.
    pub fn add(&mut self, from: &Path, to: &Path, except: &[&str]) -> Result<()> {
        files::walk(from, &mut |path| {
            let relative = path.strip_prefix(from)?;
            if relative
                .iter()
                .map(|name| name.to_string_lossy())
                .any(|name| name.starts_with('.') || except.contains(&&*name))
            {
                return Ok(());
            }
            let target = to.join(relative);
            match self.sources.get(&target).or(Some(&target).filter(|target| target.exists())) {
                None => drop(self.sources.insert(target, path.to_owned())),
                Some(_) if relative.starts_with(RECEIPTS) => self.second_receipts.push((target, path.to_owned())),
                Some(first) => {
                    ensure!(is_same_work(path, first)?, "{} differs from {}", path.display(), first.display())
                }
            }
            Ok(())
        })
    }

    /// Of two receipts for one call, that of the outcome which is kept wins.
    pub fn write(mut self) -> Result<()> {
        let mut kept_calls: BTreeSet<Digest> = BTreeSet::new();
        for source in self.sources.values().filter(|_| !self.second_receipts.is_empty()) {
            if Stage::ALL.iter().any(|stage| files::parent(source).ends_with(Path::new("store").join(stage.folder()))) {
                kept_calls.extend(files::read_json::<Taped>(source)?.calls);
            }
        }
        for (target, source) in self.second_receipts {
            if files::read_json::<Receipt>(&source)?.call.is_some_and(|call| kept_calls.contains(&call)) {
                self.sources.insert(target, source);
            }
        }
        self.sources.iter().try_for_each(|(target, source)| files::write(target, read(source)?))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    files::read_if_present(path)?.with_context(|| format!("{} is gone", path.display()))
}

fn is_same_work(one: &Path, other: &Path) -> Result<bool> {
    let (one, other) = (read(one)?, read(other)?);
    let timeless = |bytes: &[u8]| serde_json::from_slice(bytes).ok().map(without_timings);
    Ok(one == other || timeless(&one).is_some_and(|one| Some(one) == timeless(&other)))
}

fn without_timings(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let kept = fields.into_iter().filter(|(key, _)| !TIMINGS.contains(&key.as_str()));
    kept.map(|(key, value)| (key, without_timings(value))).collect()
}
