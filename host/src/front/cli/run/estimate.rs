//! An estimate as a table.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use crate::engine::run::estimate::{Estimate, REPLY};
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
        let dollars = |cost: Option<f64>| {
            cost.map_or("no price".to_owned(), |cost| format!("${cost:.*}", if cost < 1.0 { 4 } else { 2 }))
        };
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header([
            "Role",
            "Model",
            "Calls left",
            "Tokens in",
            "Tokens out",
            "Cost",
        ]);
        for load in &self.models {
            let [calls, input, output] =
                [load.calls, load.input_tokens, load.output_tokens].map(|number| number.to_string());
            table.add_row([
                plain(&format!("{} {}", load.role, load.plugin)),
                plain(&load.model),
                calls,
                input,
                output,
                dollars(load.cost_usd),
            ]);
        }
        table.column_iter_mut().skip(2).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        writeln!(f, "{}\n", table.trim_fmt())?;
        match self.cost_usd {
            Some(_) => write!(f, "Estimated cost: {}", dollars(self.cost_usd))?,
            None => write!(f, "For an estimated cost, give each model's price with `--price ID=IN,OUT`")?,
        }
        write!(f, ".\nThis assumes one call a review and one a judgement, each with a reply of {REPLY} tokens.")
    }
}
