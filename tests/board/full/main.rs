//! The submission service with other programs: PostgreSQL, Chromium, schemathesis, bubblewrap and bash.

#[path = "../../support/mod.rs"]
mod support;

#[path = "../harness.rs"]
mod harness;
#[path = "../kills.rs"]
mod kills;
mod postgres;

use std::process::Command;

use self::harness::{Board, MODEL, QUICK, fixed, until};
use self::postgres::Postgres;
use self::support::{Output, Scratch, repository};

#[test]
fn every_submission_ends_once_on_postgresql() {
    let postgres = Postgres::start();
    kills::storm(Board { database: Some(postgres.url()), ..Board::with_model(kills::slow_model()) });
}

#[test]
fn the_board_outlasts_its_database_and_is_restored_from_a_backup() {
    let postgres = Postgres::start();
    let board = Board { database: Some(postgres.url()), ..Board::new() };
    let (token, site) = (board.team("acme"), board.serve("--lease 3"));
    site.scored(&token, &site.submit(&token, "before", &fixed(0)));
    postgres.control("stop");
    site.get("/healthz").is(503);
    assert_eq!(site.names(), ["before"]);
    postgres.control("start");
    until("it is healthy", || (site.get("/healthz").status == 200).then_some(()));
    site.scored(&token, &site.submit(&token, "after", &fixed(1)));
    board.run("backup --out copy").exits(0);
    assert!(!board.log().contains(postgres::PASSWORD));
    drop((site, postgres));

    let fresh = Postgres::start();
    let mut restore = Command::new("pg_restore");
    Output::of(restore.args(["--no-owner", "--dbname", &fresh.url()]).arg(board.scratch.path("copy/board.dump")))
        .exits(0);
    let board = Board { database: Some(fresh.url()), ..board };
    let site = board.serve("--data copy");
    site.scored(&token, &site.submit(&token, "restored", &fixed(2)));
    assert_eq!(site.names(), ["after", "before", "restored"]);
}

/// On PostgreSQL, which is the stricter about the text that it is given.
#[test]
fn schemathesis_finds_no_server_error() {
    let postgres = Postgres::start();
    let board = Board { database: Some(postgres.url()), ..Board::new() };
    let (token, site) = (board.team("acme"), board.serve(&format!("{MODEL} --open")));
    site.scored(&token, &site.submit(&token, "a", &fixed(0)));
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    // Rotating the token ends it, so that route goes last.
    for filter in ["--exclude-path", "--include-path"] {
        let mut command = Command::new("schemathesis");
        command.args([
            "run",
            &format!("{}/api/v1/openapi.json", site.url),
            filter,
            "/api/v1/token",
            "--checks",
            checks,
        ]);
        command.args(["--header", &format!("Authorization: Bearer {token}"), "--seed", "1", "--max-examples", "40"]);
        command.args(["--suppress-health-check", "all"]).env("NO_PROXY", "127.0.0.1");
        Output::of(command.current_dir(board.scratch.path(""))).exits(0);
    }
}

#[test]
fn the_site_works_in_a_browser() {
    const HOSTILE: &str = "<img src=x onerror=alert(1)>\"'&";
    let board = Board::new();
    let (acme, hostile) = (board.team("acme"), board.team(HOSTILE));
    let site = board.serve_with(&format!("{QUICK} --reviewer generic --open --deadline 2999-01-01T00:00:00Z"));
    site.scored(&hostile, &site.submit(&hostile, HOSTILE, &fixed(0)));
    until("the baseline is scored", || (site.names().len() == 2).then_some(()));
    board.scratch.write("acme.wasm", fixed(1));
    board.scratch.write("broken.wasm", "not a component");
    let mut node = Command::new("node");
    node.arg(repository("tests/board/full/site.mjs")).current_dir(board.scratch.path(""));
    Output::of(node.env("BOARD", &site.url).env("TOKEN", acme).env("HOSTILE", HOSTILE)).exits(0);
}

#[test]
fn an_allowed_command_is_scored() {
    let board = Board::new();
    let (token, site) = (board.team("acme"), board.serve(&format!("{MODEL} --allow-commands")));
    board.scratch.write("acme/reviewer.toml", r#"command = ["sh", "/plugin/review.sh"]"#);
    board.scratch.write("acme/review.sh", r#"echo '{"findings": []}' > "$RB_OUT""#);
    board.submit_command(&site, &token, "acme/reviewer.toml --wait").exits(0).prints("scored 0.000");
}

#[test]
fn the_example_leaderboard_goes_on_from_its_state_repository() {
    let remote = Scratch::new();
    Output::of(Command::new("git").args(["init", "--quiet", "--bare"]).arg(remote.path(""))).exits(0);
    // Each workflow run has a new machine.
    let workflow = || {
        let machine = Scratch::copy_of(&repository("examples/leaderboard"));
        machine.write(
            "leaderboard.toml",
            machine.read("leaderboard.toml") + "embedder = \"lexical\"\nsplit = \"quick\"\n",
        );
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_reviewbox")).parent().unwrap();
        let mut steps = Command::new("bash");
        steps.args(["-ec", "PATH=$1:$PATH; git clone --quiet \"$2\" state; bash score.sh; bash keep.sh", "-"]);
        steps
            .arg(programs)
            .arg(remote.path(""))
            .env("REVIEWBOX_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        Output::of(steps.current_dir(machine.path(""))).exits(0);
        let mut work = machine.files("state/season-1/store");
        work.insert("leaderboard".into(), machine.read("site/leaderboard.json").into());
        work
    };
    // Stored reviews have their timings, so one that was made again would differ.
    assert!(workflow() == workflow());
}
