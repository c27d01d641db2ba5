//! `reviewbox cache`.
