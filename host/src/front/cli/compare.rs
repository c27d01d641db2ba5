//! `reviewbox compare`: the paired difference between entries or contexts.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::Exit;
use crate::front::flags::output::{MeasureArg, OutputArgs, ReferenceArgs};
use crate::front::terminal;
use crate::report::compare::{Comparisons, Gates, Side};
use crate::report::results::name_apart;
use crate::values::score::Measure;
use crate::values::words::hinted;

#[derive(clap::Args)]
pub struct Args {
    /// An entry's folder, or RUN/REVIEWER, with `:CONTEXT` after it for one of its contexts
    baseline: String,
    /// What to compare with the baseline, named in the same way
    #[arg(required = true, value_name = "CANDIDATE")]
    candidates: Vec<String>,
    /// The scores to compare
    #[arg(long, default_value = "strict", value_parser = ["strict", "paper"])]
    protocol: String,
    /// The figure that the verdict and the gates go by
    #[arg(
        long,
        alias = "rank-by",
        value_enum,
        default_value = "strict",
        ignore_case = true,
        conflicts_with = "protocol"
    )]
    measure: MeasureArg,
    /// Exit with 1 if a candidate is significantly worse than the baseline
    #[arg(long)]
    fail_if_worse: bool,
    /// Exit with 1 if a candidate's score is below this, from 0 to 1
    #[arg(long, value_name = "SCORE", value_parser = score)]
    min_score: Option<f64>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reference: ReferenceArgs,
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("a score is a number from 0 to 1")
}

pub async fn execute(args: Args) -> Result<Exit> {
    let measure = if args.protocol == "paper" { Measure::Paper } else { args.measure.into() };
    let mut opener = args.reference.opener();
    let (mut entries, mut contexts) = (Vec::new(), Vec::new());
    for name in [&args.baseline].into_iter().chain(&args.candidates) {
        let (path, context) = split_context(name);
        let entry = opener.one(path).await?;
        if entry.paper_only && measure != Measure::Paper {
            let error = anyhow!("{} is the reference harness's, which keeps no strict scores", path.display());
            return Err(hinted(error, "add `--dataset DIR` to rescore it, or `--protocol paper`"));
        }
        entries.push(entry);
        contexts.push(context.map(str::to_owned));
    }
    name_apart(&mut entries);
    let sides = entries.into_iter().zip(contexts).map(|(entry, context)| Side::new(entry, context));
    let sides = sides.collect::<Result<Vec<_>>>()?;
    let gates = Gates { fail_if_worse: args.fail_if_worse, min_score: args.min_score };
    let comparisons = Comparisons::new(&sides[0], &sides[1..], measure, &gates, args.output.ground_truth())?;
    args.output.print(&comparisons)?;
    for gate in comparisons.gates.iter().filter(|gate| !gate.passed) {
        terminal::error(&anyhow!(gate.sentence()));
    }
    Ok(Exit::complete_if(!opener.met_damage && comparisons.passed()))
}

/// A colon that is part of a path, as after a drive's letter, names no context.
fn split_context(name: &str) -> (&Path, Option<&str>) {
    match name.rsplit_once(':') {
        Some((path, context)) if !Path::new(name).exists() && !context.contains(['/', '\\']) => {
            (Path::new(path), Some(context))
        }
        _ => (Path::new(name), None),
    }
}
