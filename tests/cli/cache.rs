//! `reviewbox cache`.

use std::fs::{File, FileTimes};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::provider::Provider;
use crate::support::{Output, Scratch};

fn cache(scratch: &Scratch, arguments: &str) -> Output {
    let mut command = scratch.command(&format!("cache {arguments}"));
    Output::of(command.env("REVIEWBOX_CACHE_DIR", scratch.path("cache")).env("HF_HUB_CACHE", scratch.path("hub")))
}

/// The number of items in each cache that has any.
fn held(scratch: &Scratch) -> Value {
    let shown = cache(scratch, "--json").exits(0).json();
    let filled = shown["caches"].as_array().unwrap().iter().filter(|cache| cache["items"] != 0);
    filled.map(|cache| (cache["kind"].as_str().unwrap(), cache["items"].clone())).collect()
}

/// A file of 1 KiB, where `#` stands for a digest.
fn put(scratch: &Scratch, name: &str, days_ago: u64) {
    let name = format!("cache/{}", name.replace('#', &format!("{days_ago:064x}")));
    scratch.write(&name, [0; 1024]);
    let then = SystemTime::now() - Duration::from_secs(days_ago * 86_400);
    let file = File::options().write(true).open(scratch.path(&name)).unwrap();
    file.set_times(FileTimes::new().set_accessed(then).set_modified(then)).unwrap();
}

#[test]
fn it_prunes_by_kind_age_and_size() {
    let scratch = Scratch::new();
    assert_eq!(held(&scratch), json!({}));
    for (name, days_ago) in [
        ("compiled/#.cwasm", 1),
        ("compiled/#.cwasm", 40),
        ("compiled/.partial-abc", 50),
        ("sources/#.git/HEAD", 2),
        ("embeddings/0123456789ab/00/#", 3),
        ("oci/#", 4),
    ] {
        put(&scratch, name, days_ago);
    }
    cache(&scratch, "").exits(0).prints("6.0 KiB in").prints("fetched commits");
    cache(&scratch, "prune --dry-run").exits(0).prints("would remove 6 items (6.0 KiB)");
    cache(&scratch, "prune --older-than 30d").exits(0).prints("removed 2 items");
    cache(&scratch, "prune oci").exits(0).prints("removed 1 item ");
    assert_eq!(held(&scratch), json!({"compiled": 1, "embeddings": 1, "sources": 1}));
    assert_eq!(cache(&scratch, "prune --max-size 1KiB --json").exits(0).json()["removed"]["bytes"], 2048);
    assert_eq!(held(&scratch), json!({"compiled": 1}));
    cache(&scratch, "prune --older-than 30").exits(2).says("such as 30d");
    cache(&scratch, "prune ..").exits(2).says("possible values");
}

#[test]
fn it_removes_nothing_that_is_not_its_own() {
    let scratch = Scratch::new();
    let others =
        ["notes.txt", "images/holiday.png", "images/202601011230", "sources/shop.git/HEAD", "photos/#", "images/#.png"];
    others.iter().for_each(|name| put(&scratch, name, 1));
    scratch.write("hub/models--acme--encoder/reviewbox/note.json", "{}");
    scratch.write("hub/models--acme--other/blobs/a", "weights");
    scratch.write("mine/thesis.txt", "The only copy.");
    put(&scratch, "images/#.amd64/bin/sh", 2);
    #[cfg(unix)]
    for link in [format!("{:064x}.amd64", 3), format!("{:064x}.amd64/home", 2)] {
        std::os::unix::fs::symlink(scratch.path("mine"), scratch.path(&format!("cache/images/{link}"))).unwrap();
    }
    let shown = cache(&scratch, "").exits(0).prints("models--acme--encoder");
    assert!(!shown.stdout.contains("acme--other"));

    cache(&scratch, "prune").exits(0).prints("removed 1 item (1.0 KiB)");
    for name in others {
        assert!(scratch.path(&format!("cache/{}", name.replace('#', &format!("{:064x}", 1)))).exists(), "{name}");
    }
    assert_eq!((scratch.files("hub").len(), scratch.read("mine/thesis.txt").as_str()), (2, "The only copy."));
}

#[test]
fn a_run_outlives_pruning() {
    let scratch = Scratch::new();
    let ((asked, is_asking), (go_on, may_answer)) = (mpsc::channel(), mpsc::channel::<()>());
    let may_answer = Mutex::new(may_answer);
    let provider = Provider::scripted(move |call| {
        let _ = (asked.send(()), may_answer.lock().unwrap().recv());
        call.usual()
    });
    let mut run =
        provider.command(&scratch, "run --split quick --model openai/m --embedder lexical --concurrency 1 --out out");
    run.env("REVIEWBOX_CACHE_DIR", scratch.path("cache"));
    let run = std::thread::spawn(move || Output::of(&mut run));
    is_asking.recv_timeout(Duration::from_secs(300)).unwrap();

    cache(&scratch, "prune").exits(1).says("of samples, which a running reviewbox uses");
    assert_eq!(held(&scratch), json!({"samples": 1}));
    drop(go_on);
    run.join().unwrap().exits(0);
    cache(&scratch, "prune").exits(0);
    assert_eq!(held(&scratch), json!({}));
}

#[test]
fn every_cache_in_the_source_is_listed() {
    let scratch = Scratch::new();
    let listed = cache(&scratch, "--json").exits(0).stdout;
    let sources = scratch.files(crate::support::repository("host/src").to_str().unwrap());
    let sources: String = sources.values().map(|bytes| String::from_utf8_lossy(bytes)).collect();
    let kinds: Vec<&str> = sources
        .split("cache_dir(\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .filter(|kind| !kind.is_empty())
        .collect();
    assert!(kinds.contains(&"compiled"));
    for kind in kinds {
        assert!(listed.contains(&format!("\"kind\": \"{kind}\"")), "add {kind} to `cache::KINDS`");
    }
}
