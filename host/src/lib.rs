//! The host: one engine under its front ends. docs/architecture.md maps the layers.
//!
//! This library is internal. The public surface is the WIT, the SDKs, the command lines, their JSON and the run folder.

#![cfg_attr(
    not(target_os = "linux"),
    allow(
        dead_code,
        unused_imports,
        reason = "every layer has parts that only command reviewers use, which need Linux"
    )
)]

mod engine;
mod front;
mod report;
mod sandbox;
mod services;
mod storage;
mod values;

pub use front::board::main as board;
pub use front::cli::main as reviewbox;
