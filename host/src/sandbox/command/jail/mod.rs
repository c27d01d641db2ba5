//! One program under bubblewrap.
//!
//! A [`Jail`] makes a [`Cell`] for each record, from `mounts` and a `seccomp` filter. The `relay`
//! prepares it from the inside, and `gauge` reads what it uses.

mod gauge;
pub mod mounts;
pub mod relay;
mod seccomp;

use std::fs::Permissions;
use std::io::{PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use self::mounts::{Arguments, Relay, View};
use self::relay::{CHECKOUT, Handles, ORDERS, Orders, Program, SETUP};
use super::contract::HOME;
use crate::sandbox::limits::Limits;
use crate::values::words::{hinted, plain};

/// Ids that systems leave unused. Root's reviewers get one each, since the kernel's limit on processes
/// is per user and does not bind root.
const SPARE_USERS: std::ops::Range<u32> = 0x7000_0000..0x7ffe_0000;
/// Whom an ordinary user's reviewer sees itself as.
const USER: u32 = 1000;
/// A killed process may be stuck in the kernel, on a network file system say.
const LONGEST_DEATH: Duration = Duration::from_secs(10);

const HOW_TO_INSTALL: &str = "install bubblewrap 0.8 or later (0.11 for an image), with `apt install bubblewrap`, \
    `dnf install bubblewrap` or `conda install -c conda-forge bubblewrap`";
const HOW_TO_ALLOW: &str =
    "it needs user namespaces, which a container or AppArmor may forbid: see docs/reference/commands.md";

pub struct Jail {
    bubblewrap: PathBuf,
    view: View,
    relay: Relay,
    filter: Vec<u8>,
}

/// What goes into one cell. It is deleted before the reviewer starts, and takes the relay's mounts with it.
pub struct Staging {
    folder: TempDir,
    files: Arguments,
}

/// A sandbox whose reviewer is ready to start. Dropping it kills all that is in it.
pub struct Cell {
    pub bubblewrap: Bubblewrap,
    pub handles: Handles,
    /// Standard output and error together.
    pub output: PipeReader,
    relay: UnixStream,
}

pub struct Bubblewrap(pub Child);

/// Whether this is the machine's own root, and not that of a container's user namespace.
pub fn is_root() -> bool {
    let has_all_users = || std::fs::read_to_string("/proc/self/uid_map").map_or(true, |map| map.contains("4294967295"));
    rustix::process::geteuid().is_root() && has_all_users()
}

pub fn find_bubblewrap() -> Result<PathBuf> {
    let missing = || anyhow!("a command runs only inside bubblewrap, and `bwrap` is not on the PATH");
    which::which("bwrap").map_err(|_| hinted(missing(), HOW_TO_INSTALL))
}

impl Staging {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("reviewbox-").permissions(Permissions::from_mode(0o700)).tempdir();
        let staging = Self { folder: folder.context("cannot make a temporary folder")?, files: Arguments::default() };
        fs_err::create_dir(staging.checkout())?;
        Ok(staging)
    }

    pub fn checkout(&self) -> PathBuf {
        self.folder.path().join(CHECKOUT)
    }

    /// Adds a read-only file.
    pub fn add(&mut self, inside: &str, content: &str) -> Result<()> {
        let outside = self.folder.path().join(inside.replace('/', "-"));
        fs_err::write(&outside, content)?;
        fs_err::set_permissions(&outside, Permissions::from_mode(0o644))?;
        self.files.show(outside, inside);
        Ok(())
    }
}

impl Jail {
    pub fn new(bubblewrap: PathBuf, view: View) -> Result<Self> {
        Ok(Self { bubblewrap, view, relay: Relay::find()?, filter: seccomp::filter()? })
    }

    /// The cell dies with the calling thread.
    pub fn prepare(&self, mut staging: Staging, program: Program, limits: &Limits) -> Result<Cell> {
        let user = is_root().then(|| rand::random_range(SPARE_USERS));
        let id = user.unwrap_or(USER);
        let home = program.env.get("HOME").map_or(HOME, String::as_str);
        staging.add("/etc/passwd", &format!("root:x:0:0::/root:/bin/sh\nreviewer:x:{id}:{id}::{home}:/bin/sh\n"))?;
        staging.add("/etc/group", &format!("root:x:0:\nreviewer:x:{id}:\n"))?;
        staging.add("/etc/hosts", "127.0.0.1 localhost reviewbox\n")?;
        let orders = Orders {
            program,
            user,
            granted: self.view.granted.clone(),
            scratch: self.view.scratch(),
            max_processes: limits.max_processes.saturating_add(2),
            max_file_size: limits.max_scratch,
        };
        let setup = staging.folder.path();
        fs_err::write(setup.join(ORDERS), serde_json::to_vec(&orders)?)?;
        fs_err::write(setup.join("filter"), &self.filter)?;

        let arguments = self.arguments(setup, staging.files, user.is_some(), limits)?;
        let (relay, relays_end) = UnixStream::pair()?;
        let (mut output, outputs_end) = std::io::pipe()?;
        // Its own group keeps Ctrl-C from it, which would look like the reviewer's crash.
        let bubblewrap = std::os::unix::process::CommandExt::process_group(&mut Command::new(&self.bubblewrap), 0)
            .args(arguments.0)
            .env_clear()
            .stdin(std::fs::File::open(setup.join("filter"))?)
            .stdout(OwnedFd::from(relays_end))
            .stderr(outputs_end)
            .spawn();
        let bubblewrap = Bubblewrap(bubblewrap.context("cannot start bubblewrap")?);
        let Some(handles) = relay::receive(&relay)? else {
            drop(bubblewrap);
            let mut complaint = Vec::new();
            output.read_to_end(&mut complaint)?;
            return Err(explain(&plain(&String::from_utf8_lossy(&complaint))));
        };
        staging.folder.close().context("cannot remove a temporary folder")?;
        Ok(Cell { bubblewrap, handles, output, relay })
    }

    fn arguments(&self, setup: &Path, files: Arguments, as_root: bool, limits: &Limits) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        arguments.add(["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]);
        arguments.add(["--die-with-parent", "--new-session", "--hostname", "reviewbox", "--seccomp", "0"]);
        arguments.add(["--cap-drop", "ALL", "--chdir", "/"]);
        if as_root {
            // The relay gives these up with root itself.
            arguments.add(["--cap-add", "CAP_CHOWN", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETUID"]);
        } else {
            arguments.add(["--unshare-user", "--uid", &USER.to_string(), "--gid", &USER.to_string()]);
        }
        self.view.mount(&mut arguments, limits.max_scratch)?;
        arguments.add(files.0);
        arguments.show(setup, SETUP);
        let relay = self.relay.mount(&mut arguments, setup)?;
        if self.view.image.is_none() {
            arguments.add(["--remount-ro", "/"]);
        }
        arguments.add(relay);
        Ok(arguments)
    }
}

/// From what bubblewrap or the relay printed.
fn explain(complaint: &str) -> anyhow::Error {
    let complaint = complaint.trim();
    if let Some(relays) = complaint.strip_prefix("error: ") {
        let (cause, advice) = relays.split_once("hint: ").map_or((relays, None), |(cause, it)| (cause, Some(it)));
        let error = anyhow!("{}", cause.trim());
        return if let Some(advice) = advice { hinted(error, advice) } else { error };
    }
    let advice = if complaint.contains("Unknown option") { HOW_TO_INSTALL } else { HOW_TO_ALLOW };
    hinted(anyhow!("bubblewrap cannot make a sandbox here: {complaint}"), advice)
}

impl Cell {
    pub fn start(&mut self) -> std::io::Result<()> {
        self.relay.write_all(&[0])
    }

    /// Kills whatever still runs, and returns once it is gone.
    pub fn clear(&mut self) {
        self.bubblewrap.kill();
        let killed = Instant::now();
        while !self.handles.processes().is_empty() && killed.elapsed() < LONGEST_DEATH {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Bubblewrap {
    /// The sandbox's first process dies with it, and the kernel then kills the rest.
    fn kill(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Drop for Bubblewrap {
    fn drop(&mut self) {
        self.kill();
    }
}
