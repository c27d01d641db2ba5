//! A record for a terminal. Others' text is indented under our own lines, so it can't pass for them.

use console::style;
use serde_json::Value;

use super::{Answered, Judged, Shown, Work};
use crate::report::document::{decimal, dollars, excerpt, one_row};
use crate::report::summary::known_cost;
use crate::storage::folder::record::{Blame, Status};
use crate::values::review::Standing;
use crate::values::score::{Miss, Score};
use crate::values::words::{count, plain};

/// How much of a call's texts is shown, unless all is asked for.
const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 400;
const SAME_CONTEXT: &str = "[the context, as above]";

struct Page<'a> {
    lines: Vec<String>,
    context: Option<&'a str>,
    is_full: bool,
}

impl Shown {
    pub fn for_terminal(&self, is_full: bool) -> String {
        let context = self.context_text.as_deref();
        let mut page = Page { lines: Vec::new(), context, is_full };
        self.head(&mut page);
        match context {
            Some(text) => {
                page.heading(&format!("Context {} ({})", self.context, count(reviewbox_sdk::tokens(text), "token")));
                page.quote(text);
            }
            None => page.heading("Context: not known"),
        }
        self.stages.iter().for_each(|work| page.work(work));
        page.heading(&format!("Issues ({})", self.issues.len()));
        self.issues.iter().for_each(|issue| page.issue(issue));
        let (missed, others): (Vec<_>, Vec<_>) = self.comments.iter().partition(|it| it.caught == Some(false));
        for (title, comments) in [("Other comments", others), ("Missed comments", missed)] {
            if !comments.is_empty() {
                let all_caught = comments.iter().all(|it| it.caught == Some(true));
                page.heading(&format!("{} ({})", if all_caught { "Caught comments" } else { title }, comments.len()));
                comments.into_iter().for_each(|comment| page.comment(comment));
            }
        }
        page.lines.join("\n").trim_start().to_owned()
    }

    fn head(&self, page: &mut Page) {
        page.heading(&format!("{}: {}", self.task.id, self.title.as_deref().unwrap_or_default()));
        let repeat = if self.repeat > 1 { format!(" · repeat {}", self.repeat) } else { String::new() };
        let clean = if self.task.clean { " · a clean task, where silence is the best answer" } else { "" };
        page.line(&format!("{} · context {}{repeat}{clean}", self.entry, self.context));
        let overall = |score: &Option<Score>| decimal(score.as_ref().map(|score| score.overall));
        page.line(&match &self.status {
            Status::Scored => format!("strict {} · paper {}", overall(&self.strict), overall(&self.paper)),
            Status::Failed { blame: Blame::Reviewer, cause, .. } => {
                format!("The reviewer failed, and scored 0: {cause}")
            }
            Status::Failed { blame: Blame::Strategy, cause, .. } => {
                format!("The strategy failed, and scored 0: {cause}")
            }
            Status::Unfinished { cause } => format!("Unfinished: {cause}"),
        });
        let stages =
            [("context", &self.usage.context), ("reviewer", &self.usage.reviewer), ("judge", &self.usage.judge)];
        for (stage, usage) in stages.into_iter().filter(|(_, usage)| usage.llm_calls > 0) {
            let (calls, cost) = (count(usage.llm_calls as usize, "model call"), dollars(known_cost(usage)));
            page.line(&format!(
                "{stage}: {calls}, {} tokens in, {} out, cost {cost}",
                usage.input_tokens, usage.output_tokens
            ));
        }
    }
}

impl Page<'_> {
    fn heading(&mut self, text: &str) {
        self.lines.extend([String::new(), style(one_row(text)).bold().to_string()]);
    }

    fn line(&mut self, text: &str) {
        self.lines.push(format!("  {}", one_row(text)));
    }

    fn quote(&mut self, text: &str) {
        self.lines.extend(plain(text).lines().map(|line| format!("    │ {line}").trim_end().to_owned()));
    }

    /// A part of a call, which is cut short and does not repeat the context.
    fn part(&mut self, name: &str, text: &str) {
        self.lines.push(format!("    {}", style(excerpt(name, LONGEST_LINE)).dim()));
        if self.is_full {
            return self.quote(text);
        }
        let context = self.context.map(str::trim).filter(|context| context.len() > LONGEST_LINE);
        let text = context.map_or(text.to_owned(), |context| text.replace(context, SAME_CONTEXT));
        let kept = text.lines().take(MOST_LINES).map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)]);
        let kept = kept.collect::<Vec<_>>().join("\n");
        self.quote(&kept);
        if text.lines().count() > MOST_LINES || text.lines().any(|line| line.len() > LONGEST_LINE) {
            self.lines.push(format!("    {}", style("… cut; `--full` shows all").dim()));
        }
    }

    fn work(&mut self, work: &Work) {
        if !work.calls.is_empty() {
            self.heading(&format!("Calls of the {} ({})", work.stage, work.calls.len()));
        }
        let mut earlier: &[Value] = &[];
        for (number, call) in (1..).zip(&work.calls) {
            let (kind, reply) = (as_text(&call["call"]), &call["reply"]);
            // A strategy can read files by the hundred.
            if kind == "source" && !self.is_full {
                let [request, reply] = [&call["request"], reply.get("Ok").unwrap_or(reply)].map(as_text);
                self.line(&format!("{number}. {kind} {} → {}", excerpt(&request, LONGEST_LINE), excerpt(&reply, 60)));
                continue;
            }
            self.line(&format!("{number}. {kind}"));
            match call["request"]["messages"].as_array() {
                Some(messages) => {
                    // A conversation sends all of itself again with each call.
                    let known =
                        if self.is_full { 0 } else { messages.iter().zip(earlier).take_while(|(a, b)| a == b).count() };
                    messages[known..].iter().for_each(|it| self.part(&as_text(&it["role"]), &said(it)));
                    earlier = messages;
                }
                None => self.part("request", &as_text(&call["request"])),
            }
            match (reply.get("Err"), reply.get("Ok").unwrap_or(reply)) {
                (Some(error), _) => self.part("error", &as_text(error)),
                (None, reply) => {
                    self.part("reply", &reply.pointer("/body/choices/0/message").map_or_else(|| as_text(reply), said))
                }
            }
        }
        if !work.log.is_empty() {
            self.heading(&format!("Log of the {}", work.stage));
            self.part("log", &work.log);
        }
    }

    fn issue(&mut self, judged: &Judged) {
        let Judged { issue, verdict, outcome, pair } = judged;
        let outcome = outcome.unwrap_or("not judged").replace('_', " ");
        let pair = pair.as_ref().map(|pair| format!(" ({})", pair.comment)).unwrap_or_default();
        let place = place(&issue.severity, &issue.file, issue.line, issue.end_line);
        self.line(&format!("{}. {place} · {outcome}{pair}", issue.index));
        self.quote(&issue.body);
        if let Some(verdict) = verdict {
            let label = format!("{:?}", verdict.label).to_uppercase();
            let comment = verdict.comment.as_ref().map(|id| format!(" against {id}")).unwrap_or_default();
            let reason = verdict.reasoning.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            let verdict = format!("{label}{comment}, actionability {}{reason}", verdict.actionability);
            self.lines.push(format!("    {}", one_row(&verdict)));
        }
    }

    fn comment(&mut self, answered: &Answered) {
        let Answered { comment, in_context, caught, miss } = answered;
        let fate = match (comment.standing, caught, miss) {
            (Standing::Optional, ..) => "optional",
            (Standing::Wrong, ..) => "known to be wrong",
            (_, None, _) => "not judged",
            (_, Some(true), _) => "caught",
            (.., Some(Miss::NotShown)) => "not shown",
            (.., Some(Miss::ShownNotRaised)) => "shown but not raised",
            (.., Some(Miss::RaisedNotMatched)) => "raised but not matched",
            (.., Some(Miss::Unknown) | None) => "not raised",
        };
        let lines = match in_context {
            Some(true) => "its line was in the context",
            Some(false) => "its line was not in the context",
            None => "can't tell whether its line was in the context",
        };
        let place = place(&comment.severity, &comment.file, comment.line, comment.end_line);
        self.line(&format!("{}. {place} · {fate} · {lines}", comment.id));
        self.quote(&comment.body);
    }
}

fn place(severity: &Option<String>, file: &Option<String>, line: Option<u32>, end_line: Option<u32>) -> String {
    let lines = match (line, end_line) {
        (Some(line), Some(end)) if end > line => format!(":{line}-{end}"),
        (Some(line), _) => format!(":{line}"),
        (None, _) => String::new(),
    };
    format!("{} {}{lines}", severity.as_deref().unwrap_or_default(), file.as_deref().unwrap_or("no file"))
}

/// A message's text, and the tools that it calls.
fn said(message: &Value) -> String {
    let tools = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
    let tools = tools.map(|tool| format!("calls {} {}", as_text(&tool["name"]), as_text(&tool["arguments"])));
    let texts = [&message["content"], &message["refusal"]].into_iter().filter(|text| !text.is_null()).map(as_text);
    texts.chain(tools).collect::<Vec<_>>().join("\n")
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
