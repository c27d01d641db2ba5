//! `reviewbox adjudicate`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Exit;
use crate::engine::adjudicate::agreed::Rule;
use crate::engine::adjudicate::{self, Revision, sheet};
use crate::engine::open::Opener;
use crate::front::terminal;
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::storage::dataset::DatasetSpec;
use crate::values::identity::Identity;
use crate::values::words::{count, plain, some_of};

#[derive(clap::Args)]
#[command(override_usage = "reviewbox adjudicate RUN... [--sheet FILE]
       reviewbox adjudicate --decisions FILE --dataset NAME|DIR --out DIR")]
pub struct Args {
    /// Run folders or single entries, all on one dataset
    #[arg(value_name = "RUN", required_unless_present = "decisions")]
    runs: Vec<PathBuf>,
    /// The sheet to write, as CSV
    #[arg(long, value_name = "FILE", default_value = "adjudication.csv")]
    sheet: PathBuf,
    /// How many reviewers must have raised an issue
    #[arg(long, value_name = "N", default_value = "2")]
    min_reviewers: NonZeroUsize,
    /// The cosine from which two issues are the same [default: 0.65, or 0.45 with the lexical embedder]
    #[arg(long, value_name = "COSINE", value_parser = cosine)]
    min_likeness: Option<f32>,
    /// The embedder that compares issues
    #[arg(long, value_name = "mpnet|lexical|DIR", default_value = "mpnet")]
    embedder: String,
    /// The sheet with its `decision` column filled in
    #[arg(long, value_name = "FILE", requires_all = ["dataset", "out"], conflicts_with_all = ["runs", "sheet"], help_heading = APPLYING)]
    decisions: Option<PathBuf>,
    /// The dataset that the entries were run on. It is only read
    #[arg(long, value_name = "NAME|DIR", requires = "decisions", conflicts_with = "runs", help_heading = APPLYING)]
    dataset: Option<PathBuf>,
    /// The folder of its new version
    #[arg(long, value_name = "DIR", requires = "decisions", conflicts_with = "runs", help_heading = APPLYING)]
    out: Option<PathBuf>,
}

const APPLYING: &str = "Making the new version";

pub async fn execute(args: Args) -> Result<Exit> {
    match (&args.decisions, &args.dataset, &args.out) {
        (Some(decisions), Some(dataset), Some(out)) => apply(decisions, dataset, out).await,
        _ => propose(args).await,
    }
}

async fn propose(args: Args) -> Result<Exit> {
    let mut opener = Opener::new(None);
    let results = opener.all(&args.runs).await?;
    let usual = if args.embedder == "lexical" { 0.45 } else { 0.65 };
    let rule = Rule { least_reviewers: args.min_reviewers.get(), least_likeness: args.min_likeness.unwrap_or(usual) };
    let rows = sheet::write(&results, &Embedder::open(&args.embedder).await?, rule, &args.sheet).await?;
    let path = args.sheet.display();
    terminal::note(match rows {
        0 => format!(
            "no unmatched issue was raised by {}, so no sheet was written",
            count(rule.least_reviewers, "reviewer")
        ),
        _ => format!(
            "wrote {} to {path}; fill in `decision` with {}\n\
             next: reviewbox adjudicate --decisions {path} --dataset DIR --out NEW_DIR",
            count(rows, "issue"),
            sheet::CHOICES
        ),
    });
    let unfinished: usize = results.iter().map(|entry| entry.unfinished()).sum();
    if unfinished > 0 {
        terminal::warn(format!("left out {}", count(unfinished, "unfinished record")));
    }
    Ok(Exit::complete_if(opener.found_whole(&results)))
}

async fn apply(decisions: &Path, dataset: &Path, out: &Path) -> Result<Exit> {
    let dataset = catalog::open(&DatasetSpec::named(dataset)).await?;
    let Revision { parent, dataset, expected, optional, wrong, skipped, no_longer_clean, .. } =
        adjudicate::apply(&dataset, decisions, out)?;
    let named = |dataset: Identity| format!("{} (digest {})", dataset.name, dataset.digest.short());
    let mut facts = vec![
        ("dataset", named(dataset)),
        ("made from", named(parent)),
        ("added", format!("{expected} expected, {optional} optional, {wrong} known to be wrong")),
        ("skipped", count(skipped, "row")),
    ];
    facts.extend((!no_longer_clean.is_empty()).then(|| ("not clean", some_of(&no_longer_clean))));
    terminal::output(plain(&terminal::facts(facts)))?;
    terminal::note(format!(
        "next: run the same entries with `--dataset {} --replace`, which reuses their reviews",
        out.display()
    ));
    Ok(Exit::Complete)
}

fn cosine(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("expected a number from 0 to 1")
}
