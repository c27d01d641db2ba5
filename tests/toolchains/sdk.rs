//! The Python and JavaScript SDKs.
