//! Language models: which ones a run uses, and how a plugin's request reaches one.
//!
//! [`ModelSpec`], the models `file` and the `table` of prices give [`Model`]s, each with an `endpoint`. A plugin's
//! JSON becomes a [`ChatRequest`], which has room only for what may be passed on. [`Model::call`] makes a `draft` of
//! it. Each of its `tries` sets money aside in the caller's [`Budget`]s, waits its turn on the provider's `line`,
//! and speaks one `protocol`. What comes back is a [`Reply`] of one shape, unless `cuts` finds it incomplete. When
//! none comes, `fault` says whose fault that is, `adapt` whether a changed draft would do, and `health` whether
//! another try is worth the wait. With [`Batches`], the draft is queued and the call is made again later.

mod activity;
mod adapt;
mod address;
mod batch;
mod budget;
pub mod call;
pub mod check;
mod complaint;
mod credentials;
mod cuts;
mod draft;
mod endpoint;
mod exchange;
mod fault;
mod file;
mod health;
mod lessons;
mod line;
mod message;
mod model;
mod price;
mod protocol;
mod providers;
mod reply;
mod request;
mod setting;
mod size;
mod spec;
mod table;
mod throttle;
mod tools;
mod tries;
mod window;

pub use activity::Activity;
pub use batch::Batches;
pub use budget::Budget;
pub use line::Providers;
pub use model::Model;
pub use price::Price;
pub use providers::canonical;
pub use reply::Reply;
pub use request::ChatRequest;
pub use spec::{Chosen, Limit, ModelSpec};
