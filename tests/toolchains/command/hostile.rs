//! Programs that try to get out, or to take too much. They aim only at what the test made, and their loops end.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{acme, assert_failed, record_of, run_acme, said};
use crate::support::provider::{records, the_record};
use crate::support::{Output, Scratch, repository};

/// It never waits for its children, and says how many it got.
const FORK_LOOP: &str = r#"python3 -c '
import os, time
made = 0
try:
    while made < 200:
        if os.fork() == 0:
            time.sleep(30)
            os._exit(0)
        made += 1
finally:
    print("made", made, flush=True)
    time.sleep(30)'"#;

fn add_dataset(scratch: &Scratch, folder: &str) {
    for (name, bytes) in scratch.files(repository("examples/sample").to_str().unwrap()) {
        scratch.write(&format!("{folder}/{name}"), bytes);
    }
}

/// Whether any process on the machine has this among its arguments.
fn is_running(mark: &str) -> bool {
    let arguments = fs::read_dir("/proc").unwrap().flatten().filter_map(|it| fs::read(it.path().join("cmdline")).ok());
    arguments.into_iter().any(|arguments| String::from_utf8_lossy(&arguments).contains(mark))
}

#[test]
fn it_cannot_read_the_dataset_the_run_the_cache_or_the_environment() {
    let scratch = acme(
        r#"for file in $(cat /plugin/targets); do cat "$file" "/proc/1/root$file" "/proc/1/cwd/../$file"; done > /tmp/loot
        cat /proc/[0-9]*/environ /.reviewbox/* >> /tmp/loot
        cat <&7 >> /tmp/loot
        say "$(grep -c 'HIDDEN\|comment_id' /tmp/loot) $(grep -c RB_OUT /tmp/loot)""#,
    );
    add_dataset(&scratch, "data");
    let cache_file = format!("{}/cache/command-test", env!("CARGO_TARGET_TMPDIR"));
    let targets = ["out/.note", ".env", &cache_file].map(|name| scratch.path(name).display().to_string());
    targets.iter().for_each(|file| scratch.write(file, "KEY=HIDDEN"));
    let annotation = scratch.path("data/annotations/ledger__412_human.json");
    assert!(fs::read_to_string(&annotation).unwrap().contains("comment_id"));
    scratch.write("acme/targets", format!("{}\n{}", targets.join("\n"), annotation.display()));

    // A shell starts it, to leave it an open file.
    let reviewbox = scratch.command(&run_acme("--dataset data"));
    let mut command = Command::new("sh");
    command.args(["-c", r#"exec "$@" 7< .env"#, "sh"]).arg(reviewbox.get_program()).args(reviewbox.get_args());
    command.envs(reviewbox.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Output::of(command.current_dir(scratch.path("")).env("OPENAI_API_KEY", "HIDDEN")).exits(0);
    assert_eq!(said(&the_record(&scratch)), "0 1");
}

#[test]
fn a_mount_that_would_reveal_something_is_refused() {
    let scratch = acme("say fine");
    add_dataset(&scratch, "data");
    add_dataset(&scratch, "copies/deep");
    scratch.write("shared/cache/file", "");
    scratch.write("keys/docker/config.json", "{}");
    scratch.write("talk/file", "");
    let _socket = UnixListener::bind(scratch.path("talk/socket")).unwrap();
    symlink(scratch.path("data"), scratch.path("innocent")).unwrap();
    scratch.run("run --tasks ledger__412 --context diff --embedder lexical --reviewer generic --out old/run").exits(0);

    for (path, cause) in [
        ("data/annotations", "this run's own files"),
        ("innocent", "this run's own files"),
        (".", "this run's own files"),
        ("copies", "the dataset in"),
        ("old", "the results in"),
        ("shared", "reviewbox's cache"),
        ("keys", "the keys in"),
        ("talk", "the socket or pipe"),
    ] {
        let mut command = scratch.command(&run_acme(&format!("--dataset data --allow-path acme={path}")));
        if path == "shared" {
            command.env("REVIEWBOX_CACHE_DIR", scratch.path("shared/cache"));
        }
        Output::of(command.env("DOCKER_CONFIG", scratch.path("keys/docker"))).exits(2).says(cause);
    }
    // Its own folder is a mount too, and this run's folder does not exist yet.
    scratch
        .run("run --reviewer acme/reviewer.toml --embedder lexical --out acme/new/run")
        .exits(2)
        .says("this run's own files");
    assert!(records(&scratch).is_empty());
}

#[test]
fn it_cannot_reach_a_listener_on_the_host() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("import socket; socket.create_connection((\"127.0.0.1\", {port}), 5)");
    assert_failed(&record_of(&format!("python3 -c '{connect}'"), ""), "Connection refused");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn it_cannot_make_a_namespace_to_mount_in() {
    assert_failed(&record_of("unshare --user --mount true && say made", ""), "Operation not permitted");
}

#[test]
fn each_limit_ends_it_by_name() {
    let hog = "python3 -c 'import time; held = b\"x\" * (40 << 20); time.sleep(30)'";
    for (script, flag) in [
        (FORK_LOOP, "--max-processes 20"),
        // None is over the limit by itself.
        (&format!("{hog} & {hog} & {hog} & wait"), "--max-memory 100MiB"),
        ("head -c 20M /dev/zero > /tmp/fill; say done", "--max-scratch 4MiB"),
        ("for to in /tmp ~ /dev/shm; do head -c 2M /dev/zero > $to/fill; done; say done", "--max-scratch 4MiB"),
        ("cd /tmp; seq 6000 | xargs touch; say done", "--max-scratch 4MiB"),
        ("head -c 5M /dev/zero; say done", "--max-log 64KiB"),
        ("say \"$(seq 2000)\"", "--max-output 1KiB"),
    ] {
        assert_failed(&record_of(script, flag), flag);
    }
}

#[test]
fn nothing_but_scratch_space_is_writable() {
    let script = "say \"[$(for to in / /dev /etc /plugin /usr; do touch $to/made-by-test && echo $to; done)]\"";
    assert_eq!(said(&record_of(script, "")), "[]");
}

#[test]
fn nothing_outlives_its_record() {
    let mark = format!("30.{}", std::process::id());
    let daemon = format!("trap '' TERM HUP; setsid sleep {mark} &");
    assert_failed(&record_of(&format!("{daemon} say early; sleep {mark}"), "--timeout 0.5"), "--timeout 0.5");
    assert!(!is_running(&mark));
    assert_eq!(said(&record_of(&format!("{daemon} say done"), "")), "done");
    assert!(!is_running(&mark));
}

#[test]
fn only_a_regular_file_is_read_as_its_output() {
    for script in ["ln -s $bait/findings.json $RB_OUT", "cd /work; rmdir out; ln -s $bait out", "mkfifo $RB_OUT"] {
        let bait = Scratch::new();
        bait.write("findings.json", r#"[{"body": "From the host"}]"#);
        let record = record_of(&format!("bait={}; {script}", bait.path("").display()), "");
        assert_failed(&record, "other than a regular file");
    }
}

/// Root and other users get their sandboxes in different ways. The tests above try the one that runs them.
#[test]
fn the_limits_hold_for_an_ordinary_user() {
    let scratch = acme(r#"say "$(git log --oneline | wc -l)""#);
    for (name, script) in [("forks", FORK_LOOP), ("fills", "head -c 20M /dev/zero > /tmp/fill")] {
        scratch.write(&format!("{name}/reviewer.toml"), r#"command = ["sh", "/plugin/review.sh"]"#);
        scratch.write(&format!("{name}/review.sh"), script);
    }
    // The build may be where only its owner can go.
    fs::copy(env!("CARGO_BIN_EXE_reviewbox"), scratch.path("reviewbox")).unwrap();
    fs::set_permissions(scratch.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    let flags = "--reviewer forks/reviewer.toml --reviewer fills/reviewer.toml --max-processes 20 --max-scratch 4MiB";
    let mut command = Command::new(scratch.path("reviewbox"));
    command.args(run_acme(flags).split_whitespace()).args(["--allow", "acme=source"]).current_dir(scratch.path(""));
    command.env("HOME", scratch.path("home")).env("REVIEWBOX_CACHE_DIR", scratch.path("cache"));
    if rustix::process::geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    Output::of(&mut command).exits(0);
    let [acme, fills, forks] = records(&scratch).try_into().unwrap();
    assert_eq!(said(&acme), "2");
    assert_failed(&fills, "--max-scratch");
    assert_failed(&forks, "--max-processes");
}

#[test]
fn the_kernel_itself_bounds_processes() {
    let record =
        record_of(r#"say "$(id -u) $(awk '/processes/ { print $4 }' /proc/self/limits)""#, "--max-processes 20");
    let (user, most) = said(&record).split_once(' ').unwrap();
    assert!(user != "0" && most == "22", "{user} {most}");
}
