//! Downloads from the hub.
