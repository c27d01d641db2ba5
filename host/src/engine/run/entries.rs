//! Squares a plan's entries with those that the folder has.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};

use super::plan::Plan;
use crate::engine::cast::Reviewer;
use crate::sandbox::Guest;
use crate::services::embed::Embedder;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextPlan, Manifest, Participant, REVISION};
use crate::storage::folder::{self, FORMAT, RunFolder, SUMMARY};
use crate::values::words::hinted;

/// For each reviewer, its entry under each judge. Checks them all first, so that a conflict leaves the folder as it was.
pub fn open(plan: &Plan, embedder: &Embedder, run: &RunFolder) -> Result<Vec<Vec<Entry>>> {
    // An entry that this version can't read would otherwise stop the summary, after all the work.
    folder::entries(&run.path)?;
    let (mut entries, mut are_resumed) = (Vec::new(), Vec::new());
    for ((reviewer, _), names) in plan.cast.reviewers.iter().zip(&plan.names) {
        let mut of_reviewer = Vec::new();
        for ((judge, _), name) in plan.cast.judges.iter().zip(names) {
            let mut entry =
                Entry { path: run.path.join(name), manifest: manifest(plan, embedder, name, reviewer, judge) };
            are_resumed.push(resume(&mut entry, plan.spec.replace)?);
            of_reviewer.push(entry);
        }
        entries.push(of_reviewer);
    }
    files::unless_flawed(
        files::read_json_if_present::<serde::de::IgnoredAny>(&run.path.join(SUMMARY)),
        "making it again",
    )?;
    for (entry, is_resumed) in entries.iter().flatten().zip(are_resumed) {
        if is_resumed { entry.remove_damaged() } else { run.discard(&entry.path) }?;
        entry.save_manifest()?;
    }
    Ok(entries)
}

fn manifest(plan: &Plan, embedder: &Embedder, name: &str, reviewer: &Reviewer, judge: &Guest) -> Manifest {
    let paired = || plan.cast.contexts.iter().filter(|context| plan.cast.pairs(context, reviewer));
    let contexts = paired().map(|context| ContextPlan {
        name: context.name.clone(),
        origin: context.origin(),
        tasks: plan.tasks.iter().filter(|task| plan.covers(context, task)).map(|task| task.id.clone()).collect(),
    });
    let of_contexts = paired().filter_map(|context| context.guest()?.model());
    let models = of_contexts.chain(reviewer.model()).chain(judge.model());
    Manifest {
        format: FORMAT,
        name: name.to_owned(),
        dataset: plan.dataset.identity(),
        reviewer: reviewer.participant(),
        judge: Participant::Plugin(judge.identity.clone()),
        embedder: embedder.identity(),
        repeats: plan.spec.repeats,
        limits_set: plan.limits_set(),
        limits: plan.cast.sandbox.limits.to_map(),
        shard: plan.spec.shard,
        rescored: false,
        revision: REVISION,
        prices: models.filter_map(|model| Some((model.identity().id, model.tariff()?))).collect(),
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
    (entry.manifest.contexts, entry.manifest.revision) = (old.contexts, old.revision);
    Ok(!relaid)
}
