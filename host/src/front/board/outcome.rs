//! What is read from a submission's run folder to be shown: of a hidden task, only the report's figures and a fixed word.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::report::conditions::{Access, has_source, plugin_of};
use crate::report::results::Results;
use crate::report::{GroundTruth, Report};
use crate::storage::folder::entry::Entry;
use crate::storage::folder::record::{Blame, Fault, Status};
use crate::storage::folder::store::Stage;
use crate::values::digest::Digest;

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// The entry's figures in a report that hides the ground truth.
    pub result: Value,
    /// The most common kind of failure. Counts would let a reviewer spell out what it saw.
    pub failure: Option<String>,
    /// The entry that has its results on the open split.
    pub open_entry: Option<String>,
}

/// Names and values, for an entry's page.
pub type Conditions = Vec<(&'static str, String)>;

pub fn read(run: &Path, entry: &str) -> Result<Results> {
    let path = run.join(entry);
    Results::read(Entry::open(&path)?.with_context(|| format!("{} is missing", path.display()))?)
}

impl Outcome {
    pub fn new(results: &Results, open_entry: Option<String>) -> Result<Self> {
        let report = Report::new(std::slice::from_ref(results), GroundTruth::Hidden);
        let mut times = BTreeMap::<Fault, usize>::new();
        faults(results).for_each(|fault| *times.entry(fault).or_default() += 1);
        let commonest = times.into_iter().max_by_key(|(_, times)| *times);
        Ok(Self {
            result: serde_json::to_value(report)?["entries"][0].take(),
            failure: commonest.map(|(fault, _)| words(fault).to_owned()),
            open_entry,
        })
    }
}

/// Whether the reviewer failed every record that it was given.
pub fn always_failed(results: &Results) -> bool {
    faults(results).next().is_some() && results.rows.iter().all(|row| row.status != Status::Scored)
}

fn faults(results: &Results) -> impl Iterator<Item = Fault> {
    results.rows.iter().filter_map(|row| match row.status {
        Status::Failed { blame: Blame::Reviewer, fault, .. } => Some(fault),
        _ => None,
    })
}

/// Only these words are shown, never a failure's cause.
fn words(fault: Fault) -> &'static str {
    match fault {
        Fault::Time => "it ran out of time",
        Fault::Fuel => "it ran out of fuel",
        Fault::Memory => "it ran out of memory",
        Fault::Stack => "it overflowed its stack",
        Fault::Crash => "it crashed",
        Fault::Error => "it returned an error",
        Fault::Output => "it gave no valid review",
        Fault::Other => "it passed a limit or gave unreadable output",
    }
}

/// No setting's value is among them, as a judge's prompt may quote the ground truth.
pub fn conditions(results: &Results) -> Conditions {
    let manifest = &results.entry.manifest;
    let pinned = |name: &str, digest: &Digest| format!("{name}, sha256:{digest}");
    let list = |items: Vec<String>| if items.is_empty() { "None".to_owned() } else { items.join(", ") };
    let granted = |is: bool| if is { "Granted" } else { "Withheld" }.to_owned();
    let model = plugin_of(&manifest.reviewer).and_then(|reviewer| reviewer.model.as_ref());
    let judge = manifest.judge.label();
    vec![
        ("Dataset", pinned(&manifest.dataset.name, &manifest.dataset.digest)),
        ("Contexts", list(manifest.contexts.iter().map(|context| context.name.clone()).collect())),
        ("Records", results.entry.planned_records().to_string()),
        ("Reviewer's model", model.map_or("None", |model| &model.id).to_owned()),
        ("Judge", plugin_of(&manifest.judge).map_or(judge.clone(), |plugin| pinned(&judge, &plugin.digest))),
        ("Embedder", pinned(&manifest.embedder.name, &manifest.embedder.digest)),
        ("Source", granted(has_source(manifest))),
        ("Network", granted(Access::of(manifest) == Access::Open)),
        ("Changed limits", list(manifest.limits_set.iter().map(|(name, value)| format!("{name} = {value}")).collect())),
    ]
}

/// Everything about an entry on the open split.
pub fn feedback(results: Results) -> Result<Value> {
    let store = results.entry.store();
    let records = results.rows.iter().map(|row| {
        let record = row.record()?;
        let review = record.stored.review.as_ref().map(|id| store.outcome::<Value>(Stage::Review, id)).transpose()?;
        let mut shown = serde_json::to_value(&record)?;
        shown["text"] = json!(record.stored.text.as_ref().map(|digest| results.text(digest)).transpose()?);
        shown["comments"] = json!(results.task(&record)?.map(|task| task.comments));
        shown["log"] = json!(review.map(|mut review| review["log"].take()));
        Ok(shown)
    });
    Ok(json!({"records": records.collect::<Result<Vec<_>>>()?}))
}
