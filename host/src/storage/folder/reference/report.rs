//! An entry's `eval_report.json` and `validation_failures.json`, made from its result files.
//!
//! The results are read twice, once to add up and once to copy, so that only one is in memory.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::wire::{EvalResult, JUDGE_SEPARATOR, ValidationFailure};
use super::{CONFIGS, Part, config_names};
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::values::task::DIFFICULTIES;

const BY_CONFIG: &str = "n detection_rate false_positive_rate precision recall f1_score hallucination_rate \
    actionability_score semantic_alignment redundancy_penalty coverage attempt_rate difficulty_weight \
    pr_difficulty_tag no_attempt_count plausible_penalty fallback_penalty adjacent_detection_rate overall_score \
    overall_score_weighted";
const BY_DIFFICULTY: &str =
    "n detection_rate coverage f1_score adjacent_detection_rate overall_score overall_score_weighted";
const ABLATION: &str = "n detection_rate actionability_score adjacent_detection_rate overall_score";

type Term = (&'static str, fn(&EvalResult) -> f64);

const MEANS: [Term; 16] = [
    ("detection_rate", |result| result.detection_rate),
    ("false_positive_rate", |result| result.false_positive_rate),
    ("precision", |result| result.precision),
    ("recall", |result| result.recall),
    ("f1_score", |result| result.f1_score),
    ("hallucination_rate", |result| result.hallucination_rate),
    ("actionability_score", |result| result.actionability_score),
    ("semantic_alignment", |result| result.semantic_alignment),
    ("redundancy_penalty", |result| result.redundancy_penalty),
    ("coverage", |result| result.coverage),
    ("attempt_rate", |result| result.attempt_rate),
    ("difficulty_weight", |result| result.difficulty_weight),
    ("plausible_penalty", |result| result.plausible_penalty),
    ("fallback_penalty", |result| result.fallback_penalty),
    ("adjacent_detection_rate", |result| result.adjacent_detection_rate),
    ("overall_score", |result| result.overall_score),
];

/// Writes both files for each repeat.
pub fn write_report(entry: &Entry) -> Result<()> {
    (1..=entry.manifest.repeats).try_for_each(|repeat| write_repeat(&entry.repeat_path(repeat)))
}

fn write_repeat(folder: &Path) -> Result<()> {
    let (mut totals, mut records) = (Totals::default(), Vec::new());
    for path in Part::RESULT.stems(folder)?.iter().map(|stem| Part::RESULT.path(folder, stem)) {
        if let Some(result) = files::unless_flawed(files::read_json(&path), "the entry's report leaves it out")? {
            totals.add(&result);
            records.push(ResultFile(path));
        }
    }

    let run_date = chrono::Utc::now().naive_utc().format("%Y-%m-%dT%H:%M:%S%.6f").to_string();
    let ablation = DIFFICULTIES.iter().zip(&totals.ablation).map(|(&difficulty, row)| {
        let cells = CONFIGS.iter().zip(row).filter(|(_, group)| group.records > 0);
        (difficulty, cells.map(|([_, config, _], group)| (*config, group.summary(ABLATION))).collect::<Value>())
    });
    let head = json!({
        "run_date": run_date,
        "total_prs": totals.pr_numbers.len(),
        "total_eval_records": records.len(),
        "by_config": summaries(&totals.by_config, BY_CONFIG),
        "by_difficulty": summaries(&totals.by_difficulty, BY_DIFFICULTY),
        "ablation_table": ablation.collect::<Value>(),
        "agent_parse_failures": totals.failed,
        "judge_parse_fallback_count": totals.fallbacks,
    });
    files::write_with(&folder.join(super::REPORT_FILES[0]), |file| {
        let mut writer = BufWriter::new(file);
        serde_json::to_writer_pretty(&mut writer, &Report { head, records })?;
        writeln!(writer)?;
        Ok(writer.flush()?)
    })?;

    totals.failures.sort_by_cached_key(|failure| counting_order(&failure.task_id));
    files::write_json(&folder.join(super::REPORT_FILES[1]), &totals.failures)
}

/// Puts `repo__4` before `repo__10`. The reference lists failures as its threads happen to finish.
fn counting_order(task_id: &str) -> (String, usize) {
    (task_id.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), task_id.len())
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    head: Value,
    records: Vec<ResultFile>,
}

/// Read only while it is being written out.
struct ResultFile(PathBuf);

impl Serialize for ResultFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let result: EvalResult = files::read_json(&self.0).map_err(|error| S::Error::custom(format!("{error:#}")))?;
        result.serialize(serializer)
    }
}

/// Groups stay in the order in which they were first met.
#[derive(Default)]
struct Totals {
    pr_numbers: HashSet<u64>,
    by_config: IndexMap<String, Group>,
    by_difficulty: IndexMap<String, Group>,
    ablation: [[Group; CONFIGS.len()]; DIFFICULTIES.len()],
    failed: usize,
    fallbacks: usize,
    failures: Vec<ValidationFailure>,
}

impl Totals {
    fn add(&mut self, result: &EvalResult) {
        let [_, config, _] = config_names(&result.config_name);
        self.pr_numbers.insert(result.pr_number);
        self.by_config.entry(config.into()).or_default().add(result);
        self.by_difficulty.entry(result.difficulty.clone()).or_default().add(result);
        let row = DIFFICULTIES.iter().position(|&difficulty| difficulty == result.difficulty);
        if let Some((row, column)) = row.zip(CONFIGS.iter().position(|names| names.contains(&config))) {
            self.ablation[row][column].add(result);
        }
        self.failed += usize::from(!result.agent_parse_success);
        self.fallbacks += usize::from(result.judge_parse_fallback_used);
        self.failures.extend(validation_failure(result));
    }
}

fn summaries(groups: &IndexMap<String, Group>, keys: &str) -> Value {
    groups.iter().map(|(name, group)| (name, group.summary(keys))).collect()
}

#[derive(Default)]
struct Group {
    records: usize,
    sums: [f64; MEANS.len()],
    weight: f64,
    overall: f64,
    weighted_overall: f64,
    no_attempts: usize,
    tags: IndexMap<String, usize>,
}

impl Group {
    fn add(&mut self, result: &EvalResult) {
        self.records += 1;
        self.sums.iter_mut().zip(MEANS).for_each(|(sum, (_, term))| *sum += term(result));
        self.weight += result.difficulty_weight;
        self.overall += result.overall_score;
        self.weighted_overall += result.overall_score * result.difficulty_weight;
        self.no_attempts += usize::from(result.failure_type.is_some());
        *self.tags.entry(result.pr_difficulty_tag.clone()).or_default() += 1;
    }

    fn summary(&self, keys: &str) -> Value {
        let records = self.records as f64;
        let mut all: Map<String, Value> =
            MEANS.iter().zip(self.sums).map(|((key, _), sum)| ((*key).into(), round(sum / records).into())).collect();
        let weighted = if self.weight > 0.0 { self.weighted_overall / self.weight } else { self.overall / records };
        // Reversed because the last maximum wins, and a tie goes to the tag met first.
        let commonest = self.tags.iter().rev().max_by_key(|(_, count)| *count).map(|(tag, _)| tag.as_str());
        all.insert("n".into(), self.records.into());
        all.insert("pr_difficulty_tag".into(), commonest.into());
        all.insert("no_attempt_count".into(), self.no_attempts.into());
        all.insert("overall_score_weighted".into(), round(weighted).into());
        keys.split_whitespace().map(|key| (key, all[key].take())).collect()
    }
}

/// Rounds the exact binary value to three places, as Python does. Scaling by 1,000 would round twice.
fn round(value: f64) -> f64 {
    format!("{value:.3}").parse().unwrap_or(value)
}

fn validation_failure(result: &EvalResult) -> Option<ValidationFailure> {
    let mut failures = Vec::new();
    // Of the reference's range checks, this is the only one that a score can fail.
    if result.semantic_alignment < 0.0 {
        failures.push(format!("out_of_range_semantic_alignment: {}", result.semantic_alignment));
    }
    if !result.agent_parse_success {
        failures.push(format!("agent_parse_failed: {}", result.agent_parse_error.as_deref().unwrap_or("None")));
    }
    if result.judge_parse_fallback_used {
        failures.push("judge_parse_fallback_used".into());
    }
    let (reviewer, judge) = result.model.split_once(JUDGE_SEPARATOR).unwrap_or((&result.model, ""));
    let [.., config_name] = config_names(&result.config_name);
    (!failures.is_empty()).then(|| ValidationFailure {
        task_id: result.task_id.clone(),
        config_name: config_name.into(),
        agent_model: reviewer.into(),
        judge_model: judge.into(),
        failures,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounds_as_python_does() {
        for (value, rounded) in [(0.0625, 0.062), (0.1875, 0.188), (0.0005, 0.001), (1.0005, 1.0), (0.2345, 0.234)] {
            assert_eq!(super::round(value), rounded, "{value}");
        }
    }
}
