//! What is read and written: people's files, datasets, finished reviews and the run folder.

pub mod dataset;
pub mod environment;
pub mod files;
pub mod folder;
pub mod input;
pub mod reviews;
