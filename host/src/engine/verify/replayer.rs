//! One entry's plugins, loaded from its store as its manifest has them. They get no real model or network.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::receipts::Receipts;
use crate::engine::Engine;
use crate::engine::cast::Reviewer;
use crate::engine::cast::contexts::{Context, Maker};
use crate::engine::pipeline::{self, Pipeline, Replay, Replayed, Replies, Seen, Subject, Trail};
use crate::sandbox::limits::{self, Limits};
use crate::sandbox::tape::Payer;
use crate::sandbox::{Grant, Guest, Sandbox};
use crate::services::embed::Embedder;
use crate::services::plugin::metadata::Capability;
use crate::services::plugin::{Plugin, Role};
use crate::services::source::SourceSpec;
use crate::storage::dataset::Dataset;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::{ContextOrigin, Manifest, Participant};
use crate::storage::folder::record::{Record, Status};
use crate::values::identity::PluginUse;
use crate::values::review::Comment;
use crate::values::task::Task;
use crate::values::words::hinted;

/// A replay gets this many times the recorded `--timeout`, since it may be on a slower machine.
const SLOWER: u64 = 10;

pub struct Replayer {
    pub entry: Entry,
    pipeline: Pipeline,
    embedder: Embedder,
    contexts: BTreeMap<String, Context>,
    reviewer: Reviewer,
    judge: Guest,
}

impl Replayer {
    pub async fn load(
        engine: &Engine,
        entry: &Entry,
        embedder: Embedder,
        dataset: Option<Arc<Dataset>>,
        seen: Arc<Seen>,
    ) -> Result<Self> {
        let (manifest, store) = (&entry.manifest, entry.store());
        ensure!(
            !manifest.rescored,
            "it was made by `reviewbox score`, so it has no calls to replay; verify its original"
        );
        if embedder.identity().digest != manifest.embedder.digest {
            let error = anyhow!("it was scored with another embedder, {}", manifest.embedder.name);
            return Err(hinted(error, "give that model's folder with `--embedder`"));
        }
        if let Some(dataset) = &dataset {
            ensure!(dataset.identity().digest == manifest.dataset.digest, "it was made from another dataset");
        }
        let sandbox = Sandbox::new(&engine.machine, limits_of(manifest)?);
        let load = async |used: &PluginUse, role| {
            let plugin = Plugin::from_bytes(&used.name, store.plugin(&used.digest)?, Some(role))?;
            let embedder = plugin.asks_for(Capability::Embed).then(|| embedder.clone());
            let grant =
                Grant { settings: used.settings.clone(), source: used.grants.source, embedder, ..Grant::default() };
            let mut guest = sandbox.guest(&plugin, &sandbox.compile(&plugin).await?, grant);
            ensure!(
                guest.identity.version == used.version,
                "{} is not of the version that the manifest gives",
                used.name
            );
            guest.identity = used.clone();
            Ok(guest)
        };
        let mut contexts = BTreeMap::new();
        for context in &manifest.contexts {
            let maker = match &context.origin {
                ContextOrigin::Frozen => Maker::Frozen,
                ContextOrigin::External => Maker::External,
                ContextOrigin::Strategy { plugin, budget } => {
                    Maker::Strategy { guest: load(plugin, Role::Context).await?.into(), budget: *budget }
                }
            };
            let goes_with = matches!(maker, Maker::External) == matches!(manifest.reviewer, Participant::Reviews(_));
            ensure!(goes_with, "its context does not go with its reviewer");
            contexts.insert(context.name.clone(), Context { name: context.name.clone(), maker });
        }
        let reviewer = match &manifest.reviewer {
            Participant::Plugin(reviewer) => Reviewer::Component(load(reviewer, Role::Reviewer).await?),
            other => Reviewer::Absent(other.clone()),
        };
        let Participant::Plugin(judge) = &manifest.judge else { bail!("its manifest names no plugins to replay") };
        let judge = load(judge, Role::Judge).await?;
        let replies = Replies::Replayed(Replay { store: store.clone(), seen });
        let pipeline = Pipeline { replies, limits_set: manifest.limits_set.clone(), dataset };
        Ok(Self { entry: entry.clone(), pipeline, embedder, contexts, reviewer, judge })
    }

    /// Takes a record through the pipeline again. Blocks.
    pub fn replay(&self, record: &Record) -> Result<(Task, Trail)> {
        let manifest = &self.entry.manifest;
        let task = self.entry.store().task(record.stored.task.as_ref().context("it names no stored task")?)?;
        if let Some(dataset) = &self.pipeline.dataset {
            ensure!(is_same(&task, &dataset.load(&task.info.id)?), "its stored task is not the dataset's");
        }
        let is_planned =
            manifest.contexts.iter().any(|it| it.name == record.context && it.tasks.contains(&task.info.id));
        ensure!(is_planned && (1..=manifest.repeats).contains(&record.repeat), "the manifest plans no such record");

        // A stored task has no origin, and its tape answers every read.
        let (subject, payer) = (Subject::new(task, &SourceSpec::default()), Payer::default());
        let (followed, keeps_paths) = (record.stored.clone(), manifest.revision == 0);
        let mut trail = Trail { repeat: record.repeat, followed, keeps_paths, ..Trail::new(&record.context) };
        trail.stored.task.clone_from(&record.stored.task);
        let (pipeline, saw_only_context) = (&self.pipeline, manifest.reviewer.sees_only_context());
        let followed = (pipeline.context(&self.contexts[&record.context], &subject, &payer, &mut trail))
            .and_then(|()| pipeline.review(&self.reviewer, &subject, &payer, &mut trail))
            .and_then(|()| pipeline.verdicts(&self.judge, saw_only_context, &subject, &payer, &mut trail));
        if followed.is_err() {
            // A stage that differs is what sends the later ones astray.
            trail.replays.iter().try_for_each(Replayed::check)?;
        }
        followed?;
        match (&record.status, &trail.interrupted) {
            (Status::Unfinished { cause }, _) => trail.interrupted = Some(cause.clone()),
            (_, Some(gap)) => bail!("{gap}"),
            (_, None) => {}
        }
        Ok((subject.task, trail))
    }

    /// Replays a record, and writes what comes of it into `copy`.
    pub fn remake(&self, record: &Record, receipts: &Receipts, copy: &Entry) -> Result<()> {
        let (task, trail) = self.replay(record)?;
        trail.replays.iter().try_for_each(Replayed::check)?;
        let unused = receipts.unused(&self.entry.manifest.name, record, &trail)?;
        pipeline::write_record(copy, &pipeline::assemble(&self.embedder, &task, &trail, unused)?, &task, &trail)
    }
}

/// Reports show only `limits_set`, so every limit that was raised must be there.
fn limits_of(Manifest { limits, limits_set, .. }: &Manifest) -> Result<Limits> {
    limits::check(limits)?;
    ensure!(limits_set.iter().all(|(name, value)| limits.get(name) == Some(value)), "its limits disagree");
    let defaults = Limits::default().to_map();
    let is_hidden = |(name, value): &(String, u64)| *value > defaults[name] && !limits_set.contains_key(name);
    if let Some((name, value)) = limits::changed(limits, false).into_iter().find(is_hidden) {
        bail!("its limit {name} is {value}, above the default of {}, and limits_set does not name it", defaults[&name]);
    }
    let limits = Limits::from_map(limits);
    Ok(Limits { timeout: limits.timeout.saturating_mul(SLOWER), ..limits })
}

/// A run may have found a comment's hunk in a clone, where the dataset has none.
fn is_same(stored: &Task, real: &Task) -> bool {
    let same_comment = |(stored, real): (&Comment, &Comment)| {
        *stored == Comment { hunk: real.hunk.clone().or_else(|| stored.hunk.clone()), ..real.clone() }
    };
    (&real.info, &real.pull_request, real.comments.len()) == (&stored.info, &stored.pull_request, stored.comments.len())
        && stored.comments.iter().zip(&real.comments).all(same_comment)
}
