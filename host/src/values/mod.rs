//! Plain values and pure functions on them. Nothing here reads, writes or waits.

pub mod copying;
pub mod digest;
pub mod host;
pub mod identity;
pub mod json;
pub mod place;
pub mod progress;
pub mod review;
pub mod score;
pub mod stats;
pub mod task;
pub mod usage;
pub mod words;

/// For a field that the first release lacks. Left out while unset, it keeps the digests of stored work as they were.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
