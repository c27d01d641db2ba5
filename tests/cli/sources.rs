//! Where a task's files come from. Every repository here is one that the test made.

use std::process::Command;

use serde_json::json;

use crate::contexts::write_task;
use crate::support::server::{Response, Server};
use crate::support::{Output, Scratch};

const SHOW: &str = "context show t --dataset data --context related";

/// `repos/acme/shop`, whose second of three commits is the task's head.
struct Shop {
    scratch: Scratch,
    commits: Vec<String>,
}

impl Shop {
    fn new() -> Self {
        let mut shop = Self { scratch: Scratch::new(), commits: Vec::new() };
        shop.scratch.write("repos/acme/shop/cart.py", "from a import charge\ndef checkout():\n    charge(cart)\n");
        shop.git("init --quiet");
        for amount in ["net", "gross", "fixed_later"] {
            shop.scratch.write("repos/acme/shop/a.py", format!("def charge(order):\n    send(order.{amount})\n"));
            shop.git("add .");
            shop.git("commit --quiet -m change");
            shop.commits.push(shop.git("rev-parse HEAD").trim().into());
        }
        shop
    }

    fn git(&self, arguments: &str) -> String {
        self.scratch.git("repos/acme/shop", arguments)
    }

    fn url(&self) -> String {
        url::Url::from_file_path(self.scratch.path("repos/acme/shop")).unwrap().into()
    }

    fn write_task(&self, url: &str, head: &str) {
        let diff = self.git(&format!("diff -U0 {} {}", self.commits[0], self.commits[1]));
        let origin =
            json!({"repo": "acme/shop", "repo_clone_url": url, "base_commit": self.commits[0], "head_commit": head});
        write_task(&self.scratch, &diff, origin);
    }
}

#[test]
fn a_folder_of_clones_gives_the_head_commit_and_no_later_one() {
    let shop = Shop::new();
    shop.write_task(&shop.url(), &shop.commits[1]);
    for repos in ["repos", "repos/acme", "repos/acme/shop"] {
        let shown = shop.scratch.run(&format!("{SHOW} --repos {repos} --no-fetch")).exits(0);
        assert!(!shown.prints("def charge(order)").prints("charge(cart)").stdout.contains("fixed_later"));
    }
    shop.scratch.run(&format!("{SHOW} --repos nowhere")).exits(2).says("no such folder");
}

#[test]
fn a_task_without_a_head_commit_is_its_diff_on_its_base() {
    let shop = Shop::new();
    let show = || shop.scratch.run(&format!("{SHOW} --repos repos --no-fetch"));
    shop.write_task(&shop.url(), &shop.commits[1]);
    let with_commit = show().exits(0).prints("charge(cart)");
    shop.write_task(&shop.url(), "");
    assert_eq!(show().exits(0).stdout, with_commit.stdout);
    shop.scratch.write("data/prs.jsonl", shop.scratch.read("data/prs.jsonl").replace("order.net", "order.other"));
    show().exits(1).says("the diff doesn't fit line 2 of a.py");
}

#[test]
fn a_comment_outside_the_diff_is_located_from_a_clone() {
    let shop = Shop::new();
    shop.write_task(&shop.url(), &shop.commits[1]);
    let comment = json!({"body": "The cart has no gross amount.", "file": "cart.py", "line": 3});
    shop.scratch.write("data/annotations/t_human.json", json!({"format": 2, "comments": [comment]}).to_string());
    shop.scratch
        .run("run --dataset data --reviewer rules --context related --embedder lexical --repos repos --out run")
        .exits(0);
    let (_, record) = shop.scratch.files("run").into_iter().find(|(path, _)| path.contains("/records/")).unwrap();
    let shown = &serde_json::from_slice::<serde_json::Value>(&record).unwrap()["shown"];
    assert_eq!([&shown["located"], &shown["shown"]], [1, 1]);
    shop.scratch.run("verify run --dataset data").exits(0);
}

#[test]
fn a_fetch_takes_one_commit_once() {
    let shop = Shop::new();
    shop.write_task(&shop.url(), &shop.commits[1]);
    let cache = shop.scratch.path("cache");
    let run =
        |flags: &str| Output::of(shop.scratch.command(&format!("{SHOW} {flags}")).env("REVIEWBOX_CACHE_DIR", &cache));
    run("--no-fetch").exits(1).says("leave out `--no-fetch`");
    let fetched = run("").exits(0).says("fetching").prints("charge(cart)");

    let mut cached = std::fs::read_dir(cache.join("sources")).unwrap().map(|child| child.unwrap().path());
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(cached.find(|path| path.is_dir()).unwrap());
    let objects = Output::of(git.args(["cat-file", "--batch-check", "--batch-all-objects"])).exits(0).stdout;
    assert_eq!(shop.commits.iter().map(|commit| objects.contains(commit)).collect::<Vec<_>>(), [false, true, false]);

    std::fs::rename(shop.scratch.path("repos"), shop.scratch.path("gone")).unwrap();
    assert_eq!(run("--no-fetch").exits(0).stdout, fetched.stdout);
}

#[test]
fn a_url_or_commit_never_becomes_an_option_or_command() {
    let shop = Shop::new();
    let marker = shop.scratch.path("marker");
    let touch = format!("touch {}", marker.display());
    for url in [format!("--upload-pack={touch}"), format!("ext::{touch}"), "repos/acme/shop".into()] {
        shop.write_task(&url, &shop.commits[1]);
        shop.scratch.run(SHOW).exits(1).says("is not an https, http, git or file URL");
    }
    for head in [format!("--upload-pack={touch}"), "HEAD".into(), format!("{}^", shop.commits[2])] {
        shop.write_task(&shop.url(), &head);
        shop.scratch.run(&format!("{SHOW} --repos repos")).exits(1).says("is not a commit id");
    }
    assert!(!marker.exists());
}

#[test]
fn a_failed_fetch_says_why_and_keeps_a_password_to_itself() {
    let (shop, server) = (Shop::new(), Server::start(|_| Response::new(404, "")));
    shop.write_task(&format!("http://user:hunter2@{}/shop.git", server.address), &shop.commits[1]);
    let output =
        Output::of(shop.scratch.command(SHOW).env("no_proxy", "*")).exits(1).says("cannot fetch").says("not found");
    assert!(!output.stderr.contains("hunter2") && !server.requests().is_empty(), "{output:?}");
}

#[test]
fn without_sources_a_record_is_unfinished_until_they_are_given() {
    let shop = Shop::new();
    shop.write_task(&shop.url(), &shop.commits[1]);
    let run =
        "run --dataset data --embedder lexical --no-fetch --json --context layered-a layered-b marked@100 marked@900";
    let counts =
        |output: Output| ["records", "failed", "unfinished"].map(|key| output.json()["entries"][0][key].clone());
    assert_eq!(counts(shop.scratch.run(run).exits(1)), [4, 0, 3]);
    assert_eq!(counts(shop.scratch.run(&format!("{run} --repos repos")).exits(0)), [4, 0, 0]);
    let measured = shop.scratch.run("context measure --dataset data --no-fetch --context diff marked").exits(1);
    measured.says("the figures of marked leave out 1 task").prints("Unfinished");
}
