//! `reviewbox dataset build`.

use std::iter::once;
use std::path::Path;

use anyhow::Result;

use super::Exit;
use crate::engine::build::ledger::{Ledger, Reason};
use crate::engine::build::{self, Outage, bots};
use crate::front::flags::build::BuildArgs;
use crate::front::terminal;
use crate::report::document::{Column, Document, Kind, whole};
use crate::values::words::{count, hinted};

#[derive(clap::Args)]
pub struct Args {
    /// Print the build's record, build.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    build: BuildArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let out = args.build.out.clone();
    let ledger = match build::build(args.build.try_into()?).await {
        Err(error) if error.is::<Outage>() => {
            terminal::error(&hinted(error, "the same command resumes the build (leave out any `--refresh`)"));
            return Ok(Exit::Incomplete);
        }
        other => other?,
    };
    if args.json {
        terminal::output_json(&ledger)?;
    } else {
        terminal::output(tables(&ledger).for_terminal())?;
    }
    advise(&ledger, &out);
    Ok(Exit::complete_if(ledger.complete && ledger.tasks > 0))
}

fn tables(ledger: &Ledger) -> Document {
    let (repositories, funnel) = (&ledger.repositories, &ledger.funnel);
    let mut document = Document::default();
    let columns = vec![
        Column::new("Repository", Kind::Text, repositories.iter().map(|it| &it.repo)),
        Column::new("RQS", Kind::Number, repositories.iter().map(|it| whole(it.rqs.map(|rqs| format!("{rqs:.1}"))))),
        Column::new("Tasks", Kind::Headline, repositories.iter().map(|it| it.tasks().to_string())),
        Column::new("Dropped", Kind::Text, repositories.iter().map(|it| whole(it.dropped.as_ref()))),
    ];
    document.table("", 3, columns);
    let left_after = |filters: usize| ledger.tasks + funnel.values().skip(filters).sum::<usize>();
    let columns = vec![
        Column::new("Pull requests", Kind::Text, once("closed").chain(funnel.keys().map(|reason| reason.describe()))),
        Column::new("Dropped", Kind::Number, once(String::new()).chain(funnel.values().map(usize::to_string))),
        Column::new("Left", Kind::Number, (0..=funnel.len()).map(|filters| left_after(filters).to_string())),
    ];
    document.table("", 1, columns);
    document
}

fn advise(ledger: &Ledger, out: &Path) {
    let out = out.display();
    for outcome in &ledger.repositories {
        for pull in &outcome.pull_requests {
            if let Some(dropped) = pull.dropped.as_ref().filter(|dropped| dropped.reason == Reason::Unfinished) {
                terminal::warn(format!(
                    "{}#{} is {dropped}; the same command tries again",
                    outcome.repo, pull.pr_number
                ));
            }
        }
    }
    match &ledger.split {
        Some(split) => terminal::note(format!(
            "wrote {} and the split {split} to {out}; build.json there says why the rest were dropped\n\
             next: reviewbox run --dataset {out}",
            count(ledger.tasks, "task")
        )),
        None => terminal::warn("no pull request was kept, so no dataset was written; `--help` lists the thresholds"),
    }
    for bot in &ledger.bots {
        let [reviews, split] = bots::files_of(&bot.name);
        terminal::note(format!(
            "{} made {} on {}: reviewbox run --dataset {out} --reviews {out}/{reviews} --split {out}/{split}",
            bot.name,
            count(bot.issues, "comment"),
            count(bot.tasks, "task")
        ));
    }
    if !ledger.bots.is_empty() && ledger.funnel.contains_key(&Reason::TooManyAiComments) {
        terminal::warn("the pull requests on which bots said most were dropped; to score bots, add `--max-ai-share 1`");
    }
}
