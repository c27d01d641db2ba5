//! What all calls to one model have learnt about it, so that each need not find out alone.

use std::time::Duration;

use tokio::time::Instant;

use super::call::CallError;

/// After this many lost calls in a row, nobody waits for the model. Fewer could all be of one task
/// that it can't take.
const HOPELESS_LOSSES: u32 = 5;

#[derive(Default)]
pub struct Health {
    replies: u64,
    /// Why the model counts as down: a call used up its tries while no other got a reply. Until
    /// there is a reply again, each call gets one try.
    outage: Option<String>,
    /// The calls lost to that outage.
    losses: u32,
    /// No request starts before this.
    quiet_until: Option<Instant>,
}

impl Health {
    /// How many replies there have been.
    pub fn replies(&self) -> u64 {
        self.replies
    }

    pub fn is_down(&self) -> bool {
        self.outage.is_some()
    }

    pub fn is_hopeless(&self) -> bool {
        self.losses >= HOPELESS_LOSSES
    }

    /// When the next request may start, or None for now.
    pub fn next_start(&self) -> Result<Option<Instant>, CallError> {
        match (&self.outage, self.quiet_until.filter(|&until| until > Instant::now())) {
            (Some(cause), Some(_)) if self.is_hopeless() => Err(CallError::Unavailable(cause.clone())),
            (_, until) => Ok(until),
        }
    }

    pub fn replied(&mut self) {
        self.replies += 1;
        self.losses = 0;
        if self.outage.take().is_some() {
            self.quiet_until = None;
        }
    }

    pub fn keep_quiet(&mut self, time: Duration) {
        self.quiet_until = self.quiet_until.max(Some(Instant::now() + time));
    }

    pub fn lost_a_call(&mut self, cause: &str) {
        self.outage = Some(cause.into());
        self.losses = self.losses.saturating_add(1);
    }

    pub fn give_up(&mut self, cause: &str) {
        (self.outage, self.losses) = (Some(cause.into()), HOPELESS_LOSSES);
    }
}

/// The pause before a retry: it doubles from half a second to half a minute, less up to half at random.
pub fn back_off(failures: u32) -> Duration {
    let full = Duration::from_millis(500).saturating_mul(2_u32.saturating_pow(failures)).min(Duration::from_secs(30));
    full.mul_f64(rand::random_range(0.5..1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn back_off_grows_varies_and_is_bounded() {
        for (failures, most) in [(0, 0.5), (3, 4.0), (u32::MAX, 30.0)] {
            let pauses: Vec<f64> = (0..20).map(|_| back_off(failures).as_secs_f64()).collect();
            assert!(pauses.iter().all(|pause| (most / 2.0..=most).contains(pause)), "{pauses:?}");
            assert!(pauses.iter().any(|pause| *pause != pauses[0]));
        }
    }

    #[test]
    fn calls_wait_for_a_busy_model_but_not_for_a_dead_one() {
        let mut health = Health::default();
        health.keep_quiet(Duration::from_secs(60));
        for _ in 0..HOPELESS_LOSSES {
            assert!(health.next_start().unwrap().is_some());
            health.lost_a_call("503");
        }
        assert_eq!(health.next_start(), Err(CallError::Unavailable("503".into())));
        health.replied();
        assert_eq!((health.is_down(), health.next_start()), (false, Ok(None)));
    }
}
