//! An estimate as a table.

use std::fmt;

use crate::engine::run::estimate::{Estimate, Load, REPLY};
use crate::report::document::{Column, Document, Kind, dollars};
use crate::values::words::{count, plain};

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "dataset   {} ({})", plain(&self.dataset), count(self.tasks, "task"))?;
        writeln!(f, "contexts  {}", plain(&self.contexts.join(", ")))?;
        writeln!(f, "entries   {}", self.entries.join("\n          "))?;
        writeln!(f, "records   {}\n", self.records)?;
        if self.models.is_empty() {
            return write!(f, "This run calls no model, and costs nothing.");
        }
        let column = |head, kind, cell: fn(&Load) -> String| Column::new(head, kind, self.models.iter().map(cell));
        let columns = vec![
            column("Role", Kind::Text, |load| format!("{} {}", load.role, load.plugin)),
            column("Model", Kind::Text, |load| load.model.clone()),
            column("Calls left", Kind::Number, |load| load.calls.to_string()),
            column("Tokens in", Kind::Number, |load| load.input_tokens.to_string()),
            column("Tokens out", Kind::Number, |load| load.output_tokens.to_string()),
            column("Cost", Kind::Headline, |load| dollars(load.cost_usd)),
        ];
        let mut document = Document::default();
        document.table("", 2, columns);
        writeln!(f, "{}\n", document.for_terminal())?;
        match self.cost_usd {
            Some(_) => write!(f, "Estimated cost: {}", dollars(self.cost_usd))?,
            None => write!(f, "For an estimated cost, give each model's price with `--price ID=IN,OUT`")?,
        }
        write!(f, ".\nThis assumes one call a review and one a judgement, each with a reply of {REPLY} tokens.")
    }
}
