//! Implements each exported interface with its role's trait.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use serde_json::Value;

use super::judge::exports::reviewbox::plugin::judge;
use super::judge::reviewbox::plugin::judge_input;
use super::reviewer::exports::reviewbox::plugin::review;
use super::strategy::exports::reviewbox::plugin::strategy;
use super::{host, imports};
use crate::{Comment, Context, GroundTruth, Issue, Judge, Label, PullRequest, Reviewer, Severity, Strategy, Verdict};

pub struct Export<Plugin>(PhantomData<Plugin>);

/// Without WASI a panic has no standard error to go to, and would show as a bare trap.
fn run<T>(plugin: impl FnOnce() -> crate::Result<T>) -> Result<T, String> {
    std::panic::set_hook(Box::new(|panic| host::log(&panic.to_string())));
    plugin().map_err(|error| {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        causes.fold(error.to_string(), |message, cause| format!("{message}: {cause}"))
    })
}

fn owned(handle: imports::source::PullRequest) -> PullRequest {
    PullRequest::of(host::PullRequest::Owned(handle))
}

impl<Plugin: Reviewer> review::Guest for Export<Plugin> {
    fn review(context: &review::Context) -> Result<String, String> {
        run(|| {
            let context = Context { text: context.text(), pull_request: context.pull_request().map(owned) };
            Ok(serde_json::to_string(&Plugin::review(&context)?)?)
        })
    }
}

impl<Plugin: Strategy> strategy::Guest for Export<Plugin> {
    fn build(lent: &strategy::PullRequest, budget: Option<u32>) -> Result<String, String> {
        // SAFETY: the copy is never dropped, and the plugin only borrows it during this call.
        let copy = ManuallyDrop::new(unsafe { strategy::PullRequest::from_handle(lent.handle()) });
        run(|| Plugin::build(&PullRequest::of(host::PullRequest::Lent(copy)), budget.map(|tokens| tokens as usize)))
    }
}

thread_local! {
    /// The host asks issue by issue, and the plugin answers for the whole review.
    static VERDICTS: RefCell<Vec<(String, Verdict)>> = const { RefCell::new(Vec::new()) };
}

impl<Plugin: Judge> judge::Guest for Export<Plugin> {
    fn judge(issue: judge::Issue, truth: &judge::GroundTruth) -> Result<judge::Verdict, String> {
        VERDICTS.with_borrow_mut(|verdicts| {
            if verdicts.is_empty() {
                *verdicts = run(|| judge_review::<Plugin>(truth))?;
            }
            let found = verdicts.iter().find(|(id, _)| *id == issue.id);
            found.map(|(_, found)| verdict(found.clone())).ok_or_else(|| "the issue is not in the review".to_owned())
        })
    }
}

fn judge_review<Plugin: Judge>(truth: &judge::GroundTruth) -> crate::Result<Vec<(String, Verdict)>> {
    let issues: Vec<Issue> = truth.review().into_iter().map(issue).collect();
    let truth = GroundTruth {
        comments: truth.comments().into_iter().map(comment).collect(),
        pull_request: owned(truth.pull_request()),
        context: truth.context(),
        saw_only_context: truth.saw_only_context(),
    };
    let verdicts = Plugin::judge(&issues, &truth)?;
    if verdicts.len() != issues.len() {
        return Err(format!("the judge gave {} verdicts for {} issues", verdicts.len(), issues.len()).into());
    }
    Ok(issues.into_iter().map(|issue| issue.id).zip(verdicts).collect())
}

fn issue(judge_input::Issue { id, body, file, line, severity, extra }: judge_input::Issue) -> Issue {
    let extra: Value = serde_json::from_str(&extra).unwrap_or_default();
    let end_line = extra["end_line"].as_u64().and_then(|line| line.try_into().ok());
    let known = severity.as_deref().and_then(Severity::parse);
    Issue { id, body, file, line, end_line, severity: known, unknown_severity: severity.filter(|_| known.is_none()) }
}

fn comment(judge_input::Comment { id, body, file, line, severity, extra }: judge_input::Comment) -> Comment {
    let extra: Value = serde_json::from_str(&extra).unwrap_or_default();
    let hunk = extra["hunk"].as_str().map(str::to_owned);
    Comment { id, body, file, line, severity: severity.as_deref().and_then(Severity::parse), hunk }
}

fn verdict(Verdict { label, actionability, reasoning, extra }: Verdict) -> judge::Verdict {
    let label = match label {
        Label::Confirmed(comment) => judge::Label::Confirmed(comment),
        Label::Plausible => judge::Label::Plausible,
        Label::Fabricated => judge::Label::Fabricated,
    };
    judge::Verdict { label, actionability, reasoning, extra: Value::Object(extra).to_string() }
}
