//! Groups of flags that several commands have. Each turns into the plain value that the engine takes.

pub mod build;
pub mod config;
pub mod dataset;
pub mod grants;
pub mod limits;
pub mod models;
pub mod output;
pub mod run;
pub mod sources;
#[cfg(test)]
mod tests;
