//! `reviewbox dataset build`.

use std::path::Path;

use anyhow::Result;

use super::Exit;
use crate::engine::build::ledger::{Ledger, Reason};
use crate::engine::build::{self, Outage, bots};
use crate::front::flags::build::BuildArgs;
use crate::front::terminal;
use crate::values::words::{count, hinted, plain};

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
        terminal::output(plain(&format!("{}\n\n{}", repositories(&ledger), funnel(&ledger))))?;
    }
    advise(&ledger, &out);
    Ok(Exit::complete_if(ledger.complete && ledger.tasks > 0))
}

fn repositories(ledger: &Ledger) -> String {
    let width =
        ledger.repositories.iter().map(|outcome| outcome.repo.len()).fold("repository".len(), usize::max).min(200);
    let mut lines = vec![format!("{:width$}    RQS  tasks", "repository")];
    for outcome in &ledger.repositories {
        let rqs = outcome.rqs.map_or("-".to_owned(), |rqs| format!("{rqs:.1}"));
        let dropped = outcome.dropped.as_ref().map(|dropped| format!("  {dropped}")).unwrap_or_default();
        lines.push(format!("{:width$}  {rqs:>5}  {:>5}{dropped}", outcome.repo, outcome.tasks()));
    }
    lines.join("\n")
}

fn funnel(ledger: &Ledger) -> String {
    let line = |filter: &str, dropped: &str, left: &str| format!("{filter:32}{dropped:>8}{left:>7}");
    let mut left = ledger.tasks + ledger.funnel.values().sum::<usize>();
    let mut lines = vec![line("pull requests", "dropped", "left"), line("closed", "", &left.to_string())];
    for (reason, dropped) in &ledger.funnel {
        left -= dropped;
        lines.push(line(reason.describe(), &dropped.to_string(), &left.to_string()));
    }
    lines.join("\n")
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
