//! Reading and writing reviewbox's own files. What people save or type goes through `input`.

mod durable;
mod lock;
mod resolve;
mod tree;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

pub use self::durable::*;
pub use self::lock::*;
pub use self::resolve::resolve;
pub use self::tree::*;
use crate::values::digest::Digest;

/// Begins the name of a file that is still being written, or a folder that is being removed.
pub const PARTIAL_PREFIX: &str = ".partial-";
const LARGEST_FILE: u64 = 2 << 30;

/// A file is missing or its bytes are wrong, so making it again helps. No other failure to read says that.
#[derive(Debug, thiserror::Error)]
#[error("{} {what}", path.display())]
pub struct Flaw {
    path: PathBuf,
    what: String,
}

impl Flaw {
    pub fn of(path: &Path, what: impl Into<String>) -> anyhow::Error {
        Self { path: path.to_owned(), what: what.into() }.into()
    }
}

/// None for a [`Flaw`], which is named in a warning that ends with `remedy`.
pub fn unless_flawed<T>(result: Result<T>, remedy: &str) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Flaw>() => {
            tracing::warn!("{error:#}; {remedy}");
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Writes the file whole and then renames it into place, so no reader sees half of it.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// As [`write`], for content that is too large to hold in memory.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = parent(path);
        // `make_in` keeps the user's usual permissions, where `tempfile_in` would narrow them.
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix(PARTIAL_PREFIX);
        let create = || builder.make_in(folder, |name| patiently(|| File::create_new(name)));
        let mut file = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
        fill(file.as_file_mut())?;
        file.persist(path).map_err(|failed| failed.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// Waits out a shortage of file descriptors, which passes as calls in flight end.
fn patiently<T>(open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    /// ENFILE and EMFILE, which every Unix numbers alike.
    const SHORTAGE: [i32; 2] = [23, 24];
    const PATIENCE: Duration = Duration::from_secs(900);
    let started = Instant::now();
    loop {
        match open() {
            Err(error)
                if cfg!(unix)
                    && error.raw_os_error().is_some_and(|code| SHORTAGE.contains(&code))
                    && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            other => return other,
        }
    }
}

pub fn json_bytes(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, json_bytes(value)?)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_json_if_present(path)?.ok_or_else(|| Flaw::of(path, "is missing"))
}

pub fn read_json_if_present<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes);
    read_if_present(path)?.map(parse).transpose().map_err(|error| Flaw::of(path, format!("is damaged: {error}")))
}

/// Reads only a plain file, since a link could lead anywhere and a pipe may never end.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut options = File::options();
    options.read(true);
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    let file = match patiently(|| options.open(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return check_plain(path).and(Err(error).context(format!("cannot read {}", path.display()))),
        Ok(file) => fs::File::from_parts(file, path),
    };
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "{} is not a plain file", path.display());
    ensure!(metadata.len() <= LARGEST_FILE, "{} is over the limit of {} GiB", path.display(), LARGEST_FILE >> 30);
    // Behind `take` the size is hidden, and a small file would take ten reads.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(LARGEST_FILE).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// For a file that may be too large to hold in memory.
pub fn read_in_pieces(path: &Path, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, fs::File::open(path)?);
    while let piece @ [_, ..] = reader.fill_buf()? {
        take(piece);
        let length = piece.len();
        reader.consume(length);
    }
    Ok(())
}

pub fn digest(path: &Path) -> io::Result<Digest> {
    let mut hasher = Sha256::new();
    read_in_pieces(path, |bytes| hasher.update(bytes))?;
    Ok(hasher.into())
}

/// A file name for any text: it stays in its folder and is valid on every system. Text that needs
/// a change gets a digest too, so two texts never share a name, letter case aside.
pub fn safe_name(text: &str) -> String {
    const LONGEST: usize = 100;
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-@+".contains(c);
    let name: String = text.chars().map(|c| if allowed(c) { c } else { '-' }).take(LONGEST).collect();
    let name = name.trim_matches('.');
    if name == text && !name.is_empty() { name.to_owned() } else { format!("{name}-{}", Digest::of(text).short()) }
}
