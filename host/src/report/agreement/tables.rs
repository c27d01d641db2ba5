//! Judge agreement as tables.

use anyhow::Result;
use serde_json::json;

use super::{Agreement, Dispute, Level, RaterPair};
use crate::report::csv;
use crate::report::document::{Column, Document, Kind, NONE, Printable, decimal, excerpt, percent, whole};
use crate::report::notes::Note;
use crate::values::words::count;

const DISPUTES_SHOWN: usize = 10;

impl Printable for Agreement {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let levels = [
            (&self.issues, "Agreement on the issues' labels"),
            (&self.comments, "Agreement on which comments were caught"),
        ];
        for (level, title) in levels.into_iter().filter_map(|(level, title)| Some((level.as_ref()?, title))) {
            let disputes = whole(level.disputes);
            let detail =
                level.items.map(|it| format!("{} with several verdicts · {disputes} disputed", count(it, "item")));
            document.heading(title, detail.as_deref().unwrap_or("Counts are hidden with the ground truth"));
            document.table("", 2, level.pair_columns());
            if detail.is_none() {
                continue;
            }
            for pair in &level.pairs {
                let title = format!("{} (rows) against {} (columns)", pair.first, pair.second);
                document.table(title, 1, level.confusion_columns(pair));
            }
            document.table("Verdicts", 1, level.tally_columns());
            document.notes(level.dispute_notes());
        }
        document.notes(self.notes.iter().cloned());
        document
    }

    fn csv(&self) -> Result<String> {
        let levels = [("issues", &self.issues), ("comments", &self.comments)];
        let rows = levels.into_iter().flat_map(|(name, level)| {
            let pairs = level.iter().flat_map(|level| &level.pairs);
            pairs.map(move |pair| csv::merged([json!({"level": name}), json!(pair)]))
        });
        csv::write("level first second items agreement kappa", rows)
    }
}

impl Level {
    fn pair_columns(&self) -> Vec<Column> {
        let column = |head, kind, cell: fn(&RaterPair) -> String| Column::new(head, kind, self.pairs.iter().map(cell));
        vec![
            column("Rater", Kind::Text, |pair| pair.first.clone()),
            column("Against", Kind::Text, |pair| pair.second.clone()),
            column("Items", Kind::Number, |pair| whole(pair.items)),
            column("Same", Kind::Number, |pair| percent(pair.agreement)),
            column("Kappa", Kind::Headline, |pair| decimal(pair.kappa)),
        ]
    }

    /// A column for each class, from a row of counts for each name.
    fn counts(&self, names: Column, rows: &[&Vec<usize>]) -> Vec<Column> {
        let classes = self.classes.iter().enumerate().map(|(class, name)| {
            Column::new(&name.to_lowercase(), Kind::Number, rows.iter().map(|row| row[class].to_string()))
        });
        [names].into_iter().chain(classes).collect()
    }

    fn confusion_columns(&self, pair: &RaterPair) -> Vec<Column> {
        let names = Column::new("", Kind::Text, self.classes.iter().map(|name| name.to_lowercase()));
        self.counts(names, &Vec::from_iter(&pair.confusion))
    }

    fn tally_columns(&self) -> Vec<Column> {
        let majority = format!("Majority ({} undecided)", whole(self.no_majority));
        let names = Column::new("Rater", Kind::Text, self.raters.iter().map(|rater| &rater.name).chain([&majority]));
        let rows: Vec<_> = self.raters.iter().map(|rater| &rater.counts).chain([&self.majority]).collect();
        let mut columns = self.counts(names, &rows);
        // Of two raters, each is always with the majority.
        if self.raters.len() > 2 {
            let shares = self.raters.iter().map(|rater| percent(rater.with_majority));
            columns.push(Column::new("With the majority", Kind::Number, shares.chain([NONE.to_owned()])));
        }
        columns
    }

    fn dispute_notes(&self) -> impl Iterator<Item = Note> {
        let more = self.disputed.len().saturating_sub(DISPUTES_SHOWN);
        let more = (more > 0).then(|| format!("And {more} more, which `--json` lists."));
        self.disputed.iter().take(DISPUTES_SHOWN).map(Dispute::describe).chain(more).map(Note::remark)
    }
}

impl Dispute {
    fn describe(&self) -> String {
        let item = match (self.issue_index, &self.comment_id) {
            (Some(index), _) => format!("issue_index {index}"),
            (None, id) => format!("comment {}", id.as_deref().unwrap_or_default()),
        };
        let repeat = if self.repeat > 1 { format!(", repeat {}", self.repeat) } else { String::new() };
        let place = format!("Disputed: {} on {} ({}{repeat}), {item}", self.reviewer, self.task_id, self.context);
        let votes = self.votes.iter().map(|(rater, vote)| (rater.as_str(), vote.as_str()));
        let votes: Vec<String> = votes
            .chain([("majority", self.majority)])
            .map(|(rater, vote)| format!("{rater}: {}", vote.unwrap_or("none").to_lowercase()))
            .collect();
        [excerpt(&place, 300), format!("“{}”", excerpt(&self.excerpt, 90)), votes.join(", ")].join("\n")
    }
}
