//! The context strategy's role.

use crate::{PullRequest, Result};

/// Builds the text that reviewers are shown. Export it with [`export_strategy!`](crate::export_strategy).
pub trait Strategy {
    /// `budget` is in [`tokens`](crate::tokens). A text over it fails the record. With `llm` among its
    /// capabilities, a strategy can ask the operator's `--context-model` through [`llm`](crate::llm).
    fn build(pull_request: &PullRequest, budget: Option<usize>) -> Result<String>;
}

/// Makes a [`Strategy`] the component's export.
#[macro_export]
macro_rules! export_strategy {
    ($plugin:ty) => {
        const _: () = {
            let _ = <$plugin as $crate::Strategy>::build;
            #[cfg(target_arch = "wasm32")]
            type __Export = $crate::wasm::Export<$plugin>;
            #[cfg(target_arch = "wasm32")]
    $crate::wasm::strategy::export!(__Export with_types_in $crate::wasm::strategy);
        };
    };
}
