//! Tokens, and what one team can see of another.

use reqwest::Method;

use crate::harness::{Board, fixed, send, text};

#[test]
fn a_token_is_kept_hashed_and_can_be_rotated_and_revoked() {
    let board = Board::new();
    let first = board.team("Acme");
    board.run("team add acme").exits(2).says("already");
    let site = board.serve("--workers 0 --log-format json -vv");
    let list = |token: &str| site.api(Method::GET, token, "submissions");
    site.submit(&first, "a", &fixed(0));

    let second = board.run("team rotate acme").exits(0).stdout.trim().to_owned();
    list(&first).is(401);
    let third = text(&site.api(Method::POST, &second, "token").is(200).json()["token"]);
    list(&second).is(401);
    list(&third).is(200).says("\"a\"");
    site.get(&format!("/api/v1/submissions?token={third}")).is(401);
    site.page(&third, "/submissions").is(200);

    board.run("team revoke acme").exits(0);
    site.upload(&third, "b", &vec![0; 8 << 20]).is(401);
    site.page(&third, "/submissions").is(401);
    board.submit_command(&site, &third, "generic").exits(2).says("REVIEWBOX_TOKEN");
    board.run("team list").exits(0).prints("revoked");
    assert_eq!(board.audited(&["add team", "rotate token", "revoke token"]), ["Acme"; 4]);

    assert!(board.log().lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
    assert!(board.log().contains(r#""route":"/api/v1/token""#));
    for (name, bytes) in board.scratch.files(".") {
        let content = String::from_utf8_lossy(&bytes);
        assert!([&first, &second, &third].iter().all(|token| !content.contains(&token[4..])), "{name}");
    }
}

#[test]
fn another_teams_submission_is_like_none() {
    let board = Board::new();
    let (acme, rival, site) = (board.team("acme"), board.team("rival"), board.serve("--open"));
    let id = site.submit(&acme, "a", &fixed(0));
    site.scored(&acme, &id);
    for (method, rest) in
        [(Method::GET, ""), (Method::DELETE, ""), (Method::PUT, "/chosen"), (Method::GET, "/feedback")]
    {
        let answer = |id: &str| site.api(method.clone(), &rival, &format!("submissions/{id}{rest}")).is(404).text;
        assert_eq!(answer(&id), answer("0123456789abcdef"));
    }
    site.page(&rival, &format!("/submissions/{id}")).is(404);
    site.page(&rival, &format!("/submissions/{id}/report")).is(404);
    assert!(!site.api(Method::GET, &rival, "submissions").is(200).text.contains(&id));
}

#[test]
fn another_site_cant_act_for_a_team() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve("--workers 0"));
    let id = site.submit(&token, "a", &fixed(0));
    let with_cookie =
        |method, path: &str| site.request(method, path).header("cookie", format!("reviewbox_token={token}"));
    send(with_cookie(Method::DELETE, &format!("/api/v1/submissions/{id}"))).is(401);
    let withdraw =
        |from| send(with_cookie(Method::POST, &format!("/submissions/{id}/withdraw")).header("sec-fetch-site", from));
    withdraw("same-site").is(403);
    assert_eq!(site.submission(&token, &id)["state"], "queued");
    withdraw("same-origin").is(303);
    assert_eq!(site.submission(&token, &id)["state"], "withdrawn");
}
