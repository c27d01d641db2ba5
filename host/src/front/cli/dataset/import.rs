//! `reviewbox dataset import`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::engine::import::{self, PUBLISHED};
use crate::front::cli::Exit;
use crate::front::flags::sources::{SourceArgs, existing_folder};
use crate::front::terminal;
use crate::services::catalog::benchmark::{Pinned, Unreachable};
use crate::services::catalog::import::{Record, Source};
use crate::values::words::{count, hinted, plain};

#[derive(clap::Args)]
pub struct Args {
    /// The benchmark's own folder, or its name to download it: martian, reviewbench, aacr-bench or bc-bench
    #[arg(value_name = "DIR|NAME")]
    benchmark: PathBuf,
    /// The dataset's folder. The same command tries again for the tasks that were left out
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    sources: SourceArgs,
    /// Take diffs from this folder's TASK_ID.diff files, where there are any
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    diffs: Option<PathBuf>,
    /// Print the import's record, import.json
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let source = Pinned::named(&args.benchmark)?.map_or(Source::Folder(args.benchmark), Source::Pinned);
    let record = match import::import(&source, &args.out, &args.sources.into(), args.diffs).await {
        Ok(record) => record,
        Err(error) => return failure(error),
    };
    if args.json {
        terminal::output_json(&record)?;
    } else {
        terminal::output(plain(&describe(&record)))?;
    }
    let exit = conclude(&record);
    if record.tasks > 0 {
        advise(&record, &args.out);
    }
    Ok(exit)
}

/// A download that fails leaves the work incomplete. Any other error is one of the input.
pub fn failure(error: anyhow::Error) -> Result<Exit> {
    if !error.is::<Unreachable>() {
        return Err(error);
    }
    terminal::error(&error);
    Ok(Exit::Incomplete)
}

/// Names each task that was left out.
pub fn conclude(record: &Record) -> Exit {
    for (id, cause) in &record.left_out {
        terminal::warn(format!("left out {id}: {cause}"));
    }
    if !record.left_out.is_empty() {
        let nothing = if record.tasks == 0 { ", so nothing was written" } else { "" };
        let error = anyhow::anyhow!("no diff could be had for {}{nothing}", count(record.left_out.len(), "task"));
        let advice = "the same command tries again; `--repos DIR` names your clones, and `dataset import --diffs DIR` your diffs";
        terminal::error(&hinted(error, advice));
    }
    Exit::complete_if(record.left_out.is_empty())
}

fn describe(record: &Record) -> String {
    let Record { tasks, clean_tasks, expected_comments, optional_comments, wrong_comments, .. } = record;
    let commit = record.commit.as_ref().map(|commit| format!(" at {commit}")).unwrap_or_default();
    let facts = [
        ("benchmark", record.title.clone()),
        ("source", format!("{}{commit}", record.url)),
        ("licence", record.licence.clone()),
        ("credit", record.credit.clone()),
        ("tasks", format!("{tasks}, {clean_tasks} clean, {} left out", record.left_out.len())),
        (
            "comments",
            format!("{expected_comments} expected, {optional_comments} optional, {wrong_comments} known to be wrong"),
        ),
        ("reviews", record.reviews.len().to_string()),
    ];
    terminal::facts(facts)
}

fn advise(record: &Record, out: &Path) {
    let (published, out) = (out.join(PUBLISHED), out.display());
    let mut advice = format!("wrote {} to {out}\nnext: reviewbox run --dataset {out}", count(record.tasks, "task"));
    if let Some(first) = record.reviews.iter().min_by_key(|path| path.matches('/').count()) {
        advice += &format!(
            "\n      reviewbox run --dataset {out} --reviews {out}/{first}\n      reviewbox report {}",
            published.display()
        );
    }
    terminal::note(advice);
}
