//! One instance's life: what it starts with, and what the host makes of how it ended.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use wasmtime::component::{ResourceTable, ResourceTableError};
use wasmtime::{CallHook, Store, Trap};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::bindings::settings;
use super::clock::Clock;
use super::http::Outgoing;
use super::limits::{Limits, as_usize};
use super::log::LogStream;
use super::memory::Allowance;
use super::meter::{Meter, Stop};
use super::{Guest, Interruption, Line, Outcome, Session, Tape, abridge, compile, driver};
use crate::storage::folder::record::Fault;
use crate::values::digest::Digest;

/// How much a guest runs between two looks at the time.
const FUEL_SLICE: u64 = 5_000_000;
/// Crossing to the host takes about as long as this many instructions.
const HOST_CALL_FUEL: u64 = 2000;
/// With `--max-handles`, this bounds the host memory behind a guest's HTTP headers.
const LARGEST_HEADERS: usize = 32 << 10;

pub struct State {
    pub guest: Guest,
    pub meter: Arc<Meter>,
    pub tape: Arc<Tape>,
    pub table: ResourceTable,
    pub clock: Clock,
    pub counts: Counts,
    pub line: Arc<Line>,
    memory: Allowance,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outgoing: Outgoing,
}

#[derive(Default)]
pub struct Counts {
    pub embedded_texts: u64,
    pub source_calls: u64,
}

/// What a plugin's export came to: a value, or its fault in words.
pub type Returned<T> = wasmtime::Result<Result<T, String>>;

impl Guest {
    /// Runs `call` in a fresh store. Its randomness comes from `seed`, which must be made only of
    /// what the plugin may see.
    pub(super) fn run<T>(
        &self,
        tape: Tape,
        seed: &Digest,
        call: impl AsyncFnOnce(&mut Store<State>) -> Returned<T>,
    ) -> Result<Outcome<T>, Interruption> {
        let (limits, clock) = (self.sandbox.limits.clone(), Clock::new());
        let session = Session::start(&self.sandbox, limits, (self.role, &self.identity), self.model(), tape);
        let (meter, tape) = (&session.meter, &session.line.tape);
        let state = State::new(self, &session.line, &clock, seed.number() ^ u64::from(tape.repeat));
        let mut store = state.into_store().map_err(anyhow::Error::from)?;
        let returned = driver::drive(call(&mut store), &clock, meter, tape.is_live());
        drop(store);
        let result = match returned {
            Ok(Ok(result)) => result,
            Ok(Err(trap)) => {
                let log = String::from_utf8_lossy(&meter.readings().log).into_owned();
                let stop = describe(&trap, &meter.limits, &log)
                    .map_or_else(Stop::Interrupted, |cause| Stop::Failed(Fault::of_trap(&trap), cause));
                Err(meter.stop(stop).to_string())
            }
            Err(stopped) => Err(stopped.to_string()),
        };
        session.finish(result)
    }
}

impl State {
    fn new(guest: &Guest, line: &Arc<Line>, clock: &Clock, seed: u64) -> Self {
        let Line { meter, tape, .. } = &**line;
        let wasi = WasiCtx::builder()
            .stdout(LogStream(meter.clone()))
            .stderr(LogStream(meter.clone()))
            .wall_clock(clock.clone())
            .secure_random(Xoshiro256PlusPlus::seed_from_u64(seed))
            .insecure_random(Xoshiro256PlusPlus::seed_from_u64(!seed))
            .insecure_random_seed(seed.into())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(as_usize(meter.limits.max_handles));
        let mut http = WasiHttpCtx::new();
        http.set_field_size_limit(LARGEST_HEADERS);
        Self {
            guest: guest.clone(),
            meter: meter.clone(),
            tape: tape.clone(),
            clock: clock.clone(),
            counts: Counts::default(),
            line: line.clone(),
            memory: Allowance::new(guest.sandbox.memory.clone(), meter.clone(), guest.most_instances),
            outgoing: Outgoing::new(guest.clone(), meter.clone(), tape.clone()),
            table,
            wasi,
            http,
        }
    }

    fn into_store(self) -> wasmtime::Result<Store<Self>> {
        let sandbox = self.guest.sandbox.clone();
        let mut store = Store::new(sandbox.machine.engine(), self);
        store.limiter(|state| &mut state.memory);
        store.set_fuel(sandbox.limits.max_fuel)?;
        store.fuel_async_yield_interval(Some(FUEL_SLICE))?;
        store.set_hostcall_fuel(as_usize(sandbox.limits.max_call_size));
        store.set_max_component_handles(as_usize(sandbox.limits.max_handles));
        // Fuel alone would let a loop of slow host calls run for hours between two slices.
        store.call_hook(move |mut store, transition| {
            if let CallHook::ReturningFromHost = transition {
                if sandbox.is_halted() {
                    store.data().meter.interrupt(Interruption::Halted);
                }
                store.data().meter.check()?;
                let fuel = store.get_fuel()?;
                store.set_fuel(fuel.saturating_sub(HOST_CALL_FUEL))?;
            }
            Ok(())
        });
        Ok(store)
    }
}

/// Puts a trap into words, naming the limit behind it if there is one.
fn describe(trap: &wasmtime::Error, limits: &Limits, log: &str) -> Result<String, Interruption> {
    let cause = trap.root_cause().to_string();
    // The system refused the host something, such as address space.
    if trap.is::<wasmtime::OutOfMemory>() || cause.contains("(os error") {
        let advice =
            if compile::is_short_of_addresses() { " (raise `ulimit -v`, or lower `--concurrency`)" } else { "" };
        return Err(Interruption::Unfinished(format!("the host could not run the plugin: {cause}{advice}")));
    }
    // wasmtime has no public types for the last two errors. Tests hold these texts to its words.
    Ok(match trap.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => limits.breach("ran out of fuel", "max_fuel"),
        Some(Trap::StackOverflow) => "overflowed its stack (the limit is 512KiB)".to_owned(),
        _ if matches!(trap.downcast_ref(), Some(ResourceTableError::Full)) || cause.contains("handle limit") => {
            limits.breach("held too many handles", "max_handles")
        }
        _ if cause.contains("too much data") => limits.breach("passed too many bytes at once", "max_call_size"),
        _ => {
            // A panic's or an exception's message is the last thing that a guest logs.
            let last_lines: Vec<&str> = log.trim_end().rsplitn(4, '\n').take(3).map(str::trim).collect();
            let last_words = last_lines.into_iter().rev().collect::<Vec<_>>().join(" ");
            let crash = format!("crashed: {}", abridge(&cause));
            if last_words.is_empty() { crash } else { format!("{crash}; its log ends: {}", abridge(&last_words)) }
        }
    })
}

impl settings::Host for State {
    fn get(&mut self, key: String) -> wasmtime::Result<Option<String>> {
        Ok(self.guest.grant.settings.get(&key).cloned())
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.outgoing, table: &mut self.table, ctx: &mut self.http }
    }
}
