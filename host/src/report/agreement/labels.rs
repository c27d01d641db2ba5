//! A labels file: JSON Lines or CSV, whose rows say what an issue's label is, or whether a comment was caught.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::ratings::{Question, Ratings, Review, caught_vote};
use crate::report::notes::Note;
use crate::storage::input::{BadInput, Fields, RowFile};
use crate::values::words::{count, hinted, some_of};

/// One line of the file.
struct Labelled {
    task: String,
    reviewer: Option<String>,
    context: Option<String>,
    repeat: Option<u64>,
    question: Question,
    item: String,
    /// With no name, a vote is the file's own.
    votes: Vec<(Option<String>, usize)>,
}

/// Adds the file's raters. The note counts its lines about reviews that aren't here.
pub fn add(ratings: &mut Ratings, path: &Path) -> Result<Option<Note>> {
    let mut by_task: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (place, review) in ratings.reviews.iter().enumerate() {
        by_task.entry(review.task.clone()).or_default().push(place);
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut raters = BTreeMap::new();
    let (mut used, mut unused, mut blank) = (0, Vec::new(), Vec::new());
    for row in RowFile::open(path)?.rows_or_table("task_id")? {
        let row = row?;
        let at_line = |error| BadInput::at(path.display(), row.span.line, error);
        let Some(line) = Labelled::parse(&row.value).map_err(at_line)? else {
            blank.push(row.span.line.to_string());
            continue;
        };
        let candidates = by_task.get(&line.task).map_or(&[][..], Vec::as_slice);
        let Some(review) = line.find_review(&ratings.reviews, candidates).map_err(at_line)? else {
            unused.push(row.span.line.to_string());
            continue;
        };
        used += 1;
        for (name, vote) in &line.votes {
            let name = name.as_deref().unwrap_or(&stem);
            let rater =
                *raters.entry(name.to_owned()).or_insert_with(|| ratings.add_rater(name, &format!("{name} ({stem})")));
            line.cast(&mut ratings.reviews[review], rater, *vote).map_err(at_line)?;
        }
    }
    if !blank.is_empty() {
        tracing::warn!(
            "{}: left out {} without a label (line {})",
            path.display(),
            count(blank.len(), "row"),
            some_of(&blank)
        );
    }
    if used == 0 {
        let reviewers: BTreeSet<&str> = ratings.reviews.iter().map(|review| review.reviewer.as_str()).collect();
        let error = anyhow!("{} has no label for any judged review here", path.display());
        let advice =
            format!("check `task_id` and `reviewer`; the reviewers are {}", some_of(&Vec::from_iter(reviewers)));
        return Err(hinted(error, advice));
    }
    Ok((!unused.is_empty()).then(|| {
        let (labels, lines) = (count(unused.len(), "label"), some_of(&unused));
        Note::warning(format!("{stem}: left out {labels} of reviews that weren't judged here (line {lines})."))
    }))
}

impl Labelled {
    fn parse(value: &Value) -> Result<Option<Self>> {
        let fields = Fields::of(value)?;
        let (question, item, answers) = match (fields.get("caught"), fields.get("label")) {
            (Some(_), Some(_)) => bail!("a line has either `label` or `caught`, not both"),
            (Some(answers), None) => {
                (Question::Caught, fields.word("comment_id")?.context("`caught` needs a `comment_id`")?, answers)
            }
            (None, Some(answers)) => {
                let index = fields.number("issue_index")?.context("`label` needs an `issue_index`")?;
                (Question::Label, index.to_string(), answers)
            }
            // A sheet's row that is still to be labelled.
            (None, None) if fields.has("caught") || fields.has("label") => return Ok(None),
            (None, None) => bail!("expected `issue_index` with `label`, or `comment_id` with `caught`"),
        };
        let answers: Vec<(Option<String>, &Value)> = match answers.as_object() {
            Some(by_rater) => by_rater.iter().map(|(name, answer)| (Some(name.clone()), answer)).collect(),
            None => vec![(None, answers)],
        };
        let votes = answers.into_iter().map(|(name, answer)| Ok(vote(question, answer)?.map(|vote| (name, vote))));
        Ok(Some(Self {
            task: fields.word("task_id")?.context("`task_id` is missing")?,
            reviewer: fields.word(fields.first_of(&["reviewer", "tool", "entry"]))?.map(|name| name.to_lowercase()),
            context: fields.word("context")?,
            repeat: fields.number("repeat")?,
            question,
            item,
            votes: votes.filter_map(Result::transpose).collect::<Result<_>>()?,
        }))
    }

    fn find_review(&self, reviews: &[Review], candidates: &[usize]) -> Result<Option<usize>> {
        let mut matching = candidates.iter().copied().filter(|&place| {
            let review = &reviews[place];
            self.reviewer.as_ref().is_none_or(|name| review.names.contains(name))
                && self.context.as_ref().is_none_or(|context| *context == review.context)
                && self.repeat.is_none_or(|repeat| repeat == u64::from(review.repeat))
        });
        match (matching.next(), matching.next()) {
            (Some(first), Some(second)) => {
                let remedy = match (&reviews[first], &reviews[second]) {
                    (a, b) if a.reviewer != b.reviewer => "add `reviewer` to say which",
                    (a, b) if a.context != b.context => "add `context` to say which",
                    (a, b) if a.repeat != b.repeat => "add `repeat` to say which",
                    _ => "name only the entry that was labelled",
                };
                bail!("several reviews of {} fit this label; {remedy}", self.task)
            }
            (only, _) => Ok(only),
        }
    }

    fn cast(&self, review: &mut Review, rater: usize, vote: usize) -> Result<()> {
        let what = if self.question == Question::Label { "issue" } else { "comment" };
        let item = review.items_mut(self.question).iter_mut().find(|item| item.id == self.item);
        let item = item.with_context(|| format!("that review of {} has no {what} {}", self.task, self.item))?;
        let earlier = item.votes.insert(rater, vote);
        ensure!(earlier.is_none_or(|earlier| earlier == vote), "an earlier line labels this {what} otherwise");
        Ok(())
    }
}

/// None for a null, by which one of several raters abstains.
fn vote(question: Question, answer: &Value) -> Result<Option<usize>> {
    let classes = question.classes();
    let named = answer.as_str().and_then(|word| classes.iter().position(|it| it.eq_ignore_ascii_case(word.trim())));
    match question {
        _ if named.is_some() || answer.is_null() => Ok(named),
        Question::Caught => Ok(Fields::of(&json!({"caught": answer}))?.flag("caught")?.map(caught_vote)),
        Question::Label => bail!("`label` should be one of {}", classes.join(", ")),
    }
}
