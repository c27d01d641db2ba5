//! `dataset build`, against a loopback server that speaks GitHub's shapes.

mod bots;
mod github;
mod gitlab;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use self::github::{BUGGY_LINE, Pull, comment, diff_of, user};
use crate::support::server::{Request, Response, Server};
use crate::support::{Output, Scratch};

const WINDOW: &str = "--since 2025-01-01 --until 2025-06-30";

fn build(scratch: &Scratch, server: &Server, arguments: &str) -> Output {
    let arguments = format!("dataset build --api-url {}/api/v3 --out data {WINDOW} {arguments}", server.url());
    Output::of(
        scratch
            .command(&arguments)
            .env("GITHUB_TOKEN", "for-github.com")
            .env("GITHUB_ENTERPRISE_TOKEN", "secret-token"),
    )
}

fn rows(scratch: &Scratch) -> Vec<Value> {
    crate::support::json_lines(&scratch.read("data/prs.jsonl"))
}

fn changed(number: u64, change: impl FnOnce(&mut Pull)) -> Pull {
    let mut pull = Pull::good(number);
    change(&mut pull);
    pull
}

fn serve(pulls: Vec<Pull>) -> Server {
    Server::start(move |request| github::answer(&pulls, request))
}

#[test]
fn each_filter_drops_what_it_should() {
    let by_bot = |id| comment(id, "helper[bot]", 5, "This can fail when the cart is empty, so guard against that.");
    let cases = [
        (changed(20, |p| p.listing["merged_at"] = Value::Null), "not_merged"),
        (changed(19, |p| p.listing["merged_at"] = "2025-07-01T00:00:00Z".into()), "too_recent"),
        (changed(18, |p| p.listing["user"] = user("dependabot[bot]")), "dependency_bump"),
        (
            changed(17, |p| (p.listing["title"], p.diff) = ("Bump serde".into(), diff_of(&["Cargo.lock"]))),
            "dependency_bump",
        ),
        (changed(16, |p| p.comments[1]["user"] = user("author")), "too_few_comments"),
        (changed(15, |p| p.comments[1]["body"] = "Looks good".into()), "too_few_comments"),
        (changed(14, |p| p.comments[1]["original_commit_id"] = github::sha('f', 14).into()), "too_few_comments"),
        (changed(13, |p| p.comments.extend([by_bot(8), by_bot(9)])), "too_many_ai_comments"),
        (changed(12, |p| p.comparison = None), "base_unreachable"),
        (changed(11, |p| p.diff_status = 406), "diff_too_large"),
        (changed(10, |p| p.diff += &"+\n".repeat(5000)), "diff_too_large"),
        (changed(9, |p| p.diff = p.diff.replace("+4,3", "+4,30")), "bad_diff"),
        (changed(8, |p| p.diff = diff_of(&["README.md", "docs/cart.rst"])), "only_documentation"),
        (changed(7, |p| p.diff = diff_of(&["tests/test_cart.py", "README.md"])), "only_tests"),
        (changed(6, |p| (p.listing["title"], p.diff) = ("Tidy".into(), diff_of(&["shop/cart.py"]))), "low_rvs"),
        (Pull::good(5), ""),
        (Pull::good(4), "repository_full"),
    ];
    let expected: Vec<(u64, &str)> = cases.iter().map(|(pull, reason)| (pull.number(), *reason)).collect();
    let old = (1..=3).rev().map(|number| changed(number, |p| p.listing["created_at"] = "2024-12-31T23:59:59Z".into()));
    let server = serve(cases.into_iter().map(|(pull, _)| pull).chain(old).collect());

    let scratch = Scratch::new();
    let arguments = "acme/shop acme/private acme/famous acme/typo --max-per-repo 1 --max-diff-bytes 9000";
    build(&scratch, &server, arguments).exits(0).prints("only documentation").says("acme/typo: not found");
    let ledger = scratch.json("data/build.json");
    let reason = |outcome: &Value| outcome["dropped"]["reason"].as_str().unwrap_or_default().to_owned();
    let repositories = ledger["repositories"].as_array().unwrap();
    assert_eq!(repositories.iter().map(reason).collect::<Vec<_>>(), ["not_found", "", "private", "low_rqs"]);
    let pulls = repositories[1]["pull_requests"].as_array().unwrap();
    let outcomes: Vec<_> = pulls.iter().map(|pull| (pull["pr_number"].as_u64().unwrap(), reason(pull))).collect();
    assert_eq!(outcomes, expected.iter().map(|(number, reason)| (*number, reason.to_string())).collect::<Vec<_>>());
    assert_eq!(rows(&scratch).len(), 1);

    let requests = server.requests();
    assert!(!requests.iter().any(|request| request.path.contains("shop/pulls?") && request.path.ends_with("&page=10")));
    for request in requests {
        assert_eq!(request.headers["authorization"], "Bearer secret-token");
        assert!(request.headers["user-agent"].starts_with("reviewbox/"));
    }
}

#[test]
fn a_task_is_the_change_as_its_reviewers_saw_it() {
    let pull = changed(1, |pull| {
        // Outdated, from before GitHub had `original_line`, and by a deleted user.
        (pull.comments[1]["original_line"], pull.comments[1]["user"]) = (Value::Null, Value::Null);
        pull.comments.push(comment(7, "author", 5, "I should note that this can fail when the cart is empty."));
    });
    let (scratch, server) = (Scratch::new(), serve(vec![pull]));
    build(&scratch, &server, "acme/shop").exits(0);

    let row = &rows(&scratch)[0];
    assert!(row["diff_patch"].as_str().unwrap().contains(BUGGY_LINE));
    assert_eq!([&row["base_commit"], &row["head_commit"]], [&json!(github::sha('a', 1)), &json!(github::sha('c', 1))]);
    let annotation = scratch.json("data/annotations/shop__1_human.json");
    assert_eq!(annotation["substantive_comment_ids"], json!(["c_1", "c_2"]));
    let comments = annotation["comments"].as_array().unwrap();
    let brief: Value = comments.iter().map(|c| json!([c["reviewer"], c["line"], c["excluded"]])).collect();
    assert_eq!(
        brief,
        json!([["first", 5, null], ["ghost", 5, null], ["author", 5, "reply"], ["author", 5, "by_author"]])
    );
    assert_eq!(comments[0]["body"], Pull::good(1).comments[0]["body"]);

    assert!(scratch.read("data/sources/shop__1/head/shop/cart.py").contains(BUGGY_LINE));
    assert!(!scratch.read("data/sources/shop__1/base/shop/cart.py").contains(BUGGY_LINE));
    let context = |name| scratch.json(&format!("data/contexts/config_{name}/shop__1.json"))["rendered"].to_string();
    assert!(context("A").contains(BUGGY_LINE) && !context("A").contains("checkout.py"));
    assert!(context("B").contains("checkout.py"), "{}", context("B"));
    assert!(context("C").contains("test_total_of_nothing"), "{}", context("C"));
    scratch.run("dataset check data --strict").exits(0).prints("A 1, B 1, C 1");
}

#[test]
fn the_result_has_three_types_and_a_split_and_runs() {
    let pulls = vec![
        changed(3, |pull| pull.comments[0]["path"] = "shop/checkout.py".into()),
        changed(2, |pull| pull.comments[0]["original_line"] = 1.into()),
        Pull::good(1),
    ];
    let (scratch, server) = (Scratch::new(), serve(pulls));
    build(&scratch, &server, "acme/shop other/Shop acme/shop --split-size 5").exits(0);
    let kinds: Vec<_> = rows(&scratch).iter().map(|row| json!([row["task_id"], row["difficulty"]])).collect();
    assert_eq!(kinds.len(), 6);
    assert_eq!(
        json!(kinds[..4]),
        json!([
            ["acme__shop__3", "Type3_Latent_Candidate"],
            ["acme__shop__2", "Type2_Contextual"],
            ["acme__shop__1", "Type1_Direct"],
            ["other__Shop__3", "Type3_Latent_Candidate"],
        ])
    );
    let summary =
        scratch.run("run --dataset data --split eval_5 --reviewer rules --embedder lexical --json").exits(0).json();
    assert_eq!((&summary["entries"][0]["records"], &summary["entries"][0]["failed"]), (&json!(15), &json!(0)));
}

#[test]
fn a_diff_that_github_refuses_is_made_from_its_patches() {
    let whole = diff_of(&["shop/cart.py"]);
    let file = json!({"filename": "shop/cart.py", "status": "modified", "changes": 2, "patch": whole[whole.find("@@").unwrap()..].trim_end()});
    let pull = changed(1, |pull| (pull.diff_status, pull.comparison.as_mut().unwrap()["files"]) = (406, json!([file])));
    let (scratch, server) = (Scratch::new(), serve(vec![pull]));
    build(&scratch, &server, "acme/shop").exits(0);
    assert_eq!(rows(&scratch)[0]["diff_patch"], whole);
}

#[test]
fn rate_limits_are_waited_out() {
    let (pulls, times) = (vec![Pull::good(1)], Arc::new(Mutex::new(Vec::new())));
    let seen = times.clone();
    let server = Server::start(move |request| {
        let mut seen = seen.lock().unwrap();
        seen.push(Instant::now());
        match seen.len() {
            1 => Response::json(403, &json!({"message": "API rate limit exceeded"}))
                .header("date", "Thu, 01 Jan 1970 00:16:40 GMT")
                .header("x-ratelimit-remaining", "0")
                .header("x-ratelimit-reset", "1000"),
            2 => Response::json(429, &json!({"message": "secondary rate limit"})).header("retry-after", "1"),
            3 => Response::new(502, "Bad Gateway"),
            _ => github::answer(&pulls, request),
        }
    });
    build(&Scratch::new(), &server, "acme/shop").exits(0).says("waiting 1 s for GitHub's rate limit");
    let times = times.lock().unwrap();
    assert!(times[..3].windows(2).all(|pair| (pair[1] - pair[0]).as_secs() >= 1));
}

#[test]
fn an_interrupted_build_resumes_without_asking_twice() {
    let pulls = vec![Pull::good(2), Pull::good(1)];
    let (whole, healthy) = (Scratch::new(), serve(pulls.clone()));
    build(&whole, &healthy, "acme/shop").exits(0);

    let (asked, cut_at) = (AtomicUsize::new(0), healthy.requests().len() - 2);
    let server = Server::start(move |request| match asked.fetch_add(1, Ordering::SeqCst) == cut_at {
        true => Response::new(200, "half an answer").cut_after(4),
        false => github::answer(&pulls, request),
    });
    let scratch = Scratch::new();
    build(&scratch, &server, "acme/shop --retries 0").exits(1).says("the same command resumes");
    assert!(!scratch.path("data/prs.jsonl").exists());
    build(&scratch, &server, "acme/shop --retries 0").exits(0);
    assert_eq!(server.requests().len(), healthy.requests().len() + 1);
    assert_eq!(scratch.json("data/build.json"), whole.json("data/build.json"));
}

#[test]
fn one_failing_comparison_leaves_only_its_pull_request_unfinished() {
    let (pulls, failed) = (vec![Pull::good(2), Pull::good(1)], AtomicBool::new(false));
    let server = Server::start(move |request: &Request| {
        let fails = request.path.contains("/compare/") && !failed.swap(true, Ordering::SeqCst);
        if fails { Response::new(504, "") } else { github::answer(&pulls, request) }
    });
    let scratch = Scratch::new();
    build(&scratch, &server, "acme/shop --retries 0").exits(1).says("acme/shop#2 is unfinished");
    assert_eq!(rows(&scratch).len(), 1);
    build(&scratch, &server, "acme/shop --retries 0").exits(0);
    assert_eq!(rows(&scratch).len(), 2);
    assert!(scratch.path("data/evals/eval_2.json").exists() && !scratch.path("data/evals/eval_1.json").exists());
}

#[test]
fn what_github_refuses_for_one_pull_request_stops_no_other() {
    let last_commit = format!("ref={}", github::sha('c', 2));
    for (part, status, message, reason) in [
        ("/pulls/2/comments", 500, "", "unfinished"),
        ("/pulls/2/reviews", 502, "", "unfinished"),
        (&last_commit, 500, "", "unfinished"),
        ("/pulls/2/comments", 404, "Not Found", "not_found"),
        ("02?per_page=1", 422, "Server Error: Sorry, this diff is taking too long to generate.", "diff_too_large"),
    ] {
        let (pulls, part) = (vec![Pull::good(2), Pull::good(1)], part.to_owned());
        let server = Server::start(move |request| match request.path.contains(&part) {
            true => Response::json(status, &json!({"message": message})),
            false => github::answer(&pulls, request),
        });
        let scratch = Scratch::new();
        build(&scratch, &server, "acme/shop --retries 0").exits((reason == "unfinished").into());
        assert_eq!(scratch.json("data/build.json")["funnel"], json!({reason: 1}));
        assert!(rows(&scratch).len() == 1 && !scratch.path("data/sources/shop__2").exists());
    }
}

#[test]
fn a_blocked_repository_is_dropped_and_an_outage_stops_the_build() {
    let pulls: Vec<Pull> = (1..=9).rev().map(Pull::good).collect();
    let server = Server::start(move |request| match &request.path {
        path if path.contains("/blocked") => Response::json(403, &json!({"message": "Repository access blocked"})),
        path if path.contains("/shut/pulls") => Response::json(404, &json!({})),
        path if path.contains("/comments") => Response::new(503, ""),
        _ => github::answer(&pulls, request),
    });
    let scratch = Scratch::new();
    build(&scratch, &server, "acme/blocked acme/shut")
        .exits(1)
        .prints("check its name")
        .prints("may not read its pull");
    build(&scratch, &server, "acme/shop --retries 0").exits(1).says("the same command resumes");
    assert_eq!(server.requests().iter().filter(|request| request.path.contains("/comments")).count(), 5);
}

#[test]
fn only_a_builds_own_unedited_output_is_replaced() {
    let (scratch, server) = (Scratch::new(), serve(vec![Pull::good(1)]));
    let refuses = |file: &str, cause: &str| {
        let before = std::fs::read(scratch.path(file));
        scratch.write(file, "mine");
        build(&scratch, &server, "acme/shop").exits(2).says(cause);
        assert_eq!(scratch.read(file), "mine");
        match before {
            Ok(bytes) => std::fs::write(scratch.path(file), bytes).unwrap(),
            Err(_) => std::fs::remove_file(scratch.path(file)).unwrap(),
        }
    };
    scratch.write("data/.build/of-another-tool", "");
    refuses("data/notes.txt", "data is not empty");
    build(&scratch, &server, "acme/shop --min-rvs 1").exits(1).says("no pull request was kept");
    refuses("data/evals/eval_1.json", "is in the way");
    refuses("data/sources/main.swift", "holds files that no build wrote");
    std::fs::remove_dir(scratch.path("data/sources")).unwrap();

    build(&scratch, &server, "acme/shop").exits(0);
    build(&scratch, &server, "acme/shop --min-rvs 1").exits(1).says("no pull request was kept");
    assert_eq!(rows(&scratch).len(), 1);
    for file in ["annotations/shop__1_human.json", "annotations/notes.txt", "evals/eval_1.json"] {
        refuses(&format!("data/{file}"), "was edited after it was built");
    }
    build(&scratch, &server, "acme/shop").exits(0);
}

#[test]
fn the_token_stays_with_the_named_server() {
    let elsewhere = serve(Vec::new());
    let (pulls, link) = (vec![Pull::good(1)], format!("<{}/page>; rel=\"next\"", elsewhere.url()));
    let server = Server::start(move |request| github::answer(&pulls, request).header("link", &link));
    build(&Scratch::new(), &server, "acme/shop").exits(2).says("another server");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn the_token_for_github_com_goes_to_no_other_server() {
    let (scratch, server) = (Scratch::new(), serve(Vec::new()));
    let mut command = scratch.command(&format!("dataset build acme/typo --api-url {}/api/v3", server.url()));
    Output::of(command.env("GH_TOKEN", "a").env("GITHUB_TOKEN", "b"))
        .exits(1)
        .says("GITHUB_ENTERPRISE_TOKEN is not set");
    assert_eq!(server.requests()[0].headers.get("authorization"), None);
}

#[test]
fn bad_usage_is_named() {
    let server = Server::start(|_| Response::json(401, &json!({"message": "Bad credentials"})));
    let scratch = Scratch::new();
    build(&scratch, &server, "acme/shop").exits(2).says("Bad credentials").says("GITHUB_ENTERPRISE_TOKEN");
    build(&scratch, &server, "acme/shop/cart").exits(2).says("expected a name such as");
    build(&scratch, &server, "acme/..").exits(2).says("expected a name such as");
    build(&scratch, &server, "acme/shop --min-rvs 30").exits(2).says("from 0 to 1");
}
