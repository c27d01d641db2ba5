//! From an upload to its score.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use reqwest::Method;

use crate::harness::{Board, MODEL, QUICK, RECORDS, asking, fixed, held_model, text, until};
use crate::support::provider::Provider;
use crate::support::{guest, repository};

#[test]
fn a_score_is_that_of_run_and_can_be_replayed() {
    let board = Board::new();
    let flags = format!("{MODEL} --judge-model openai/mock --set reviewer.max_tokens=900");
    let (token, site) = (board.team("acme"), board.serve(&flags));
    board.scratch.write("acme.wasm", std::fs::read(repository("host/builtins/reviewer-llm.wasm")).unwrap());
    let submission = board.submit_command(&site, &token, "acme.wasm --wait --json").exits(0).json();
    assert_eq!(
        board.model.calls()[0].body["max_completion_tokens"]
            .as_u64()
            .or(board.model.calls()[0].body["max_tokens"].as_u64()),
        Some(900)
    );

    let own = board.model.run(&board.scratch, &format!("run {QUICK} {flags} --reviewer acme.wasm --out own --json"));
    let folder = format!("data/runs/{}", text(&submission["id"]));
    let kept = board.scratch.run(&format!("report {folder} --json")).exits(0).json();
    let own = own.exits(0).json();
    for protocol in ["strict", "paper"] {
        assert_eq!(kept["entries"][0][protocol], own["entries"][0][protocol]);
    }
    assert!(submission["score"].as_f64().unwrap() > 0.0);
    let hidden = board.scratch.run(&format!("report {folder} --json --hide-ground-truth")).exits(0).json();
    assert_eq!(site.leaderboard()["entries"], hidden["entries"]);
    assert_eq!(submission["result"], hidden["entries"][0]);
    board.scratch.run(&format!("verify {folder} --dataset sample")).exits(0);

    // The model and the setting are for reviewers that can use them.
    board.submit_command(&site, &token, "generic --wait").exits(0).prints("generic (").prints(") scored 0.");
}

#[test]
fn the_baselines_are_on_the_board_and_keep_their_names() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve_with(QUICK));
    let id = site.submit(&token, "Rules", &fixed(0));
    assert_eq!(site.scored(&token, &id)["name"], "Rules-4");
    until("the baselines are scored", || (site.names() == ["Rules-4", "generic", "quote", "rules"]).then_some(()));
    assert!(site.leaderboard()["submissions"]["rules"]["team"].is_null());
    let page = site.get("/").says("Rules-4").says("<code>similarity</code>");
    assert!(!page.text.contains("Fabricated"), "this judge can't detect it");
    drop(site);
    assert_eq!(board.serve_with(&format!("{QUICK} --reviewer quote")).names(), ["Rules-4", "quote"]);
    assert_eq!(board.audited(&["scored"]).len(), 4);
}

#[test]
fn a_reviewer_that_always_fails_is_told_the_kind_and_is_not_ranked() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve("--max-fuel 2e8"));
    board.scratch.write("spin.wasm", guest::reviewer("", "(loop (br 0)) unreachable"));
    board.submit_command(&site, &token, "spin.wasm --wait").exits(1).prints("failed").prints("ran out of fuel");
    assert!(site.names().is_empty());
}

#[test]
fn an_outage_leaves_a_submission_queued() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let board = Board::with_model(Provider::scripted(move |call| match down.load(SeqCst) {
        true => call.error(503, "overloaded", "Backend b-17 is down."),
        false => call.usual(),
    }));
    let (token, site) = (board.team("acme"), board.serve(MODEL));
    let id = site.submit(&token, "a", &asking(0));
    let waiting = site.when(&token, &id, |it| it["state"] == "queued" && it["reason"].is_string());
    assert!(!waiting.to_string().contains("b-17") && board.log().contains("b-17"), "{waiting}");
    site.scored(&token, &site.submit(&token, "needs no model", &fixed(0)));
    is_down.store(false, SeqCst);
    assert!(site.scored(&token, &id)["reason"].is_null());
    assert!(board.audited(&["failed"]).is_empty());
}

#[test]
fn a_withdrawal_stops_the_work_and_sending_again_gives_no_second_roll() {
    let (model, released) = held_model();
    let board = Board::with_model(model);
    let (token, site) = (board.team("acme"), board.serve(&format!("{MODEL} --concurrency 1")));
    let id = site.submit(&token, "a", &asking(0));
    let withdraw = || site.api(Method::DELETE, &token, &format!("submissions/{id}")).is(200).json();
    until("the model is called", || board.model.calls().pop());
    assert_eq!(withdraw()["state"], "withdrawn");
    site.scored(&token, &site.submit(&token, "next", &fixed(0)));
    assert_eq!(board.model.calls().len(), 1);

    released.store(true, SeqCst);
    assert_eq!(site.upload(&token, "a", &asking(0)).json()["id"], id);
    site.scored(&token, &id);
    let paid = board.model.calls().len();
    assert!(paid <= RECORDS + 1);
    withdraw();
    assert_eq!(site.names(), ["next"]);
    site.upload(&token, "a", &asking(0));
    site.scored(&token, &id);
    assert_eq!(board.model.calls().len(), paid);
}

#[test]
fn judging_again_pays_for_no_review() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve(MODEL));
    let id = site.submit(&token, "a", &asking(0));
    site.scored(&token, &id);
    drop(site);

    let site = board.serve(&format!("{MODEL} --judge-model openai/mock --workers 0"));
    board.run("rejudge").exits(0).prints("1 submission queued");
    assert_eq!(site.leaderboard()["leaderboards"][0]["judge"], "similarity");
    let _worker = board.start("worker");
    site.scored(&token, &id);
    assert_eq!(site.leaderboard()["leaderboards"][0]["judge"], "openai/mock");
    assert_eq!(board.model.counts(), (RECORDS, RECORDS));
    board.scratch.run(&format!("verify data/runs/{id} --dataset sample")).exits(0);
}

#[test]
fn flags_that_no_submission_could_run_under_stop_the_start() {
    let board = Board::new();
    for (flags, cause) in [
        ("--judge no-such", "no built-in judge"),
        ("--judge similarity llm --judge-model openai/mock", "one judge"),
        ("--model openai/a openai/b", "one model"),
        ("--model openai/unpriced --max-cost-per-team 5", "price"),
        ("--allow-host api.acme.test", "--open"),
        ("--open-split no-such", "no-such"),
        ("--shard 1/2", "--shard"),
        ("--deadline 2027-03-01", "2027-03-01T"),
    ] {
        board.run(&format!("serve --listen 127.0.0.1:0 {QUICK} {flags}")).exits(2).says(cause);
    }
}
