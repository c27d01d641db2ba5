//! The host's own parsers, compiled from its files and without the rest of it, so that a build takes minutes.

#[path = "../../host/src/values"]
pub mod values {
    pub mod digest;
    pub mod host;
    pub mod json;
    pub mod place;
    pub mod review;
    pub mod task;

    pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
        *value == T::default()
    }
}

#[path = "../../host/src/storage"]
pub mod storage {
    pub mod input;

    pub mod reviews {
        pub mod keys;
        pub mod output;
        mod rdjson;
        mod sarif;

        pub type Warnings = std::collections::BTreeSet<String>;
    }
}
