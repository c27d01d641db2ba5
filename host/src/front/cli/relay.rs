//! `reviewbox relay`.

use anyhow::{Result, bail};

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub async fn execute(_: Args) -> Result<Exit> {
    bail!("this command is not built yet")
}
