//! The first program in the sandbox: reviewbox itself, for what can only be done from inside.
//!
//! It fills the scratch space, opens the gateway's port and takes on the limits. It hands the host that
//! port and the folders to watch, over the socket that is its standard output. Then it becomes the reviewer.

use std::collections::BTreeMap;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use rustix::process::{Gid, Resource, Rlimit, Uid, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::sandbox::command::contract::{GATEWAY, HOME, OUT_FOLDER, REPO, WORK};
use crate::storage::files;
use crate::values::words::hinted;

/// Holds the relay and its orders, and is empty by the time that the reviewer starts.
pub const SETUP: &str = "/.reviewbox";
pub const ORDERS: &str = "orders.json";
pub const CHECKOUT: &str = "checkout";

const MOST_HANDLES: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    pub command: Vec<String>,
    /// Other programs that it runs, which must be there.
    pub helpers: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub program: Program,
    /// Whom to become, when reviewbox runs as root.
    pub user: Option<u32>,
    pub granted: Vec<PathBuf>,
    /// The top of each writable file system.
    pub scratch: Vec<PathBuf>,
    pub max_processes: u64,
    pub max_file_size: u64,
}

/// What the host holds of a sandbox. They stay good after it has ended.
pub struct Handles {
    pub gateway: TcpListener,
    pub processes: OwnedFd,
    pub work: OwnedFd,
    pub scratch: Vec<OwnedFd>,
}

pub fn serve() -> Result<()> {
    let orders: Orders = files::read_json(&Path::new(SETUP).join(ORDERS))?;
    close_inherited_files()?;
    fill_scratch(orders.user)?;
    let mut handles = vec![OwnedFd::from(TcpListener::bind(GATEWAY).context("cannot open the gateway's port")?)];
    for folder in [Path::new("/proc"), Path::new(WORK)].into_iter().chain(orders.scratch.iter().map(AsRef::as_ref)) {
        handles.push(fs_err::File::open(folder)?.into_parts().0.into());
    }
    confine(&orders)?;
    for path in &orders.granted {
        fs_err::File::open(path).map_err(|error| hinted(error, format!("run `chmod -R a+rX {}`", path.display())))?;
    }

    let Program { command, helpers, env, folder } = orders.program;
    let (name, arguments) = command.split_first().context("its command is empty")?;
    std::env::set_current_dir(&folder).with_context(|| format!("cannot enter {}", folder.display()))?;
    let program = find(name, &env, &folder)?;
    helpers.iter().try_for_each(|name| find(name, &env, &folder).map(drop))?;

    let mut host = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    send(&host, &handles)?;
    host.read_exact(&mut [0])?;
    let mut reviewer = Command::new(program);
    reviewer.arg0(name).args(arguments).env_clear().envs(env).stdin(Stdio::null()).stdout(io::stderr());
    Err(reviewer.exec()).with_context(|| format!("cannot start {name}"))
}

fn find(name: &str, env: &BTreeMap<String, String>, folder: &Path) -> Result<PathBuf> {
    let missing = |what: String| {
        let advice = "install it, and grant its folder with `--allow-path` unless that is under /usr";
        hinted(anyhow::anyhow!("there is no program {what} in the sandbox"), advice)
    };
    let program = which::which_in(name, env.get("PATH"), folder).map_err(|_| missing(format!("`{name}`")))?;
    // A virtual environment's scripts name a Python that may be outside it.
    let mut start = Vec::new();
    let _ = std::fs::File::open(&program).and_then(|file| file.take(256).read_to_end(&mut start));
    match String::from_utf8_lossy(&start).strip_prefix("#!").and_then(|line| line.split_whitespace().next()) {
        Some(interpreter) if !Path::new(interpreter).exists() => {
            let target = std::fs::read_link(interpreter).map(|to| format!(" (a link to {})", to.display()));
            Err(missing(format!("{interpreter}{}, which `{name}` needs,", target.unwrap_or_default())))
        }
        _ => Ok(program),
    }
}

/// Whoever started reviewbox may have left it a file, and bubblewrap passes those on.
#[expect(unsafe_code, reason = "an inherited file is known only by its number")]
fn close_inherited_files() -> Result<()> {
    for file in fs_err::read_dir("/proc/self/fd")? {
        if let Ok(number @ 3..) = file?.file_name().to_string_lossy().parse() {
            // SAFETY: the kernel has just listed it, and nothing closes a file meanwhile.
            fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, FdFlags::CLOEXEC)?;
        }
    }
    Ok(())
}

fn fill_scratch(user: Option<u32>) -> Result<()> {
    let checkout = Path::new(SETUP).join(CHECKOUT);
    for entry in WalkDir::new(&checkout) {
        let entry = entry?;
        let copy = Path::new(REPO).join(entry.path().strip_prefix(&checkout)?);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(copy)?;
        } else {
            let copied = fs_err::copy(entry.path(), copy);
            copied.map_err(|error| hinted(error, "the checkout must fit in `--max-scratch`"))?;
        }
    }
    for folder in [REPO, OUT_FOLDER, HOME] {
        fs_err::create_dir_all(folder)?;
        for entry in WalkDir::new(folder).contents_first(true).into_iter().take_while(|_| user.is_some()) {
            std::os::unix::fs::lchown(entry?.path(), user, user)?;
        }
    }
    Ok(())
}

fn confine(orders: &Orders) -> Result<()> {
    // Should the machine run out of memory, the kernel ends the reviewer first.
    fs_err::write("/proc/self/oom_score_adj", "1000")?;
    for (resource, most) in
        [(Resource::Nproc, orders.max_processes), (Resource::Fsize, orders.max_file_size), (Resource::Core, 0)]
    {
        let most = Some(getrlimit(resource).maximum.map_or(most, |allowed| allowed.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    if let Some(user) = orders.user {
        // Else it could not open /dev/stderr.
        std::os::unix::fs::fchown(io::stderr(), Some(user), None)?;
        // These change one thread, which is all that `exec` leaves.
        rustix::thread::set_thread_groups(&[])?;
        rustix::thread::set_thread_gid(Gid::from_raw(user))?;
        rustix::thread::set_thread_uid(Uid::from_raw(user))?;
    }
    Ok(())
}

fn send(host: &UnixStream, handles: &[OwnedFd]) -> io::Result<()> {
    let handles: Vec<BorrowedFd> = handles.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_HANDLES))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&handles));
    rustix::net::sendmsg(host, &[IoSlice::new(&[0])], &mut attached, SendFlags::empty())?;
    Ok(())
}

/// The host's side. None if the relay ended first.
pub fn receive(relay: &UnixStream) -> io::Result<Option<Handles>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_HANDLES))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(relay, &mut [IoSliceMut::new(&mut [0])], &mut attached, RecvFlags::CMSG_CLOEXEC)
    })?;
    let Some(RecvAncillaryMessage::ScmRights(mut handles)) = attached.drain().next() else { return Ok(None) };
    let (Some(gateway), Some(processes), Some(work)) = (handles.next(), handles.next(), handles.next()) else {
        return Ok(None);
    };
    Ok(Some(Handles { gateway: gateway.into(), processes, work, scratch: handles.collect() }))
}
