//! Other benchmarks, imported.
