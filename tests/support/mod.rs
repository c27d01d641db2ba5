//! Runs the command as a user would, in a scratch folder.
#![allow(dead_code, reason = "each test binary uses a part of this")]

pub mod guest;
pub mod provider;
pub mod released;
pub mod server;
pub mod written;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A working folder that is removed when the test ends.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn copy_of(folder: &Path) -> Self {
        let scratch = Self::new();
        // Joining an absolute path gives that path.
        for (name, bytes) in scratch.files(folder.to_str().unwrap()) {
            scratch.write(&name, bytes);
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Every file under a folder, by its path there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for child in fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap) {
            let name = child.file_name().into_string().unwrap();
            if child.path().is_dir() {
                let inner = self.files(&format!("{folder}/{name}"));
                files.extend(inner.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            } else {
                files.insert(name, fs::read(child.path()).unwrap());
            }
        }
        files
    }

    pub fn first_file(&self, folder: &str) -> String {
        format!("{folder}/{}", self.files(folder).keys().next().unwrap())
    }

    /// What git prints in a folder, with none of the developer's settings.
    pub fn git(&self, folder: &str, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", self.path("no-config"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"]).args(arguments.split(' '));
        Output::of(git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE")).exits(0).stdout
    }

    /// The command, with arguments split at white space. It sees none of the developer's keys, and
    /// shares one cache with the other tests so that each plugin is compiled once.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reviewbox"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if ["_API_KEY", "_TOKEN", "_BASE_URL"].iter().any(|ending| text.ends_with(ending)) {
                command.env_remove(&name);
            }
        }
        command.env("REVIEWBOX_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stderr has the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    /// Asserts that stdout has the text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in stdout:\n{}", self.stdout))
    }
}

/// Runs a command under a limit such as `-n 128`.
pub fn under(limit: &str, plain: &Command) -> Output {
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("ulimit {limit}; exec \"$@\""), "sh"]).arg(plain.get_program()).args(plain.get_args());
    limited.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Output::of(limited.current_dir(plain.get_current_dir().unwrap()))
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A path in the checkout.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
