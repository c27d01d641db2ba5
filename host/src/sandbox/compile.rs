//! Compiles components in a child process, and keeps the machine code in the cache.
//!
//! A small file can cost the compiler any amount of time and memory, and only a process can be stopped.

use std::hash::{Hash, Hasher};
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures_util::future::try_join_all;
use sha2::{Digest as _, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_blocking;
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use super::limits::Limits;
use crate::services::plugin::Plugin;
use crate::storage::files;
use crate::values::digest::Digest;

/// The hidden command that [`serve`] is behind.
pub const CHILD_COMMAND: &str = "internal-compile";

/// Smaller plugins compile too quickly to mention.
const SLOW_SIZE: usize = 2 << 20;
/// Machine code is checksummed in pieces of this size, on every core.
const PIECE: usize = 4 << 20;

pub fn engine() -> Result<Engine> {
    let mut config = Config::new();
    // The last two make floating point the same on every processor, which a replay relies on.
    config.consume_fuel(true).cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    if is_short_of_addresses() {
        // Code then checks its bounds itself, where it would else lean on 4 GiB of guard pages for each memory.
        config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
    }
    Ok(Engine::new(&config)?)
}

/// Whether the process is under `ulimit -v`, as on some clusters.
pub fn is_short_of_addresses() -> bool {
    #[cfg(target_os = "linux")]
    return rustix::process::getrlimit(rustix::process::Resource::As).current.is_some();
    #[cfg(not(target_os = "linux"))]
    false
}

pub async fn load(engine: &Engine, plugin: &Plugin, limits: &Limits) -> Result<Component> {
    let key = cache_key(engine, &plugin.digest);
    let path = files::cache_dir("compiled")?.join(format!("{key}.cwasm"));
    if let Ok(entry) = std::fs::read(&path).map(Bytes::from) {
        match entry.split_at_checked(Sha256::output_size()) {
            Some((sum, code)) if sum == checksum(&key, entry.slice_ref(code)).await? => {
                return deserialize(engine, code);
            }
            _ => tracing::warn!("the compiled copy of {} is damaged; compiling it again", plugin.name),
        }
    }
    if plugin.bytes.len() > SLOW_SIZE {
        tracing::info!("compiling {} (only the first time)", plugin.name);
    }
    // A unit test's executable has no such command.
    let code = if cfg!(test) {
        engine.precompile_component(&plugin.bytes)?
    } else {
        compile_in_child(&plugin.bytes, limits).await?
    };
    let code = Bytes::from(code);
    if let Err(error) = files::write(&path, [&checksum(&key, code.clone()).await?, &code[..]].concat()) {
        tracing::warn!("{error:#}; the next run will compile this plugin again");
    }
    deserialize(engine, &code)
}

/// Covers the key too, so that one plugin's entry can't stand in for another's.
async fn checksum(key: &Digest, code: Bytes) -> Result<Vec<u8>> {
    let pieces = code.chunks(PIECE).map(|piece| code.slice_ref(piece));
    let sums = try_join_all(pieces.map(|piece| spawn_blocking(|| Sha256::digest(piece)))).await?;
    Ok(sums.iter().fold(Sha256::new_with_prefix(key.to_string()), Sha256::chain_update).finalize().to_vec())
}

fn cache_key(engine: &Engine, plugin: &Digest) -> Digest {
    let mut hasher = std::hash::DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    Digest::of_json(&(plugin, hasher.finish(), PIECE))
}

#[expect(unsafe_code, reason = "wasmtime loads machine code only through an unsafe call")]
fn deserialize(engine: &Engine, code: &[u8]) -> Result<Component> {
    // SAFETY: `code` is what our own child process compiled, fresh or with a matching checksum.
    Ok(unsafe { Component::deserialize(engine, code) }?)
}

async fn compile_in_child(wasm: &[u8], limits: &Limits) -> Result<Vec<u8>> {
    let mut child = tokio::process::Command::new(std::env::current_exe()?)
        .args([CHILD_COMMAND, &limits.max_compile_memory.to_string(), &limits.compile_timeout.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("cannot start the compiler")?;
    let mut stdin = child.stdin.take().context("the compiler has no input")?;
    let compile = async {
        // A child that dies early breaks the pipe, and its status then says why.
        let _ = stdin.write_all(wasm).await;
        drop(stdin);
        child.wait_with_output().await
    };
    let Ok(output) = tokio::time::timeout(Duration::from_millis(limits.compile_timeout), compile).await else {
        bail!(limits.breach("it takes too long to compile", "compile_timeout"));
    };
    let output = output.context("the compiler failed")?;
    let message = String::from_utf8_lossy(&output.stderr);
    let message = message.trim().trim_start_matches("error: ");
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(2) if !message.contains("memory allocation") && !message.contains("allocate memory") => {
            bail!("it does not compile: {message}")
        }
        // Running out of memory ends a process in several ways, none of them orderly.
        _ => bail!(
            "{}: {message}",
            limits.breach("the compiler died, most likely for lack of memory", "max_compile_memory")
        ),
    }
}

/// The child's side: a component on stdin, its machine code on stdout.
pub fn serve(arguments: &[String]) -> Result<()> {
    let [max_memory, timeout_ms] = arguments else { bail!("this command is for reviewbox's own use") };
    let (max_memory, timeout_ms) = (max_memory.parse()?, timeout_ms.parse()?);
    // The parent keeps the time. This ends a compiler whose parent was killed.
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(timeout_ms) + Duration::from_secs(5));
        std::process::abort();
    });
    limit_memory(max_memory)?;
    let mut wasm = Vec::new();
    std::io::stdin().read_to_end(&mut wasm)?;
    let code = engine()?.precompile_component(&wasm)?;
    let mut stdout = std::io::stdout();
    stdout.write_all(&code)?;
    Ok(stdout.flush()?)
}

#[cfg(target_os = "linux")]
fn limit_memory(bytes: u64) -> Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, limit) in [(Resource::Data, bytes), (Resource::Core, 0)] {
        let maximum = getrlimit(resource).maximum;
        setrlimit(resource, Rlimit { current: Some(limit.min(maximum.unwrap_or(limit))), maximum })?;
    }
    Ok(())
}

/// Other systems have no resource limit that covers mapped memory, so time is the only bound there.
#[cfg(not(target_os = "linux"))]
fn limit_memory(_bytes: u64) -> Result<()> {
    Ok(())
}
