//! SARIF 2.1.0, the output of most static analysers. Section numbers are the standard's.

mod rules;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use regex::regex;
use reviewbox_sdk::Diff;
use serde_json::{Value, json};

use self::rules::Rules;
use super::Warnings;
use crate::storage::input::{Fields, as_id};
use crate::values::json::MOST_BYTES;
use crate::values::place::is_absolute;

pub const FAILED: &str = "the tool says that it failed";
/// A message's arguments may be used many times, so what they add needs a limit of its own.
const MOST_ARGUMENT_BYTES: usize = 1 << 16;

pub fn issues(log: Fields, diff: &Diff, most: usize, warnings: &mut Warnings) -> Result<Vec<Value>> {
    let version = log.word("version")?.unwrap_or_default();
    ensure!(version.is_empty() || version.starts_with('2'), "this is SARIF {version}; write it as SARIF 2.1.0");
    ensure!(log.get("runs").is_some(), "`runs` is null, which means that the tool did not start");
    if log.list("runs")?.is_empty() {
        warnings.insert("`runs` is empty, so the tool may not have run".to_owned());
    }
    let (mut issues, mut size) = (Vec::new(), 0);
    for run in log.list("runs")? {
        let fields = Fields::of(run)?;
        ensure!(fields.get("results").is_some(), "a run has no `results`, which means that the tool did not finish");
        let is_split = !items(&run["externalPropertyFileReferences"]["results"]).is_empty();
        ensure!(!is_split, "a run keeps its results in other files; have the tool write one");
        if let Some(failure) = items(&run["invocations"]).iter().find_map(failure) {
            ensure!(!fields.list("results")?.is_empty(), "{FAILED}{failure}, and has no results");
            warnings.insert(format!("{FAILED}{failure}, so its results may be incomplete"));
        }
        let rules = Rules::of(run);
        let findings = fields.list("results")?.iter().zip(1..).filter(|(result, _)| is_finding(result));
        for (result, number) in findings.take(most - issues.len()) {
            let issue = issue(result, run, &rules, diff, warnings).with_context(|| format!("result {number}"))?;
            // Results may share one long message or folder.
            size += [&issue["body"], &issue["file"]].into_iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
            ensure!(size <= MOST_BYTES, "the results come to more than the limit of {} MiB", MOST_BYTES >> 20);
            issues.push(issue);
        }
    }
    Ok(issues)
}

/// Some if the run failed, with the tool's own words if it has any. A notification of the level `error`
/// says so too, whatever `executionSuccessful` claims (3.20.21, 3.20.22).
fn failure(invocation: &Value) -> Option<String> {
    let lists = ["toolExecutionNotifications", "toolConfigurationNotifications"];
    let error = lists.iter().flat_map(|list| items(&invocation[list])).find(|note| note["level"] == "error");
    let unstarted = invocation["processStartFailureMessage"].as_str();
    let words = error.and_then(|error| error["message"]["text"].as_str()).or(unstarted);
    (error.is_some() || unstarted.is_some() || invocation["executionSuccessful"] == false)
        .then(|| words.map(|words| format!(" ({:?})", format!("{words:.200}"))).unwrap_or_default())
}

/// SARIF also records checks that passed, and findings that are gone or were waved through.
fn is_finding(result: &Value) -> bool {
    let in_force = |suppression: &Value| suppression["status"].is_null() || suppression["status"] == "accepted";
    !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !items(&result["suppressions"]).iter().any(in_force)
}

fn issue(result: &Value, run: &Value, rules: &Rules, diff: &Diff, warnings: &mut Warnings) -> Result<Value> {
    let rule = rules.of_result(result);
    let locations = items(&result["locations"]);
    let place = locations.iter().find_map(|location| location.get("physicalLocation")).unwrap_or(&Value::Null);
    let file = [&place["artifactLocation"], &result["analysisTarget"]].into_iter().find_map(|artifact| {
        path(artifact, run, diff).or_else(|| path(&at(&run["artifacts"], &artifact["index"])?["location"], run, diff))
    });
    let region = &place["region"];
    if region["startLine"].is_null() && ["charOffset", "byteOffset"].iter().any(|key| number(&region[key]).is_some()) {
        warnings.insert("results with an offset and no `startLine` have no line".to_owned());
    }
    if file.is_none() && !locations.is_empty() {
        warnings.insert("results whose location names no file have no place".to_owned());
    }
    let body = message(&result["message"], rule.descriptor, rule.component);
    Ok(json!({
        "body": body.filter(|text| !text.trim().is_empty()).context("it has no message")?,
        "file": file,
        "line": region["startLine"],
        "end_line": region["endLine"],
        "severity": match rules.level(result, rule).to_ascii_lowercase().as_str() {
            "error" => "P0",
            "note" | "none" => "P2",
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
    if is_absolute(&path) && !path.starts_with('/') {
        return Some(path);
    }
    for base in bases.map_while(|base| base["uri"].as_str()).filter(|base| !base.is_empty()) {
        // The standard wants a final slash, which tools forget.
        let folder = format!("{}/", decoded(base).replace('\\', "/").trim_end_matches('/'));
        if is_absolute(&folder) {
            let mut longer =
                folder.rmatch_indices('/').take(MOST_FOLDERS).map(|(at, _)| format!("{}{path}", &folder[at + 1..]));
            return Some(longer.find(|longer| diff.file(longer).is_some()).unwrap_or_else(|| path.clone()));
        }
        path.insert_str(0, &folder);
    }
    Some(path)
}

fn message(message: &Value, rule: &Value, component: &Value) -> Option<String> {
    let by_id = || {
        let id = message["id"].as_str()?;
        let global = &component["globalMessageStrings"];
        rule["messageStrings"][id]["text"].as_str().or(global[id]["text"].as_str())
    };
    let text = message["text"].as_str().or(message["markdown"].as_str()).or_else(by_id)?;
    // Tools that give no arguments don't escape their braces.
    let Some(arguments) = message["arguments"].as_array() else { return Some(text.to_owned()) };
    let mut room = MOST_ARGUMENT_BYTES;
    let filled = regex!(r"\{\{|\}\}|\{([0-9]+)\}").replace_all(text, |found: &regex::Captures| {
        let Some(index) = found.get(1) else { return found[0][1..].to_owned() };
        let argument = index.as_str().parse().ok().and_then(|index: usize| arguments.get(index)?.as_str());
        let argument = argument.filter(|argument| argument.len() <= room);
        room -= argument.map_or(0, str::len);
        argument.unwrap_or(&found[0]).to_owned()
    });
    Some(filled.into_owned())
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn at<'a>(array: &'a Value, index: &Value) -> Option<&'a Value> {
    array.get(number(index)?)
}

/// Also `1.0` and `"1"`, as a file that went through another program has them.
fn number(value: &Value) -> Option<usize> {
    as_id(value)?.parse().ok()
}
