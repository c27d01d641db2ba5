//! `reviewbox dataset pull`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::Exit;
use super::import::{conclude, failure};
use crate::engine;
use crate::front::flags::sources::SourceArgs;
use crate::front::terminal;
use crate::services::catalog;
use crate::services::catalog::benchmark::{BENCHMARKS, Pinned};
use crate::services::catalog::import::{self, Source};
use crate::services::catalog::public::{self, Download, Revision};
use crate::storage::dataset::DatasetSpec;
use crate::storage::files;
use crate::values::words::{count, hinted};

#[derive(clap::Args)]
pub struct Args {
    /// swe-prbench, martian, reviewbench, aacr-bench or bc-bench, at its pinned commit or another
    #[arg(value_name = "NAME[@COMMIT]", default_value = public::NAME)]
    name: PathBuf,
    /// Also copy the files to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

pub async fn execute(args: Args) -> Result<Exit> {
    if let Some(pinned) = Pinned::parse(&args.name)? {
        return pull_benchmark(pinned, args).await.or_else(failure);
    }
    let revision = Revision::named(&args.name)?.with_context(|| {
        let others: Vec<&str> = BENCHMARKS.iter().map(|benchmark| benchmark.name).collect();
        format!("only {}, {} can be pulled, not {}", public::NAME, others.join(", "), args.name.display())
    })?;
    let download = match revision.download().await {
        Ok(download) => download,
        Err(error) => {
            terminal::error(&error);
            return Ok(Exit::Incomplete);
        }
    };
    let dataset = catalog::open(&DatasetSpec::named(args.name)).await?;
    if let Some(out) = &args.out {
        copy(&download, out)?;
    }
    terminal::note(format!("{} has {}", public::NAME, count(dataset.tasks().len(), "task")));
    terminal::output(args.out.unwrap_or(download.folder).display())?;
    Ok(Exit::Complete)
}

async fn pull_benchmark(pinned: Pinned, args: Args) -> Result<Exit> {
    let sources = args.sources.into();
    let (folder, record) = match args.out {
        Some(out) => {
            let record = engine::import::import(&Source::Pinned(pinned), &out, &sources, None).await?;
            terminal::note(record.attribution());
            (out, record)
        }
        None => import::cached(&pinned, &sources, true).await?,
    };
    if record.tasks > 0 {
        terminal::note(format!("{} has {}", record.benchmark, count(record.tasks, "task")));
        terminal::output(folder.display())?;
    }
    Ok(conclude(&record))
}

fn copy(download: &Download, out: &Path) -> Result<()> {
    for file in &download.files {
        let (from, to) = (download.folder.join(&file.path), out.join(&file.path));
        let bytes = fs_err::read(&from)?;
        match fs_err::read(&to) {
            Ok(present) if present == bytes => {}
            Ok(_) => {
                return Err(hinted(
                    anyhow!("{} exists and differs", to.display()),
                    "choose another folder with `--out`",
                ));
            }
            Err(_) => files::write(&to, bytes)?,
        }
    }
    Ok(())
}
