//! The generated side of wit/, and the linker for each role.

use anyhow::Result;
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;

pub use self::judge_world::exports::reviewbox::plugin::judge;
pub use self::judge_world::reviewbox::plugin::{embed, judge_input, llm, log, settings, source};
pub use self::reviewer_world::reviewbox::plugin::review_input;
use super::request_line;
use super::state::State;
use crate::services::plugin::Role;

pub mod judge_world {
    wasmtime::component::bindgen!({
        world: "judge-plugin",
        imports: { default: trappable },
        exports: { default: async },
        with: {
            "reviewbox:plugin/source.pull-request": crate::sandbox::source::Change,
            "reviewbox:plugin/judge-input.ground-truth": crate::sandbox::judge::GroundTruth,
        },
    });
}

pub mod reviewer_world {
    wasmtime::component::bindgen!({
        world: "reviewer-plugin",
        imports: { default: trappable },
        exports: { default: async },
        with: {
            "reviewbox:plugin/source": crate::sandbox::bindings::source,
            "reviewbox:plugin/review-input.context": crate::sandbox::reviewer::ReviewInput,
        },
    });
}

pub mod context_world {
    wasmtime::component::bindgen!({
        world: "context-plugin",
        exports: { default: async },
        with: { "reviewbox:plugin/source": crate::sandbox::bindings::source },
    });
}

type Host = HasSelf<State>;

pub fn link(engine: &Engine, component: &Component, role: Role) -> Result<InstancePre<State>> {
    let template = linker(engine, role)?.instantiate_pre(component)?;
    match role {
        Role::Reviewer => drop(reviewer_world::ReviewerPluginPre::new(template.clone())?),
        Role::Judge => drop(judge_world::JudgePluginPre::new(template.clone())?),
        Role::Context => drop(context_world::ContextPluginPre::new(template.clone())?),
    }
    Ok(template)
}

fn linker(engine: &Engine, role: Role) -> Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    request_line::bound(&mut linker)?;
    monotonic_clock::add_to_linker::<_, Host>(&mut linker, |state| state)?;

    llm::add_to_linker::<_, Host>(&mut linker, |state| state)?;
    embed::add_to_linker::<_, Host>(&mut linker, |state| state)?;
    settings::add_to_linker::<_, Host>(&mut linker, |state| state)?;
    log::add_to_linker::<_, Host>(&mut linker, |state| state)?;
    source::add_to_linker::<_, Host>(&mut linker, |state| state)?;
    match role {
        Role::Reviewer => review_input::add_to_linker::<_, Host>(&mut linker, |state| state)?,
        Role::Judge => judge_input::add_to_linker::<_, Host>(&mut linker, |state| state)?,
        Role::Context => {}
    }
    Ok(linker)
}
