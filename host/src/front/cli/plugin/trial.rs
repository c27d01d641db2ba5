//! One go of a plugin on one task, as a run would give it.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context as _, Result};
use serde::Serialize;
use tokio::task::block_in_place;

use crate::engine::Engine;
use crate::engine::cast::CastSpec;
use crate::engine::cast::contexts::{Context, Maker};
use crate::engine::pipeline::{Pipeline, Subject, Trail};
use crate::report::document::one_row;
use crate::sandbox::tape::Payer;
use crate::sandbox::{Guest, Outcome, tokens};
use crate::services::catalog;
use crate::services::plugin::Plugin;
use crate::values::review::{Issue, Label, Verdict};
use crate::values::task::Task;
use crate::values::usage::Usage;
use crate::values::words::{count, plain};

#[derive(Default, Serialize)]
pub struct Trial {
    task: String,
    pub passed: bool,
    error: Option<String>,
    /// What a reviewer found, or what a judge was shown.
    issues: Vec<Issue>,
    verdicts: Vec<Verdict>,
    contexts: Vec<Built>,
    refusals: BTreeSet<String>,
    log: String,
    usage: Usage,
}

#[derive(Serialize)]
struct Built {
    budget: Option<u32>,
    tokens: usize,
    text: String,
}

impl Trial {
    /// `spec` has what the plugin is given, and `task` is one of the sample's.
    pub async fn run(plugin: Plugin, reference: &str, mut spec: CastSpec, task: Option<&str>) -> Result<Self> {
        let (engine, sample) = (Engine::new()?, catalog::open(&<_>::default()).await?);
        let id = task.or(sample.tasks().first().map(|task| &*task.id)).context("the sample dataset has no task")?;
        let subject = Subject::load(&sample, id, &<_>::default())?;
        spec.add(plugin.role, reference.to_owned());
        let cast =
            engine.solo_with(&spec, vec![(reference.to_owned(), plugin)]).await.context("cannot start the trial")?;
        // What `run` shows a reviewer on the sample by default. The plugin's limits are not for it.
        let usual = engine.solo(&CastSpec { contexts: vec!["diff".into()], ..CastSpec::default() }).await?.contexts;

        let (pipeline, payer, mut trial) =
            (Pipeline::default(), Payer::default(), Self { task: id.into(), ..Self::default() });
        block_in_place(|| {
            let mut trail = Trail::new("diff");
            pipeline.context(&usual[0], &subject, &payer, &mut trail)?;
            if let [(reviewer, _)] = &cast.reviewers[..] {
                pipeline.review(reviewer, &subject, &payer, &mut trail)?;
                trial.note(&trail, trail.texts.review.as_deref());
            }
            if let [(judge, _)] = &cast.judges[..] {
                pipeline.finished_review("", Some(&review_to_judge(&subject.task)), &mut trail)?;
                pipeline.verdicts(judge, true, &subject, &payer, &mut trail)?;
                trial.verdicts = trial.note(&trail, trail.texts.verdicts.as_deref()).cloned().unwrap_or_default();
            }
            trial.issues = trail.issues(&subject.task).0.to_vec();
            cast.contexts.iter().filter_map(Context::guest).try_for_each(|it| trial.build_contexts(it, &subject))
        })?;
        Ok(Self { passed: trial.error.is_none(), ..trial })
    }

    /// With no budget, and then with one that makes the strategy leave something out.
    fn build_contexts(&mut self, strategy: &Guest, subject: &Subject) -> Result<()> {
        let mut budget = None;
        for _ in 0..2 {
            let maker = Maker::Strategy { guest: strategy.clone().into(), budget };
            let (context, mut trail) = (Context { name: strategy.identity.name.clone(), maker }, Trail::default());
            Pipeline::default().context(&context, subject, &Payer::default(), &mut trail)?;
            self.note(&trail, trail.texts.context.as_deref());
            let Some(text) = trail.texts.text else { break };
            self.contexts.push(Built { budget, tokens: tokens(&text), text: text.to_string() });
            budget = Some(u32::try_from(tokens(&text) / 2).unwrap_or(u32::MAX).max(1));
        }
        Ok(())
    }

    /// Notes how a stage went, and gives what it returned.
    fn note<'a, T>(&mut self, trail: &Trail, outcome: Option<&'a Outcome<T>>) -> Option<&'a T> {
        self.error = trail.interrupted.as_ref().map(|cause| format!("could not finish: {cause}"));
        let outcome = outcome?;
        self.log += &outcome.log;
        self.refusals.extend(outcome.refusals.iter().cloned());
        self.usage += &outcome.usage;
        outcome.result().map_err(|cause| self.error = Some(cause.to_owned())).ok()
    }
}

/// An issue that repeats a comment, a vague one with no place, and one about code that isn't there.
fn review_to_judge(task: &Task) -> Vec<Issue> {
    let repeated = task.comments.first().map(|comment| (&*comment.body, comment.file.as_deref(), comment.line));
    let vague = ("This change needs more tests.", None, None);
    let invented = ("`flush_queue` closes the socket twice.", Some("nowhere/queue.py"), Some(7));
    let issue = |(index, (body, file, line)): (usize, (&str, Option<&str>, _))| Issue {
        index,
        body: body.to_owned(),
        file: file.map(str::to_owned),
        line,
        end_line: None,
        severity: None,
    };
    repeated.into_iter().chain([vague, invented]).enumerate().map(issue).collect()
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.error {
            Some(error) => write!(f, "trial on {} failed: it {}", self.task, one_row(error))?,
            None => {
                write!(f, "trial on {} passed", self.task)?;
                self.show_results(f)?;
            }
        }
        if self.usage.llm_calls > 0 {
            let Usage { llm_calls, input_tokens, output_tokens, .. } = self.usage;
            let calls = count(llm_calls as usize, "model call");
            write!(f, "\n{calls}: {input_tokens} tokens in, {output_tokens} out")?;
        }
        if !self.log.is_empty() {
            f.write_str("\nlog:")?;
        }
        plain(&self.log).trim_end().lines().try_for_each(|line| write!(f, "\n  | {line}"))
    }
}

impl Trial {
    fn show_results(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.contexts.is_empty() {
            write!(f, ": {}", count(self.issues.len(), if self.verdicts.is_empty() { "issue" } else { "verdict" }))?;
        }
        for Built { budget, tokens, .. } in &self.contexts {
            let budget = budget.map_or("no budget".to_owned(), |budget| format!("a budget of {budget}"));
            write!(f, "\n  {} with {budget}", count(*tokens, "token"))?;
        }
        for (position, issue) in self.issues.iter().enumerate() {
            write!(f, "\n  {}", issue_row(issue))?;
            self.verdicts.get(position).map_or(Ok(()), |verdict| write!(f, "\n    {}", describe(verdict)))?;
        }
        // A failure's cause has these already.
        self.refusals.iter().try_for_each(|refusal| write!(f, "\nit {}", one_row(refusal)))
    }
}

pub fn issue_row(issue: &Issue) -> String {
    let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = issue.file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
    one_row(&format!("{place}{}", issue.body))
}

pub fn label(verdict: &Verdict) -> &'static str {
    match verdict.label {
        Label::Confirmed => "confirmed",
        Label::Plausible => "plausible",
        Label::Fabricated => "fabricated",
    }
}

fn describe(verdict: &Verdict) -> String {
    let reasoning = verdict.reasoning.as_ref().map(|reasoning| format!(": {reasoning}")).unwrap_or_default();
    one_row(&format!("{}, actionability {}{reasoning}", label(verdict), verdict.actionability))
}
