//! `reviewbox show`.
