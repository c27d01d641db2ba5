//! The deadline, the final ranking, and entries that the operator hides.

use reqwest::Method;

use crate::harness::{Board, fixed, until};

#[test]
fn the_final_ranking_has_each_teams_choice_or_else_its_latest() {
    let board = Board::new();
    let (acme, rival) = (board.team("acme"), board.team("rival"));
    let site = board.serve("--deadline 2999-01-01T00:00:00Z");
    let chosen = site.submit(&acme, "a1", &fixed(0));
    let other = site.submit(&acme, "a2", &fixed(1));
    site.api(Method::PUT, &acme, &format!("submissions/{chosen}/chosen")).is(200).says(r#""chosen":true"#);
    site.scored(&rival, &site.submit(&rival, "r1", &fixed(0)));
    site.scored(&acme, &other);
    assert_eq!(site.names(), ["a1", "a2", "r1"]);
    drop(site);
    let late = board.serve("--workers 0").submit(&rival, "r2", &fixed(1));

    let site = board.serve("--deadline 2020-01-01T00:00:00+01:00 --workers 0");
    site.upload(&acme, "a3", &fixed(2)).is(403).says("2019-12-31T23:00:00Z");
    site.api(Method::PUT, &acme, &format!("submissions/{other}/chosen")).is(403);
    site.api(Method::DELETE, &acme, &format!("submissions/{chosen}")).is(403);
    assert_eq!(site.leaderboard()["final"], false);
    let _worker = board.start("worker");
    site.scored(&rival, &late);
    assert_eq!(site.names(), ["a1", "r2"]);
    assert_eq!(site.leaderboard()["final"], true);
    site.get("/").says("Final ranking");
}

#[test]
fn a_hidden_entry_is_seen_only_by_its_team() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve(""));
    let id = site.submit(&token, "a", &fixed(0));
    site.scored(&token, &id);
    site.get(&format!("/entries/{id}")).is(200);
    board.run(&format!("hide {id} --reason copied")).exits(0);
    until("it is hidden", || site.names().is_empty().then_some(()));
    site.get(&format!("/entries/{id}")).is(404);
    assert_eq!(site.submission(&token, &id)["hidden"], true);
    board.run("list").exits(0).prints("scored, hidden");

    // Withdrawing and sending it again doesn't bring it back.
    site.api(Method::DELETE, &token, &format!("submissions/{id}")).is(200);
    site.upload(&token, "a", &fixed(0));
    site.scored(&token, &id);
    assert!(site.names().is_empty());
    board.run(&format!("unhide {id}")).exits(0);
    until("it is back", || (site.names() == ["a"]).then_some(()));
    board.run("hide nothing").exits(2).says("no such submission");
}
