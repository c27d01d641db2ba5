//! What stands behind a review: a component, a command or a file of finished reviews.

use std::sync::Arc;

use crate::sandbox::{Change, Guest, Interruption, Outcome, Review, Tape};
use crate::services::models::Model;
use crate::storage::folder::manifest::Participant;
use crate::storage::reviews::Reviews;

#[derive(Clone)]
pub enum Reviewer {
    Component(Guest),
    Reviews(Arc<Reviews>),
    /// Known only from a manifest, so its stored reviews are all there is.
    Absent(Participant),
}

impl Reviewer {
    pub fn participant(&self) -> Participant {
        match self {
            Self::Component(guest) => Participant::Plugin(guest.identity.clone()),
            Self::Reviews(reviews) => Participant::Reviews(reviews.identity()),
            Self::Absent(participant) => participant.clone(),
        }
    }

    pub fn guest(&self) -> Option<&Guest> {
        if let Self::Component(guest) = self { Some(guest) } else { None }
    }

    pub fn model(&self) -> Option<&Model> {
        self.guest()?.model()
    }

    /// Blocks. Those that don't run have no review to give.
    pub fn review(&self, text: Arc<str>, change: &Change, tape: Tape) -> Result<Outcome<Review>, Interruption> {
        match self {
            Self::Component(guest) => guest.review(text, change, tape),
            Self::Reviews(_) | Self::Absent(_) => Err(Interruption::Deferred),
        }
    }
}
