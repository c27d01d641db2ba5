//! Submissions arrive, hostile ones among them, while servers and workers are killed at random.
//!
//! REVIEWBOX_KILL_SUBMISSIONS sets how many, and `--nocapture` prints the tally.

use std::sync::RwLock;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::harness::{Board, MODEL, RECORDS, asking, text, try_send, until};
use crate::support::guest;
use crate::support::provider::Provider;

const WORKERS: usize = 2;
const SUBMISSIONS_PER_KILL: usize = 3;
const CONCURRENCY: usize = 1;
const LIMITS: &str = "--max-fuel 2e8 --max-memory 64MiB --max-log 64KiB";

pub fn slow_model() -> Provider {
    Provider::scripted(|call| {
        std::thread::sleep(Duration::from_millis(200));
        call.usual()
    })
}

fn is_hostile(number: usize) -> bool {
    number % 4 == 3
}

fn component(number: usize) -> Vec<u8> {
    let hostile = [
        "(loop (br 0))",
        "(loop (drop (memory.grow (i32.const 100))) (br 0))",
        "unreachable",
        "(loop (call $log «noise») (br 0))",
        "(call $deep)",
    ];
    let body = format!("{} (call $ok «{number}»)", hostile[number / 4 % hostile.len()]);
    if is_hostile(number) { guest::reviewer("(func $deep (call $deep))", &body) } else { asking(number) }
}

pub fn storm(board: Board) {
    let count = std::env::var("REVIEWBOX_KILL_SUBMISSIONS").map_or(20, |count| count.parse().unwrap());
    let tokens = ["red", "green", "blue"].map(|name| board.team(name));
    let token = |number: usize| &tokens[number % tokens.len()];
    let flags = format!("{MODEL} {LIMITS} --concurrency {CONCURRENCY} --lease 4");
    let site = RwLock::new(Some(board.serve(&flags)));
    let mut workers: Vec<_> = (0..WORKERS).map(|_| board.start("worker")).collect();
    let kills = count / SUBMISSIONS_PER_KILL;

    let ids: Vec<String> = std::thread::scope(|scope| {
        // A team whose upload was cut off sends it again, as it can't know whether it arrived.
        let send = |number| {
            let bytes = component(number);
            let request = site.read().unwrap().as_ref().unwrap().upload_request(token(number), "entry", &bytes);
            try_send(request).ok().map(|answer| text(&answer.json()["id"]))
        };
        let sender = scope.spawn(move || (0..count).map(|number| until("it is accepted", || send(number))).collect());
        let mut random = StdRng::seed_from_u64(16);
        let calls = (0..count).filter(|&number| !is_hostile(number)).count() * RECORDS;
        for kill in 0..kills {
            // Paced by the work done, so that the kills fall among it on any machine.
            until("work goes on", || (board.model.calls().len() > kill * calls / kills).then_some(()));
            std::thread::sleep(Duration::from_millis(random.random_range(0..300)));
            if kill % 3 == 0 {
                let mut site = site.write().unwrap();
                *site = None;
                *site = Some(board.serve(&flags));
            } else {
                workers[random.random_range(0..WORKERS)] = board.start("worker");
            }
        }
        sender.join().unwrap()
    });

    let site = site.into_inner().unwrap().unwrap();
    for (number, id) in ids.iter().enumerate() {
        let submission = site.ended(token(number), id);
        assert_eq!(submission["state"], if is_hostile(number) { "failed" } else { "scored" }, "{submission}");
    }
    let sorted = |mut ids: Vec<String>| {
        ids.sort();
        ids
    };
    assert_eq!(sorted(board.audited(&["submit"])), sorted(ids.clone()));
    assert_eq!(sorted(board.audited(&["scored", "failed"])), sorted(ids.clone()));
    let honest = (0..count).filter(|&number| !is_hostile(number)).count();
    assert_eq!(site.names().len(), honest);
    let twice = board.model.calls().len().checked_sub(honest * RECORDS).unwrap();
    println!("{count} submissions, {kills} kills, {} calls needed, {twice} paid twice", honest * RECORDS);
    assert!(twice <= kills * CONCURRENCY, "{twice} calls were paid twice after {kills} kills");
    for id in ids.iter().step_by(count.div_ceil(5)) {
        board.scratch.run(&format!("verify data/runs/{id} --dataset sample")).exits(0);
    }
}
