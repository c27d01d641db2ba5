//! `reviewbox score`: rescores stored verdicts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::Exit;
use crate::engine::rescore::Original;
use crate::front::flags::dataset::DatasetArgs;
use crate::front::flags::output::print_run;
use crate::report;
use crate::services::catalog;
use crate::services::embed::Embedder;
use crate::storage::files;
use crate::storage::folder::entry::Entry;
use crate::storage::folder::manifest::Manifest;
use crate::storage::folder::{self, RunFolder};
use crate::values::words::hinted;

#[derive(clap::Args)]
pub struct Args {
    /// Entries of reviewbox or of the reference harness, or runs that hold them
    #[arg(required = true, value_name = "ENTRY_DIR")]
    entries: Vec<PathBuf>,
    #[command(flatten)]
    dataset: DatasetArgs,
    /// The run folder to write the new entries to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What measures the similarity of two texts
    #[arg(long, value_name = "mpnet|lexical|DIR", default_value = "mpnet")]
    embedder: String,
    /// The new entry's name, when there is one [default: its folder's]
    #[arg(long)]
    name: Option<String>,
    /// Overwrite an entry of the same name that has other results
    #[arg(long)]
    replace: bool,
    /// Print summary.json in place of the tables
    #[arg(long)]
    json: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let originals = originals(&args)?;
    keep_apart(&originals, &args.out)?;
    let dataset = catalog::open(&args.dataset.clone().into()).await?;
    originals.iter().try_for_each(|original| original.check(&dataset))?;
    let embedder = Embedder::open(&args.embedder).await?;

    let run = RunFolder::lock(&args.out)?;
    for original in &originals {
        if let Some(old) = folder::occupant(&run.path.join(&original.name))?.filter(|_| !args.replace) {
            check_gives_way(&old, original, &original.manifest(dataset.identity(), embedder.identity()))?;
        }
    }
    // An entry is made out of sight, so a failure leaves an earlier one of its name as it was.
    let draft = run.path.join(format!("{}entry", files::PARTIAL_PREFIX));
    let mut unfinished = 0;
    for original in &originals {
        let outcome = original.rescore(&dataset, &embedder, &draft).await;
        unfinished += outcome.inspect_err(|_| drop(files::remove(&draft)))?.1;
        let place = run.path.join(&original.name);
        run.discard(&place)?;
        fs_err::rename(&draft, &place)?;
    }
    report::finish(&run.path)?;
    print_run(&run.path, args.json)?;
    Ok(Exit::complete_if(unfinished == 0))
}

fn originals(args: &Args) -> Result<Vec<Original>> {
    let mut originals: Vec<Original> = Vec::new();
    for path in &args.entries {
        for found in Original::find(path)? {
            match originals
                .iter()
                .find(|known| known.path == found.path || known.name.eq_ignore_ascii_case(&found.name))
            {
                None => originals.push(found),
                Some(known) if known.path == found.path => {}
                Some(known) => {
                    let error = anyhow!("{} and {} have the same name", known.path.display(), found.path.display());
                    return Err(hinted(error, "score them one at a time, each with its own `--name` or `--out`"));
                }
            }
        }
    }
    if let Some(name) = &args.name {
        ensure!(originals.len() == 1, "`--name` is for one entry, and there are {}", originals.len());
        ensure!(files::safe_name(name) == *name, "`--name` takes up to 100 letters, digits and `._-@+`, not {name:?}");
        originals[0].name.clone_from(name);
    }
    for name in originals.iter().map(|original| original.name.to_lowercase()) {
        if folder::is_reserved(&name) {
            return Err(hinted(anyhow!("a run keeps the name {name} for itself"), "choose another with `--name`"));
        }
    }
    Ok(originals)
}

/// Refuses to write in or over anything that is being read, even with `--replace`.
fn keep_apart(originals: &[Original], out: &Path) -> Result<()> {
    for place in originals.iter().map(|original| files::resolve(&out.join(&original.name))) {
        let place = place.with_context(|| format!("cannot write to {}", out.display()))?;
        if let Some(input) =
            originals.iter().find(|input| place.starts_with(&input.path) || input.path.starts_with(&place))
        {
            let error = anyhow!("writing to {} would change the input {}", out.display(), input.path.display());
            return Err(hinted(error, "choose another folder with `--out`, or another name with `--name`"));
        }
    }
    Ok(())
}

/// Only an earlier rescoring of the same entry gives way unasked.
fn check_gives_way(old: &Entry, original: &Original, manifest: &Manifest) -> Result<()> {
    let difference = match old.manifest.differences(manifest).join("; ") {
        differences if !differences.is_empty() => format!("was made differently: {differences}"),
        _ if original.would_lose_work_of(old, manifest)? => "has work that would be lost".to_owned(),
        _ => return Ok(()),
    };
    let error = anyhow!("{} exists, and {difference}", old.path.display());
    Err(hinted(error, "add `--name NAME` to keep both, or `--replace` to overwrite it"))
}
