//! Joins the folders of a sharded run into the folder that one run would have made.

mod copies;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::copies::Copies;
use super::entry::{Entry, MANIFEST};
use super::manifest::{Manifest, Shard};
use super::{RunFolder, reference, store};
use crate::storage::files;
use crate::values::words::hinted;

/// Shards that were checked to make a whole.
pub struct Shards {
    runs: Vec<PathBuf>,
    /// Each entry's whole manifest, and its parts.
    entries: Vec<(Manifest, Vec<Entry>)>,
}

impl Shards {
    pub fn check(runs: &[PathBuf]) -> Result<Self> {
        let mut by_name: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
        for run in runs {
            for entry in super::whole_entries(run)? {
                let name = entry.path.file_name().unwrap_or_default();
                ensure!(*name == *entry.manifest.name, "{} is not named as its manifest says", entry.path.display());
                by_name.entry(entry.manifest.name.clone()).or_default().push(entry);
            }
        }
        let check = |(name, parts): (String, Vec<Entry>)| {
            Ok((whole(&parts).with_context(|| format!("cannot merge {name}"))?, parts))
        };
        Ok(Self { runs: runs.to_vec(), entries: by_name.into_iter().map(check).collect::<Result<_>>()? })
    }

    /// The same merge may be done again, but nothing else in the folder is overwritten.
    pub fn write(&self, out: &RunFolder) -> Result<()> {
        for (manifest, _) in &self.entries {
            let path = out.path.join(&manifest.name);
            let free = match Entry::open(&path)? {
                Some(existing) => Manifest { prices: manifest.prices.clone(), ..existing.manifest } == *manifest,
                None => files::list(&path)?.is_empty(),
            };
            if !free {
                return Err(hinted(
                    anyhow!("{} is there already, and is something else", path.display()),
                    "choose another `--out`",
                ));
            }
        }
        let mut copies = Copies::default();
        for run in self.runs.iter().filter(|run| run.join(store::FOLDER).exists()) {
            copies.add(&run.join(store::FOLDER), &out.path.join(store::FOLDER), &[store::BATCHES])?;
        }
        let of_the_whole = [&[MANIFEST][..], &reference::REPORT_FILES].concat();
        for (manifest, parts) in &self.entries {
            parts.iter().try_for_each(|part| copies.add(&part.path, &out.path.join(&manifest.name), &of_the_whole))?;
        }
        let whole =
            |(manifest, _): &(Manifest, _)| Entry { path: out.path.join(&manifest.name), manifest: manifest.clone() };
        let entries: Vec<Entry> = self.entries.iter().map(whole).collect();
        entries.iter().try_for_each(Entry::save_manifest)?;
        copies.write()?;
        entries.iter().try_for_each(reference::write_report)
    }
}

/// The manifest of all the parts together, unless one is missing, doubled, unfinished or of another run.
fn whole(parts: &[Entry]) -> Result<Manifest> {
    let unsharded = |part: &Entry| Manifest { shard: None, ..part.manifest.clone() };
    let first = &parts[0];
    let mut by_index: BTreeMap<u32, &Entry> = BTreeMap::new();
    let count = first.manifest.shard.map_or(0, |shard| shard.count);
    for part in parts {
        let (here, there) = (part.path.display(), first.path.display());
        let shard = part.manifest.shard.with_context(|| format!("{here} was not run with --shard"))?;
        ensure!(shard.count == count, "{here} is one of {} shards, and {there} one of {count}", shard.count);
        let mut differences = unsharded(first).differences(&unsharded(part));
        if (part.manifest.repeats, plan(part)) != (first.manifest.repeats, plan(first)) {
            differences.push("it plans other tasks, contexts or repeats".to_owned());
        }
        if part.manifest.revision != first.manifest.revision {
            differences
                .push("another release began it; its command with `--replace` brings either up to date".to_owned());
        }
        ensure!(differences.is_empty(), "{here} was not made as {there} was: {}", differences.join("; "));
        if let Some(twin) = by_index.insert(shard.index, part) {
            bail!("shard {shard} is there twice, in {} and in {here}", twin.path.display());
        }
        let (store, mut finished) = (part.store(), 0);
        for record in part.records()? {
            let record = record?;
            finished += usize::from(record.is_finished());
            store.check_holds(&record.stored).map_err(|error| {
                hinted(error.context(format!("shard {shard} lacks stored work")), "copy its whole run folder")
            })?;
        }
        if finished != part.planned_records() {
            let error = anyhow!("shard {shard}, in {here}, has unfinished records");
            return Err(hinted(error, "run that shard's command again"));
        }
    }
    match (1..=count).find(|index| !by_index.contains_key(index)) {
        Some(index) => bail!("shard {} is missing", Shard { index, count }),
        None => Ok(unsharded(first)),
    }
}

fn plan(part: &Entry) -> BTreeMap<&String, impl PartialEq> {
    part.manifest.contexts.iter().map(|context| (&context.name, &context.tasks)).collect()
}
