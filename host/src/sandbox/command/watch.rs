//! Sees a reviewer through one record: serves its gateway, keeps its log, and ends it at a limit.

use std::io::Read;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use super::jail::Cell;
use super::jail::relay::Handles;
use crate::sandbox::gateway::Gateway;
use crate::sandbox::meter::{Meter, Stop, Stopped};
use crate::sandbox::{Interruption, Session};

/// How often its time, memory, processes and files are looked at.
const GLANCE: Duration = Duration::from_millis(20);

/// Returns once nothing of the reviewer runs, and its calls have come back.
pub fn run(cell: &mut Cell, session: &Session) -> Result<Result<ExitStatus, Stopped>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let meter = &session.meter;
    let gateway = Gateway::new(session.line.clone());
    let mut watch = Watch { meter, own_time: Duration::ZERO, last_glance: Instant::now(), was_over_memory: false };
    let ending = runtime.block_on(async {
        let listener = cell.handles.gateway.try_clone()?;
        listener.set_nonblocking(true)?;
        tokio::spawn(gateway.clone().serve(tokio::net::TcpListener::from_std(listener)?));
        let mut output = Receiver::from_owned_fd(cell.output.try_clone()?.into())?;
        cell.start()?;

        let (mut bytes, mut is_open) = (vec![0; 64 << 10], true);
        loop {
            // Bubblewrap holds the output open, so its end comes just before bubblewrap's own.
            let pause = if is_open { GLANCE } else { Duration::from_millis(1) };
            let mut going = tokio::select! {
                length = output.read(&mut bytes), if is_open => {
                    let length = length?;
                    is_open = length > 0;
                    meter.log(&bytes[..length])
                }
                () = tokio::time::sleep(pause) => Ok(()),
            };
            if session.is_halted() {
                going = Err(meter.interrupt(Interruption::Halted));
            }
            if watch.last_glance.elapsed() >= GLANCE {
                going = going.and_then(|()| watch.glance(&cell.handles, gateway.is_waiting()));
            }
            if let Some(ending) = going.err().map(Err).or(cell.bubblewrap.0.try_wait()?.map(Ok)) {
                return anyhow::Ok(ending);
            }
        }
    });
    cell.clear();
    // This waits for calls in flight, which are paid for and so are recorded.
    drop(runtime);
    meter.waited(watch.own_time + watch.last_glance.elapsed().min(GLANCE));

    let mut last_words = Vec::new();
    // The pipe no longer blocks, so this ends in an error if the sandbox's first process is still dying.
    let _ = cell.output.read_to_end(&mut last_words);
    let logged = meter.log(&last_words);
    Ok(ending?.and_then(|status| logged.and_then(|()| watch.check_scratch(&cell.handles)).map(|()| status)))
}

struct Watch<'a> {
    meter: &'a Meter,
    /// By the clock, while it wasn't waiting for the model.
    own_time: Duration,
    last_glance: Instant,
    was_over_memory: bool,
}

impl Watch<'_> {
    fn glance(&mut self, sandbox: &Handles, is_waiting: bool) -> Result<(), Stopped> {
        let (meter, limits) = (self.meter, &self.meter.limits);
        if meter.readings().stop.is_some() {
            return Err(Stopped);
        }
        let last_glance = std::mem::replace(&mut self.last_glance, Instant::now());
        if !is_waiting {
            self.own_time += self.last_glance - last_glance;
        }
        if self.own_time >= limits.time() {
            return Err(meter.stop(Stop::TimedOut));
        }

        let processes = sandbox.processes();
        if processes.iter().map(|process| process.threads).sum::<u64>() > limits.max_processes {
            return Err(meter.breach("started too many processes and threads", "max_processes"));
        }
        let is_over = processes.iter().map(|process| process.memory).sum::<u64>() > limits.max_memory
            && processes.iter().map(|process| process.fair_memory()).sum::<u64>() > limits.max_memory;
        // A child that has yet to `exec` shows all its parent's memory as its own, for a moment.
        if std::mem::replace(&mut self.was_over_memory, is_over) && is_over {
            return Err(meter.breach("ran out of memory", "max_memory"));
        }
        self.check_scratch(sandbox)
    }

    fn check_scratch(&self, sandbox: &Handles) -> Result<(), Stopped> {
        if sandbox.scratch_used() >= self.meter.limits.max_scratch {
            return Err(self.meter.breach("filled its scratch space", "max_scratch"));
        }
        Ok(())
    }
}
