//! Other benchmarks, in our layout.
