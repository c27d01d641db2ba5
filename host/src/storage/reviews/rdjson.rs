//! reviewdog's diagnostic format: a whole result (rdjson), or one diagnostic a line (rdjsonl).

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::storage::input::{Fields, as_id};

pub fn issues(row: &Value) -> Result<Vec<Value>> {
    let fields = Fields::of(row)?;
    // A service's error has a message too.
    if fields.has("message") && ["location", "severity", "source", "code"].iter().any(|key| fields.has(key)) {
        return Ok(vec![issue(row, &Value::Null)?]);
    }
    // Protobuf's JSON leaves out an empty list.
    let found_nothing = row.as_object().is_some_and(|keys| keys.keys().all(|key| key == "source" || key == "severity"));
    ensure!(fields.has("diagnostics") || found_nothing, "this is neither SARIF (`runs`) nor rdjson (`diagnostics`)");
    let read = |(diagnostic, number)| {
        issue(diagnostic, at(row, &["severity"])).with_context(|| format!("diagnostic {number}"))
    };
    fields.list("diagnostics")?.iter().zip(1..).map(read).collect()
}

fn issue(diagnostic: &Value, default_severity: &Value) -> Result<Value> {
    let fields = Fields::of(diagnostic)?;
    let file = at(diagnostic, &["location", "path"]);
    if let Some(key) = ["path", "file", "filename", "line"].iter().find(|key| file.is_null() && fields.has(key)) {
        bail!("it has `{key}` and no `location.path`, so it is not rdjson; have the tool write SARIF or rdjson");
    }
    let line = |end| at(diagnostic, &["location", "range", end, "line"]);
    Ok(json!({
        "body": fields.text("message")?.context("it has no `message`")?,
        "file": file,
        "line": line("start"),
        "end_line": line("end"),
        "severity": severity(at(diagnostic, &["severity"])).or_else(|| severity(default_severity)),
    }))
}

/// Follows keys in any letter case.
fn at<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().try_fold(value, |value, key| Fields::of(value).ok()?.get(key)).unwrap_or(&Value::Null)
}

fn severity(value: &Value) -> Option<&'static str> {
    match as_id(value)?.to_ascii_uppercase().as_str() {
        "ERROR" | "1" => Some("P0"),
        "WARNING" | "2" => Some("P1"),
        "INFO" | "3" => Some("P2"),
        _ => None,
    }
}
