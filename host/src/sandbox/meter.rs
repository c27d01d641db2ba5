//! What the host saw one instance do. Blame is assigned from this, never from what a plugin says.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::Interruption;
use super::limits::{Limits, as_usize};
use crate::services::source::git;
use crate::storage::folder::record::Fault;

/// How many different refusals a record keeps.
const MOST_REFUSALS: usize = 10;

/// Why the host ended an instance.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The plugin's own fault.
    Failed(Fault, String),
    /// Its own fault too, but one that a replay can't be sure to repeat.
    TimedOut,
    Interrupted(Interruption),
}

/// Unwinds the guest. The cause is with the meter, where the guest can't change it.
#[derive(Debug, thiserror::Error)]
#[error("the host stopped the plugin")]
pub struct Stopped;

/// Made and used on the instance's own thread. The lock is only there because wasmtime wants `Sync`.
pub struct Meter {
    pub limits: Limits,
    started: Instant,
    cpu_at_start: Duration,
    readings: Mutex<Readings>,
}

#[derive(Default)]
pub struct Readings {
    pub stop: Option<Stop>,
    pub log: Vec<u8>,
    /// What the plugin asked for and was denied. It may cope, so these are no failure.
    pub refusals: BTreeSet<String>,
    /// Spent asleep or on the vendor's API.
    waited: Duration,
    transferred: u64,
}

impl Meter {
    pub fn start(limits: Limits) -> Self {
        Self { limits, started: Instant::now(), cpu_at_start: cpu_time(), readings: Mutex::default() }
    }

    pub fn readings(&self) -> MutexGuard<'_, Readings> {
        self.readings.lock()
    }

    /// The first cause stands.
    pub fn stop(&self, stop: Stop) -> Stopped {
        self.readings().stop.get_or_insert(stop);
        Stopped
    }

    pub fn interrupt(&self, interruption: Interruption) -> Stopped {
        self.stop(Stop::Interrupted(interruption))
    }

    pub fn breach(&self, what: &str, limit: &str) -> Stopped {
        self.stop(Stop::Failed(Fault::of_limit(limit), self.limits.breach(what, limit)))
    }

    pub fn refuse(&self, what: &str) {
        let refusals = &mut self.readings().refusals;
        if refusals.len() < MOST_REFUSALS {
            refusals.insert(super::abridge(what));
        }
    }

    /// Whether the guest may go on. Called at every host call, so it rarely asks the system anything.
    pub fn check(&self) -> Result<(), Stopped> {
        let waited = {
            let readings = self.readings();
            if readings.stop.is_some() {
                return Err(Stopped);
            }
            readings.waited
        };
        if self.started.elapsed() + waited + git::reading_time() >= self.limits.time() && self.time_left().is_zero() {
            return Err(self.stop(Stop::TimedOut));
        }
        Ok(())
    }

    /// Processor time, not the clock's, so that a busy machine and a slow provider cost nothing.
    pub fn time_used(&self) -> Duration {
        cpu_time().saturating_sub(self.cpu_at_start) + self.readings().waited
    }

    pub fn time_left(&self) -> Duration {
        self.limits.time().saturating_sub(self.time_used())
    }

    pub fn waited(&self, time: Duration) {
        self.readings().waited += time.min(self.limits.time());
    }

    pub fn transferred(&self, bytes: usize) -> Result<(), Stopped> {
        let total = {
            let mut readings = self.readings();
            readings.transferred += bytes as u64;
            readings.transferred
        };
        if total > self.limits.max_transfer {
            return Err(self.breach("exchanged too many bytes with the host", "max_transfer"));
        }
        Ok(())
    }

    pub fn log(&self, bytes: &[u8]) -> Result<(), Stopped> {
        let room = as_usize(self.limits.max_log).saturating_sub(self.readings().log.len());
        self.readings().log.extend(bytes.iter().take(room));
        if bytes.len() > room { Err(self.breach("wrote too much to its log", "max_log")) } else { Ok(()) }
    }
}

/// Of this thread, and of the programs that read the source for it.
fn cpu_time() -> Duration {
    thread_time() + git::reading_time()
}

#[cfg(unix)]
fn thread_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Without a clock for the thread, running is bounded by fuel alone.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    Duration::ZERO
}
