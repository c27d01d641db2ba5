//! All that a review found and all that it did not cover, and whether that passes a gate.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use reviewbox_sdk::diff::{Diff, LineKind, UnseenKind};
use serde_json::Value;

use crate::front::terminal;
use crate::sandbox::{Outcome, Review};
use crate::services::source::coverage;
use crate::storage::input::issues::{self, Purpose};
use crate::storage::reviews::UNFINISHED;
use crate::values::json;
use crate::values::place::place;
use crate::values::review::Issue;
use crate::values::words::{count, plain};

#[derive(Default)]
pub struct Findings {
    /// Every issue, and not only those that a benchmark would score.
    pub issues: Vec<Issue>,
    pub gaps: Vec<Gap>,
    /// The first changed line, for formats in which an issue must have a place.
    pub anchor: (String, u32),
}

/// Something that was not reviewed.
pub struct Gap {
    pub what: String,
    /// False for what has no lines to read, such as an image, and for what the reviewer leaves out on purpose.
    pub fails_gate: bool,
}

impl Findings {
    /// `shown` is the text that the reviewer was given of `diff`.
    pub fn of(name: &str, diff: &str, shown: &str, outcome: &Outcome<Review>) -> Result<Self> {
        let said: Vec<&str> = outcome.log.lines().collect();
        let admits = |line: &str| {
            let (fails_gate, verb, what) = [(true, "not read: ", "did not read"), (false, "skipped: ", "skipped")]
                .into_iter()
                .find_map(|(fails, start, verb)| Some((fails, verb, line.strip_prefix(start)?)))?;
            Some(Gap { what: format!("{name} {verb} {what}"), fails_gate })
        };
        let chatter = said.iter().filter(|line| admits(line).is_none());
        chatter.for_each(|line| terminal::note(inert(&format!("{name} | {line}"))));
        let review = outcome.result().map_err(|cause| anyhow!(inert(&format!("the reviewer {name} {cause}"))))?;
        outcome.refusals.iter().for_each(|refusal| terminal::warn(inert(&format!("{name} {refusal}"))));

        let (unfinished, items): (Vec<Value>, Vec<Value>) = (json::parse::<Vec<Value>>(&review.raw)?.into_iter())
            .partition(|item| item[UNFINISHED].is_string() && item["body"].is_null());
        let mut read = issues::read(&items.into(), Purpose::Gate)?;
        let unplaced = place(&mut read.issues, diff, None);
        if unplaced > 0 {
            terminal::warn(format!("could not place {} in a file of the change", count(unplaced, "issue")));
        }

        let diff = Diff::parse(diff);
        let mut gaps = unshown(&diff, shown);
        gaps.extend(said.into_iter().filter_map(admits));
        let losses = [
            (!unfinished.is_empty(), format!("{name} did not finish")),
            (outcome.usage.cut_prompts > 0, "the model's server cut the prompt; give the model a larger window".into()),
            (read.empty > 0, format!("{name} returned {} without a `body`", count(read.empty, "issue"))),
        ];
        gaps.extend(losses.into_iter().filter(|(is_so, _)| *is_so).map(|(_, what)| Gap { what, fails_gate: true }));
        gaps.iter().for_each(|gap| terminal::warn(inert(&gap.what)));
        Ok(Self { issues: read.issues, gaps, anchor: anchor(&diff) })
    }

    /// `limit` is the mildest severity that fails. Says why, where the issues don't show it.
    pub fn pass(&self, limit: &str, allow_partial: bool) -> bool {
        let unknown =
            self.issues.iter().filter(|issue| issue.severity.as_ref().is_some_and(|it| it != severity(issue)));
        let (unknown, unrated) = (unknown.count(), self.issues.iter().filter(|issue| issue.severity.is_none()).count());
        if unknown > 0 {
            terminal::warn(format!("--fail-on takes {} with an unknown severity for P0", count(unknown, "issue")));
        }
        if unrated > 0 && limit != "P2" {
            terminal::warn(format!("--fail-on takes {} without a severity for P2", count(unrated, "issue")));
        }
        let is_partial = !allow_partial && self.gaps.iter().any(|gap| gap.fails_gate);
        if is_partial {
            terminal::warn("--fail-on does not pass a change that was reviewed in part; `--allow-partial` lets it");
        }
        !is_partial && self.issues.iter().all(|issue| severity(issue) > limit)
    }
}

/// `P0`, `P1` or `P2`, which sort from worst to mildest. A word that we don't know may mean the worst.
pub fn severity(issue: &Issue) -> &'static str {
    match issue.severity.as_deref() {
        Some("P1") => "P1",
        Some("P2") | None => "P2",
        Some(_) => "P0",
    }
}

/// Others' text as one line that is no command to a CI runner, which reads its job's log for those.
pub fn inert(text: &str) -> String {
    let line = plain(text).replace('\n', " ").replace("##[", "## [").replace("##vso[", "## vso[");
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

/// What the diff names and doesn't show, and what the context leaves out of it.
fn unshown(diff: &Diff, shown: &str) -> Vec<Gap> {
    let mut unseen: BTreeMap<(bool, String), Vec<&str>> = BTreeMap::new();
    for change in &diff.unseen {
        let has_lines = !matches!(change.kind, UnseenKind::Binary | UnseenKind::Submodule | UnseenKind::LargeFile);
        unseen.entry((has_lines, change.kind.to_string())).or_default().push(&change.path);
    }
    let unseen = unseen.into_iter().map(|((fails_gate, kind), paths)| Gap {
        what: format!("not reviewed ({}): {kind}", paths.join(", ")),
        fails_gate,
    });
    let left_out =
        [(LineKind::Added, "added"), (LineKind::Removed, "removed")].into_iter().filter_map(|(kind, word)| {
            let paths = coverage::files_lacking(diff, kind, shown).join(", ");
            let what = format!("the context leaves out {word} lines of {paths}; `--context diff` shows them all");
            (!paths.is_empty()).then_some(Gap { what, fails_gate: true })
        });
    unseen.chain(left_out).collect()
}

fn anchor(diff: &Diff) -> (String, u32) {
    let added = diff.added_lines().next().map(|line| (line.path.to_owned(), line.number));
    let file = || diff.files.iter().find(|file| file.new_path.is_some()).or(diff.files.first());
    added.or_else(|| Some((file()?.path().to_owned(), 1))).unwrap_or_default()
}
