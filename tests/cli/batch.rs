//! `--batch`.
