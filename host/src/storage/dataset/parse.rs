//! The keys of a dataset's rows and frozen contexts.

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::annotation::Annotation;
use crate::storage::input::Fields;
use crate::values::digest::Digest;
use crate::values::task::{DIFFICULTIES, Origin, PullRequest, TaskInfo};

/// Kept as written, because the reference harness's files count it apart.
const SHORT_TYPE3: &str = "Type3_Latent";
const LONGEST_ID: usize = 200;

/// A row of `prs.jsonl`.
pub struct Row {
    pub id: String,
    pub pr_number: Option<u64>,
    pub difficulty: Option<String>,
    pub pull_request: PullRequest,
    pub origin: Origin,
    /// Covers the pull request and its commits.
    pub input_digest: Digest,
}

pub fn row(value: &Value) -> Result<Row> {
    let fields = Fields::of(value)?;
    let pull_request = PullRequest {
        title: fields.text("title")?.unwrap_or_default(),
        description: fields.text("description")?.unwrap_or_default(),
        language: fields.word("language")?.unwrap_or_default(),
        diff: fields.text(fields.first_of(&["diff_patch", "diff"]))?.unwrap_or_default(),
    };
    let origin = Origin {
        shipped: None,
        repo: fields.word("repo")?,
        clone_url: fields.word("repo_clone_url")?,
        base_commit: fields.word("base_commit")?,
        head_commit: fields.word("head_commit")?,
    };
    let PullRequest { title, description, language, diff } = &pull_request;
    Ok(Row {
        id: task_id(fields)?,
        pr_number: pr_number(fields)?,
        difficulty: fields.word("difficulty")?.map(difficulty),
        input_digest: Digest::of_json(&(
            title,
            description,
            language,
            Digest::of(diff),
            &origin.base_commit,
            &origin.head_commit,
        )),
        pull_request,
        origin,
    })
}

impl Row {
    pub fn digest(&self, Annotation { comments, clean, benchmark, .. }: &Annotation) -> Digest {
        let task = (&self.id, &self.origin.repo, self.pr_number, &self.difficulty, &self.input_digest, comments);
        // A task of format 1 keeps the digest by which its runs know it.
        if *clean || benchmark.is_some() { Digest::of_json(&(task, clean, benchmark)) } else { Digest::of_json(&task) }
    }

    pub fn info(&self, file_stem: String, shipped: Option<Digest>, truth: &Annotation) -> TaskInfo {
        TaskInfo {
            id: self.id.clone(),
            file_stem,
            repo: self.origin.repo.clone(),
            pr_number: self.pr_number,
            difficulty: self.difficulty.clone(),
            language: Some(self.pull_request.language.clone()).filter(|language| !language.is_empty()),
            input_digest: Digest::of_json(&(&self.input_digest, shipped)),
            clean: truth.clean,
            benchmark: truth.benchmark.clone(),
        }
    }
}

/// A row's `task_id`, or else `<repository name>__<pr_number>`.
pub fn task_id(fields: Fields) -> Result<String> {
    let id = match fields.word("task_id")? {
        Some(id) => id,
        None => match (fields.word("repo")?, pr_number(fields)?) {
            (Some(repo), Some(number)) => {
                format!("{}__{number}", repo.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
            }
            _ => bail!("the row has no `task_id`, and no `repo` and `pr_number` to make one from"),
        },
    };
    ensure!(id.len() <= LONGEST_ID, "the task id is longer than the limit of {LONGEST_ID} bytes");
    ensure!(!id.contains(char::is_control), "the task id {id:?} has a control character");
    Ok(id)
}

fn pr_number(fields: Fields) -> Result<Option<u64>> {
    fields.number(fields.first_of(&["pr_number", "number"]))
}

/// The benchmark's name for any spelling of one of its types. Other words stay as they are.
fn difficulty(word: String) -> String {
    let letters: String = word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    match letters.as_str() {
        "type1" | "type1direct" => DIFFICULTIES[0].to_owned(),
        "type2" | "type2contextual" => DIFFICULTIES[1].to_owned(),
        "type3" | "type3latentcandidate" => DIFFICULTIES[2].to_owned(),
        "type3latent" => SHORT_TYPE3.to_owned(),
        _ => word,
    }
}

/// The name to group a task's difficulty under, which is the same for both spellings of type 3.
pub fn difficulty_group(difficulty: &str) -> &str {
    if difficulty == SHORT_TYPE3 { DIFFICULTIES[2] } else { difficulty }
}

/// A context that came with the dataset.
#[derive(Clone, Debug, Serialize)]
pub struct Frozen {
    pub text: String,
    /// What the reference harness's files call the context.
    pub config_name: String,
    /// Empty when the file doesn't say.
    pub pipeline_version: String,
}

pub fn frozen(value: &Value, context: &str) -> Result<Frozen> {
    let fields = Fields::of(value)?;
    ensure!(fields.get("rendered").is_some(), "the context has no `rendered` text");
    Ok(Frozen {
        text: fields.text("rendered")?.unwrap_or_default(),
        config_name: fields.word("config_name")?.unwrap_or_else(|| format!("config_{context}")),
        pipeline_version: fields.word("pipeline_version")?.unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::super::annotation::read as annotation;
    use super::*;

    /// Any JSON, under the keys that the parsers look for.
    fn any_value() -> impl Strategy<Value = Value> {
        let keys = "task_id|repo|pr_number|difficulty|diff_patch|comments|substantive_comment_ids|comment_id|body|line|\
                    end_line|side|standing|severity|is_initiating_comment|rendered|.{0,3}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "[-–L#/0-9. é]{0,12}|.{0,60}".prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 64, 8, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((keys, inner), 0..10).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_is_read_soundly_or_refused(value in any_value()) {
            if let Ok(row) = row(&value) {
                prop_assert!((1..=LONGEST_ID).contains(&row.id.len()));
            }
            for value in [&value, &json!({"format": 2, "comments": [value], "substantive_comment_ids": ["c_1"]})] {
                if let Ok(Annotation { comments, .. }) = annotation(value) {
                    prop_assert_eq!(comments.iter().map(|c| &c.id).collect::<BTreeSet<_>>().len(), comments.len());
                }
            }
            prop_assert!(frozen(&value, "A").is_err() || value.is_object());
            for issue in crate::storage::input::issues(&json!([value])).unwrap_or_default() {
                prop_assert!(!issue.body.is_empty() && issue.line != Some(0));
            }
        }
    }

    /// A search of the list for each comment would take minutes here.
    #[test]
    fn a_long_annotation_is_read_in_one_pass() {
        let ids = 0..40_000;
        let comments: Vec<Value> = ids.clone().map(|id| json!({"comment_id": id, "body": "b"})).collect();
        let value = json!({"substantive_comment_ids": ids.rev().collect::<Vec<_>>(), "comments": comments});
        assert_eq!(annotation(&value).unwrap().comments.len(), 40_000);
    }

    #[test]
    fn both_spellings_of_type_three_are_one_group() {
        for word in ["type3_latent", "TYPE3_LATENT_CANDIDATE", "Type 3"] {
            assert_eq!(difficulty_group(&difficulty(word.into())), "Type3_Latent_Candidate");
        }
    }
}
