//! Stopping, watching, backing up and upgrading a board.

use std::sync::atomic::Ordering::SeqCst;

use sqlx::{Connection, SqliteConnection};

use crate::harness::{Board, MODEL, RUNTIME, asking, fixed, held_model, until};

fn sql(board: &Board, statements: &'static str) {
    let url = format!("sqlite:{}?mode=rwc", board.scratch.path("data/board.sqlite").display());
    RUNTIME.block_on(async {
        let mut connection = SqliteConnection::connect(&url).await.unwrap();
        sqlx::raw_sql(statements).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    });
}

#[test]
fn sigterm_puts_the_work_back_in_the_queue() {
    let (model, released) = held_model();
    let board = Board::with_model(model);
    // With so long a lease, only a clean stop lets another worker take over.
    let flags = format!("{MODEL} --lease 3600");
    let (token, site) = (board.team("acme"), board.serve(&flags));
    let id = site.submit(&token, "a", &asking(0));
    until("the model is called", || board.model.calls().pop());
    site.get("/metrics").says("reviewbox_board_submissions{state=\"running\"} 1").says("reviewbox_board_workers 1");
    assert_eq!(site.process.stop(), Some(0));

    let site = board.serve(&format!("{flags} --workers 0"));
    assert_eq!(site.submission(&token, &id)["state"], "queued");
    assert!(site.get("/api/v1/status").json()["oldest_queued_seconds"].is_number());
    released.store(true, SeqCst);
    let worker = board.start("worker");
    site.scored(&token, &id);
    assert_eq!(worker.stop(), Some(0));
    site.get("/metrics").says(r#"request_seconds_count{route="/api/v1/submissions/{id}",status="200"}"#);
}

#[test]
fn a_backup_of_a_running_board_is_a_board() {
    let (model, released) = held_model();
    let board = Board::with_model(model);
    let (token, site) = (board.team("acme"), board.serve(MODEL));
    let done = site.submit(&token, "done", &fixed(0));
    site.scored(&token, &done);
    let busy = site.submit(&token, "busy", &asking(0));
    until("the model is called", || board.model.calls().pop());
    board.run("backup --out copy").exits(0);
    board.run("backup --out copy").exits(2).says("there already");
    drop(site);
    std::fs::remove_dir_all(board.scratch.path("data")).unwrap();

    released.store(true, SeqCst);
    let site = board.serve(&format!("{MODEL} --data copy --lease 3"));
    site.scored(&token, &busy);
    assert_eq!(site.names(), ["busy", "done"]);
    board.scratch.run(&format!("verify copy/runs/{done} --dataset sample")).exits(0);
}

#[test]
fn a_damaged_folder_is_named_and_costs_only_its_entry() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve(""));
    let ids = [0, 1].map(|number| site.submit(&token, &format!("e{number}"), &fixed(number)));
    ids.iter().for_each(|id| drop(site.scored(&token, id)));
    drop(site);
    board.scratch.write(&format!("data/runs/{}/e0/manifest.json", ids[0]), "{");
    let site = board.serve("");
    assert_eq!(site.names(), ["e1"]);
    assert_eq!(site.leaderboard()["unreadable"][0], "e0");
}

/// The dump is of the first schema, and is never made again: each later migration must bring it up to date.
#[test]
fn a_database_of_the_first_schema_is_migrated_and_one_from_the_future_is_refused() {
    let board = Board::new();
    board.scratch.write("data/.lock", "");
    sql(&board, include_str!("schema-1.sql"));
    board.run("team list").exits(0).prints("acme");
    let site = board.serve("--workers 0");
    site.submit("rbx_first_schema", "a", &fixed(0));
    drop(site);
    sql(&board, "INSERT INTO board_migrations VALUES (9999, 'later', CURRENT_TIMESTAMP, 1, x'00', 0)");
    board.run("team list").exits(2).says("schema 9999").says("upgrade reviewbox");
}

#[test]
fn a_command_on_the_wrong_board_says_so() {
    let board = Board::new();
    board.run("list --data elsewhere").exits(2).says("there is no board in elsewhere");
    board.scratch.write("shared/uses-postgresql", "");
    board.run("team add acme --data shared").exits(2).says("--database");
    let refused = board.run("team add acme --database mysql://me:hunter2@localhost/db").exits(2).says("postgres://");
    assert!(!refused.stderr.contains("hunter2"));
}
