//! What a tool wrote about one change. The format shows in the keys, whatever the file is called.

use anyhow::{Context, Result, ensure};
use reviewbox_sdk::Diff;
use serde_json::Value;

use super::{Warnings, keys, rdjson, sarif};
use crate::storage::input::{self, BadInput, Fields};
use crate::values::json;

/// The key of an item that is no issue, and says that the tool stopped before the end. A gate must know.
pub const UNFINISHED: &str = "unfinished";
pub const NOT_JSON: &str = "the file is empty or not JSON";

/// Every issue in a command's output, as the JSON array that a plugin would return. Errors call the text `name`.
pub fn tool_output(name: &str, text: &str, diff: &str) -> Result<String> {
    json::check(text).with_context(|| name.to_owned())?;
    ensure!(input::begins_as_json(text), BadInput::at(name, 1, NOT_JSON));
    let diff = Diff::parse(diff);
    let (mut items, mut warnings) = (Vec::new(), Warnings::new());
    for row in input::rows_of(name, text) {
        let row = row?;
        let found = issues_in(&row.value, &diff, usize::MAX, &mut warnings);
        items.extend(found.map_err(|cause| BadInput::at(name, row.span.line, cause))?);
    }
    for warning in warnings {
        tracing::warn!("{name}: {warning}");
        if warning.starts_with(sarif::FAILED) {
            items.push(serde_json::json!({"body": null, UNFINISHED: warning}));
        }
    }
    Ok(Value::from(items).to_string())
}

/// The issues of one JSON value, with our keys. Of SARIF's, no more than the first `most` are read.
pub fn issues_in(row: &Value, diff: &Diff, most: usize, warnings: &mut Warnings) -> Result<Vec<Value>> {
    let fields = Fields::of(row)?;
    if fields.has("runs") {
        sarif::issues(fields, diff, most, warnings)
    } else if fields.has("issues") {
        keys::issues(fields.list("issues")?, warnings)
    } else if fields.has("findings") {
        // ReviewBench's contract for containers.
        let read = |(finding, number): (&Value, usize)| {
            let body = Fields::of(finding)?.first_of(&["message", "body"]);
            ensure!(Fields::of(finding)?.has(body), "finding {number} has no `message`");
            keys::issue(finding, body, warnings).with_context(|| format!("finding {number}"))
        };
        ensure!(fields.get("findings").is_some(), "`findings` is null, which means that the tool did not finish");
        fields.list("findings")?.iter().zip(1..).map(read).collect()
    } else if fields.has("body") {
        keys::issues(std::slice::from_ref(row), warnings)
    } else {
        rdjson::issues(row)
    }
}
