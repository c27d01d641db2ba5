//! The review bots' own comments, kept as finished reviews, so that a team can score them on its history.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::discussion::{self, Discussion};
use super::forge::wire::{Pull, ReviewComment, login};
use super::{Settings, rubric};
use crate::storage::files;

#[derive(Default)]
pub struct Bots {
    by_name: BTreeMap<String, Bot>,
    /// Each task's id, repository and number.
    tasks: Vec<(String, String, u64)>,
}

#[derive(Default)]
struct Bot {
    /// In each repository, from the first pull request that it commented on to the last. Between them its silence
    /// is an answer. Outside them it may not have been installed.
    at_work: BTreeMap<String, RangeInclusive<u64>>,
    issues: BTreeMap<String, Vec<Value>>,
}

/// What `build.json` says of a bot.
#[derive(Serialize)]
pub struct BotOutcome {
    /// Also that of its file in `reviews/` and of its split.
    pub name: String,
    pub tasks: usize,
    pub issues: usize,
}

impl Bots {
    /// Also for a pull request that is then dropped.
    pub fn observe(&mut self, repo: &str, pull: &Pull, discussion: &Discussion, settings: &Settings) {
        for (name, _) in findings(pull, discussion, settings) {
            let at_work = &mut self.by_name.entry(name).or_default().at_work;
            let span = at_work.entry(repo.into()).or_insert(pull.number..=pull.number);
            *span = pull.number.min(*span.start())..=pull.number.max(*span.end());
        }
    }

    /// A bot's review is what it said of the task's commit, and of others before people wrote the ground truth.
    pub fn add_task(&mut self, id: &str, repo: &str, pull: &Pull, discussion: &Discussion, settings: &Settings) {
        self.tasks.push((id.into(), repo.into(), pull.number));
        let first_by_people = discussion.ground_truth().next().map(|comment| comment.id);
        for (name, comment) in findings(pull, discussion, settings) {
            let is_on_commit = comment.original_commit_id.as_ref() == Some(&discussion.commit);
            if is_on_commit || Some(comment.id) < first_by_people {
                let line = discussion::line(comment).filter(|_| is_on_commit && !discussion::is_on_old_side(comment));
                let issue = json!({"body": comment.body, "file": comment.path, "line": line});
                self.by_name.entry(name).or_default().issues.entry(id.into()).or_default().push(issue);
            }
        }
    }

    pub fn write(self, root: &Path) -> Result<Vec<BotOutcome>> {
        let mut outcomes = Vec::new();
        for (name, Bot { at_work, issues }) in self.by_name.into_iter().filter(|(_, bot)| !bot.issues.is_empty()) {
            let reviewed =
                self.tasks.iter().filter(|(_, repo, number)| at_work.get(repo).is_some_and(|it| it.contains(number)));
            let ids: Vec<&String> = reviewed.map(|(id, ..)| id).collect();
            let row = |id: &&String| {
                format!("{}\n", json!({"task_id": id, "issues": issues.get(*id).unwrap_or(&Vec::new())}))
            };
            let [reviews, split] = files_of(&name);
            files::write(&root.join(reviews), ids.iter().map(row).collect::<String>())?;
            files::write_json(&root.join(split), &json!({"task_ids": ids}))?;
            outcomes.push(BotOutcome { name, tasks: ids.len(), issues: issues.values().map(Vec::len).sum() });
        }
        Ok(outcomes)
    }
}

/// A bot's reviews and its split, from the dataset's folder.
pub fn files_of(name: &str) -> [String; 2] {
    let name = files::safe_name(name);
    [format!("reviews/{name}.jsonl"), format!("evals/{name}.json")]
}

/// The threads that bots began on others' work, each with the bot's name.
fn findings<'a>(pull: &Pull, discussion: &'a Discussion, settings: &Settings) -> Vec<(String, &'a ReviewComment)> {
    let comments = discussion.comments.iter().map(|(comment, _)| comment);
    let begun = comments.filter(|it| it.in_reply_to_id.is_none() && rubric::is_bot(it.user.as_ref(), settings));
    let on_others = begun.filter(|it| !login(it.user.as_ref()).eq_ignore_ascii_case(login(pull.user.as_ref())));
    on_others.map(|it| (login(it.user.as_ref()).trim_end_matches("[bot]").to_lowercase(), it)).collect()
}
