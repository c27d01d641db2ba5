//! Takes a record through its three stages: the context, the review and the verdicts. Everything here blocks.
//!
//! Each stage adds to a [`Trail`], and does nothing if the one before it gave nothing to go on. [`Replies`] says
//! where a stage's outcome comes from: its plugin, the store (`keep`, under `keys`) or a `replay`. `assemble`
//! then makes the record.

mod assemble;
mod difference;
mod keep;
mod keys;
mod replay;
mod trail;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

pub use self::assemble::{Unused, assemble, write_record};
pub use self::difference::difference;
pub use self::keep::Books;
use self::keys::Place;
pub use self::replay::{Replay, Replayed, Seen};
use self::trail::Built;
pub use self::trail::{Subject, Texts, Trail};
use super::cast::Reviewer;
use super::cast::contexts::{Context, Maker};
use crate::sandbox::tape::{Mode, Payer};
use crate::sandbox::{Ending, GroundTruth, Guest, Interruption, Outcome, Review, Tape};
use crate::storage::dataset::Dataset;
use crate::storage::folder::manifest::Participant;
use crate::storage::folder::record::Fault;
use crate::storage::folder::store::{Stage, StageId, Store};
use crate::values::digest::Digest;
use crate::values::identity::Role;
use crate::values::review::Issue;

#[derive(Default)]
pub struct Pipeline {
    pub replies: Replies,
    /// The limits that outcomes are filed under.
    pub limits_set: BTreeMap<String, u64>,
    /// Where frozen contexts come from. A replay holds the stored ones against it, if it has one.
    pub dataset: Option<Arc<Dataset>>,
}

#[derive(Default)]
pub enum Replies {
    /// Live, and nothing is kept.
    #[default]
    Unkept,
    /// From the store where it has them. The rest are live and kept, or in a dry run deferred.
    Stored(Books),
    /// From the tapes of a finished record.
    Replayed(Replay),
}

/// One stage of one record.
struct Step<'a, T> {
    stage: Stage,
    plugin: (Role, &'a str),
    work: Digest,
    repeat: u32,
    payer: &'a Payer,
    /// What it is made from, for [`Outcome::input`].
    input: Digest,
    /// Whether a stored outcome is of that input. It fails with a flaw if what it needs is damaged.
    fits: &'a dyn Fn(&Outcome<T>) -> Result<bool>,
    /// Whether the same tape gives the same outcome, as for a component.
    is_repeatable: bool,
}

impl Pipeline {
    pub fn context(&self, context: &Context, subject: &Subject, payer: &Payer, trail: &mut Trail) -> Result<()> {
        let (task, text) = (&subject.task.info, OnceCell::<Arc<str>>::new());
        let keep_text = |made: String| {
            let digest = self.keeping().map_or_else(|| Ok(Digest::of(&made)), |store| store.put_text(&made));
            text.get_or_init(|| made.into());
            digest.map(|text| Built { text, config_name: None, pipeline_version: None })
        };
        let frozen = || self.dataset.as_ref().map(|dataset| dataset.frozen(&task.id, &context.name)).transpose();
        let outcome = match &context.maker {
            Maker::External => return Ok(()),
            Maker::Frozen => {
                let read = || {
                    let frozen = frozen()?.context("only a dataset has frozen contexts")?;
                    let (config_name, pipeline_version) = (Some(frozen.config_name), Some(frozen.pipeline_version));
                    Ok(Ending::Returned(Built { config_name, pipeline_version, ..keep_text(frozen.text)? }))
                };
                self.given(Stage::Context, "", read, trail)?
            }
            Maker::Strategy { guest, budget } => {
                let read_text = |built: &Built| self.stored_text(&built.text).map(|read| drop(text.set(read)));
                let step = Step {
                    stage: Stage::Context,
                    plugin: (Role::Context, &guest.identity.name),
                    work: keys::context(guest, *budget, task),
                    repeat: 1,
                    payer,
                    input: task.input_digest.clone(),
                    fits: &|stored| stored.result().map_or(Ok(()), read_text).map(|()| true),
                    is_repeatable: true,
                };
                let build =
                    |tape| Ok(guest.build_context(subject.change.clone(), *budget, tape)?.try_map(keep_text)?);
                self.stage(&step, trail, build)?
            }
        };
        if let Some(Ok(built)) = outcome.as_ref().map(|outcome| outcome.result()) {
            if let (Replies::Replayed(_), Maker::Frozen) = (&self.replies, &context.maker) {
                let real = frozen()?.map(|frozen| Digest::of(frozen.text));
                ensure!(real.is_none_or(|real| real == built.text), "its frozen context is not the dataset's");
            }
            let text = text.into_inner().map_or_else(|| self.stored_text(&built.text), Ok)?;
            (trail.stored.text, trail.shown) = (Some(built.text.clone()), Some(subject.commented().shown(&text)));
            trail.texts.text = Some(text);
        }
        trail.texts.context = outcome;
        Ok(())
    }

    /// A context and then its review, if there is a reviewer, for a command that keeps nothing.
    pub async fn try_out(context: &Context, reviewer: Option<&Reviewer>, subject: &Arc<Subject>) -> Result<Trail> {
        let (pipeline, context, reviewer, subject) =
            (Self::default(), context.clone(), reviewer.cloned(), subject.clone());
        let work = move || {
            let (mut trail, payer) = (Trail::new(&context.name), Payer::default());
            pipeline.context(&context, &subject, &payer, &mut trail)?;
            reviewer.map_or(Ok(()), |reviewer| pipeline.review(&reviewer, &subject, &payer, &mut trail)).map(|()| trail)
        };
        tokio::task::spawn_blocking(work).await?
    }

    pub fn review(&self, reviewer: &Reviewer, subject: &Subject, payer: &Payer, trail: &mut Trail) -> Result<()> {
        let (task, participant) = (&subject.task.info, reviewer.participant());
        let identity = match (&participant, reviewer) {
            (Participant::Plugin(identity) | Participant::Command(identity), _) => identity,
            (Participant::Reviews(identity), Reviewer::Reviews(reviews)) => {
                return self.finished_review(&keys::owner(identity, task), reviews.issues(&task.id), trail);
            }
            (Participant::Reviews(identity), _) => {
                return self.finished_review(&keys::owner(identity, task), None, trail);
            }
            (Participant::Stored { .. }, _) => anyhow::bail!("its manifest names no plugins to replay"),
        };
        let Some((digest, text)) = trail.stored.text.clone().zip(trail.texts.text.clone()) else { return Ok(()) };
        let place = Place { task, context: &trail.context, repeat: trail.repeat };
        let step = Step {
            stage: Stage::Review,
            plugin: (Role::Reviewer, &identity.name),
            work: keys::review(identity, reviewer.guest(), &place, &digest),
            repeat: trail.repeat,
            payer,
            input: digest,
            fits: &|_| Ok(true),
            is_repeatable: reviewer.guest().is_some(),
        };
        trail.texts.review = self.stage(&step, trail, |tape| reviewer.review(text, &subject.change, tape))?;
        Ok(())
    }

    /// A review that no plugin made. A task that has none fails, or leaving out the hard ones would raise the score.
    pub fn finished_review(&self, owner: &str, issues: Option<&[Issue]>, trail: &mut Trail) -> Result<()> {
        let ending = match issues {
            Some(issues) => Ending::Returned(Review { raw: json!(issues).to_string(), issues: issues.to_vec() }),
            None => Ending::failed(Fault::Other, "has no review of this task".to_owned()),
        };
        trail.texts.review = self.given(Stage::Review, owner, || Ok(ending), trail)?;
        Ok(())
    }

    /// A failed or empty review has nothing to judge.
    pub fn verdicts(
        &self,
        judge: &Guest,
        saw_only_context: bool,
        subject: &Subject,
        payer: &Payer,
        trail: &mut Trail,
    ) -> Result<()> {
        let Subject { task, change, .. } = subject;
        let (issues @ [_, ..], _) = trail.issues(task) else { return Ok(()) };
        let (issues, review) = (issues.to_vec(), trail.texts.review.clone().context("a review has an outcome")?);
        let placed = review.result().is_ok_and(|review| review.issues != issues).then_some(issues.as_slice());
        let input = Digest::of_json(&issues);
        let step = Step {
            stage: Stage::Verdicts,
            plugin: (Role::Judge, &judge.identity.name),
            work: keys::verdicts(judge, task, trail.works.review.as_ref().context("a review has its work")?, placed),
            repeat: trail.repeat,
            payer,
            input: input.clone(),
            // The first release's verdicts don't say what they judged, so they hold while its review does.
            fits: &|stored| Ok(stored.input.as_ref().map_or(review.input.is_none(), |judged| *judged == input)),
            is_repeatable: true,
        };
        let (change, comments, context) =
            (change.clone(), task.comments.clone(), trail.texts.text.clone().unwrap_or_default());
        let truth = GroundTruth { change, comments, issues, context, saw_only_context };
        trail.texts.verdicts = self.stage(&step, trail, |tape| judge.judge(&truth, tape))?;
        Ok(())
    }

    fn stage<T: Serialize + DeserializeOwned>(
        &self,
        step: &Step<T>,
        trail: &mut Trail,
        run: impl FnOnce(Tape) -> Result<Outcome<T>, Interruption>,
    ) -> Result<Option<Arc<Outcome<T>>>> {
        let _span = tracing::debug_span!("stage", role = %step.plugin.0, plugin = step.plugin.1).entered();
        let run = |mode| {
            let outcome = run(Tape::new(mode, step.repeat, step.payer.clone()))?;
            Ok(Outcome { input: Some(step.input.clone()), ..outcome })
        };
        let key = keys::outcome(&step.work, &self.limits_set);
        let (attempt, outcome) = match &self.replies {
            Replies::Unkept => (0, run(Mode::Off)),
            Replies::Stored(books) => books.stage(step, &key, run)?,
            Replies::Replayed(replay) => replay.stage(step, &key, trail, run)?,
        };
        trail.works.set(step.stage, StageId { key: step.work.clone(), attempt });
        let outcome = trail.note(step.stage, outcome)?;
        outcome.iter().for_each(|_| trail.stored.set(step.stage, StageId { key: key.clone(), attempt }));
        Ok(outcome.map(Arc::new))
    }

    /// A stage that no plugin makes, which goes by its content.
    fn given<T: Serialize + DeserializeOwned + PartialEq + Clone>(
        &self,
        stage: Stage,
        owner: &str,
        ending: impl FnOnce() -> Result<Ending<T>>,
        trail: &mut Trail,
    ) -> Result<Option<Arc<Outcome<T>>>> {
        let outcome = match &self.replies {
            Replies::Replayed(replay) => replay.given(stage, owner, trail)?,
            _ => Ok(Outcome::given(ending()?)),
        };
        let Some(outcome) = trail.note(stage, outcome)? else { return Ok(None) };
        let id = keys::given(owner, &outcome.ending);
        self.keeping().map_or(Ok(()), |store| store.put_given(stage, &id, &outcome))?;
        trail.works.set(stage, id.clone());
        trail.stored.set(stage, id);
        Ok(Some(outcome.into()))
    }

    /// The store, if work is written to it.
    pub fn keeping(&self) -> Option<&Store> {
        if let Replies::Stored(books @ Books { is_dry: false, .. }) = &self.replies {
            Some(&books.ledger.store)
        } else {
            None
        }
    }

    fn stored_text(&self, digest: &Digest) -> Result<Arc<str>> {
        match &self.replies {
            Replies::Stored(books) => books.ledger.store.text(digest).map(Into::into),
            Replies::Replayed(replay) => replay.store.text(digest).map(Into::into),
            Replies::Unkept => anyhow::bail!("no text is kept"),
        }
    }
}
