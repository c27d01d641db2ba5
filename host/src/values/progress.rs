//! How far a long job has got, as a `tracing` span that a front end may draw. It ends when dropped.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracing::{Span, field};

/// The target of these spans.
pub const TARGET: &str = "progress";

pub struct Progress {
    span: Span,
    done: AtomicU64,
}

impl Progress {
    pub fn of_items(label: &str, total: u64) -> Self {
        Self::new(label, total, false)
    }

    pub fn of_bytes(label: &str, total: u64) -> Self {
        Self::new(label, total, true)
    }

    fn new(label: &str, total: u64, bytes: bool) -> Self {
        let span =
            tracing::info_span!(target: TARGET, "progress", label, total, bytes, done = 0_u64, state = field::Empty);
        Self { span, done: 0.into() }
    }

    pub fn inc(&self, step: u64) {
        self.span.record("done", self.done.fetch_add(step, Relaxed) + step);
    }

    pub fn dec(&self, step: u64) {
        self.span.record("done", self.done.fetch_sub(step, Relaxed).saturating_sub(step));
    }

    pub fn set_message(&self, state: impl AsRef<str>) {
        self.span.record("state", state.as_ref());
    }
}
