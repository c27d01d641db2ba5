//! Which review comments are ground truth.

use serde::Serialize;

use super::Settings;
use super::forge::wire::{ReviewComment, User, login};
use crate::storage::dataset::authors;
use crate::storage::dataset::substance::{Weakness, weakness};

/// Why a comment is not ground truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    BotOrAi,
    Reply,
    ByAuthor,
    /// It is about another state of the code than the task's diff.
    OtherCommit,
    #[serde(untagged)]
    Weak(Weakness),
}

pub fn is_bot(user: Option<&User>, settings: &Settings) -> bool {
    let name = login(user);
    user.is_some_and(|user| user.kind == "Bot")
        || authors::is_bot(name)
        || settings.bots.iter().any(|bot| bot.eq_ignore_ascii_case(name))
}

pub fn exclusion(comment: &ReviewComment, pull_author: &str, settings: &Settings) -> Option<Exclusion> {
    let body = comment.body.as_deref().unwrap_or_default();
    if is_bot(comment.user.as_ref(), settings) || authors::is_signed_by_ai(body) {
        Some(Exclusion::BotOrAi)
    } else if comment.in_reply_to_id.is_some() {
        Some(Exclusion::Reply)
    } else if login(comment.user.as_ref()).eq_ignore_ascii_case(pull_author) {
        Some(Exclusion::ByAuthor)
    } else {
        weakness(body, settings.min_words).map(Exclusion::Weak)
    }
}
