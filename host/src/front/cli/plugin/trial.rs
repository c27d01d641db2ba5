//! One go of a plugin on one task, as a run would give it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::facts::one_row;
use crate::engine::run::contexts;
use crate::engine::run::solo::{self, Setup};
use crate::sandbox::{Change, Ending, GroundTruth, Guest, Outcome, tokens};
use crate::services::plugin::{Plugin, Role};
use crate::services::source::SourceSpec;
use crate::values::review::{Issue, Label, Verdict};
use crate::values::task::Task;
use crate::values::usage::Usage;
use crate::values::words::{count, one_line, plain};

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
    pub async fn run(guest: &Guest, task: &Task) -> Result<Self> {
        let mut trial = Self { task: task.info.id.clone(), ..Self::default() };
        let change = contexts::change(task, &SourceSpec::default());
        match guest.role {
            Role::Reviewer => trial.review(guest, change).await?,
            Role::Judge => trial.judge(guest, task, change).await?,
            Role::Context => trial.build_contexts(guest, change).await,
        }
        Ok(Self { passed: trial.error.is_none(), ..trial })
    }

    async fn review(&mut self, reviewer: &Guest, change: Change) -> Result<()> {
        let text = usual_context(&change).await?;
        let outcome = solo::call(reviewer, move |guest, tape| guest.review(text, &change, tape)).await;
        self.issues = self.take(outcome).map(|review| review.issues).unwrap_or_default();
        Ok(())
    }

    async fn judge(&mut self, judge: &Guest, task: &Task, change: Change) -> Result<()> {
        self.issues = review_to_judge(task);
        let truth = GroundTruth {
            context: usual_context(&change).await?,
            change,
            comments: task.comments.clone(),
            issues: self.issues.clone(),
            saw_only_context: true,
        };
        let outcome = solo::call(judge, move |guest, tape| guest.judge(&truth, tape)).await;
        self.verdicts = self.take(outcome).unwrap_or_default();
        Ok(())
    }

    /// With no budget, and then with one that makes the strategy leave something out.
    async fn build_contexts(&mut self, strategy: &Guest, change: Change) {
        let mut budget = None;
        for _ in 0..2 {
            let change = change.clone();
            let outcome = solo::call(strategy, move |guest, tape| guest.build_context(change, budget, tape)).await;
            let Some(text) = self.take(outcome) else { break };
            let tokens = tokens(&text);
            self.contexts.push(Built { budget, tokens, text });
            budget = Some(u32::try_from(tokens / 2).unwrap_or(u32::MAX).max(1));
        }
    }

    /// Notes how a call went, and gives what it returned.
    fn take<T>(&mut self, outcome: Result<Outcome<T>>) -> Option<T> {
        let unfinished = |error| self.error = Some(format!("could not finish: {}", one_line(&error)));
        let outcome = outcome.map_err(unfinished).ok()?;
        self.log += &outcome.log;
        self.refusals.extend(outcome.refusals);
        self.usage += &outcome.usage;
        match outcome.ending {
            Ending::Returned(value) => return Some(value),
            Ending::Failed { cause, .. } => self.error = Some(cause),
        }
        None
    }
}

/// What `run` shows a reviewer on the sample by default.
async fn usual_context(change: &Change) -> Result<Arc<str>> {
    let setup = Setup::default();
    let diff = Plugin::find("diff", Some(Role::Context), setup.limits.max_plugin_size).await?;
    Ok(solo::build_context(&setup.load(&[diff]).await?[0], change.clone(), None).await?.into())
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
            let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
            let place = issue.file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
            write!(f, "\n  {}", one_row(&format!("{place}{}", issue.body)))?;
            self.verdicts.get(position).map_or(Ok(()), |verdict| write!(f, "\n    {}", describe(verdict)))?;
        }
        // A failure's cause has these already.
        self.refusals.iter().try_for_each(|refusal| write!(f, "\nit {}", one_row(refusal)))
    }
}

fn describe(verdict: &Verdict) -> String {
    let label = match verdict.label {
        Label::Confirmed => "confirmed",
        Label::Plausible => "plausible",
        Label::Fabricated => "fabricated",
    };
    let reasoning = verdict.reasoning.as_ref().map(|reasoning| format!(": {reasoning}")).unwrap_or_default();
    one_row(&format!("{label}, actionability {}{reasoning}", verdict.actionability))
}
