//! `reviewbox show`: a task's records in full.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::Exit;
use crate::front::flags::output::ReferenceArgs;
use crate::front::terminal;
use crate::report::results::{Results, Row, without_judge};
use crate::report::show::Shown;
use crate::values::words::{count, hinted, some_of};

#[derive(clap::Args)]
pub struct Args {
    /// A run folder, or one of its entries
    run: PathBuf,
    /// The task's id
    task: String,
    /// Only this entry, with or without its judge in the name
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Only this context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Only this repeat, counted from 1
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
    /// Print every call whole
    #[arg(long)]
    full: bool,
    /// Print the records as JSON, with every call whole
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reference: ReferenceArgs,
}

type Found<'a> = (&'a Results, &'a Row);

pub async fn execute(args: Args) -> Result<Exit> {
    let mut opener = args.reference.opener();
    let results = opener.all(&[args.run]).await?;
    let mut found: Vec<Found> =
        results.iter().flat_map(|entry| entry.rows.iter().map(move |row| (entry, row))).collect();
    keep(&mut found, "entry", args.entry, |(entry, _)| {
        vec![without_judge(&entry.name).to_owned(), entry.name.clone()]
    })?;
    keep(&mut found, "task", Some(args.task), |(_, row)| vec![row.task.clone()])?;
    keep(&mut found, "context", args.context, |(_, row)| vec![row.context.clone()])?;
    keep(&mut found, "repeat", args.repeat.map(|it| it.to_string()), |(_, row)| vec![row.repeat.to_string()])?;
    let records = found.iter().map(|(entry, row)| Shown::read(entry, row)).collect::<Result<Vec<_>>>()?;
    if args.json {
        terminal::output_json(&json!({"records": records}))?;
    } else {
        terminal::output(
            records.iter().map(|record| record.for_terminal(args.full)).collect::<Vec<_>>().join("\n\n\n"),
        )?;
    }
    if records.len() > 1 {
        terminal::note(format!(
            "{} fit; `--entry`, `--context` and `--repeat` choose one",
            count(records.len(), "record")
        ));
    }
    Ok(Exit::Complete)
}

/// Keeps the records that go by the `wanted` name: as it is spelt or, failing that, in any letter case.
fn keep(found: &mut Vec<Found>, what: &str, wanted: Option<String>, names: fn(&Found) -> Vec<String>) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    let all: BTreeSet<String> = found.iter().flat_map(names).collect();
    let Some(name) = all.get(&wanted).or_else(|| all.iter().find(|name| name.eq_ignore_ascii_case(&wanted))) else {
        let usual: BTreeSet<String> = found.iter().flat_map(|record| names(record).into_iter().take(1)).collect();
        let mut known = Vec::from_iter(usual);
        known.sort_by_key(|name| !name.contains(&wanted));
        let advice =
            if known.is_empty() { "nothing has been run yet".to_owned() } else { format!("try {}", some_of(&known)) };
        return Err(hinted(anyhow!("there is no record of the {what} {wanted}"), advice));
    };
    found.retain(|record| names(record).contains(name));
    Ok(())
}
