//! A PostgreSQL of the test's own, on loopback.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Output, Scratch};

pub const PASSWORD: &str = "Wq3-test-only";
/// PostgreSQL won't run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: Scratch,
    port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let postgres = Self { folder: Scratch::new(), port };
        postgres.folder.write("password", PASSWORD);
        if rustix::process::geteuid().is_root() {
            for name in ["", "password"] {
                std::os::unix::fs::chown(postgres.folder.path(name), Some(NOBODY), None).unwrap();
            }
        }
        let flags = "--pgdata=data --username=board --pwfile=password --auth=scram-sha-256 --no-sync --encoding=UTF8 --no-locale";
        Output::of(postgres.program("initdb").args(flags.split(' '))).exits(0);
        postgres.control("start");
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://board:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// `start`, or `stop`, which is as sudden as a crash.
    pub fn control(&self, action: &str) {
        Output::of(&mut self.pg_ctl(action)).exits(0);
    }

    fn pg_ctl(&self, action: &str) -> Command {
        let options = format!("--options=-p {} -h 127.0.0.1 -k '' -F", self.port);
        let mut command = self.program("pg_ctl");
        command.args([action, "--pgdata=data", "--log=log", "--mode=immediate", &options]);
        command
    }

    fn program(&self, name: &str) -> Command {
        // Debian keeps the server's programs off the PATH.
        let debian = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let debian = debian.map(|version| version.path().join("bin").join(name)).filter(|path| path.exists()).max();
        let mut command = Command::new(debian.unwrap_or(PathBuf::from(name)));
        command.current_dir(self.folder.path(""));
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.pg_ctl("stop").output();
    }
}
