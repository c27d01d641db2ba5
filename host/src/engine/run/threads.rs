//! The threads on which a run's records are worked.

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinSet;

/// A pool with a bound. Tokio starts a thread whenever the last to finish is not yet idle, so without one a run
/// comes to hold nearly two for each record in flight. None only while it is dropped.
pub struct Threads(Option<Runtime>);

impl Threads {
    pub fn new(most: usize) -> Result<Self> {
        let pool = Builder::new_current_thread().max_blocking_threads(most).build();
        Ok(Self(Some(pool.context("cannot start a run's threads")?)))
    }

    /// What `work` itself spawns goes to the caller's runtime.
    pub fn spawn<T: Send + 'static>(&self, set: &mut JoinSet<T>, work: impl FnOnce() -> T + Send + 'static) {
        let (pool, runtime) = (self.0.as_ref().expect("it is not dropped yet"), Handle::current());
        let work = move || {
            let _entered = runtime.enter();
            work()
        };
        set.spawn_blocking_on(work, pool.handle());
    }
}

impl Drop for Threads {
    /// A runtime's own drop blocks, which async code may not.
    fn drop(&mut self) {
        if let Some(pool) = self.0.take() {
            pool.shutdown_background();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[tokio::test]
    async fn work_keeps_to_the_bound_and_to_its_callers_runtime() {
        let (threads, mut set) = (Threads::new(3).unwrap(), JoinSet::new());
        for _ in 0..200 {
            threads.spawn(&mut set, || (std::thread::current().id(), Handle::current().id()));
        }
        let (workers, runtimes): (HashSet<_>, HashSet<_>) = set.join_all().await.into_iter().unzip();
        assert!((1..=3).contains(&workers.len()), "{workers:?}");
        assert_eq!(runtimes, [Handle::current().id()].into());
    }
}
