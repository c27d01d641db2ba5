//! Tests that need other programs: guest toolchains, a browser, a registry. `.ci/run` installs them.

#[path = "../support/mod.rs"]
mod support;

mod browser;
mod ci;
mod command;
mod compatibility;
mod dev;
mod guests;
mod guides;
mod local_model;
mod registry;
mod sarif;
mod sdk;
mod tools;
