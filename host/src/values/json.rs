//! JSON from a plugin, within limits.
