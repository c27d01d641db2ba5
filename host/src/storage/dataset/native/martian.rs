//! Martian's benchmark: comments without places, and twelve tools' reviews as its judges matched them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::{Change, Native, NativeTask, Published, Remote, each_row_in, name_apart, required, stated, without};
use crate::storage::files;
use crate::storage::input::{self, Fields};
use crate::values::review::{Comment, Issue, Label, Verdict};

/// The benchmark doesn't rate it, so every verdict has the middle of the scale.
const ACTIONABILITY: u8 = 3;

pub fn read(golden: &Path) -> Result<Native> {
    let results = golden.with_file_name("results");
    let labels = read_if_present(&results.join("pr_labels.json"))?;
    let (mut tasks, mut urls) = (Vec::new(), Vec::new());
    each_row_in(golden, |row| {
        // `original_url` may be a commit, or another change than the one that the tools reviewed.
        let url = required(Fields::of(row)?, "url")?;
        tasks.push(task(row, &url, &labels[&url])?);
        urls.push(url);
        Ok(())
    })?;
    name_apart(&mut tasks);
    let mut published = Vec::new();
    for folder in files::list(&results)?.iter().filter(|folder| folder.join("evaluations.json").exists()) {
        published.extend(judged(folder, &urls, &tasks)?);
    }
    Ok(Native { tasks, published, ..Native::default() })
}

fn task(row: &Value, url: &str, labels: &Value) -> Result<NativeTask> {
    let fields = Fields::of(row)?;
    let (repository, number) = Remote::of_pull_request(url)?;
    let mut task = NativeTask::new(repository, Some(number), Change::PullRequest(number), without(row, &["comments"]));
    task.title = fields.text("pr_title")?.unwrap_or_default();
    task.language = labels["derived"]["language"].as_str().map(str::to_owned);
    task.source["pr_labels"] = labels.clone();
    task.add_comments(stated(fields, "comments")?, "comment", |_| Ok(Comment::default()))?;
    // Only their order ties these to the comments.
    let kinds = labels["comment_bug_types"].as_array().filter(|kinds| kinds.len() == task.comments.len());
    for ((comment, _), kind) in task.comments.iter_mut().zip(kinds.into_iter().flatten()) {
        comment.category = kind["bug_type"].as_str().map(str::to_owned);
    }
    Ok(task)
}

/// Each tool's reviews in one judge's folder.
fn judged(folder: &Path, urls: &[String], tasks: &[NativeTask]) -> Result<Vec<Published>> {
    let path = folder.join("evaluations.json");
    let (evaluations, candidates) = (input::read_json(&path)?, read_if_present(&folder.join("candidates.json"))?);
    let mut by_tool: BTreeMap<&String, BTreeMap<_, _>> = BTreeMap::new();
    for (url, task) in urls.iter().zip(tasks) {
        for (tool, evaluation) in evaluations[url].as_object().into_iter().flatten() {
            let review = review(task, &candidates[url][tool], evaluation)
                .with_context(|| format!("{}: the review of {url} by {tool}", path.display()))?;
            by_tool.entry(tool).or_default().extend(review.map(|review| (task.id.clone(), review)));
        }
    }
    let judge = folder.file_name().unwrap_or_default().to_string_lossy();
    Ok(by_tool
        .into_iter()
        .map(|(tool, reviews)| Published { tool: tool.clone(), judge: judge.to_string(), reviews })
        .collect())
}

/// None when the benchmark skipped it. Texts are the only ids.
fn review(task: &NativeTask, candidates: &Value, evaluation: &Value) -> Result<Option<(Vec<Issue>, Vec<Verdict>)>> {
    let evaluation = Fields::of(evaluation)?;
    if evaluation.flag("skipped")? == Some(true) {
        return Ok(None);
    }
    let text = |item: &Value, key: &str| Fields::of(item)?.text(key)?.with_context(|| format!("`{key}` is missing"));
    let mut matches = Vec::new();
    for hit in evaluation.list("true_positives")? {
        let golden = text(hit, "golden_comment")?;
        let comment = task.comments.iter().find(|(comment, _)| comment.body == golden);
        let (comment, _) = comment.context("it matches a comment that golden_comments/ lacks")?;
        matches.push((text(hit, "matched_candidate")?, &comment.id, hit["reasoning"].as_str()));
    }
    let misses = evaluation.list("false_positives")?.iter().map(|miss| text(miss, "candidate"));
    let mut misses: Vec<String> = misses.collect::<Result<_>>()?;

    let mut issues = Vec::new();
    for candidate in candidates.as_array().into_iter().flatten() {
        let candidate = Fields::of(candidate)?;
        let (file, line) = (candidate.word("path")?, candidate.lines("line")?.map(|(line, _)| line));
        issues.extend(candidate.text("text")?.map(|body| Issue { body, file, line, ..Issue::default() }));
    }
    // A tool without candidates was silent, or else was judged on its raw comments, which only the evaluation has.
    for body in matches.iter().map(|(body, ..)| body).chain(&misses) {
        if !issues.iter().any(|issue| issue.body == *body) {
            issues.push(Issue { body: body.clone(), ..Issue::default() });
        }
    }
    let stated_matches = evaluation.number("tp")?;
    ensure!(stated_matches.is_none_or(|tp| tp == matches.len() as u64), "`tp` is not the number of `true_positives`");

    let mut verdicts = Vec::new();
    for (index, issue) in issues.iter_mut().enumerate() {
        issue.index = index;
        let own: Vec<_> = matches.extract_if(.., |(body, ..)| *body == issue.body).collect();
        let is_miss = misses.extract_if(.., |body| *body == issue.body).count() > 0;
        let mut extra = Map::new();
        if own.len() > 1 {
            extra.insert("also_matches".into(), own[1..].iter().map(|(_, id, _)| id.as_str()).collect());
        } else if own.is_empty() && !is_miss {
            // It matched a comment that a better candidate then took, and the benchmark doesn't count it at all.
            extra.insert("credited".into(), true.into());
        }
        verdicts.push(Verdict {
            issue: index,
            label: if own.is_empty() { Label::Plausible } else { Label::Confirmed },
            comment: own.first().map(|(_, id, _)| (*id).clone()),
            actionability: ACTIONABILITY,
            reasoning: own.first().and_then(|(.., reasoning)| reasoning.map(str::to_owned)),
            extra,
        });
    }
    Ok(Some((issues, verdicts)))
}

fn read_if_present(path: &Path) -> Result<Value> {
    if path.exists() { input::read_json(path) } else { Ok(Value::Null) }
}
