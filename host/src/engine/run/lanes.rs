//! What each of the schedule's two lanes does for a record. Everything here blocks.

use std::sync::{Arc, OnceLock};

use super::Run;
use super::assemble::{Outcomes, Trail, assemble};
use super::contexts::{self, Context, Maker};
use super::keys::Place;
use super::plan::{Plan, Reviewer};
use super::stages::{Attempt, Case};
use crate::sandbox::{Change, Guest, Interruption, Outcome, Review};
use crate::services::source::coverage::CommentedLines;
use crate::storage::files;
use crate::storage::folder::record::{Record, Status, Stored};
use crate::storage::folder::store::StageId;
use crate::values::review::Verdict;
use crate::values::task::Task;

type Shared<T> = Arc<OnceLock<Result<T, Interruption>>>;

/// One review to make. The jobs of a task share its data and its contexts, which the first to need
/// them makes and the last one frees.
pub struct Job {
    task_id: String,
    context: usize,
    reviewer: usize,
    repeat: u32,
    loaded: Shared<Loaded>,
    built: Shared<Prepared>,
    reloaded: Shared<Task>,
}

struct Loaded {
    task: Task,
    change: Change,
    commented: OnceLock<CommentedLines>,
    stored: Stored,
}

/// A context's outcome, with its text if it has one.
#[derive(Clone)]
struct Prepared {
    trail: Trail,
    text: Option<Arc<str>>,
}

/// A record on its way from the first lane to the second.
pub struct Reviewed {
    task_id: String,
    /// Empty until the second lane gets to the task, so that waiting records hold no text.
    task: Shared<Task>,
    reviewer: usize,
    judge: usize,
    review_work: Option<StageId>,
    trail: Trail,
}

impl Job {
    pub fn all(plan: &Plan) -> impl Iterator<Item = Self> {
        plan.tasks_of_shard().flat_map(move |task| {
            let (loaded, reloaded) = (Shared::default(), Shared::default());
            let contexts = (0..plan.contexts.len()).filter(move |&context| plan.covers(&plan.contexts[context], task));
            contexts.flat_map(move |context| {
                let (loaded, reloaded, built) = (loaded.clone(), reloaded.clone(), Shared::default());
                let turns = (1..=plan.repeats)
                    .flat_map(move |repeat| (0..plan.reviewers.len()).map(move |reviewer| (repeat, reviewer)));
                turns.map(move |(repeat, reviewer)| Self {
                    task_id: task.id.clone(),
                    context,
                    reviewer,
                    repeat,
                    loaded: loaded.clone(),
                    built: built.clone(),
                    reloaded: reloaded.clone(),
                })
            })
        })
    }
}

impl Trail {
    /// Notes an interruption that concerns only this record, and passes on one that ends the run.
    fn note<T>(&mut self, result: Result<T, Interruption>) -> Result<Option<T>, Interruption> {
        match result {
            Err(Interruption::Unfinished(cause)) => {
                self.interrupted = Some(cause);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl Run {
    /// The first lane: the context, the review, and the verdicts of judges that have a model.
    pub(super) fn review(&self, job: Job) -> Result<Vec<Reviewed>, Interruption> {
        let loaded = job.loaded.get_or_init(|| self.load(&job.task_id)).as_ref().map_err(Clone::clone)?;
        let context = &self.plan.contexts[job.context];
        let Prepared { mut trail, text } = job.built.get_or_init(|| self.build(context, loaded)).clone()?;
        trail.repeat = job.repeat;
        let info = &loaded.task.info;
        let staged = match (&self.plan.reviewers[job.reviewer], trail.stored.text.as_ref().zip(text)) {
            (Reviewer::Reviews(reviews), _) => Some(self.stages.finished_review(reviews, info)),
            (Reviewer::Plugin(guest), Some(text)) => {
                let place = Place { task: info, context: &context.name, repeat: job.repeat };
                Some(self.stages.review(guest, &place, text, &loaded.change))
            }
            (Reviewer::Plugin(_), None) => None,
        };
        let review = trail.note(staged.transpose())?.flatten();
        trail.stored.review = review.as_ref().map(|review| review.id.clone());

        let for_judge = |(judge, guest): (usize, &Guest)| {
            let (task_id, task) = (job.task_id.clone(), job.reloaded.clone());
            let (review_work, outcome) = review.as_ref().map(|review| (review.work.clone(), &review.outcome)).unzip();
            let mut reviewed =
                Reviewed { task_id, task, reviewer: job.reviewer, judge, review_work, trail: trail.clone() };
            if guest.model().is_some() {
                self.judge(&mut reviewed, outcome, &loaded.task, &loaded.change)?;
            }
            Ok(reviewed)
        };
        self.plan.judges.iter().enumerate().map(for_judge).collect()
    }

    /// The second lane: an offline judge's verdicts, the scores and the files. Gives the record's status.
    pub(super) fn conclude(&self, mut reviewed: Reviewed) -> Result<Status, Interruption> {
        let shared = reviewed.task.clone();
        let task =
            shared.get_or_init(|| Ok(self.plan.dataset.load(&reviewed.task_id)?)).as_ref().map_err(Clone::clone)?;
        let mut outcomes = Outcomes::read(&self.stages.store, &reviewed.trail.stored)?;
        if self.plan.judges[reviewed.judge].model().is_none() {
            let change = contexts::change(task, &self.plan.sources);
            outcomes.verdicts = self.judge(&mut reviewed, outcomes.review.as_ref(), task, &change)?;
        }
        let entry = &self.entries[reviewed.reviewer][reviewed.judge];
        let assembled = assemble(&self.embedder, task, reviewed.trail, outcomes)?;
        let record = &assembled.record;
        let was_finished = || {
            let earlier = files::read_json::<Record>(&entry.record_path(&record.task, &record.context, record.repeat));
            earlier.is_ok_and(|earlier| earlier.is_finished())
        };
        if record.is_finished() || !was_finished() {
            assembled.write(entry, task)?;
        }
        Ok(assembled.record.status)
    }

    fn load(&self, id: &str) -> Result<Loaded, Interruption> {
        let task = self.plan.dataset.load(id)?;
        let stored = Stored { task: Some(self.stages.store.put_task(&task)?), ..Stored::default() };
        Ok(Loaded { change: contexts::change(&task, &self.plan.sources), commented: OnceLock::new(), task, stored })
    }

    fn build(&self, context: &Context, loaded: &Loaded) -> Result<Prepared, Interruption> {
        let Loaded { task, change, commented, stored } = loaded;
        let mut trail = Trail { context: context.name.clone(), stored: stored.clone(), ..Trail::default() };
        let mut text: Option<Arc<str>> = None;
        let staged = match &context.maker {
            Maker::External => return Ok(Prepared { trail, text }),
            Maker::Frozen => {
                let frozen = self.plan.dataset.frozen(&task.info.id, &context.name)?;
                text = Some(frozen.text.as_str().into());
                self.stages.frozen_context(frozen)
            }
            Maker::Strategy { guest, budget } => self.stages.context(guest, *budget, &task.info, change),
        };
        if let Some(Attempt { id, outcome, .. }) = trail.note(staged)? {
            trail.stored.context = Some(id);
            trail.stored.text = outcome.ending.returned().map(|built| built.text);
        }
        if let (None, Some(digest)) = (&text, &trail.stored.text) {
            text = Some(self.stages.store.text(digest)?.into());
        }
        trail.shown = text.as_ref().map(|text| commented.get_or_init(|| CommentedLines::of(task)).shown(text));
        Ok(Prepared { trail, text })
    }

    /// A failed or empty review has nothing to judge.
    fn judge(
        &self,
        reviewed: &mut Reviewed,
        review: Option<&Outcome<Review>>,
        task: &Task,
        change: &Change,
    ) -> Result<Option<Outcome<Vec<Verdict>>>, Interruption> {
        let trail = &mut reviewed.trail;
        let issues = review.and_then(|review| review.result().ok()).map(|review| review.issues.as_slice());
        let (Some(review), Some(issues @ [_, ..])) = (&reviewed.review_work, issues) else { return Ok(None) };
        let reviewer = &self.entries[reviewed.reviewer][reviewed.judge].manifest.reviewer;
        let case =
            Case { task, change, reviewer, repeat: trail.repeat, text: trail.stored.text.as_ref(), review, issues };
        let staged = self.stages.verdicts(&self.plan.judges[reviewed.judge], &case);
        let verdicts;
        (trail.stored.verdicts, verdicts) = trail.note(staged)?.map(|attempt| (attempt.id, attempt.outcome)).unzip();
        Ok(verdicts)
    }
}
