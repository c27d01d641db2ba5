//! The data folder of each released version still opens. tests/fixtures/README.md says what is there.

use reqwest::Method;
use serde_json::Value;

use crate::harness::{Board, text};
use crate::support::released;

const FLAGS: &str = "--data board --dataset dataset --context A --embedder lexical --no-baselines \
    --model openai/m --price openai/m=1,2";
const TOKEN: &str = "rbx_fixture";

/// Later versions may add keys, and change none.
#[track_caller]
fn assert_keeps(now: &Value, stored: &Value, place: &str) {
    match (now, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, field)| assert_keeps(&now[key], field, &format!("{place}/{key}")));
        }
        (Value::Array(items), Value::Array(old)) if items.len() == old.len() => {
            items.iter().zip(old).for_each(|(item, old)| assert_keeps(item, old, place));
        }
        _ => assert_eq!(now, stored, "at {place}"),
    }
}

#[test]
fn an_old_board_serves_the_same_leaderboard_and_scores_what_was_queued() {
    for scratch in released::with("board") {
        let board = Board { scratch, ..Board::new() };
        let site = board.serve_with(&format!("{FLAGS} --workers 0"));
        assert_keeps(&site.leaderboard(), &board.scratch.json("leaderboard.json"), "");
        assert_eq!(site.names(), ["panel"]);
        site.get("/").is(200).says("panel");

        let listed = site.api(Method::GET, TOKEN, "submissions").is(200).json();
        let id = |state: &str| {
            text(&listed["submissions"].as_array().unwrap().iter().find(|it| it["state"] == state).unwrap()["id"])
        };
        let _worker = board.start("worker --data board");
        site.scored(TOKEN, &id("queued"));
        assert_eq!(site.names(), ["panel", "waiting"]);
        board.scratch.run(&format!("verify board/runs/{} --dataset dataset", id("scored"))).exits(0);
        assert!(board.model.calls().is_empty());
    }
}
