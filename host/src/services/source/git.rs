//! Git as a child process. Only plumbing is run, which starts no hook, filter or pager.

use std::cell::Cell;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::tree::File;
use crate::values::words::hinted;

/// Git, with no prompt and no network, whatever repository reviewbox itself was started in.
pub fn command() -> Command {
    let mut git = Command::new("git");
    for name in ["DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE", "SHALLOW_FILE"] {
        git.env_remove(format!("GIT_{name}"));
    }
    git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
    // A partial clone would otherwise fetch what it lacks, even under `--no-fetch`.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    git.args(["-c", "core.fsmonitor=false"]).stdin(Stdio::null());
    git
}

pub fn spawn(git: &mut Command) -> Result<Running> {
    git.spawn().map(Running).map_err(|error| match error.kind() {
        ErrorKind::NotFound => hinted(anyhow!("git is not installed"), "install git"),
        _ => anyhow!(error).context("cannot start git"),
    })
}

/// What the command prints, or what it complains of.
pub fn output(git: &mut Command) -> Result<Vec<u8>> {
    let mut complaints = tempfile::tempfile()?;
    let mut running = spawn(git.stdout(Stdio::piped()).stderr(complaints.try_clone()?))?;
    let mut printed = Vec::new();
    running.0.stdout.take().expect("piped above").read_to_end(&mut printed)?;
    ensure!(running.0.wait()?.success(), "{}", complaint(&mut complaints));
    Ok(printed)
}

/// The line of git's standard error that says why it gave up.
pub fn complaint(stderr: &mut std::fs::File) -> String {
    let mut bytes = Vec::new();
    let _ = std::io::Seek::rewind(stderr).and_then(|()| stderr.take(1 << 16).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    let reason = text.lines().find_map(|line| line.strip_prefix("fatal: ").or(line.strip_prefix("error: ")));
    reason.or(text.lines().next_back()).unwrap_or("git failed").to_owned()
}

/// A child that ends when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Repository {
    pub git_dir: PathBuf,
}

impl Repository {
    /// The clone or bare repository at exactly this folder, never one above it.
    pub fn at(folder: &Path) -> Option<Self> {
        let bare = || (folder.join("HEAD").is_file() && folder.join("objects").is_dir()).then(|| folder.to_owned());
        Some(folder.join(".git")).filter(|inner| inner.exists()).or_else(bare).map(|git_dir| Self { git_dir })
    }

    pub fn git(&self) -> Command {
        let mut git = command();
        git.arg("--git-dir").arg(&self.git_dir);
        git
    }

    /// The id of the commit that `revision` names, if the repository has it.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let mut git = self.git();
        git.args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let mut running = spawn(git.stdout(Stdio::piped()).stderr(Stdio::null()))?;
        let id = std::io::read_to_string(running.0.stdout.take().expect("piped above"))?;
        Ok(running.0.wait()?.success().then(|| id.trim().to_owned()))
    }

    /// Up to `most` regular files of a commit: no links and no submodules.
    pub fn files(&self, commit: &str, most: usize) -> Result<Vec<File>> {
        let mut complaints = tempfile::tempfile()?;
        let mut git = self.git();
        git.args(["ls-tree", "-r", "-l", "-z", "--full-tree", commit]);
        let mut running = spawn(git.stdout(Stdio::piped()).stderr(complaints.try_clone()?))?;
        let mut files = Vec::new();
        for entry in BufReader::new(running.0.stdout.take().expect("piped above")).split(0) {
            files.extend(regular_file(&entry?));
            if files.len() == most {
                return Ok(files);
            }
        }
        let listed = running.0.wait()?.success();
        ensure!(listed, "cannot list {commit} in {}: {}", self.git_dir.display(), complaint(&mut complaints));
        Ok(files)
    }

    pub fn blobs(&self) -> Result<Blobs<'_>> {
        let mut git = self.git();
        git.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut running = spawn(&mut git)?;
        let requests = running.0.stdin.take().expect("piped above");
        let replies = BufReader::new(running.0.stdout.take().expect("piped above"));
        Ok(Blobs { repository: self, requests, replies, running })
    }
}

/// Reads `MODE TYPE ID SIZE\tPATH`.
fn regular_file(entry: &[u8]) -> Option<File> {
    let (fields, path) = str::from_utf8(entry).ok()?.split_once('\t')?;
    let [mode, _, blob, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    // A blob that the clone lacks has no size. It stays listed, so that reading it says what is wrong.
    mode.starts_with("100").then(|| File { path: path.into(), size: size.parse().unwrap_or(0), blob: blob.into() })
}

pub struct Blobs<'a> {
    repository: &'a Repository,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    running: Running,
}

thread_local! {
    static READING_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The processor time that git has spent on reading files for this thread, which the thread's own clock misses.
/// Only Linux tells it.
pub fn reading_time() -> Duration {
    READING_TIME.get()
}

impl Drop for Blobs<'_> {
    fn drop(&mut self) {
        let figures = fs_err::read_to_string(format!("/proc/{}/schedstat", self.running.0.id())).unwrap_or_default();
        let nanoseconds = figures.split(' ').next().and_then(|first| first.parse().ok()).unwrap_or(0);
        READING_TIME.set(READING_TIME.get() + Duration::from_nanos(nanoseconds));
    }
}

impl Blobs<'_> {
    pub fn read(&mut self, file: &File) -> Result<Vec<u8>> {
        self.exchange(file).map_err(|error| {
            let error = error.context(format!("cannot read {} from {}", file.path, self.repository.git_dir.display()));
            hinted(error, "use a whole clone, made without `--filter`")
        })
    }

    fn exchange(&mut self, file: &File) -> Result<Vec<u8>> {
        self.requests.write_all(format!("{}\n", file.blob).as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        ensure!(header.trim_end() == format!("{} blob {}", file.blob, file.size), "its content is missing");
        // A newline follows the content.
        let mut bytes = vec![0; usize::try_from(file.size)? + 1];
        self.replies.read_exact(&mut bytes).context("git stopped early")?;
        bytes.pop();
        Ok(bytes)
    }
}
