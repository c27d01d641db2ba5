//! Real reviewer programs.
