//! What a run's model calls are doing, for the progress display.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Debug, Default)]
pub struct Activity {
    pub in_flight: AtomicUsize,
    /// Held back by a provider's limits.
    pub waiting: AtomicUsize,
    /// Pausing after a failed try.
    pub retrying: AtomicUsize,
}

impl fmt::Display for Activity {
    /// Empty when no call is under way.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [(&self.in_flight, "in flight"), (&self.waiting, "waiting"), (&self.retrying, "retrying")]
            .map(|(count, state)| (count.load(Ordering::Relaxed), state))
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, state)| format!("{count} {state}"))
            .collect::<Vec<_>>();
        if parts.is_empty() { Ok(()) } else { write!(f, "calls: {}", parts.join(", ")) }
    }
}

/// Counts a piece of work for as long as it runs, even if it is dropped midway.
pub async fn counted<T>(count: &AtomicUsize, work: impl Future<Output = T>) -> T {
    struct Leave<'a>(&'a AtomicUsize);
    impl Drop for Leave<'_> {
        fn drop(&mut self) {
            self.0.fetch_sub(1, Ordering::Relaxed);
        }
    }
    count.fetch_add(1, Ordering::Relaxed);
    let _leave = Leave(count);
    work.await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn shows_the_calls_under_way() {
        let activity = Activity::default();
        let shown = counted(&activity.waiting, counted(&activity.retrying, async { activity.to_string() })).await;
        assert_eq!(shown, "calls: 1 waiting, 1 retrying");
        assert_eq!(activity.to_string(), "");
    }
}
