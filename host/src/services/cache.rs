//! What the caches hold.
