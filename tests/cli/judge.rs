//! The default judge and the baselines that probe it.
