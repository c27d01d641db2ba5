//! What each of the schedule's two lanes does for a record. Everything here blocks.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use super::Run;
use super::plan::Plan;
use crate::engine::pipeline::{self, Replies, Subject, Texts, Trail, Unused};
use crate::sandbox::Interruption;
use crate::storage::files;
use crate::storage::folder::record::Record;
use crate::values::digest::Digest;
use crate::values::words::one_line;

/// What the first job to need it makes, and the last one frees.
pub struct Shared<T>(Arc<OnceLock<Result<T, String>>>);

impl<T: Clone> Shared<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.get_or_init(|| make().map_err(|error| one_line(&error))).clone().map_err(|cause| anyhow!(cause))
    }
}

/// One review to make. The jobs of a task share its data and its contexts.
pub struct Job {
    pub task: String,
    pub context: usize,
    pub reviewer: usize,
    pub repeat: u32,
    loaded: Shared<(Arc<Subject>, Digest)>,
    built: Shared<Trail>,
    reloaded: Shared<Arc<Subject>>,
}

/// A record on its way from the first lane to the second.
pub struct Reviewed {
    task: String,
    reviewer: usize,
    judge: usize,
    pub trail: Trail,
    /// None once its texts are dropped.
    subject: Option<Arc<Subject>>,
    reloaded: Shared<Arc<Subject>>,
}

impl Reviewed {
    /// So that any number can wait.
    pub fn drop_texts(&mut self) {
        (self.subject, self.trail.texts) = (None, Texts::default());
    }
}

impl Job {
    pub fn all(plan: &Plan) -> Box<dyn Iterator<Item = Self> + Send + '_> {
        Box::new(plan.tasks_of_shard().flat_map(move |task| {
            let (loaded, reloaded, contexts) = (Shared::new(), Shared::new(), &plan.cast.contexts);
            (0..contexts.len()).filter(move |&context| plan.covers(&contexts[context], task)).flat_map(move |context| {
                let (loaded, reloaded, built) = (loaded.share(), reloaded.share(), Shared::new());
                let turns = (1..=plan.spec.repeats)
                    .flat_map(move |repeat| plan.reviewers_under(&contexts[context]).map(move |it| (repeat, it)));
                turns.map(move |(repeat, reviewer)| {
                    let (loaded, built, reloaded) = (loaded.share(), built.share(), reloaded.share());
                    Self { task: task.id.clone(), context, reviewer, repeat, loaded, built, reloaded }
                })
            })
        }))
    }
}

impl Run {
    /// The first lane: the context, the review, and the verdicts of judges that have a model.
    pub(super) fn review(&self, job: Job) -> Result<Vec<Reviewed>> {
        let (cast, entries) = (&self.plan.cast, &self.entries[job.reviewer]);
        let context = &cast.contexts[job.context];
        let _span =
            tracing::debug_span!("review", task = job.task, context = context.name, repeat = job.repeat).entered();
        let (subject, stored_task) = job.loaded.get(|| {
            let subject = self.subject(&job.task)?;
            self.ledger.store.put_task(&subject.task).map(|digest| (subject, digest))
        })?;
        let mut trail = job.built.get(|| {
            let mut trail = Trail::new(&context.name);
            self.pipeline.context(context, &subject, &self.money.payer(&[]), &mut trail).map(|()| trail)
        })?;
        (trail.repeat, trail.stored.task) = (job.repeat, Some(stored_task));
        self.pipeline.review(&cast.reviewers[job.reviewer].0, &subject, &self.money.payer(entries), &mut trail)?;

        let for_judge = |judge: usize| {
            let trail = Trail { keeps_paths: entries[judge].manifest.revision == 0, ..trail.clone() };
            let (task, reloaded) = (job.task.clone(), job.reloaded.share());
            let mut reviewed =
                Reviewed { task, reviewer: job.reviewer, judge, trail, subject: Some(subject.clone()), reloaded };
            if cast.judges[judge].0.model().is_some() {
                self.judge(&mut reviewed, &subject)?;
            }
            Ok(reviewed)
        };
        (0..entries.len()).map(for_judge).collect()
    }

    /// The second lane: an offline judge's verdicts, the scores and the files. Gives the entry's name and the record.
    ///
    /// In a run that is stopping, only a record that has spent money is written, so that the report has its cost.
    pub(super) fn conclude(&self, mut reviewed: Reviewed) -> Result<Option<(String, Record)>> {
        let entry = &self.entries[reviewed.reviewer][reviewed.judge];
        let _span = tracing::debug_span!("score", task = reviewed.task, entry = entry.manifest.name).entered();
        let is_stopping = self.plan.cast.sandbox.is_halted();
        if is_stopping
            && Unused::of(&Trail { texts: Texts::default(), ..reviewed.trail.clone() }, &self.ledger).is_nothing()
        {
            return Ok(None);
        }
        let subject = match reviewed.subject.take() {
            Some(subject) => subject,
            None => reviewed
                .trail
                .restore(&self.ledger.store)
                .and_then(|()| reviewed.reloaded.get(|| self.subject(&reviewed.task)))?,
        };
        if is_stopping {
            reviewed.trail.interrupted.get_or_insert_with(|| Interruption::Halted.to_string());
        } else if self.plan.cast.judges[reviewed.judge].0.model().is_none() {
            self.judge(&mut reviewed, &subject)?;
        }
        let (trail, embedder) = (&reviewed.trail, &self.embedders[reviewed.reviewer][reviewed.judge]);
        let record = pipeline::assemble(embedder, &subject.task, trail, Unused::of(trail, &self.ledger))?;
        let was_finished = || {
            let earlier = files::read_json::<Record>(&entry.record_path(&record.task, &record.context, record.repeat));
            earlier.is_ok_and(|earlier| earlier.is_finished())
        };
        if record.is_finished() || !was_finished() {
            pipeline::write_record(entry, &record, &subject.task, trail)?;
        }
        if let Replies::Stored(books) = &self.pipeline.replies {
            let warnings = record.verdicts.iter().filter_map(|verdict| verdict.extra.get("warning")?.as_str());
            warnings.for_each(|warning| books.warn(format!("the judge {}: {warning}", entry.manifest.judge.label())));
        }
        Ok(Some((entry.manifest.name.clone(), record)))
    }

    fn subject(&self, id: &str) -> Result<Arc<Subject>> {
        Subject::load(&self.plan.dataset, id, &self.plan.spec.sources).map(Arc::new)
    }

    fn judge(&self, Reviewed { reviewer, judge, trail, .. }: &mut Reviewed, subject: &Subject) -> Result<()> {
        let entry = &self.entries[*reviewer][*judge];
        let guest = self.plan.cast.judges[*judge].0.with_embedder(&self.embedders[*reviewer][*judge]);
        let payer = self.money.payer(std::slice::from_ref(entry));
        self.pipeline.verdicts(&guest, entry.manifest.reviewer.sees_only_context(), subject, &payer, trail)
    }
}
