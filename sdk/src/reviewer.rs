//! The reviewer's role.

use crate::{Issue, PullRequest, Result};

/// Finds the issues in a change. Export it with [`export_reviewer!`](crate::export_reviewer).
pub trait Reviewer {
    /// Return every issue: the first 30 are scored, and a gate sees them all. An error or a panic fails the record, which scores 0.
    fn review(context: &Context) -> Result<Vec<Issue>>;
}

/// What a reviewer is shown.
#[derive(Debug)]
pub struct Context {
    pub(crate) text: String,
    pub(crate) pull_request: Option<PullRequest>,
}

impl Context {
    /// The text that the context strategy built. It usually has a diff in it, among prose.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The whole pull request and its source, when the operator granted `source`.
    pub fn pull_request(&self) -> Option<&PullRequest> {
        self.pull_request.as_ref()
    }
}

/// Makes a [`Reviewer`] the component's export.
#[macro_export]
macro_rules! export_reviewer {
    ($plugin:ty) => {
        const _: () = {
            let _ = <$plugin as $crate::Reviewer>::review;
            #[cfg(target_arch = "wasm32")]
            type __Export = $crate::wasm::Export<$plugin>;
            #[cfg(target_arch = "wasm32")]
    $crate::wasm::reviewer::export!(__Export with_types_in $crate::wasm::reviewer);
        };
    };
}
