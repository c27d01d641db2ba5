//! One go of a component or a command at one input: its meter, its tape and its line, and then its blame.

use std::sync::Arc;

use super::limits::Limits;
use super::llm::Line;
use super::meter::{Meter, Stop};
use super::{Ending, Interruption, Outcome, Sandbox, Tape, abridge};
use crate::services::models::Model;
use crate::storage::folder::record::Fault;
use crate::values::identity::{PluginUse, Role};

/// Starts and ends on one thread, whose processor time it counts.
pub struct Session {
    pub meter: Arc<Meter>,
    pub line: Arc<Line>,
}

impl Session {
    pub fn start(
        sandbox: &Arc<Sandbox>,
        limits: Limits,
        (role, who): (Role, &PluginUse),
        model: Option<&Model>,
        tape: Tape,
    ) -> Self {
        let (meter, model) = (Arc::new(Meter::start(limits)), (who.model.clone(), model.cloned()));
        let (sandbox, tape, tally) = (sandbox.clone(), Arc::new(tape), <_>::default());
        Self { line: Arc::new(Line { sandbox, meter: meter.clone(), tape, role, model, tally }), meter }
    }

    pub fn is_halted(&self) -> bool {
        self.line.sandbox.is_halted()
    }

    /// `result` is a value, or why the plugin's output is none. What the meter saw outranks it.
    pub fn finish<T>(self, result: Result<T, String>) -> Result<Outcome<T>, Interruption> {
        let mut usage = std::mem::take(&mut self.line.tally().usage);
        usage.latency_ms += self.meter.time_used().as_secs_f64() * 1e3;
        let readings = std::mem::take(&mut *self.meter.readings());
        let result = match readings.stop {
            Some(Stop::Interrupted(interruption)) => return Err(interruption),
            Some(Stop::TimedOut) => Err((Fault::Time, self.meter.limits.breach("ran out of time", "timeout"))),
            Some(Stop::Failed(fault, cause)) => Err((fault, cause)),
            None => result.map_err(|cause| (Fault::Output, abridge(&cause))),
        };
        let failed = |(fault, cause)| {
            let cause = readings.refusals.iter().fold(cause, |cause, refusal| format!("{cause}; it {refusal}"));
            Ending::failed(fault, cause)
        };
        let ending = result.map_or_else(failed, Ending::Returned);
        let log = String::from_utf8_lossy(&readings.log).into_owned();
        Ok(Outcome { ending, log, refusals: readings.refusals, usage, calls: self.line.tape.calls(), input: None })
    }
}

impl Meter {
    /// Notes that a plugin's export gave an error, and gives the cause.
    pub(super) fn returned_error(&self, error: impl std::fmt::Display) -> String {
        let cause = abridge(&format!("returned an error: {error}"));
        self.stop(Stop::Failed(Fault::Error, cause.clone()));
        cause
    }
}
