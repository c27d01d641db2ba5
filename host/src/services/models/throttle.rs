//! A provider's limits on calls in flight and on requests per minute.

use std::num::NonZeroU32;
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub concurrency: Option<NonZeroU32>,
    pub requests_per_minute: Option<NonZeroU32>,
}

pub struct Throttle {
    places: Semaphore,
    /// Requests are evenly spaced, as providers enforce a minute's limit over shorter spans too.
    spacing: Option<Duration>,
    next_start: Mutex<Instant>,
}

impl Throttle {
    pub fn new(limits: Limits) -> Self {
        let places = limits.concurrency.map_or(usize::MAX, |most| most.get() as usize);
        Self {
            places: Semaphore::new(places.min(Semaphore::MAX_PERMITS)),
            spacing: limits.requests_per_minute.map(|most| Duration::from_secs(60) / most.get()),
            next_start: Mutex::new(Instant::now()),
        }
    }

    /// Waits until a request may start. It counts as in flight until the permit is dropped.
    pub async fn admit(&self) -> SemaphorePermit<'_> {
        let place = self.places.acquire().await.expect("the semaphore is never closed");
        if let Some(spacing) = self.spacing {
            let mut next_start = self.next_start.lock().await;
            sleep_until(*next_start).await;
            *next_start = Instant::now() + spacing;
        }
        place
    }
}
