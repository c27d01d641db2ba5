//! The judge `llm`: a model labels a whole review in one call.
//!
//! All that the model is shown is one JSON object, so a reviewer's text stays inside its string
//! and can't pose as another issue or as ground truth. `code` picks the hunks, and `verdicts`
//! checks the answer.

mod code;
#[cfg(test)]
mod tests;
mod verdicts;

use reviewbox_plugin_shared::{clip, model};
use reviewbox_sdk::serde_json::Value;
use reviewbox_sdk::{Diff, GroundTruth, Issue, Judge, Result, Verdict, export_judge, json, llm, log};

use crate::code::Reference;

const PROMPT: &str = include_str!("prompt.txt");

/// Follows the material, so that it holds under any prompt.
const ANSWER_FORM: &str = r#"Answer with one JSON object and nothing else: {"verdicts": [...]}. Its array has one element for each of the issues above, in this form:
{"issue": "<its id>", "reasoning": "<one sentence>", "label": "<CONFIRMED, PLAUSIBLE or FABRICATED>", "comment": "<the comment's id if CONFIRMED, else null>", "actionability": <1 to 5>}"#;

/// Keeps a reviewer from overflowing the model's window, which would leave its record without a score.
const MAX_ISSUE_CHARS: usize = 2000;
const MAX_COMMENT_CHARS: usize = 6000;
const MAX_NAME_CHARS: usize = 300;
const COMMENT_HUNK_LINES: usize = 12;

struct Llm;

impl Judge for Llm {
    fn judge(issues: &[Issue], truth: &GroundTruth) -> Result<Vec<Verdict>> {
        if issues.is_empty() {
            return Ok(Vec::new());
        }
        let request = model::request(PROMPT)?.user(format!("{}\n\n{ANSWER_FORM}", material(issues, truth)));
        let request = model::structured(request, "verdicts", verdicts::schema(), true)?;
        let read = |reply: &llm::Reply| verdicts::read(reply.whole_text()?, issues, truth.comments());
        let reply = llm::chat(&request)?;
        let verdicts = model::read_or_ask_again(request, &reply, read)?;
        Ok(verdicts.into_iter().zip(issues).map(|(verdict, issue)| noting_a_cut(verdict, issue)).collect())
    }
}

fn noting_a_cut(verdict: Verdict, issue: &Issue) -> Verdict {
    if clip(&issue.body, MAX_ISSUE_CHARS).len() == issue.body.len() {
        return verdict;
    }
    let reasoning = format!("{} (The judge read the issue's first {MAX_ISSUE_CHARS} characters.)", verdict.reasoning);
    verdict.because(reasoning.trim_start())
}

fn material(issues: &[Issue], truth: &GroundTruth) -> String {
    let comments = truth.comments();
    let of_comments = comments.iter().map(|c| Reference::new(c.file.as_deref(), c.line, &c.body));
    let of_issues = issues.iter().map(|i| Reference::new(i.file.as_deref(), i.line, &i.body));
    let diff = Diff::parse(truth.pull_request().diff());
    let code = code::select(&diff, &of_comments.chain(of_issues).collect::<Vec<_>>());

    let comments = (1..).zip(comments).map(|(number, comment)| {
        let (body, hunk) = (clip(&comment.body, MAX_COMMENT_CHARS), comment.hunk.as_deref().map(last_lines));
        if body.len() < comment.body.len() {
            log::write(format!("the model is shown the first {MAX_COMMENT_CHARS} characters of comment C{number}"));
        }
        json!({"id": format!("C{number}"), "file": comment.file, "line": comment.line, "body": body, "hunk": hunk})
    });
    let issues = (1..).zip(issues).map(|(number, issue)| {
        let (body, file) = (clip(&issue.body, MAX_ISSUE_CHARS), issue.file.as_deref().map(|f| clip(f, MAX_NAME_CHARS)));
        json!({"id": format!("I{number}"), "file": file, "line": issue.line, "body": body})
    });
    // Written by hand to keep this order, in which the review comes last.
    format!(
        "{{\n\"title\": {},\n\"code\": {},\n\"files_not_fully_shown\": {},\n\"comments\": {},\n\"issues\": {}\n}}",
        json!(clip(&truth.pull_request().title(), MAX_NAME_CHARS)),
        rows(code.shown.into_iter()),
        json!(code.incomplete),
        rows(comments),
        rows(issues),
    )
}

fn rows(values: impl Iterator<Item = Value>) -> String {
    // JSON allows these line breaks raw, and a model might take one for the end of a string.
    let breaks = [('\u{85}', "\\u0085"), ('\u{2028}', "\\u2028"), ('\u{2029}', "\\u2029")];
    let row = |value: Value| breaks.iter().fold(value.to_string(), |row, (raw, escape)| row.replace(*raw, escape));
    format!("[\n{}\n]", values.map(row).collect::<Vec<_>>().join(",\n"))
}

/// A comment's hunk ends at the line that was commented on.
fn last_lines(hunk: &str) -> String {
    let lines = hunk.lines().skip(hunk.lines().count().saturating_sub(COMMENT_HUNK_LINES));
    lines.flat_map(|line| [clip(line, code::MAX_LINE_CHARS), "\n"]).collect()
}

export_judge!(Llm);
