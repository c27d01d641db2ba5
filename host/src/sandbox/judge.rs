//! Calls a judge, gives it the `ground-truth` resource, and checks its verdicts.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::judge_world::JudgePluginPre;
use super::bindings::{judge, judge_input};
use super::state::State;
use super::{Change, Guest, Interruption, Outcome, Tape};
use crate::values::digest::Digest;
use crate::values::json;
use crate::values::review::{Comment, Issue, Label, Verdict};

/// For a verdict's reasoning, and for its `extra`.
const LONGEST_TEXT: usize = 256 << 10;

/// All that a judge can see.
#[derive(Clone)]
pub struct GroundTruth {
    pub change: Change,
    pub comments: Vec<Comment>,
    pub issues: Vec<Issue>,
    /// The text that the reviewer was shown.
    pub context: Arc<str>,
    pub saw_only_context: bool,
}

impl Guest {
    pub fn judge(&self, truth: &GroundTruth, tape: Tape) -> Result<Outcome<Vec<Verdict>>, Interruption> {
        let limits = &self.sandbox.limits;
        self.run(tape, &Digest::of_json(&truth.issues), async |store| {
            let plugin = JudgePluginPre::new(self.template.clone())?.instantiate_async(&mut *store).await?;
            let handle = store.data_mut().table.push(truth.clone())?;
            let (mut verdicts, mut size) = (Vec::new(), 0);
            for (issue, shown) in truth.issues.iter().zip(truth.shown_issues()) {
                let borrowed = Resource::new_borrow(handle.rep());
                let verdict = match plugin.reviewbox_plugin_judge().call_judge(&mut *store, &shown, borrowed).await? {
                    Ok(verdict) => verdict,
                    Err(error) => return Ok(Err(store.data().meter.returned_error(error))),
                };
                size += (verdict.reasoning.len() + verdict.extra.len()) as u64;
                if size > limits.max_output {
                    return Ok(Err(limits.breach("returned too long verdicts", "max_output")));
                }
                match truth.accept(issue, verdict) {
                    Ok(verdict) => verdicts.push(verdict),
                    Err(fault) => return Ok(Err(fault)),
                }
            }
            Ok(Ok(verdicts))
        })
    }
}

/// A dataset's own ids may name the task, so a judge gets these.
fn comment_id(position: usize) -> String {
    format!("c{}", position + 1)
}

fn extra(key: &str, value: Option<impl Into<Value>>) -> String {
    value.map_or(json!({}), |value| json!({key: value.into()})).to_string()
}

impl GroundTruth {
    fn shown_issues(&self) -> Vec<judge_input::Issue> {
        let show = |(position, issue): (usize, &Issue)| judge_input::Issue {
            id: format!("i{}", position + 1),
            body: issue.body.clone(),
            file: issue.file.clone(),
            line: issue.line,
            severity: issue.severity.clone(),
            extra: extra("end_line", issue.end_line),
        };
        self.issues.iter().enumerate().map(show).collect()
    }

    fn accept(&self, issue: &Issue, verdict: judge::Verdict) -> Result<Verdict, String> {
        for (name, text) in [("reasoning", &verdict.reasoning), ("extra", &verdict.extra)] {
            if text.len() > LONGEST_TEXT {
                return Err(format!("gave {} bytes of `{name}`, more than the limit of {LONGEST_TEXT}", text.len()));
            }
        }
        let (label, comment) = match verdict.label {
            judge::Label::Confirmed(id) => {
                let named = self.comments.iter().enumerate().find(|(position, _)| comment_id(*position) == id);
                let (_, comment) =
                    named.ok_or_else(|| format!("confirmed the unknown comment {:?}", format!("{id:.40}")))?;
                (Label::Confirmed, Some(comment.id.clone()))
            }
            judge::Label::Plausible => (Label::Plausible, None),
            judge::Label::Fabricated => (Label::Fabricated, None),
        };
        let actionability = verdict.actionability;
        if !(1..=5).contains(&actionability) {
            return Err(format!("gave an actionability of {actionability}, which must be 1 to 5"));
        }
        let reasoning = Some(verdict.reasoning).filter(|reasoning| !reasoning.is_empty());
        Ok(Verdict {
            issue: issue.index,
            label,
            comment,
            actionability,
            reasoning,
            extra: parse_extra(&verdict.extra)?,
        })
    }
}

fn parse_extra(text: &str) -> Result<Map<String, Value>, String> {
    /// Well under what the JSON reader takes, so that the files that hold it can be read again.
    const DEEPEST: usize = 32;
    fn depth(value: &Value) -> usize {
        let children =
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
        1 + children.map(depth).max().unwrap_or(0)
    }
    match json::parse(if text.is_empty() { "{}" } else { text }) {
        Err(refusal @ json::Refusal::TooManyValues) => Err(format!("gave as its `extra` {refusal}")),
        Ok(Value::Object(extra)) if extra.values().all(|value| depth(value) < DEEPEST) => Ok(extra),
        _ => Err(format!("gave an `extra` that is not a JSON object of at most {DEEPEST} levels")),
    }
}

impl judge_input::Host for State {}

impl judge_input::HostGroundTruth for State {
    fn comments(&mut self, truth: Resource<GroundTruth>) -> Result<Vec<judge_input::Comment>> {
        let show = |(position, comment): (usize, &Comment)| judge_input::Comment {
            id: comment_id(position),
            body: comment.body.clone(),
            file: comment.file.clone(),
            line: comment.line,
            severity: comment.severity.clone(),
            extra: extra("hunk", comment.hunk.as_deref()),
        };
        Ok(self.table.get(&truth)?.comments.iter().enumerate().map(show).collect())
    }

    fn pull_request(&mut self, truth: Resource<GroundTruth>) -> Result<Resource<Change>> {
        let change = self.table.get(&truth)?.change.clone();
        Ok(self.table.push(change)?)
    }

    fn context(&mut self, truth: Resource<GroundTruth>) -> Result<String> {
        Ok(self.table.get(&truth)?.context.to_string())
    }

    fn saw_only_context(&mut self, truth: Resource<GroundTruth>) -> Result<bool> {
        Ok(self.table.get(&truth)?.saw_only_context)
    }

    fn review(&mut self, truth: Resource<GroundTruth>) -> Result<Vec<judge_input::Issue>> {
        Ok(self.table.get(&truth)?.shown_issues())
    }

    fn drop(&mut self, truth: Resource<GroundTruth>) -> Result<()> {
        self.table.delete(truth)?;
        Ok(())
    }
}
