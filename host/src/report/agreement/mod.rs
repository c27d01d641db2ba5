//! How far judges agree with each other, and with a file of labels, about the same reviews.
//!
//! `ratings` gathers what each rater said, from entries and (through `labels`) from files. Raters
//! are compared on two questions: each issue's label, and whether each comment was caught.

mod labels;
mod ratings;
mod tables;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::Serialize;

use self::ratings::{Item, Question, Ratings};
use super::hiding::{GroundTruth, rounded};
use super::notes::Note;
use super::results::Results;
use crate::storage::folder;
use crate::values::stats::{self, Confusion};
use crate::values::words::hinted;

#[derive(Debug, Serialize)]
pub struct Agreement {
    format: u32,
    raters: Vec<String>,
    /// On each issue's label. None when no two raters labelled the same issue.
    issues: Option<Level>,
    /// On whether each comment was caught.
    comments: Option<Level>,
    notes: Vec<Note>,
}

/// Agreement on one question, over the items that several raters answered it for.
#[derive(Debug, Default, Serialize)]
struct Level {
    classes: &'static [&'static str],
    items: Option<usize>,
    pairs: Vec<RaterPair>,
    raters: Vec<Tally>,
    /// How many items have a majority for each class.
    majority: Vec<usize>,
    no_majority: Option<usize>,
    disputes: Option<usize>,
    disputed: Vec<Dispute>,
}

#[derive(Debug, Default, Serialize)]
struct RaterPair {
    first: String,
    second: String,
    items: Option<usize>,
    agreement: Option<f64>,
    kappa: Option<f64>,
    /// A row for each of the first's classes.
    confusion: Vec<Vec<usize>>,
}

#[derive(Debug, Default, Serialize)]
struct Tally {
    name: String,
    counts: Vec<usize>,
    /// The share of its answers that are the majority's, where there is one.
    with_majority: Option<f64>,
}

#[derive(Debug, Serialize)]
struct Dispute {
    reviewer: String,
    task_id: String,
    context: String,
    repeat: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    issue_index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment_id: Option<String>,
    excerpt: String,
    /// By rater.
    votes: serde_json::Map<String, serde_json::Value>,
    majority: Option<&'static str>,
}

impl Agreement {
    pub fn new(results: &[Results], label_files: &[PathBuf], ground_truth: GroundTruth) -> Result<Self> {
        let mut ratings = Ratings::default();
        let mut notes = Vec::new();
        let is_public = ground_truth == GroundTruth::Hidden;
        // A note counts what was left out, and a plugin can steer that number.
        let uncounted = |note: Note, of: &str| match is_public {
            true => Note::warning(format!("{of}: some of it was left out.")),
            false => note,
        };
        for entry in results {
            notes.extend(ratings.add_entry(entry)?.map(|note| uncounted(note, &entry.name)));
        }
        for path in label_files {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            notes.extend(labels::add(&mut ratings, path)?.map(|note| uncounted(note, &file)));
        }
        let [issues, comments] = [Question::Label, Question::Caught]
            .map(|question| Level::new(&ratings, question).map(|level| if is_public { level.public() } else { level }));
        if issues.is_none() && comments.is_none() {
            let error = anyhow!("no review here was judged twice, so there is nothing to compare");
            return Err(hinted(error, "run the same reviewer with another `--judge`, or give `--labels FILE`"));
        }
        Ok(Self { format: folder::FORMAT, raters: ratings.raters, issues, comments, notes })
    }
}

impl Level {
    fn new(ratings: &Ratings, question: Question) -> Option<Self> {
        let classes = question.classes();
        let all = ratings.reviews.iter().flat_map(|review| review.items(question).iter().map(move |it| (review, it)));
        let (reviews, items): (Vec<_>, Vec<&Item>) = all.filter(|(_, item)| item.votes.len() > 1).unzip();
        let majorities: Vec<usize> = items.iter().filter_map(|item| item.majority()).collect();
        let disputed: Vec<Dispute> = (reviews.iter().zip(&items))
            .filter(|(_, item)| item.votes.values().min() != item.votes.values().max())
            .map(|(review, item)| Dispute {
                reviewer: review.reviewer.clone(),
                task_id: review.task.clone(),
                context: review.context.clone(),
                repeat: review.repeat,
                issue_index: item.id.parse().ok().filter(|_| question == Question::Label),
                comment_id: Some(item.id.clone()).filter(|_| question == Question::Caught),
                excerpt: item.excerpt.clone(),
                votes: item
                    .votes
                    .iter()
                    .map(|(&by, &vote)| (ratings.raters[by].clone(), classes[vote].into()))
                    .collect(),
                majority: item.majority().map(|class| classes[class]),
            })
            .collect();
        let raters = || (0..).zip(&ratings.raters);
        let pairs = raters().flat_map(|first| raters().skip(first.0 + 1).map(move |second| (first, second)));
        (!items.is_empty()).then(|| Self {
            classes,
            items: Some(items.len()),
            pairs: pairs.filter_map(|(first, second)| RaterPair::new(first, second, &items, classes.len())).collect(),
            raters: raters().filter_map(|rater| Tally::new(rater, &items, classes.len())).collect(),
            majority: class_counts(&majorities, classes.len()),
            no_majority: Some(items.len() - majorities.len()),
            disputes: Some(disputed.len()),
            disputed,
        })
    }

    /// The allow-list for `--hide-ground-truth`. Every count would tell how many issues a reviewer raised.
    fn public(&self) -> Self {
        let pair = |pair: &RaterPair| RaterPair {
            first: pair.first.clone(),
            second: pair.second.clone(),
            agreement: pair.agreement.map(rounded),
            kappa: pair.kappa.map(rounded),
            ..RaterPair::default()
        };
        Self {
            classes: self.classes,
            pairs: self.pairs.iter().map(pair).collect(),
            raters: self.raters.iter().map(|rater| Tally { name: rater.name.clone(), ..Tally::default() }).collect(),
            ..Self::default()
        }
    }
}

/// A rater's place and name.
type Rater<'a> = (usize, &'a String);

impl RaterPair {
    fn new(first: Rater, second: Rater, items: &[&Item], classes: usize) -> Option<Self> {
        let both = items.iter().filter_map(|item| Some((*item.votes.get(&first.0)?, *item.votes.get(&second.0)?)));
        let confusion = Confusion::new(classes, both);
        (confusion.total() > 0).then(|| Self {
            first: first.1.clone(),
            second: second.1.clone(),
            items: Some(confusion.total()),
            agreement: confusion.agreement(),
            kappa: confusion.kappa(),
            confusion: confusion.counts,
        })
    }
}

impl Tally {
    fn new((rater, name): Rater, items: &[&Item], classes: usize) -> Option<Self> {
        let votes: Vec<usize> = items.iter().filter_map(|item| item.votes.get(&rater).copied()).collect();
        let follows = items.iter().filter_map(|item| Some(f64::from(*item.votes.get(&rater)? == item.majority()?)));
        (!votes.is_empty()).then(|| Self {
            name: name.clone(),
            counts: class_counts(&votes, classes),
            with_majority: stats::mean(follows),
        })
    }
}

fn class_counts(votes: &[usize], classes: usize) -> Vec<usize> {
    (0..classes).map(|class| votes.iter().filter(|&&vote| vote == class).count()).collect()
}
