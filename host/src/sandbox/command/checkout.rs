//! A git repository with two made-up commits, and no other history.
//!
//! The base is the head with the diff's files as they were, so `git diff BASE...HEAD` shows the task's
//! change even where its real base has moved on.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use reviewbox_sdk::diff::Diff;

use super::contract::Commits;
use crate::sandbox::Change;
use crate::services::source::{ReadError, Revision, git};

const BASE: &str = "refs/heads/main";
const HEAD: &str = "refs/heads/change";
const COMMITTER: &str = "committer Author <author@example.invalid> 946684800 +0000";

pub fn write(change: &Change, folder: &Path) -> Result<Commits> {
    let git = |arguments: &[&str]| {
        let mut git: Command = git::command();
        // The operator's filters, hooks and templates have no part in it.
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env_remove("GIT_DEFAULT_HASH");
        git.args(["-c", "core.compression=1", "-c", "core.logAllRefUpdates=false", "-c", "fastimport.unpackLimit=0"]);
        git.current_dir(folder).args(arguments);
        git
    };
    git::output(&mut git(&["init", "--quiet", "--template=", "--initial-branch=change"]))?;

    let mut complaints = tempfile::tempfile()?;
    let mut import = git(&["fast-import", "--quiet"]);
    let mut import = git::spawn(import.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(complaints.try_clone()?))?;
    let written = write_commits(change, &mut BufWriter::new(import.0.stdin.take().context("git has no input")?));
    let ids = io::read_to_string(import.0.stdout.take().context("git has no output")?)?;
    let is_imported = import.0.wait()?.success();
    written?;
    ensure!(is_imported, "{}", git::complaint(&mut complaints));

    git::output(&mut git(&["read-tree", "--reset", "-u", "HEAD"]))?;
    let (base, head) = ids.trim().split_once('\n').context("git named no commits")?;
    Ok(Commits { base: base.to_owned(), head: head.to_owned() })
}

fn write_commits(change: &Change, stream: &mut impl Write) -> Result<()> {
    let diff = Diff::parse(&change.pull_request.diff);
    let changed: BTreeSet<&str> =
        diff.files.iter().flat_map(|file| [&file.old_path, &file.new_path]).filter_map(Option::as_deref).collect();
    let add = |stream: &mut dyn Write, at: Revision, is_changed: bool| {
        let wanted = |path: &str| changed.contains(path) == is_changed;
        let added = change.sources.each_file(at, wanted, |path, bytes| {
            writeln!(stream, "M 644 inline {}\ndata {}", quoted(path), bytes.len())?;
            stream.write_all(bytes)
        });
        match added {
            Ok(()) => Ok(()),
            Err(ReadError::Unavailable(cause) | ReadError::Other(cause)) => bail!(cause),
            Err(other) => bail!("cannot read the task's files: {other:?}"),
        }
    };

    writeln!(stream, "commit {BASE}\nmark :1\n{COMMITTER}\ndata 5\nBase")?;
    add(stream, Revision::Head, false)?;
    add(stream, Revision::Base, true)?;
    let message = format!("{}\n", change.pull_request.title.replace('\0', ""));
    writeln!(stream, "\ncommit {HEAD}\nmark :2\n{COMMITTER}\ndata {}\n{message}from :1", message.len())?;
    // Git refuses a path such as `a//b`, which no tree has anyway.
    for path in changed.iter().filter(|path| !path.contains('\0') && !path.split('/').any(str::is_empty)) {
        writeln!(stream, "D {}", quoted(path))?;
    }
    add(stream, Revision::Head, true)?;
    writeln!(stream, "\nget-mark :1\nget-mark :2")?;
    Ok(stream.flush()?)
}

fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
