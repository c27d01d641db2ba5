//! The submission service as a black box, on SQLite. `full/` has what needs other programs.

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod compatibility;
mod harness;
mod kills;
mod operations;
mod quotas;
mod scoring;
mod season;
mod secrecy;
mod uploads;

#[test]
fn every_submission_ends_once_though_processes_are_killed() {
    kills::storm(harness::Board::with_model(kills::slow_model()));
}
