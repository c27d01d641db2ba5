//! What a plan still has to ask of its models, and what that may cost. It pays and writes nothing.

use anyhow::Result;
use serde::Serialize;

use super::plan::Plan;
use crate::engine::cast::contexts::{Context, Maker};
use crate::engine::pipeline::{Books, Pipeline, Replies, Subject, Trail};
use crate::sandbox::tape::Payer;
use crate::sandbox::tokens;
use crate::services::models::Model;
use crate::services::source::SourceSpec;
use crate::storage::folder::ledger::Ledger;
use crate::storage::folder::store::Store;
use crate::storage::folder::{self, manifest::Participant};
use crate::values::identity::Role;

/// Rough sizes, in tokens, of what a plan can't know: a prompt's instructions, a review of five
/// issues or their verdicts, and the code that a judge is shown.
const PROMPT: usize = 600;
pub const REPLY: usize = 600;
const JUDGED_CODE: usize = 6000;

#[derive(Serialize)]
pub struct Estimate {
    pub dataset: String,
    pub tasks: usize,
    pub contexts: Vec<String>,
    pub entries: Vec<String>,
    pub records: usize,
    pub models: Vec<Load>,
    /// None when a model with calls to make has no price.
    pub cost_usd: Option<f64>,
}

/// What is left for one plugin's model to do.
#[derive(Serialize)]
pub struct Load {
    pub plugin: String,
    pub role: Role,
    pub model: String,
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Calls {
    number: u64,
    input_tokens: u64,
}

impl Calls {
    fn add(&mut self, tokens: usize) {
        self.number += 1;
        self.input_tokens += (PROMPT + tokens) as u64;
    }

    fn load(self, role: Role, plugin: String, model: Option<&Model>) -> Option<Load> {
        let (model, Self { number: calls, input_tokens }) = (model?, self);
        let output_tokens = calls * REPLY as u64;
        let cost_usd = model.price().map(|price| price.cost(input_tokens, output_tokens));
        Some(Load { plugin, role, model: model.identity().id, calls, input_tokens, output_tokens, cost_usd })
    }
}

struct Counter<'a> {
    plan: &'a Plan,
    pipeline: Pipeline,
    /// The entries that the first release began.
    older: Vec<String>,
    reviewers: Vec<Calls>,
    judges: Vec<Calls>,
}

impl Plan {
    /// Why a reviewer or a judge of the spec takes no part.
    pub fn left_out(&self) -> &[anyhow::Error] {
        &self.cast.left_out
    }

    /// Blocks.
    pub fn estimate(&self) -> Result<Estimate> {
        let cast = &self.cast;
        folder::check_plain(&self.out)?;
        let manifests = folder::entries(&self.out)?.into_iter().map(|entry| entry.manifest);
        let older = manifests.filter(|it| it.revision == 0 && !self.spec.replace).map(|it| it.name).collect();
        let books = Books::new(
            Ledger::open(Store::of_run(&self.out), self.spec.reuse_replies, |_| {})?,
            self.spec.retry_failed,
            true,
        );
        let pipeline = Pipeline {
            replies: Replies::Stored(books),
            limits_set: self.limits_set(),
            dataset: Some(self.dataset.clone()),
        };
        let [mut contexts, reviewers, judges] =
            [cast.contexts.len(), cast.reviewers.len(), cast.judges.len()].map(|number| vec![Calls::default(); number]);
        let mut counter = Counter { plan: self, pipeline, older, reviewers, judges };
        let sources = SourceSpec { no_fetch: true, ..self.spec.sources.clone() };
        for info in self.tasks_of_shard().filter(|_| cast.models().next().is_some()) {
            let subject = Subject::load(&self.dataset, &info.id, &sources)?;
            for (context, calls) in
                cast.contexts.iter().zip(&mut contexts).filter(|(context, _)| self.covers(context, info))
            {
                counter.count(&subject, context, calls)?;
            }
        }
        let mut models = Vec::new();
        for (context, calls) in cast.contexts.iter().zip(contexts) {
            models.extend(
                context.guest().and_then(|guest| calls.load(Role::Context, context.name.clone(), guest.model())),
            );
        }
        for ((reviewer, variant), calls) in cast.reviewers.iter().zip(counter.reviewers) {
            if let Participant::Plugin(plugin) | Participant::Command(plugin) = reviewer.participant() {
                models.extend(calls.load(Role::Reviewer, plugin.name + variant, reviewer.model()));
            }
        }
        for ((judge, variant), calls) in cast.judges.iter().zip(counter.judges) {
            models.extend(calls.load(Role::Judge, judge.identity.name.clone() + variant, judge.model()));
        }
        Ok(Estimate {
            dataset: self.dataset.identity().name,
            tasks: self.tasks_of_shard().count(),
            contexts: cast.contexts.iter().map(|context| context.name.clone()).collect(),
            entries: self.names.concat(),
            records: self.records(),
            cost_usd: models.iter().filter(|load| load.calls > 0).try_fold(0.0, |sum, load| Some(sum + load.cost_usd?)),
            models,
        })
    }
}

impl Counter<'_> {
    /// A stage that can't be had for nothing counts as one call, and so does each that follows it.
    fn count(&mut self, subject: &Subject, context: &Context, of_context: &mut Calls) -> Result<()> {
        let (plan, pipeline, payer) = (self.plan, &self.pipeline, Payer::default());
        let is_pending = |trail: &Trail| trail.deferred.is_some() || trail.interrupted.is_some();
        let diff_tokens = tokens(&subject.task.pull_request.diff);
        let comment_tokens: usize = subject.task.comments.iter().map(|comment| tokens(&comment.body)).sum();
        let mut built = Trail::new(&context.name);
        pipeline.context(context, subject, &payer, &mut built)?;
        if is_pending(&built) {
            of_context.add(diff_tokens);
        }
        // An unbuilt context is taken to fill its budget, or to be the diff.
        let budget = if let Maker::Strategy { budget, .. } = context.maker { budget } else { None };
        let text_tokens =
            built.shown.map_or(budget.map_or(diff_tokens, |budget| budget as usize), |shown| shown.tokens);
        for at in plan.reviewers_under(context) {
            let reviewer = &plan.cast.reviewers[at].0;
            for repeat in 1..=plan.spec.repeats {
                let mut reviewed = Trail { repeat, ..built.clone() };
                pipeline.review(reviewer, subject, &payer, &mut reviewed)?;
                if is_pending(&reviewed) {
                    self.reviewers[at].add(text_tokens);
                }
                for (((judge, _), calls), name) in plan.cast.judges.iter().zip(&mut self.judges).zip(&plan.names[at]) {
                    let mut judged = Trail { keeps_paths: self.older.contains(name), ..reviewed.clone() };
                    if judge.model().is_some() {
                        pipeline.verdicts(
                            judge,
                            reviewer.participant().sees_only_context(),
                            subject,
                            &payer,
                            &mut judged,
                        )?;
                    }
                    if is_pending(&judged) {
                        calls.add(diff_tokens.min(JUDGED_CODE) + comment_tokens + REPLY);
                    }
                }
            }
        }
        Ok(())
    }
}
