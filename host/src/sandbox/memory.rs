//! Bounds an instance's memory, summed over its memories and tables, and that of all instances.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use wasmparser::{ElementItems, Parser, Payload};
use wasmtime::ResourceLimiter;

use super::limits::{Limits, as_usize};
use super::meter::Meter;

/// Each memory takes gigabytes of address space however small it is, and real toolchains make one or two.
const MOST_MEMORIES: usize = 16;
/// Of core instances, and of tables. A Python guest has dozens.
const MOST_PARTS: usize = 1000;
/// For each core instance wasmtime keeps an entry per global, function and so on, and asks no limiter.
const MOST_ENTRY_BYTES: usize = 128 << 20;
const ENTRY_BYTES: usize = 32;

/// How many core instances fit, were all of them of the component's largest module.
pub fn most_instances(component: &[u8]) -> wasmparser::Result<usize> {
    let (mut entries, mut largest) = (0, 1);
    for payload in Parser::new(0).parse_all(component) {
        entries = match payload? {
            Payload::Version { .. } => 0,
            section => entries + entries_of(section)?,
        };
        largest = largest.max(entries);
    }
    Ok((MOST_ENTRY_BYTES / ENTRY_BYTES / largest).min(MOST_PARTS))
}

fn entries_of(section: Payload) -> wasmparser::Result<usize> {
    Ok(match section {
        Payload::ImportSection(imports) => imports.into_imports().count(),
        Payload::TypeSection(types) => types.count() as usize,
        Payload::FunctionSection(functions) => functions.count() as usize,
        Payload::GlobalSection(globals) => globals.count() as usize,
        Payload::TagSection(tags) => tags.count() as usize,
        Payload::DataSection(segments) => segments.count() as usize,
        Payload::ElementSection(segments) => segments.into_iter().try_fold(0, |sum, segment| {
            segment.map(|segment| match segment.items {
                ElementItems::Functions(items) => sum + 1 + items.count() as usize,
                ElementItems::Expressions(_, items) => sum + 1 + items.count() as usize,
            })
        })?,
        _ => 0,
    })
}

/// The memory that all live instances share.
///
/// A plugin must not fail because of another's appetite, so one that finds the pool empty waits.
/// One instance's worth is held in reserve, so some instance can always finish and free the rest.
pub struct Pool {
    free: Mutex<Free>,
    freed: Condvar,
}

struct Free {
    bytes: usize,
    reserve: bool,
}

impl Pool {
    pub fn new(limits: &Limits) -> Self {
        let bytes = as_usize(limits.max_total_memory.saturating_sub(limits.max_memory));
        Self { free: Mutex::new(Free { bytes, reserve: true }), freed: Condvar::new() }
    }
}

/// One instance's share of the pool.
pub struct Allowance {
    pool: Arc<Pool>,
    meter: Arc<Meter>,
    most_instances: usize,
    used: usize,
    from_pool: usize,
    has_reserve: bool,
}

impl Allowance {
    pub fn new(pool: Arc<Pool>, meter: Arc<Meter>, most_instances: usize) -> Self {
        Self { pool, meter, most_instances, used: 0, from_pool: 0, has_reserve: false }
    }

    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > as_usize(self.meter.limits.max_memory) {
            return Err(self.meter.breach("ran out of memory", "max_memory").into());
        }
        if !self.has_reserve {
            let mut free = self.pool.free.lock();
            self.pool.freed.wait_while(&mut free, |free| free.bytes < bytes && !free.reserve);
            if free.bytes >= bytes {
                free.bytes -= bytes;
                self.from_pool += bytes;
            } else {
                (free.reserve, self.has_reserve) = (false, true);
            }
        }
        Ok(true)
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        let mut free = self.pool.free.lock();
        free.bytes += self.from_pool;
        free.reserve |= self.has_reserve;
        self.pool.freed.notify_all();
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        let bytes = |elements: usize| elements.saturating_mul(size_of::<usize>());
        self.memory_growing(bytes(current), bytes(desired), maximum.map(bytes))
    }

    fn memories(&self) -> usize {
        MOST_MEMORIES
    }

    fn instances(&self) -> usize {
        self.most_instances
    }

    fn tables(&self) -> usize {
        MOST_PARTS
    }
}
