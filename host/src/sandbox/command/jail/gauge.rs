//! What a sandbox uses, read from its own /proc and its scratch space.
//!
//! The kernel adds up a group's memory only in a cgroup, which an ordinary user often can't have.

use std::fs;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::relay::Handles;

/// About what the kernel keeps for a file in memory, however empty it is.
const BYTES_PER_FILE: u64 = 1024;

pub struct Process {
    /// The folder of a thread that is alive. That of a first thread that has ended shows no memory.
    folder: PathBuf,
    pub threads: u64,
    /// With the pages that it shares since a fork.
    pub memory: u64,
}

impl Handles {
    /// Those that the reviewer has, without bubblewrap's own.
    pub fn processes(&self) -> Vec<Process> {
        let folders = children(Path::new(&format!("/proc/self/fd/{}", self.processes.as_raw_fd())));
        let is_reviewers = |folder: &PathBuf| {
            folder.file_name().and_then(|name| name.to_str()?.parse().ok()).is_some_and(|id: u32| id > 1)
        };
        folders.filter(is_reviewers).map(|folder| Process::read(&folder)).collect()
    }

    pub fn scratch_used(&self) -> u64 {
        let systems = self.scratch.iter().filter_map(|folder| rustix::fs::fstatvfs(folder).ok());
        systems.map(|it| (it.f_blocks - it.f_bfree) * it.f_frsize + (it.f_files - it.f_ffree) * BYTES_PER_FILE).sum()
    }
}

impl Process {
    fn read(process: &Path) -> Self {
        let alive = children(&process.join("task")).find_map(|folder| {
            let status = text(&folder.join("status")).filter(|status| status.contains("\nRssAnon:"))?;
            let memory = sum(&status, &["RssAnon", "RssShmem", "VmSwap", "VmPTE"]) << 10;
            Some(Self { folder, threads: sum(&status, &["Threads"]), memory })
        });
        alive.unwrap_or_else(|| Self { folder: process.to_owned(), threads: 1, memory: 0 })
    }

    /// With shared pages divided among their owners. It is slow to read, and a process can hide it.
    pub fn fair_memory(&self) -> u64 {
        let shares = text(&self.folder.join("smaps_rollup")).filter(|shares| shares.contains("\nPss_Anon:"));
        let tables = || text(&self.folder.join("status")).map_or(0, |status| sum(&status, &["VmPTE"]));
        shares.map_or(self.memory, |shares| (sum(&shares, &["Pss_Anon", "Pss_Shmem", "SwapPss"]) + tables()) << 10)
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A process chooses the name in its status, which need not be UTF-8.
fn text(file: &Path) -> Option<String> {
    fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Of the numbers on lines such as `RssAnon:   512 kB`.
fn sum(text: &str, keys: &[&str]) -> u64 {
    let values = text.lines().filter_map(|line| line.split_once(':')).filter(|(key, _)| keys.contains(key));
    values.filter_map(|(_, value)| value.split_whitespace().next()?.parse::<u64>().ok()).sum()
}
