//! Bounds the texts that the host keeps for a request that is still being made. wasmtime-wasi-http bounds only headers.

use wasmtime::StoreContextMut;
use wasmtime::component::{Lift, Linker, Resource};
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest, Scheme};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::meter::Stop;
use super::state::State;
use crate::storage::folder::record::Fault;

/// The version that wasmtime-wasi-http links. The tests of these bounds fail when it moves on.
const TYPES: &str = "wasi:http/types@0.2.12";
const LONGEST_NAME: usize = 1 << 10;
const LONGEST_PATH: usize = 32 << 10;

type Setter<T> = fn(&mut WasiHttpCtxView<'_>, Resource<OutgoingRequest>, T) -> wasmtime::Result<Result<(), ()>>;

/// Replaces the four setters, so the linker must allow shadowing.
pub fn bound(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let text = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let method = |method: &Method| if let Method::Other(name) = method { name.len() } else { 0 };
    let scheme = |scheme: &Option<Scheme>| if let Some(Scheme::Other(name)) = scheme { name.len() } else { 0 };
    bound_setter(linker, "method", LONGEST_NAME, method, |http, request, it| http.set_method(request, it))?;
    bound_setter(linker, "scheme", LONGEST_NAME, scheme, |http, request, it| http.set_scheme(request, it))?;
    bound_setter(linker, "authority", LONGEST_NAME, text, |http, request, it| http.set_authority(request, it))?;
    bound_setter(linker, "path-with-query", LONGEST_PATH, text, |http, request, it| {
        http.set_path_with_query(request, it)
    })
}

fn bound_setter<T: Lift + 'static>(
    linker: &mut Linker<State>,
    part: &'static str,
    longest: usize,
    length: fn(&T) -> usize,
    set: Setter<T>,
) -> wasmtime::Result<()> {
    let name = format!("[method]outgoing-request.set-{part}");
    linker.instance(TYPES)?.func_wrap(&name, move |mut store: StoreContextMut<State>, (request, value)| {
        let state = store.data_mut();
        if length(&value) > longest {
            let cause = format!("made an HTTP request whose {part} is too long (the limit is {}KiB)", longest >> 10);
            return Err(state.meter.stop(Stop::Failed(Fault::Other, cause)).into());
        }
        Ok((set(&mut state.http(), request, value)?,))
    })
}
