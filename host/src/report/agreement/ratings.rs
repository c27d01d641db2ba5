//! What each rater said about each review.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::report::document::excerpt;
use crate::report::notes::Note;
use crate::report::results::{Results, verdict_on, without_judge};
use crate::storage::folder::manifest::Manifest;
use crate::storage::folder::record::{Record, Status};
use crate::values::digest::Digest;
use crate::values::review::Label;
use crate::values::stats;
use crate::values::words::count;

const LONGEST_EXCERPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// Of an issue.
    Label,
    /// Of a comment.
    Caught,
}

impl Question {
    /// A vote is a place in this list.
    pub fn classes(self) -> &'static [&'static str] {
        match self {
            Self::Label => &["CONFIRMED", "PLAUSIBLE", "FABRICATED"],
            Self::Caught => &["CAUGHT", "MISSED"],
        }
    }
}

pub fn caught_vote(caught: bool) -> usize {
    usize::from(!caught)
}

fn label_vote(label: Label) -> usize {
    match label {
        Label::Confirmed => 0,
        Label::Plausible => 1,
        Label::Fabricated => 2,
    }
}

#[derive(Default)]
pub struct Ratings {
    pub raters: Vec<String>,
    pub reviews: Vec<Review>,
    /// The raters that are judges, by the digest of how they were set up.
    judges: Vec<(Digest, usize)>,
    /// Places in `reviews`, by the digest of what makes two reviews the same.
    known: BTreeMap<Digest, usize>,
    /// The comments of each stored task, without votes.
    comments: BTreeMap<Digest, Vec<Item>>,
}

pub struct Review {
    pub reviewer: String,
    /// All that a labels file may call the reviewer.
    pub names: BTreeSet<String>,
    pub task: String,
    pub context: String,
    pub repeat: u32,
    issues: Vec<Item>,
    comments: Vec<Item>,
    judged_by: BTreeSet<usize>,
}

#[derive(Clone)]
pub struct Item {
    /// An issue's index, or a comment's id.
    pub id: String,
    pub excerpt: String,
    /// By the rater's place.
    pub votes: BTreeMap<usize, usize>,
}

/// One judge's votes on one review, as the place of the item and the vote.
struct Ballot {
    review: usize,
    issues: Vec<(usize, usize)>,
    comments: Vec<(usize, usize)>,
}

impl Ratings {
    /// Adds the verdicts as the judge gave them, before any pairing.
    pub fn add_entry(&mut self, results: &Results) -> Result<Option<Note>> {
        let mut ballots = Vec::new();
        for row in results.rows.iter().filter(|row| row.status == Status::Scored && row.strict.is_some()) {
            let record = row.record()?;
            let review = self.find_review(results, &record)?;
            ballots.push(self.reviews[review].ballot(review, &record));
        }
        let rater = self.find_judge(results, &ballots);
        for ballot in ballots {
            let review = &mut self.reviews[ballot.review];
            review.judged_by.insert(rater);
            for (items, votes) in [(&mut review.issues, ballot.issues), (&mut review.comments, ballot.comments)] {
                for (item, vote) in votes {
                    items[item].votes.insert(rater, vote);
                }
            }
        }
        let unfinished = results.unfinished();
        Ok((unfinished > 0)
            .then(|| Note::warning(format!("{}: left out {}.", results.name, count(unfinished, "unfinished record")))))
    }

    /// Adds a rater under the first of these names that is free.
    pub fn add_rater(&mut self, name: &str, fuller_name: &str) -> usize {
        let numbered = (2..).map(|number| format!("{fuller_name} {number}"));
        let mut names = [name.to_owned(), fuller_name.to_owned()].into_iter().chain(numbered);
        let free = names.find(|name| !self.raters.contains(name));
        self.raters.extend(free);
        self.raters.len() - 1
    }

    /// One judge over many reviewers is one rater. Its second look at a review is another.
    fn find_judge(&mut self, results: &Results, ballots: &[Ballot]) -> usize {
        let manifest = &results.entry.manifest;
        let setup = Digest::of_json(&(&manifest.judge, &manifest.embedder.digest));
        let is_new_to = |rater| ballots.iter().all(|ballot| !self.reviews[ballot.review].judged_by.contains(rater));
        if let Some((_, rater)) = self.judges.iter().find(|(other, rater)| *other == setup && is_new_to(rater)) {
            return *rater;
        }
        let rater = self.add_rater(&manifest.judge.label(), &results.name);
        self.judges.push((setup, rater));
        rater
    }

    fn find_review(&mut self, results: &Results, record: &Record) -> Result<usize> {
        let manifest = &results.entry.manifest;
        let Record { task, context, repeat, issues, stored, .. } = record;
        let key = Digest::of_json(&(&manifest.reviewer, &task.id, &stored.task, context, repeat, issues));
        let place = *self.known.entry(key).or_insert(self.reviews.len());
        if place == self.reviews.len() {
            let comments = self.comments_of(results, record)?;
            self.reviews.push(Review {
                reviewer: without_judge(&manifest.name).to_owned(),
                names: BTreeSet::new(),
                task: task.id.clone(),
                context: context.clone(),
                repeat: *repeat,
                issues: issues.iter().map(|issue| Item::new(issue.index.to_string(), &issue.body)).collect(),
                comments,
                judged_by: BTreeSet::new(),
            });
        }
        self.reviews[place].names.extend(names_of(manifest));
        Ok(place)
    }

    fn comments_of(&mut self, results: &Results, record: &Record) -> Result<Vec<Item>> {
        let Some(digest) = &record.stored.task else { return Ok(Vec::new()) };
        if !self.comments.contains_key(digest) {
            let comments = results.task(record)?.into_iter().flat_map(|task| task.comments);
            self.comments
                .insert(digest.clone(), comments.map(|comment| Item::new(comment.id, &comment.body)).collect());
        }
        Ok(self.comments[digest].clone())
    }
}

fn names_of(manifest: &Manifest) -> impl Iterator<Item = String> {
    [&manifest.name, without_judge(&manifest.name), &manifest.reviewer.label()].map(str::to_lowercase).into_iter()
}

impl Review {
    pub fn items(&self, question: Question) -> &[Item] {
        if question == Question::Label { &self.issues } else { &self.comments }
    }

    pub fn items_mut(&mut self, question: Question) -> &mut [Item] {
        if question == Question::Label { &mut self.issues } else { &mut self.comments }
    }

    fn ballot(&self, review: usize, record: &Record) -> Ballot {
        let labels =
            record.issues.iter().map(|issue| verdict_on(record, issue).map(|verdict| label_vote(verdict.label)));
        let is_caught = |id: &str| record.strict.iter().flat_map(|score| &score.pairs).any(|pair| pair.comment == id);
        Ballot {
            review,
            issues: labels.enumerate().filter_map(|(item, vote)| Some((item, vote?))).collect(),
            comments: self.comments.iter().map(|comment| caught_vote(is_caught(&comment.id))).enumerate().collect(),
        }
    }
}

impl Item {
    fn new(id: String, text: &str) -> Self {
        Self { id, excerpt: excerpt(text, LONGEST_EXCERPT), votes: BTreeMap::new() }
    }

    pub fn majority(&self) -> Option<usize> {
        stats::majority(&self.votes.values().copied().collect::<Vec<_>>())
    }
}
