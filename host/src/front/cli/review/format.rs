//! A review for people, for programs and for code hosts. In each format a reviewer's text stays text.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::findings::{Findings, inert, severity};
use crate::values::digest::Digest;
use crate::values::identity::PluginUse;
use crate::values::place::is_absolute;
use crate::values::review::Issue;
use crate::values::words::{count, plain};

/// What GitHub's runner keeps of each level, in one step.
const MOST_ANNOTATIONS: usize = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// For reviewdog
    Rdjson,
    /// Annotations, in a GitHub Actions job
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    /// For a comment or a job's summary
    Markdown,
}

impl Format {
    pub fn render(self, reviewer: &PluginUse, findings: &Findings) -> String {
        let (name, issues) = (&reviewer.name, &findings.issues);
        let value = match self {
            Self::Text => return text(issues),
            Self::Github => return github(name, findings),
            Self::Markdown => return markdown(name, findings),
            Self::Json => {
                let gaps = Vec::from_iter(findings.gaps.iter().map(|gap| &gap.what));
                json!({"reviewer": name, "issues": Value::from_iter(issues.iter().map(as_json)), "not_reviewed": gaps})
            }
            Self::Sarif => sarif(reviewer, findings),
            Self::Rdjson => {
                json!({"source": {"name": name}, "diagnostics": Value::from_iter(issues.iter().map(diagnostic))})
            }
            Self::Gitlab => gitlab(name, findings),
        };
        format!("{value:#}")
    }
}

fn level<'a>(issue: &Issue, [worst, middle, mildest]: [&'a str; 3]) -> &'a str {
    match severity(issue) {
        "P0" => worst,
        "P1" => middle,
        _ => mildest,
    }
}

/// The first and last line. Every format counts from 1.
fn lines(issue: &Issue) -> Option<(u32, u32)> {
    let first = issue.line.filter(|&line| line > 0)?;
    Some((first, issue.end_line.unwrap_or(first).max(first)))
}

/// The issue's text, file and lines, for a host that refuses a whole report if one issue has no file of the repository.
fn anchored<'a>(issue: &'a Issue, findings: &'a Findings) -> (String, &'a str, Option<(u32, u32)>) {
    let (anchor, line) = &findings.anchor;
    let about = match issue.file.as_deref() {
        Some(file) if !is_absolute(file) && !file.starts_with("..") => return (issue.body.clone(), file, lines(issue)),
        Some(_) => heading(issue),
        None => "the whole change".to_owned(),
    };
    (format!("About {about}: {}", issue.body), anchor, Some((*line, *line)))
}

fn heading(issue: &Issue) -> String {
    let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = issue.file.as_ref().map_or("(no file)".to_owned(), |file| format!("{file}{line}"));
    let severity = issue.severity.as_ref().map(|severity| format!(" [{severity}]")).unwrap_or_default();
    inert(&format!("{place}{severity}"))
}

fn text(issues: &[Issue]) -> String {
    let show = |issue: &Issue| {
        let body: Vec<String> = issue.body.lines().map(inert).collect();
        format!("{}\n  {}\n\n", heading(issue), body.join("\n  "))
    };
    issues.iter().map(show).collect::<String>() + &count(issues.len(), "issue")
}

/// Workflow commands, one a line, escaped as the Actions toolkit does.
fn github(reviewer: &str, findings: &Findings) -> String {
    let data = |text: &str| plain(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let title = property(reviewer);
    let annotation = |issue: &Issue| {
        let file = issue.file.as_ref().map(|file| format!(",file={}", property(file)));
        let lines =
            lines(issue).filter(|_| file.is_some()).map(|(first, last)| format!(",line={first},endLine={last}"));
        let place = file.into_iter().chain(lines).collect::<String>();
        format!("::{} title={title}{place}::{}", level(issue, ["error", "warning", "notice"]), data(&issue.body))
    };
    let gaps = findings.gaps.iter().map(|gap| format!("::warning title={title}::{}", data(&gap.what)));
    // Gaps come first, since GitHub shows only the first few annotations of a level.
    let lines: Vec<String> = gaps.chain(findings.issues.iter().map(annotation)).collect();
    let is_crowded = |level| lines.iter().filter(|line| line.starts_with(level)).count() > MOST_ANNOTATIONS;
    let mut total = count(findings.issues.len(), "issue");
    if ["::error", "::warning", "::notice"].into_iter().any(is_crowded) {
        total += &format!("; GitHub annotates the first {MOST_ANNOTATIONS} of each level, and this log has them all");
    }
    [lines, vec![total]].concat().join("\n")
}

/// Others' text is set as code, in which no host makes a link, an image, a mention or a quick action.
fn markdown(reviewer: &str, findings: &Findings) -> String {
    let ticks = |text: &str, fewest: usize| {
        "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(fewest, Ord::max))
    };
    let span = |text: &str| format!("{0} {1} {0}", ticks(&inert(text), 1), inert(text));
    let block = |text: &str| format!("{0}text\n{1}\n{0}", ticks(&plain(text), 3), plain(text));
    let title = format!("## {} found {}", span(reviewer), count(findings.issues.len(), "issue"));
    let gaps = findings.gaps.iter().map(|gap| format!("**Warning:** {}", span(&gap.what)));
    let issues = findings.issues.iter().map(|issue| format!("### {}\n\n{}", span(&heading(issue)), block(&issue.body)));
    [title].into_iter().chain(gaps).chain(issues).collect::<Vec<_>>().join("\n\n")
}

fn gitlab(reviewer: &str, findings: &Findings) -> Value {
    // The merge request's widget escapes HTML, but takes `%{name}` for a style of its own, or drops it.
    let words = |text: &str| plain(text).replace("%{", "% {");
    let (anchor, line) = &findings.anchor;
    let gaps = findings.gaps.iter().map(|gap| ("info", (gap.what.clone(), anchor.as_str(), Some((*line, *line)))));
    let issues =
        findings.issues.iter().map(|issue| (level(issue, ["critical", "major", "minor"]), anchored(issue, findings)));
    let mut seen: HashMap<Digest, usize> = HashMap::new();
    let entries = issues.chain(gaps).map(|(severity, (text, file, lines))| {
        let (first, last) = lines.unwrap_or((1, 1));
        // GitLab shows one issue for a fingerprint, and follows it from commit to commit, while its line moves.
        let likeness = Digest::of_json(&(reviewer, file, &text));
        let number = seen.entry(likeness.clone()).and_modify(|number| *number += 1).or_default();
        json!({
            "description": words(&text),
            "check_name": words(reviewer),
            "fingerprint": Digest::of_json(&(likeness, number)),
            "severity": severity,
            "location": {"path": file, "lines": {"begin": first, "end": last}},
        })
    });
    entries.collect()
}

fn as_json(issue: &Issue) -> Value {
    json!({"body": issue.body, "file": issue.file, "line": issue.line, "end_line": issue.end_line, "severity": issue.severity})
}

fn sarif(reviewer: &PluginUse, findings: &Findings) -> Value {
    // In a message `[text](target)` is a link, unless its brackets are escaped.
    let message = |text: &str| json!({"text": if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text.to_owned() }});
    let result = |issue: &Issue| {
        let (text, file, lines) = anchored(issue, findings);
        let mut location = json!({"artifactLocation": {"uri": as_uri(file)}});
        if let Some((first, last)) = lines {
            location["region"] = json!({"startLine": first, "endLine": last});
        }
        let (level, locations) = (level(issue, ["error", "warning", "note"]), [json!({"physicalLocation": location})]);
        json!({"ruleId": reviewer.name, "level": level, "message": message(&text), "locations": locations})
    };
    let mut driver = json!({"name": reviewer.name, "rules": [{"id": reviewer.name}]});
    if let Some(version) = &reviewer.version {
        driver["version"] = json!(version);
    }
    let gaps = findings.gaps.iter().map(|gap| json!({"level": "warning", "message": message(&gap.what)}));
    let invocation = json!({"executionSuccessful": true, "toolExecutionNotifications": Value::from_iter(gaps)});
    let results = Value::from_iter(findings.issues.iter().map(result));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}],
    })
}

fn as_uri(path: &str) -> String {
    // Form encoding differs from a path's only in how it writes a space.
    let encode =
        |part: &str| url::form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20");
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}

fn diagnostic(issue: &Issue) -> Value {
    let mut diagnostic = json!({"message": issue.body, "severity": level(issue, ["ERROR", "WARNING", "INFO"])});
    if let Some(file) = &issue.file {
        diagnostic["location"] = json!({"path": file});
        if let Some((first, last)) = lines(issue) {
            diagnostic["location"]["range"] = json!({"start": {"line": first}, "end": {"line": last}});
        }
    }
    diagnostic
}
