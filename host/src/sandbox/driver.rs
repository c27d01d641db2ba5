//! Runs one instance to its end on the calling thread.
//!
//! Each instance has a single-threaded runtime to itself. A busy guest therefore stalls nothing
//! else, and WASI's background tasks run in the same order every time. Guest time moves only when
//! all of them are idle, so a timer never races a host call.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;

use super::Interruption;
use super::clock::Clock;
use super::meter::{Meter, Stop, Stopped};

#[derive(Default)]
struct Signal {
    guest_woken: AtomicBool,
    idle: AtomicBool,
    driver: AtomicWaker,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.guest_woken.store(true, SeqCst);
        self.driver.wake();
    }
}

/// A live guest really sleeps, since it may be pacing its calls to an API. A replayed one need not.
pub fn drive<T>(guest: impl Future<Output = T>, clock: &Clock, meter: &Meter, live: bool) -> Result<T, Stopped> {
    let signal = Arc::new(Signal { guest_woken: true.into(), ..Signal::default() });
    let on_idle = signal.clone();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .on_thread_park(move || {
            on_idle.idle.store(true, SeqCst);
            on_idle.driver.wake();
        })
        .build()
        .map_err(|error| meter.interrupt(Interruption::Fatal(format!("cannot start a runtime: {error}"))))?;

    let waker = Waker::from(signal.clone());
    let mut guest = pin!(guest);
    let ended = runtime.block_on(poll_fn(|cx| {
        signal.driver.register(cx.waker());
        match (signal.guest_woken.swap(false, SeqCst), signal.idle.swap(false, SeqCst)) {
            (true, _) => {}
            (false, true) => sleep(clock, meter, live)?,
            (false, false) => return Poll::Pending,
        }
        meter.check()?;
        clock.clear_alarm();
        guest.as_mut().poll(&mut Context::from_waker(&waker)).map(Ok)
    }));
    // The runtime holds the signal and this waker holds the runtime, so neither would ever be freed.
    signal.driver.take();
    ended
}

fn sleep(clock: &Clock, meter: &Meter, live: bool) -> Result<(), Stopped> {
    let time = clock.skip_to_alarm();
    if time >= meter.time_left() {
        return Err(meter.stop(Stop::TimedOut));
    }
    if live {
        std::thread::sleep(time);
    }
    meter.waited(time);
    Ok(())
}
