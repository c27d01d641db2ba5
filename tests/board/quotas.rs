//! Quotas, budgets and turns.

use reqwest::Method;

use crate::harness::{Board, MODEL, RECORDS, Site, asking, fixed, send, text};

fn waits_for(site: &Site, token: &str, id: &str, words: &str) {
    site.when(token, id, |it| it["state"] == "scored" || it["reason"].as_str().is_some_and(|why| why.contains(words)));
}

#[test]
fn a_flood_delays_no_other_team() {
    let board = Board::new();
    let (flood, calm, site) = (board.team("flood"), board.team("calm"), board.serve("--workers 0"));
    let many: Vec<_> = (0..4).map(|number| site.submit(&flood, "f", &fixed(number))).collect();
    let few: Vec<_> = (0..2).map(|number| site.submit(&calm, "c", &fixed(number))).collect();
    assert_eq!(site.submission(&calm, &few[0])["ahead"], 1);
    let _worker = board.start("worker");
    site.scored(&flood, &many[3]);
    let order = board.audited(&["scored"]);
    let round = |id| order.iter().position(|other| other == id).unwrap() / 2;
    assert_eq!([&many[0], &few[0], &many[1], &few[1], &many[2]].map(round), [0, 0, 1, 1, 2]);
}

#[test]
fn a_day_has_so_many_submissions() {
    let board = Board::new();
    let (acme, rival) = (board.team("acme"), board.team("rival"));
    let site = board.serve("--workers 0 --submissions-per-day 1");
    site.upload(&acme, "a", b"refused, so not counted").is(422);
    let id = site.submit(&acme, "a", &fixed(0));
    site.upload(&acme, "a", &fixed(0)).is(200);
    site.api(Method::DELETE, &acme, &format!("submissions/{id}")).is(200);
    assert!(site.upload(&acme, "b", &fixed(1)).is(429).says("24 hours").headers.contains_key("retry-after"));
    site.submit(&rival, "b", &fixed(1));
    board.run("team quota acme --submissions-per-day 2").exits(0);
    site.submit(&acme, "b", &fixed(1));
}

#[test]
fn a_teams_spending_stops_at_its_quota_and_goes_on_when_that_is_raised() {
    let board = Board::new();
    let (acme, rival) = (board.team("acme"), board.team("rival"));
    let site = board.serve(&format!("{MODEL} --max-cost-per-team 1000"));
    board.run("team quota acme --max-cost-per-team 2.5").exits(0);
    let id = site.submit(&acme, "a", &asking(0));
    waits_for(&site, &acme, &id, "team's spending quota");
    assert_eq!(board.model.calls().len(), 2);
    site.upload(&acme, "b", &asking(1)).is(429).says("spending quota");
    site.scored(&rival, &site.submit(&rival, "r", &asking(2)));

    board.run("team quota acme --max-cost-per-team 100").exits(0);
    site.scored(&acme, &id);
    assert_eq!(board.model.calls().len(), 2 * RECORDS);
    board.run("team list").exits(0).prints("$3.00");
}

#[test]
fn several_workers_keep_to_one_budget() {
    let board = Board::new();
    let token = board.team("acme");
    let site = board.serve(&format!("{MODEL} --max-cost 5.5 --workers 3"));
    let ids: Vec<_> = (0..3).map(|number| site.submit(&token, "a", &asking(number))).collect();
    ids.iter().for_each(|id| waits_for(&site, &token, id, "board's budget"));
    assert_eq!(board.model.calls().len(), 5);
    assert!(board.audited(&["failed"]).is_empty());
}

#[test]
fn a_submission_past_its_own_limit_fails_however_often_it_is_sent() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve(&format!("{MODEL} --max-cost-per-entry 1.5")));
    for _ in 0..2 {
        let id = site.submit(&token, "a", &asking(0));
        assert!(text(&site.ended(&token, &id)["reason"]).contains("costs more"));
        site.api(Method::DELETE, &token, &format!("submissions/{id}")).is(200);
    }
    assert_eq!(board.model.calls().len(), 1);
}

#[test]
fn requests_are_limited_by_team_and_by_address() {
    let board = Board::new();
    let (acme, rival) = (board.team("acme"), board.team("rival"));
    let site = board.serve("--workers 0 --request-rate 2 --behind-proxy");
    let from = |address: &str| send(site.request(Method::GET, "/").header("x-forwarded-for", address)).status;
    let statuses = ["192.0.2.1", "192.0.2.8, 192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2"].map(from);
    assert_eq!(statuses, [200, 200, 429, 200]);
    let answers = [&acme, &acme, &acme, &rival].map(|token| site.api(Method::GET, token, "submissions"));
    assert_eq!(answers.each_ref().map(|answer| answer.status), [200, 200, 429, 200]);
    assert!(text(&answers[2].json()["error"]).contains("try again"));
    (0..3).for_each(|_| drop(site.get("/healthz").is(200)));
}
