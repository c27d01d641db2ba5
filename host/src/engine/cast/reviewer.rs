//! What stands behind a review: a component, a command or a file of finished reviews.

use std::sync::Arc;

use crate::sandbox::command::Command;
use crate::sandbox::limits::Limits;
use crate::sandbox::{Change, Guest, Interruption, Outcome, Review, Sandbox, Session, Tape};
use crate::services::models::Model;
use crate::storage::folder::manifest::Participant;
use crate::storage::reviews::Reviews;
use crate::values::identity::{PluginUse, Role};

#[derive(Clone)]
pub enum Reviewer {
    Component(Guest),
    Command(Arc<Program>),
    Reviews(Arc<Reviews>),
    /// Known only from a manifest, so its stored reviews are all there is.
    Absent(Participant),
}

/// A command with all that the operator gave it.
pub struct Program {
    pub command: Arc<Command>,
    pub identity: PluginUse,
    pub model: Option<Model>,
    pub sandbox: Arc<Sandbox>,
    pub limits: Limits,
}

impl Reviewer {
    pub fn participant(&self) -> Participant {
        match self {
            Self::Component(guest) => Participant::Plugin(guest.identity.clone()),
            Self::Command(program) => Participant::Command(program.identity.clone()),
            Self::Reviews(reviews) => Participant::Reviews(reviews.identity()),
            Self::Absent(participant) => participant.clone(),
        }
    }

    pub fn guest(&self) -> Option<&Guest> {
        if let Self::Component(guest) = self { Some(guest) } else { None }
    }

    pub fn model(&self) -> Option<&Model> {
        if let Self::Command(program) = self { program.model.as_ref() } else { self.guest()?.model() }
    }

    pub fn is_command(&self) -> bool {
        matches!(self, Self::Command(_))
    }

    /// Blocks. Those that don't run have no review to give.
    pub fn review(&self, text: Arc<str>, change: &Change, tape: Tape) -> Result<Outcome<Review>, Interruption> {
        match self {
            Self::Component(guest) => guest.review(text, change, tape),
            Self::Command(program) => {
                let Program { command, identity, model, sandbox, limits } = &**program;
                command.review(
                    change,
                    Session::start(sandbox, limits.clone(), (Role::Reviewer, identity), model.as_ref(), tape),
                )
            }
            Self::Reviews(_) | Self::Absent(_) => Err(Interruption::Deferred),
        }
    }
}
