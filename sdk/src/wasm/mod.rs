//! Joins the plain types to the generated bindings. Public only for the export macros.
//!
//! Each world is generated once, and shares the first one's imports. A component keeps only the
//! imports that its code reaches.
#![allow(missing_docs, unsafe_code, reason = "generated bindings")]

mod exports;
pub(crate) mod host;

pub use self::exports::Export;

pub mod reviewer {
    wit_bindgen::generate!({ world: "reviewer-plugin", pub_export_macro: true });
}

macro_rules! world {
    ($module:ident, $world:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                world: $world,
                pub_export_macro: true,
                with: {
                    "reviewbox:plugin/source@1.1.0": crate::wasm::imports::source,
                    "reviewbox:plugin/llm@1.1.0": crate::wasm::imports::llm,
                    "reviewbox:plugin/embed@1.1.0": crate::wasm::imports::embed,
                    "reviewbox:plugin/settings@1.1.0": crate::wasm::imports::settings,
                    "reviewbox:plugin/log@1.1.0": crate::wasm::imports::log,
                },
            });
        }
    };
}

world!(judge, "judge-plugin");
world!(strategy, "context-plugin");

use self::reviewer::reviewbox::plugin as imports;
