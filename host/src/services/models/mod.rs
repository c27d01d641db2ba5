//! Language models: which ones a run uses, and how a plugin's request reaches one.
//!
//! [`ModelSpec`] and the models `file` give [`Model`]s, each with an `endpoint`. A plugin's JSON
//! becomes a [`ChatRequest`], which has room only for what may be passed on. [`Model::chat`] waits
//! its turn at the provider's `throttle`, speaks `chat_completions` or `anthropic`, and returns a
//! [`Reply`] of one shape. When it gets none, `fault` says whose fault that is, `adapt` whether a
//! changed request would do, and `health` whether another try is worth the wait.

mod activity;
mod adapt;
mod anthropic;
mod batch;
mod budget;
pub mod call;
mod chat_completions;
mod endpoint;
mod fault;
mod file;
mod halt;
mod health;
mod message;
mod model;
mod price;
mod providers;
mod reply;
mod request;
mod spec;
mod throttle;

pub use activity::Activity;
pub use batch::Batches;
pub use budget::Budget;
pub use model::Model;
pub use price::Price;
pub use providers::canonical;
pub use reply::Reply;
pub use request::ChatRequest;
pub use spec::{Chosen, Limit, ModelSpec, Providers};

/// No update under this module's locks can be left half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
