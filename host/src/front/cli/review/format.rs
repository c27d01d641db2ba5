//! A review as text, JSON, SARIF 2.1.0 or reviewdog's rdjson.

use serde_json::{Value, json};

use crate::values::identity::PluginUse;
use crate::values::review::Issue;
use crate::values::words::{count, plain};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Rdjson,
}

impl Format {
    pub fn render(self, reviewer: &PluginUse, issues: &[Issue]) -> String {
        let value = match self {
            Self::Text => return text(issues),
            Self::Json => json!({"reviewer": reviewer.name, "issues": issues.iter().map(as_json).collect::<Vec<_>>()}),
            Self::Sarif => sarif(reviewer, issues),
            Self::Rdjson => {
                json!({"source": {"name": reviewer.name}, "diagnostics": issues.iter().map(diagnostic).collect::<Vec<_>>()})
            }
        };
        format!("{value:#}")
    }
}

/// `P0`, `P1` or `P2`, which sort from worst to mildest.
pub fn severity(issue: &Issue) -> &str {
    issue.severity.as_deref().filter(|severity| matches!(*severity, "P0" | "P1")).unwrap_or("P2")
}

fn level<'a>(issue: &Issue, [worst, middle, mildest]: [&'a str; 3]) -> &'a str {
    match severity(issue) {
        "P0" => worst,
        "P1" => middle,
        _ => mildest,
    }
}

/// The first and last line. Both formats count from 1.
fn lines(issue: &Issue) -> Option<(u32, u32)> {
    let first = issue.line.filter(|&line| line > 0)?;
    Some((first, issue.end_line.unwrap_or(first).max(first)))
}

fn text(issues: &[Issue]) -> String {
    let show = |issue: &Issue| {
        let line = issue.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = issue.file.as_ref().map_or("(no file)".to_owned(), |file| format!("{file}{line}"));
        let severity = issue.severity.as_ref().map(|severity| format!(" [{severity}]")).unwrap_or_default();
        format!(
            "{}\n  {}\n\n",
            format!("{place}{severity}").replace('\n', " "),
            issue.body.trim().replace('\n', "\n  ")
        )
    };
    plain(&(issues.iter().map(show).collect::<String>() + &count(issues.len(), "issue")))
}

fn as_json(issue: &Issue) -> Value {
    json!({"body": issue.body, "file": issue.file, "line": issue.line, "end_line": issue.end_line, "severity": issue.severity})
}

fn sarif(reviewer: &PluginUse, issues: &[Issue]) -> Value {
    let result = |issue: &Issue| {
        let mut result = json!({"ruleId": reviewer.name, "level": level(issue, ["error", "warning", "note"]), "message": {"text": issue.body}});
        if let Some(file) = &issue.file {
            let mut location = json!({"artifactLocation": {"uri": as_uri(file)}});
            if let Some((first, last)) = lines(issue) {
                location["region"] = json!({"startLine": first, "endLine": last});
            }
            result["locations"] = json!([{"physicalLocation": location}]);
        }
        result
    };
    let mut driver = json!({"name": reviewer.name, "rules": [{"id": reviewer.name}]});
    if let Some(version) = &reviewer.version {
        driver["version"] = json!(version);
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": issues.iter().map(result).collect::<Vec<_>>()}],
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
