//! `--dry-run`: what a plan still has to ask of its models, and what that may cost. It writes nothing.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use super::contexts::{Context, Maker};
use super::keys::{self, Place};
use super::plan::{Plan, Reviewer};
use super::stages::{Built, Stages};
use crate::sandbox::{Guest, Review, tokens};
use crate::storage::folder::store::{Stage, Store};
use crate::values::digest::Digest;
use crate::values::review::Verdict;
use crate::values::task::Task;
use crate::values::words::{count, plain};

/// Rough sizes, in tokens, of what a plan can't know: a prompt's instructions, a review of five
/// issues or their verdicts, and the code that a judge is shown.
const PROMPT: usize = 600;
const REPLY: usize = 600;
const JUDGED_CODE: usize = 6000;

#[derive(Serialize)]
pub struct Estimate {
    dataset: String,
    tasks: usize,
    contexts: Vec<String>,
    entries: Vec<String>,
    records: usize,
    models: Vec<Load>,
    /// None when a model with calls to make has no price.
    cost_usd: Option<f64>,
}

/// What is left for one plugin's model to do.
#[derive(Serialize)]
struct Load {
    plugin: String,
    role: crate::services::plugin::Role,
    model: String,
    calls: u64,
    input_tokens: u64,
    output_tokens: u64,
    cost_usd: Option<f64>,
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

    fn load(self, guest: &Guest) -> Option<Load> {
        let (model, output_tokens) = (guest.model()?, self.number * REPLY as u64);
        Some(Load {
            plugin: guest.identity.name.clone(),
            role: guest.role,
            model: model.identity().id,
            calls: self.number,
            input_tokens: self.input_tokens,
            output_tokens,
            cost_usd: model.price().map(|price| price.cost(self.input_tokens, output_tokens)),
        })
    }
}

struct Counter<'a> {
    plan: &'a Plan,
    stages: Stages,
    retry_failed: bool,
    reviewers: Vec<Calls>,
    judges: Vec<Calls>,
}

pub fn estimate(plan: &Plan, run: &Path, retry_failed: bool) -> Result<Estimate> {
    let mut counter = Counter {
        plan,
        stages: Stages::new(Store::of_run(run), &plan.sandbox.limits, retry_failed),
        retry_failed,
        reviewers: vec![Calls::default(); plan.reviewers.len()],
        judges: vec![Calls::default(); plan.judges.len()],
    };
    for info in plan.tasks_of_shard() {
        let task = plan.dataset.load(&info.id)?;
        for context in plan.contexts.iter().filter(|context| plan.covers(context, info)) {
            counter.count(&task, context)?;
        }
    }
    let reviewers =
        plan.reviewers.iter().zip(counter.reviewers).filter_map(|(reviewer, calls)| calls.load(reviewer.guest()?));
    let judges = plan.judges.iter().zip(counter.judges).filter_map(|(judge, calls)| calls.load(judge));
    let models: Vec<Load> = reviewers.chain(judges).collect();
    Ok(Estimate {
        dataset: plan.dataset.identity().name,
        tasks: plan.tasks_of_shard().count(),
        contexts: plan.contexts.iter().map(|context| context.name.clone()).collect(),
        entries: super::entries::names(plan)?.concat(),
        records: plan.records(),
        cost_usd: models.iter().filter(|load| load.calls > 0).try_fold(0.0, |sum, load| Some(sum + load.cost_usd?)),
        models,
    })
}

impl Counter<'_> {
    fn count(&mut self, task: &Task, context: &Context) -> Result<()> {
        let (text, text_tokens) = self.text(task, context)?;
        let comment_tokens: usize = task.comments.iter().map(|comment| tokens(&comment.body)).sum();
        let judged_tokens = tokens(&task.pull_request.diff).min(JUDGED_CODE) + comment_tokens + REPLY;
        for (reviewer, calls) in self.plan.reviewers.iter().zip(&mut self.reviewers) {
            for repeat in 1..=self.plan.repeats {
                let place = Place { task: &task.info, context: &context.name, repeat };
                let review = match reviewer {
                    Reviewer::Plugin(guest) => {
                        let stored = text.as_ref().and_then(|text| {
                            self.stages.find::<Review>(Stage::Review, &keys::review(guest, &place, text))
                        });
                        let stored = stored.and_then(|attempt| Some((attempt.work, attempt.outcome.ok()?)));
                        stored.filter(|(_, outcome)| outcome.result().is_ok() || !self.retry_failed)
                    }
                    Reviewer::Reviews(reviews) => {
                        let given = super::stages::finished_review(reviews, &task.info);
                        Some((given.work, given.outcome))
                    }
                };
                match &review {
                    None => calls.add(text_tokens),
                    Some((_, outcome)) if !outcome.result().is_ok_and(|review| !review.issues.is_empty()) => continue,
                    Some(_) => {}
                }
                for (judge, calls) in self.plan.judges.iter().zip(&mut self.judges) {
                    let key = review.as_ref().map(|(work, _)| keys::verdicts(judge, task, work));
                    let stored = key.and_then(|key| self.stages.find::<Vec<Verdict>>(Stage::Verdicts, &key));
                    if !stored.is_some_and(|attempt| attempt.outcome.is_ok_and(|outcome| outcome.result().is_ok())) {
                        calls.add(judged_tokens);
                    }
                }
            }
        }
        Ok(())
    }

    /// The text's digest if it is known, and its tokens. An unbuilt context is taken to fill its
    /// budget, or to be the diff.
    fn text(&self, task: &Task, context: &Context) -> Result<(Option<Digest>, usize)> {
        let text = match &context.maker {
            Maker::External => return Ok((None, 0)),
            Maker::Frozen => self.plan.dataset.frozen(&task.info.id, &context.name)?.text,
            Maker::Strategy { guest, budget } => {
                let stored = self.stages.find::<Built>(Stage::Context, &keys::context(guest, *budget, &task.info));
                match stored.and_then(|attempt| attempt.outcome.ok()?.ending.returned()) {
                    Some(built) => self.stages.store.text(&built.text)?,
                    None => {
                        return Ok((
                            None,
                            budget.map_or_else(|| tokens(&task.pull_request.diff), |budget| budget as usize),
                        ));
                    }
                }
            }
        };
        Ok((Some(Digest::of(&text)), tokens(&text)))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "dataset   {} ({})", plain(&self.dataset), count(self.tasks, "task"))?;
        writeln!(f, "contexts  {}", plain(&self.contexts.join(", ")))?;
        writeln!(f, "entries   {}", self.entries.join("\n          "))?;
        writeln!(f, "records   {}\n", self.records)?;
        if self.models.is_empty() {
            return write!(f, "This run calls no model, and costs nothing.");
        }
        let dollars = |cost: Option<f64>| {
            cost.map_or("no price".to_owned(), |cost| format!("${cost:.*}", if cost < 1.0 { 4 } else { 2 }))
        };
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header([
            "Role",
            "Model",
            "Calls left",
            "Tokens in",
            "Tokens out",
            "Cost",
        ]);
        for load in &self.models {
            let [calls, input, output] =
                [load.calls, load.input_tokens, load.output_tokens].map(|number| number.to_string());
            table.add_row([
                plain(&format!("{} {}", load.role, load.plugin)),
                plain(&load.model),
                calls,
                input,
                output,
                dollars(load.cost_usd),
            ]);
        }
        table.column_iter_mut().skip(2).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        writeln!(f, "{}\n", table.trim_fmt())?;
        match self.cost_usd {
            Some(_) => write!(f, "Estimated cost: {}", dollars(self.cost_usd))?,
            None => write!(f, "For an estimated cost, give each model's price with `--price ID=IN,OUT`")?,
        }
        write!(f, ".\nThis assumes one call a review and one a judgement, each with a reply of {REPLY} tokens.")
    }
}
