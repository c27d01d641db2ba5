//! The report as one HTML file that needs no network.
//!
//! The host writes no markup from data. It writes JSON, which the script in `page/` turns into
//! elements and text; the page's policy lets only that script and its styles run.

mod diff;
mod tasks;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Report;
use super::results::Results;

/// The colours and parts that the submission service's site has too.
pub const SHARED_STYLE: &str = include_str!("page/page.css");
const STYLES: [&str; 3] = [SHARED_STYLE, include_str!("page/overview.css"), include_str!("page/task.css")];

/// Each comes after those that it imports.
const MODULES: [&str; 13] = [
    include_str!("page/dom.js"),
    include_str!("page/address.js"),
    include_str!("page/table.js"),
    include_str!("page/leaderboard.js"),
    include_str!("page/measures.js"),
    include_str!("page/labels.js"),
    include_str!("page/charts.js"),
    include_str!("page/breakdown.js"),
    include_str!("page/tasks.js"),
    include_str!("page/findings.js"),
    include_str!("page/diff.js"),
    include_str!("page/task.js"),
    include_str!("page/main.js"),
];

/// `report` must have been made from `results`.
pub fn page(report: &Report, results: &[Results]) -> Result<String> {
    let (mut rows, mut details) = (Vec::new(), String::new());
    if !report.ground_truth_hidden {
        for (place, task) in tasks::read(results).enumerate() {
            let (row, detail) = task?;
            rows.push(row);
            details += &data_block(&format!("task-{place}"), &detail)?;
        }
    }
    // A browser hashes the text with its line endings as LF, whatever a checkout made of them.
    let style = STYLES.concat().replace('\r', "");
    let script = Regex::new(r"(?ms)^import .*?;\n")?.replace_all(&MODULES.concat().replace('\r', ""), "").into_owned();
    let policy = format!(
        "default-src 'none'; script-src '{}'; style-src '{}'; img-src data:; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash(&script),
        hash(&style)
    );
    let (report, rows) = (data_block("report", report)?, data_block("tasks", &rows)?);
    // The script comes before the tasks' details and is async, so it draws while they are still being read.
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>reviewbox</title>
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript. `reviewbox report --format markdown` makes one that doesn't.</noscript>
{report}{rows}<script type="module" async>{script}</script>
{details}</body>
</html>
"#
    ))
}

/// JSON has `<` only inside strings, where it can be escaped, and without it nothing ends the block.
fn data_block(id: &str, value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(value)?.replace('<', "\\u003c");
    Ok(format!("<script type=\"application/json\" id=\"data-{id}\">{json}</script>\n"))
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
