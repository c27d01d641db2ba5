//! SARIF 2.1.0, the output of most static analysers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use regex::Regex;
use reviewbox_sdk::Diff;
use serde_json::{Value, json};

use crate::storage::input::Fields;
use crate::storage::input::issues::MOST_ISSUES;

/// A message's arguments may be used many times, so what they add needs a limit of its own.
const MOST_ARGUMENT_BYTES: usize = 1 << 16;

pub fn issues(log: Fields, diff: &Diff) -> Result<Vec<Value>> {
    let version = log.word("version")?.unwrap_or_default();
    ensure!(version.is_empty() || version.starts_with('2'), "this is SARIF {version}; write it as SARIF 2.1.0");
    ensure!(log.get("runs").is_some(), "`runs` is null, which means that the tool did not start");
    let mut issues = Vec::new();
    for run in log.list("runs")? {
        let fields = Fields::of(run)?;
        ensure!(fields.get("results").is_some(), "a run has no `results`, which means that the tool did not finish");
        let has_failed = items(&run["invocations"]).iter().any(|invocation| invocation["executionSuccessful"] == false);
        ensure!(!has_failed || !fields.list("results")?.is_empty(), "the tool says that it failed, and has no results");
        let rules = Rules::of(run);
        let findings = fields.list("results")?.iter().zip(1..).filter(|(result, _)| is_finding(result));
        // One more than is scored shows that there were more.
        for (result, number) in findings.take(MOST_ISSUES + 1 - issues.len()) {
            issues.push(issue(result, run, &rules, diff).with_context(|| format!("result {number}"))?);
        }
    }
    Ok(issues)
}

/// SARIF also records checks that passed, and findings that are gone or were waved through.
fn is_finding(result: &Value) -> bool {
    let in_force = |suppression: &Value| suppression["status"].is_null() || suppression["status"] == "accepted";
    !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !items(&result["suppressions"]).iter().any(in_force)
}

fn issue(result: &Value, run: &Value, rules: &Rules, diff: &Diff) -> Result<Value> {
    let rule = rules.of_result(result);
    let place = &result["locations"][0]["physicalLocation"];
    let artifact = &place["artifactLocation"];
    let listed = || path(&at(&run["artifacts"], &artifact["index"])?["location"], run, diff);
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    Ok(json!({
        "body": message(&result["message"], rule, run).filter(|text| !text.trim().is_empty()).context("it has no message")?,
        "file": path(artifact, run, diff).or_else(listed),
        "line": place["region"]["startLine"],
        "end_line": place["region"]["endLine"],
        "severity": match level.map(str::to_ascii_lowercase).as_deref() {
            Some("error") => "P0",
            Some("note" | "none") => "P2",
            _ => "P1",
        },
    }))
}

/// With the folders of its relative bases. The first absolute base is taken for the repository's root,
/// unless its last folders make the path a changed file's, as when the tool ran in a subfolder.
fn path(location: &Value, run: &Value, diff: &Diff) -> Option<String> {
    const MOST_BASES: usize = 8;
    const MOST_FOLDERS: usize = 32;
    let decoded = |uri: &str| percent_decode_str(uri).decode_utf8_lossy().into_owned();
    let base_of = |location: &Value| run["originalUriBaseIds"].get(location["uriBaseId"].as_str()?);
    let bases = std::iter::successors(base_of(location), |base| base_of(base)).take(MOST_BASES);
    let mut path = decoded(location["uri"].as_str()?);
    for base in bases.map_while(|base| base["uri"].as_str()) {
        if base.contains(':') || base.starts_with('/') {
            let root = decoded(base);
            let mut longer =
                root.rmatch_indices('/').take(MOST_FOLDERS).map(|(at, _)| format!("{}{path}", &root[at + 1..]));
            return Some(longer.find(|longer| diff.file(longer).is_some()).unwrap_or_else(|| path.clone()));
        }
        path.insert_str(0, &decoded(base));
    }
    Some(path)
}

fn message(message: &Value, rule: &Value, run: &Value) -> Option<String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{([0-9]+)\}").expect("it is valid"));
    let by_id = || {
        let id = message["id"].as_str()?;
        let global = &run["tool"]["driver"]["globalMessageStrings"];
        rule["messageStrings"][id]["text"].as_str().or(global[id]["text"].as_str())
    };
    let text = message["text"].as_str().or(message["markdown"].as_str()).or_else(by_id)?;
    // Tools that give no arguments don't escape their braces.
    let Some(arguments) = message["arguments"].as_array() else { return Some(text.to_owned()) };
    let mut room = MOST_ARGUMENT_BYTES;
    let filled = PLACEHOLDER.replace_all(text, |found: &regex::Captures| {
        let Some(index) = found.get(1) else { return found[0][1..].to_owned() };
        let argument = index.as_str().parse().ok().and_then(|index: usize| arguments.get(index)?.as_str());
        let argument = argument.filter(|argument| argument.len() <= room);
        room -= argument.map_or(0, str::len);
        argument.unwrap_or(&found[0]).to_owned()
    });
    Some(filled.into_owned())
}

struct Rules<'a> {
    of_driver: &'a Value,
    by_id: BTreeMap<&'a str, &'a Value>,
}

impl<'a> Rules<'a> {
    fn of(run: &'a Value) -> Self {
        let components = items(&run["tool"]["extensions"]).iter().chain([&run["tool"]["driver"]]);
        let rules = components.flat_map(|component| items(&component["rules"]));
        Self {
            of_driver: &run["tool"]["driver"]["rules"],
            by_id: rules.filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect(),
        }
    }

    fn of_result(&self, result: &Value) -> &'a Value {
        let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let named = id.and_then(|id| self.by_id.get(id).copied());
        named.or_else(|| at(self.of_driver, &result["ruleIndex"])).unwrap_or(&Value::Null)
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn at<'a>(array: &'a Value, index: &Value) -> Option<&'a Value> {
    array.get(usize::try_from(index.as_u64()?).ok()?)
}
