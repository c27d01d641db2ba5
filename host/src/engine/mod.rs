//! The work that commands ask for. It knows no terminal: it reports events, and stops on a token.

pub mod adjudicate;
pub mod build;
pub mod import;
pub mod open;
pub mod rescore;
pub mod run;
pub mod scoring;
