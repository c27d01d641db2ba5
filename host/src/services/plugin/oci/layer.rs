//! Unpacks an image's layers, which are a stranger's archives, into one folder.
//!
//! A link on the way to a file is followed as if that folder were `/`, so nothing is written outside it.
//! Owners, set-id bits, attributes and devices are dropped. All may write to the rest, since the
//! reviewer runs as a user of the sandbox's choosing, on an overlay.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use tar::{Entry, EntryType};

use crate::storage::files;

const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";
/// The kernel's own limit.
const MOST_LINKS: usize = 40;
/// `tar` reads an entry's long name and attributes whole.
const LARGEST_HEADER: u64 = 1 << 20;
/// What even an empty file or a folder takes of a disk.
const BYTES_PER_ENTRY: u64 = 4096;

/// Bubblewrap mounts on these or in them, and would follow a link out of the image.
const REAL_FOLDERS: [&str; 3] = ["etc", "work", "tmp"];
/// The sandbox has its own. The loader would obey `ld.so.preload` before the limits are set.
const REMOVED: [&str; 12] = [
    ".reviewbox",
    "dev",
    "plugin",
    "proc",
    "etc/group",
    "etc/hosts",
    "etc/ld.so.preload",
    "etc/passwd",
    "work/home",
    "work/out",
    "work/pr",
    "work/repo",
];

pub struct Root {
    path: PathBuf,
    max_bytes: u64,
    bytes: u64,
    /// By the layer at hand, with the folders above. Its whiteouts hide only what is older.
    written: HashSet<PathBuf>,
}

impl Root {
    pub fn new(path: PathBuf, max_bytes: u64) -> Result<Self> {
        make_folder(&path)?;
        Ok(Self { path, max_bytes, bytes: 0, written: HashSet::new() })
    }

    pub fn apply(&mut self, media_type: &str, packed: File) -> Result<()> {
        let packed = BufReader::new(packed);
        let archive: Box<dyn Read> = match media_type.rsplit(['.', '+']).next() {
            Some("tar") => Box::new(packed),
            Some("gzip") => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Some("zstd") => Box::new(Zstd { packed, frame: FrameDecoder::new() }),
            _ => bail!("it has a layer of the unknown type {media_type:.100}"),
        };
        let allowance = Cell::new(LARGEST_HEADER);
        self.written.clear();
        for entry in tar::Archive::new(Rationed(archive, &allowance)).entries()? {
            let mut entry = entry.context("a layer is damaged")?;
            self.charge(entry.size())?;
            allowance.set(entry.size().saturating_add(LARGEST_HEADER));
            let name = entry.path()?.into_owned();
            self.add(&name, &mut entry).with_context(|| format!("cannot unpack {:.200}", name.to_string_lossy()))?;
            io::copy(&mut entry, &mut io::sink())?;
            allowance.set(LARGEST_HEADER);
        }
        Ok(())
    }

    fn charge(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes.max(BYTES_PER_ENTRY));
        let most = self.max_bytes;
        ensure!(self.bytes <= most, "it unpacks to over the limit of {most} bytes for an image (--max-image-size)");
        Ok(())
    }

    fn add(&mut self, name: &Path, entry: &mut Entry<impl Read>) -> Result<()> {
        let Some(path) = self.locate(name)? else { return Ok(()) };
        let folder = path.parent().unwrap_or(&self.path).to_owned();
        match name.file_name().and_then(|name| name.to_str()) {
            Some(OPAQUE) => return self.hide_under(&folder),
            Some(name) if name.starts_with(WHITEOUT) => {
                let hidden = &name[WHITEOUT.len()..];
                ensure!(!matches!(hidden, "" | "." | ".."), "it is not a valid whiteout");
                let hidden = folder.join(hidden);
                return if self.written.contains(&hidden) { Ok(()) } else { remove(&hidden) };
            }
            _ => {}
        }
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            self.charge(0)?;
            make_folder(folder)?;
        }
        let new: Vec<PathBuf> = path.ancestors().take_while(|it| !self.written.contains(*it)).map(Into::into).collect();
        self.written.extend(new);

        let kind = entry.header().entry_type();
        if kind.is_dir() {
            return make_folder(&path);
        }
        remove(&path)?;
        let target = || entry.link_name()?.map(|target| target.into_owned()).context("it is a link to nothing");
        match kind {
            EntryType::Symlink => fs_err::os::unix::fs::symlink(target()?, path)?,
            // This links the name itself, and follows no symbolic link there.
            EntryType::Link => fs_err::hard_link(self.locate(&target()?)?.context("it links a folder")?, path)?,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let mut file = fs_err::File::create_new(path)?.into_parts().0;
                io::copy(entry, &mut file)?;
                let is_program = entry.header().mode()? & 0o111 != 0;
                file.set_permissions(Permissions::from_mode(if is_program { 0o777 } else { 0o666 }))?;
                // Python compiles a module again if its time has changed.
                let time = Duration::from_secs(entry.header().mtime().unwrap_or(0));
                file.set_modified(UNIX_EPOCH.checked_add(time).unwrap_or(UNIX_EPOCH))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Where a name in the image is on the disk, with no link above its last part. None for a name such as `/`.
    fn locate(&self, name: &Path) -> Result<Option<PathBuf>> {
        let (Some(folder), Some(last)) = (name.parent(), name.file_name()) else { return Ok(None) };
        let mut inside = PathBuf::new();
        self.descend(&mut inside, folder, &mut 0)?;
        Ok(Some(self.path.join(inside).join(last)))
    }

    fn descend(&self, inside: &mut PathBuf, path: &Path, links: &mut usize) -> Result<()> {
        for part in path.components() {
            match part {
                Component::RootDir | Component::Prefix(_) => inside.clear(),
                Component::CurDir => {}
                Component::ParentDir => drop(inside.pop()),
                Component::Normal(name) => match self.path.join(&inside).join(name).read_link() {
                    Ok(target) => {
                        *links += 1;
                        ensure!(*links <= MOST_LINKS, "its path has a loop of links");
                        self.descend(inside, &target, links)?;
                    }
                    Err(_) => inside.push(name),
                },
            }
        }
        Ok(())
    }

    fn hide_under(&self, folder: &Path) -> Result<()> {
        for child in std::fs::read_dir(folder).into_iter().flatten() {
            let child = child?;
            if !self.written.contains(&child.path()) {
                remove(&child.path())?;
            } else if child.file_type()?.is_dir() {
                self.hide_under(&child.path())?;
            }
        }
        Ok(())
    }

    /// The text of /etc/passwd, if that is a plain file.
    pub fn users(&self) -> String {
        let is_plain = |file: &PathBuf| file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() < 1 << 20);
        let file = self.locate(Path::new("etc/passwd")).ok().flatten().filter(is_plain);
        file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
    }

    pub fn clear_for_sandbox(&self) -> Result<()> {
        REAL_FOLDERS.iter().try_for_each(|name| make_folder(&self.path.join(name)))?;
        REMOVED.iter().try_for_each(|name| remove(&self.path.join(name)))
    }
}

fn remove(path: &Path) -> Result<()> {
    if path.is_symlink() { Ok(fs_err::remove_file(path)?) } else { files::remove(path) }
}

/// Keeps a folder that is there, and replaces anything else.
fn make_folder(path: &Path) -> Result<()> {
    if path.is_symlink() || !path.is_dir() {
        remove(path)?;
        fs_err::create_dir(path)?;
        fs_err::set_permissions(path, Permissions::from_mode(0o777))?;
    }
    Ok(())
}

/// Reads no more than it is allowed.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(length as u64);
        self.1.set(left.ok_or_else(|| io::Error::other("an entry's header is over the limit of 1 MiB"))?);
        Ok(length)
    }
}

/// `ruzstd`'s own reader stops after one frame, and `zstd:chunked` layers have one for each file.
struct Zstd {
    packed: BufReader<File>,
    frame: FrameDecoder,
}

impl Read for Zstd {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let decoded = self.frame.decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1));
                decoded.map_err(io::Error::other)?;
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.packed) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length, ..
                    })) => {
                        self.packed.seek_relative(length.into())?;
                    }
                    begun => begun.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(buffer)
    }
}
