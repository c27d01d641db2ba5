//! Commands on a system without bubblewrap, where none can be loaded.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::{CommandGrant, Manifest};
use crate::sandbox::limits::Limits;
use crate::sandbox::{Change, Interruption, Outcome, Review, Session};
use crate::values::identity::PluginUse;
use crate::values::words::hinted;

pub const MOST_FILES: usize = 0;

pub enum Command {}

impl Command {
    pub async fn load(_: Manifest, _: CommandGrant, _: &[PathBuf], _: &Limits) -> Result<Self> {
        Err(refusal())
    }

    pub fn identity(&self) -> PluginUse {
        match *self {}
    }

    pub fn review(&self, _: &Change, _: Session) -> Result<Outcome<Review>, Interruption> {
        match *self {}
    }
}

pub fn relay() -> Result<()> {
    Err(refusal())
}

fn refusal() -> anyhow::Error {
    let error = anyhow!("a command runs only inside bubblewrap, which needs Linux");
    hinted(error, "run reviewbox in a Linux virtual machine, or in WSL 2")
}
