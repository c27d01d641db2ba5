//! Names a plan's entries, and squares them with those that the folder has.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::plan::Plan;
use crate::services::embed::Embedder;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextPlan, Manifest, Participant};
use crate::storage::folder::{self, FORMAT};
use crate::values::words::hinted;

/// For each reviewer, the name of its entry under each judge.
pub fn names(plan: &Plan) -> Result<Vec<Vec<String>>> {
    if let Some(name) = &plan.name {
        ensure!(
            plan.reviewers.len() == 1,
            "--name is for one reviewer with one model, and this run has {}",
            plan.reviewers.len()
        );
        let usable = files::safe_name(name) == *name && !folder::is_reserved(name);
        ensure!(usable, "--name {name:?} can't be an entry's folder; use another name, of letters, digits and ._-");
    }
    let name = |reviewer: &Participant, judge: &Participant| match &plan.name {
        Some(name) if plan.judges.len() == 1 => name.clone(),
        name => {
            let full = format!("{}__judge_{}", name.clone().unwrap_or_else(|| reviewer.label()), judge.label());
            files::safe_name(&full.replace(['/', ':'], "_"))
        }
    };
    let judges: Vec<_> = plan.judges.iter().map(|judge| Participant::Plugin(judge.identity.clone())).collect();
    let of_reviewer = |reviewer: Participant| judges.iter().map(|judge| name(&reviewer, judge)).collect();
    let names: Vec<Vec<String>> = plan.reviewers.iter().map(|reviewer| of_reviewer(reviewer.participant())).collect();
    let mut seen = BTreeSet::new();
    match names.iter().flatten().find(|name| !seen.insert(name.to_lowercase())) {
        Some(name) => Err(hinted(
            anyhow!("two entries would be called {name}"),
            "rename one's file, or run it on its own with `--name`",
        )),
        None => Ok(names),
    }
}

/// Checks every entry first, so that a conflict leaves the folder as it was.
pub fn open(plan: &Plan, embedder: &Embedder, run: &Path, replace: bool) -> Result<Vec<Vec<Entry>>> {
    // An entry that this version can't read would otherwise stop the summary, after all the work.
    folder::entries(run)?;
    let mut to_clear = Vec::new();
    let mut entries = Vec::new();
    for (reviewer, names) in plan.reviewers.iter().zip(names(plan)?) {
        let mut of_reviewer = Vec::new();
        for (judge, name) in plan.judges.iter().zip(names) {
            let judge = Participant::Plugin(judge.identity.clone());
            let mut entry = Entry {
                path: run.join(&name),
                manifest: manifest(plan, embedder, name, reviewer.participant(), judge),
            };
            if !resume(&mut entry, replace)? {
                to_clear.push(entry.path.clone());
            }
            of_reviewer.push(entry);
        }
        entries.push(of_reviewer);
    }
    for path in to_clear.iter().filter(|path| path.exists()) {
        fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    entries.iter().flatten().try_for_each(Entry::save_manifest)?;
    Ok(entries)
}

fn manifest(plan: &Plan, embedder: &Embedder, name: String, reviewer: Participant, judge: Participant) -> Manifest {
    let contexts = plan.contexts.iter().map(|context| ContextPlan {
        name: context.name.clone(),
        origin: context.origin(),
        tasks: plan.tasks.iter().filter(|task| plan.covers(context, task)).map(|task| task.id.clone()).collect(),
    });
    Manifest {
        format: FORMAT,
        name,
        dataset: plan.dataset.identity(),
        reviewer,
        judge,
        embedder: embedder.identity(),
        repeats: plan.repeats,
        limits_set: plan.sandbox.limits.changed(),
        limits: plan.sandbox.limits.to_map(),
        shard: plan.shard,
        rescored: false,
        contexts: contexts.collect(),
    }
}

/// Takes over what the folder's entry of this name has planned. False when it starts afresh.
fn resume(entry: &mut Entry, replace: bool) -> Result<bool> {
    let Some(Entry { manifest: mut old, .. }) = folder::occupant(&entry.path)?.filter(|_| !replace) else {
        return Ok(false);
    };
    let conflict = |what: String| {
        let advice = "give this one another `--name` or `--out`, or add `--replace`, which reuses the stored work that still fits";
        Err(hinted(anyhow!("{} {what}", entry.path.display()), advice))
    };
    if old.rescored {
        return conflict("was made by `reviewbox score`".into());
    }
    let new = &entry.manifest;
    let mut differences = old.differences(new);
    // A single repeat has another layout, so it is written anew from the store. That takes a
    // command that plans every record.
    let relaid = old.repeats == 1 && new.repeats > 1;
    let planned: BTreeSet<_> = new.planned().map(|(context, task)| (&context.name, task)).collect();
    if new.repeats < old.repeats
        || relaid && !old.planned().all(|(context, task)| planned.contains(&(&context.name, task)))
    {
        differences.push(format!("--repeats was {} and is now {}", old.repeats, new.repeats));
    }
    if !differences.is_empty() {
        return conflict(format!("was made another way: {}", differences.join("; ")));
    }
    old.extend(new);
    entry.manifest.contexts = old.contexts;
    Ok(!relaid)
}
