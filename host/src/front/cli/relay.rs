//! `reviewbox internal-relay`: the first program in a command's sandbox.

use anyhow::Result;

use super::Exit;
use crate::sandbox::command;

#[derive(clap::Args)]
pub struct Args {}

pub async fn execute(_: Args) -> Result<Exit> {
    command::relay().map(|()| Exit::Complete)
}
