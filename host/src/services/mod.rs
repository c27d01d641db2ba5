//! What stands behind a capability or a name: models, sources, the embedder, registries and the hub.

pub mod cache;
pub mod catalog;
pub mod embed;
pub mod hub;
pub mod models;
pub mod net;
pub mod plugin;
pub mod source;
