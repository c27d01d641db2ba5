//! Command reviewers, under bubblewrap.
